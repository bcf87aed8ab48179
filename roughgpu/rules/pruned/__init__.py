"""Pruned rules: an ordered list in which each condition must pay for itself.

``method`` cuts the table's numbers finely, has ``search`` find a list on the ``training`` rows, and
then has ``thresholds`` place its bounds among the raw numbers. A search alternates ``building`` and
``revising``.
"""
