"""Ranks attributes, each by what it says of the class."""
