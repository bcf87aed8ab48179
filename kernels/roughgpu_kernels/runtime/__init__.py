"""How compiled kernels run on the host: Numba's settings and cache, and the threads.

==========================================  ============================
Work                                        Modules
==========================================  ============================
The decorators of kernels, and their cache  ``jit``, ``checked_files``
Functions that only kernels call            ``subroutines``
Shortening the first compilation            ``compiler``, ``allocation``
Instructions that Numba has no name for     ``intrinsics``, ``lines``
Sharing tasks among the cores               ``threads``, ``cores``
==========================================  ============================

``compiler``, ``allocation`` and ``subroutines`` build on Numba's internals, so try them with each
new release of it. Numba's cache notices an edit only in the file of the kernel that Python called.
After editing what a kernel of another file calls, clear the cache.
"""

import threading

numba_loaded = threading.Event()
"""Set once this process has paid for loading Numba, after which more kernels cost little."""
