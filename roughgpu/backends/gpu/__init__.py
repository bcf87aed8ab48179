"""Whether a GPU can be trusted, which one to use, and what is kept on it.

Except for ``trial``, these modules import CuPy only when they are called on to use it.
"""
