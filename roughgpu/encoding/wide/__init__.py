"""Encodes many short or sparse columns together, in slabs."""
