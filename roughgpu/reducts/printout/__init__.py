"""A reduct in words and tables: the answer first, and its proof and steps on request.

``forms`` puts a printout together from ``evidence`` and ``details``. Like ``plots``, they take the
``facts`` that ``Reduct.to_dict`` gives.
"""
