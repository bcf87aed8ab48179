"""Appending rows to a table: reading them, merging the domains, and copying the codes."""
