"""Compiled work on the host, which is the same under every backend.

A module whose name ends in ``_jit`` imports Numba, so that its namesake in NumPy need not.

===================================  ==========================================
Work                                 Modules
===================================  ==========================================
Encoding small whole numbers         ``encode_integers``
Fayyad and Irani's cuts              ``mdl_cuts``
Nguyen and Skowron's cuts            ``discerning_cuts``
Minimal hitting sets                 ``hitting_sets``, ``narrow_sets``
The search for itemsets              ``itemset_search``, ``itemset_stack``
Its frames of bitsets, and of lists  ``itemset_bits``, ``itemset_lists``
Growing a covering rule              ``rule_growth``, ``rule_growth_jit``
Its sets of rows                     ``rule_rows``
The steps of a pruned rule           ``steps``, ``steps_jit``, ``counting_jit``
Growing a bireduct                   ``bireduct_search``, ``bireduct_blocks``
Its rows, and its vote on new ones   ``bireduct_rows``, ``bireduct_trees``
The rules that a row matches         ``rule_voting``
===================================  ==========================================
"""
