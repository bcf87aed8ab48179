"""The ``cpu`` backend: serial Numba kernels that release the GIL, run by a pool of threads.

Start at ``backend.py``, which hands each primitive to a module. ``passes.py`` shares the rows among
the threads, and its ``Tuning`` has the sizes at which one way of working gives way to another.

============================================  ========================================
Work                                          Modules
============================================  ========================================
Keys, histograms and each row's block         ``grouping``
Pair counts, witnesses and weights of groups  ``blocks``
Merging repeated rows                         ``repeats``
Counts by class, leaf and mask                ``short_columns``, ``leaves``, ``masks``
Mixed blocks, and whether subsets suffice     ``refining``
Splits of mixed blocks                        ``splitting``, ``one_hot``
Tests of agreement                            ``agreement``, ``bit_scans``
Itemsets                                      ``itemsets``
All pairs of rows                             ``discernibility``, ``relieff``, ``vdm``
============================================  ========================================

No kernel returns an array: Numba runs Python code to wrap one, and a Ctrl-C that lands there comes
out as a SystemError.

These arguments are the same in every kernel, unless its docstring says otherwise:

codes : (n_attributes, n_padded) unsigned, as in ``EncodedTable``
column : (n_padded,) unsigned, the codes of one attribute
classes : (n_padded,) uint16
weights : (n_padded,) uint32, or empty if every row counts once
"""
