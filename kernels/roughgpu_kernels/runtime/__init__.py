"""How compiled kernels run on the host: Numba's settings and cache, and the threads."""

import threading

numba_loaded = threading.Event()
"""Set once this process has paid for loading Numba, after which more kernels cost little."""
