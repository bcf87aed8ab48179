"""How compiled kernels run on the host: Numba's settings and cache, and the threads."""
