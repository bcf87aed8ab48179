"""The searches for all reducts and for a shortest one.

A set of attributes preserves a criterion when it hits every *clause*: the attributes on which two
rows differ that must be told apart. Reducts are the minimal such sets.
"""
