"""Rules from local reducts: each is the values of one row on a local reduct of that row.

An *item* is a value of an attribute, numbered through all attributes in turn. The searches give
``Premises``: ``greedy`` a short one for each row, and ``exhaustive`` all.
"""
