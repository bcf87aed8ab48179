"""Reducts that follow a growing table: searches that resume, and the check of new rows."""
