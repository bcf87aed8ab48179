"""The rules of all local reducts of all rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from roughgpu.reducts.local import search
from roughgpu.rules.local.premises import (
    MAX_WORDS,
    Premises,
    Representatives,
    check_count,
    of_members,
)
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray

ROWS_A_STEP = 64
"""Fewer rows are taken at once while each has very many reducts."""
ADVICE = "Use fewer rows or attributes, or leave out exhaustive."


def all_premises(
    table: Representatives, max_length: int | None, threads: int
) -> Iterator[Premises]:
    """Each rule once, with its items in column order. Batches come as the rows are visited."""
    n_rows, start, step = len(table.classes), 0, 1
    forecast = progress.Forecast("Listing the local reducts", n_rows, ADVICE)
    max_rules = MAX_WORDS // max(len(table.attributes), 1) + 1
    while start < n_rows:
        forecast.report(start)
        rows = np.arange(start, start := min(start + step, n_rows))
        by_row = parallel_map(partial(_new_reducts, table, max_length), rows.tolist(), threads)
        sets, owners = np.concatenate(by_row), rows.repeat([*map(len, by_row)])
        for first in range(0, len(sets), max_rules):
            run = slice(first, first + max_rules)
            members = bitsets.unpacked(sets[run], len(table.attributes))
            yield from of_members(table.items(owners[run]), members, table.classes[owners[run]])
        step = min(2 * step, ROWS_A_STEP) if len(sets) < max_rules else step // 2 + 1


def _new_reducts(table: Representatives, max_length: int | None, row: int) -> HostArray:
    """The local reducts of a row, without those that give the same rule for an earlier row."""
    entries, is_rival = (
        search.differences(table.codes, table.codes[:, row]),
        table.classes != table.classes[row],
    )
    of_rivals = entries.compress(is_rival, axis=0)
    clauses = search.minimal_clauses(of_rivals, len(table.attributes))
    batches, n_reducts = [], 0
    for sets in search.hitting_sets(clauses, max_length):
        batches.append(sets)
        check_count(n_reducts := n_reducts + len(sets))
    sets = np.concatenate(batches)
    if not of_rivals.any(axis=1).all():  # a rule that matches an equal rival suits no other row
        return sets
    earlier = bitsets.by_size(entries[:row].compress(~is_rival[:row], axis=0))
    return sets[~clauses.supersets(~sets, earlier)]
