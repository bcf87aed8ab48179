"""The ``cuda`` backend: CUDA C++ kernels, compiled by NVRTC and launched through CuPy.

Start at ``backend.py``, which hands each primitive to a module that plans its launches.
``common.cuh`` gives the shapes of the arrays that several kernels take, and their shared helpers.

====================================  ==================  ========================================
Work                                  Planned in          Kernels
====================================  ==================  ========================================
Each row's block and group            ``grouping``,       ``partition.cu``, ``sieve.cu``,
                                      ``hashing``         ``mixed.cu``, ``select.cu``
Witnesses                             ``grouping``        ``witnesses.cu``
Counts by class, leaf, mask and pair  ``counting``        ``histograms.cu``, ``leaves.cu``,
                                                          ``pair_counts.cu``
Splits of mixed blocks                ``tiles``           ``tiles.cu``
Tests of agreement                    ``agreement``       ``agreement.cu``
Whether subsets suffice               ``sufficiency``     ``sufficiency.cu``
The labels of a criterion             ``labels``          ``labels.cu``
Itemsets                              ``items``           ``items.cu``
Encoding raw columns                  ``ranges``          ``ranges.cu``
All pairs of rows, in Numba CUDA      ``pairs``,          ``pair_kernels.py``, ``sum_kernels.py``
                                      ``all_pairs``
====================================  ==================  ========================================

The rest serves them all. ``source`` and ``numba_cache`` give the code, and ``launch`` starts it.
``memory`` and ``transfer`` move arrays. ``device`` describes the GPUs, and ``faults`` their errors.
"""
