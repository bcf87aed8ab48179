"""Tables in which most cells of each attribute have one code, and work that goes with the others.

``codes`` has the layout. ``blocks``, ``splits`` and ``deleting`` have the Numba kernels.
"""
