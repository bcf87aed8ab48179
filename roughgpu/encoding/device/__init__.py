"""Encoding on a GPU, with the codes that the host would give."""
