"""Baskets as rows to mine: from lists, from one-hot matrices, and from files and frames."""
