"""The ``cpu`` backend: serial Numba kernels that release the GIL, run by a pool of threads.

Numba's cache notices an edit only in the file of the function that was called, so each file of
kernels calls no kernel of another file. No kernel returns an array: Numba runs Python code to
wrap one, and a Ctrl-C that lands there comes out as a SystemError.

These arguments are the same in every kernel, unless its docstring says otherwise:

codes : (n_attributes, n_padded) unsigned, as in ``EncodedTable``
column : (n_padded,) unsigned, the codes of one attribute
classes : (n_padded,) uint16
weights : (n_padded,) uint32, or empty if every row counts once
"""
