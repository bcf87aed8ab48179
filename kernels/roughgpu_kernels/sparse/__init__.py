"""Tables in which most cells of each attribute have one code, and work that goes with the others.

``codes`` has the layout, and ``leaves`` takes rows down a tree. ``blocks``, ``splits`` and
``deleting`` have the Numba kernels.
"""
