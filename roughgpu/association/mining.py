"""Chooses how to search for itemsets. Every way finds the same ones, in the same order."""

import numpy as np

from roughgpu.association import search
from roughgpu.association.closed import closed
from roughgpu.association.constraints import Constraints
from roughgpu.association.items import ItemRows, is_sparse
from roughgpu.association.search import Level
from roughgpu.association.sets import MiningTask
from roughgpu.backends import choice
from roughgpu.backends.config import Config
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.common.item_bits import BitLayout, ItemBits, Supports
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import NO_ROW

CACHED_BITS = 1 << 25
"""With more bits of items than stay in the cache, it is quicker to count many itemsets at once."""
LONG_ITEMSET = 8
"""If so many items are likely to be frequent together, the search is long."""
MAX_MERGED_ITEMS = 64
MIN_MERGED_WORDS = 256
"""Equal rows are merged if each fits a word, and if shorter bitsets would save enough."""


def mine(
    task: MiningTask,
    backend: Backend,
    count: Supports,
    max_length: int,
    config: Config,
    deadline: Deadline,
    constraints: Constraints | None = None,
) -> list[Level]:
    """The itemsets by length and in order, or those that were found by the deadline."""
    if constraints is None and (rows := _host_rows(task, backend, max_length, config)) is not None:
        from roughgpu.association import depth_first  # which imports Numba

        return depth_first.itemsets(rows, task, max_length, choice.cpu_threads(config), deadline)
    question = count, task.items.counts, task.n_rows, task.min_count, max_length, deadline
    if task.kind != "all":
        return closed(*question, maximal=task.kind == "maximal")
    levels: list[Level] = []
    with deadline.stopping():
        levels += search.frequent(*question, constraints.first_allowed if constraints else None)
    return levels


def _host_rows(
    task: MiningTask, backend: Backend, max_length: int, config: Config
) -> ItemBits | ItemRows | None:
    """The rows for the compiled depth-first search, if that is the quicker."""
    source, items = task.source, task.items
    if backend.table.on_device or not choice.prefers_cpu(0, config) or not len(items.counts):
        return None
    if is_sparse(items.counts, task.n_rows):
        return source.lists(items)
    by_chance = np.cumprod(items.counts[::-1][:max_length] / task.n_rows) * task.n_rows
    is_long = np.count_nonzero(by_chance >= task.min_count) >= LONG_ITEMSET
    if max_length <= 2 or len(items.counts) * backend.n_rows > CACHED_BITS * (8 if is_long else 1):
        return None
    bits = source.bits(backend, items)
    may_merge = len(items.counts) <= MAX_MERGED_ITEMS and len(bits.shifts) >= MIN_MERGED_WORDS
    return _merged(bits) if is_long and may_merge else bits


def _merged(bits: ItemBits) -> ItemBits:
    """The bits with the rows that have the same items merged into a weight."""
    n_items, n_words = bits.words.shape
    rows = np.zeros((64 * n_words, 8), np.uint8)
    for item in range(0, n_items, 8):
        has = bitsets.unpacked(bits.words[item : item + 8], 64 * n_words).view(np.uint8)
        rows[:, item // 8] = np.einsum("i,ij->j", 1 << np.arange(len(has), dtype=np.uint8), has)
    distinct, groups = np.unique(rows.view(bitsets.WORD)[:, 0], return_inverse=True)
    weights = np.bincount(groups, np.ldexp(1.0, bits.shifts).repeat(64)).astype(np.int64)
    weights[distinct == 0] = 0
    places, shifts = BitLayout.of(len(distinct), weights)
    merged = np.where(places == NO_ROW, 0, distinct[places])
    return ItemBits(bitsets.packed(bitsets.unpacked(merged[:, None], n_items).T), shifts)
