"""Reads baskets from files and frames, as entries that each put a written item in a basket."""
