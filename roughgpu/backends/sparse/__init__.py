"""The encoded table of a sparse matrix, and the counts over it."""
