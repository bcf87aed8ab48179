"""Writes columns of an input to a new file, with their original values."""
