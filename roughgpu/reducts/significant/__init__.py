"""Significant reducts: the attributes that say something about the class which the others do not.

``selection`` adds and deletes attributes by their ``evidence``. That is measured within the blocks
of the kept attributes, and within the leaves of a tree on them from ``trees``, by the test of
agreement and those of ``contrasts``. ``scans`` looks for attributes that only matter together.
"""
