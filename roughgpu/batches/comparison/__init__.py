"""Compares the methods of a batch over its tables, by ranks and tests."""
