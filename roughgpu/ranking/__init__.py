"""Ranks attributes by what they say of the class."""
