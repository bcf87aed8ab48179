"""Clustering by soft sets: each value of an attribute is the set of its rows."""
