"""Finds the regions of a class or of any set of rows."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from roughgpu.approximations.definition import (
    EXACT,
    REGIONS,
    approximations,
    check_beta,
    region_numbers,
)
from roughgpu.approximations.representatives import Blocks
from roughgpu.approximations.results import Regions
from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.columns.options import Names
from roughgpu.errors import InputError
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import chosen_rows, row_weights
from roughgpu.tables.validation import check_table, chosen_attributes, class_number, names_at
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, NO_ROW, HostArray, to_host


def regions(
    table: DecisionTable,
    concept: Any,
    attributes: Names = None,
    *,
    beta: float | None = None,
    backend: str | None = None,
) -> Regions:
    """Find the positive, boundary and negative regions of a class or of any set of rows.

    Parameters
    ----------
    table : DecisionTable
        For a set of rows, it needs no decision.
    concept : object or array-like
        A class; or row indices, or a truth value for each row.
    attributes : str, iterable of str or Reduct, optional
        The attributes by which rows are told apart; all by default.
    beta : float, optional
        The precision, above 0.5: the fraction of a block that must lie inside the concept for it to
        be positive, or outside to be negative. A number below 0.5 is the admissible error, so 0.1
        means the same as 0.9. By default the precision is 1.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        By default, as configured.

    Returns
    -------
    Regions

    References
    ----------
    Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data".

    W. Ziarko, "Variable precision rough set model".

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> rg.regions(table, "yes")
    Regions of the class yes over 2 attributes
      region    rows  representatives
      positive     1                1
      boundary     2                1
      negative     1                1
    Accuracy of the approximation: 0.3333
    >>> rg.regions(table, "yes", "x0", beta=0.6).positive.tolist()
    [1, 2, 3]
    """
    positions = chosen_attributes(check_table(table, "regions"), attributes)
    label, is_inside = _concept(table, concept)
    precision, config = check_beta(beta), get_config(backend=backend)
    firsts, name = dispatch.run(
        lambda loaded: to_host(loaded.first_rows(positions)), table.encoded, config
    )

    rows = np.flatnonzero(firsts != NO_ROW)
    is_first = firsts == np.arange(table.n_rows)
    block_of_row = (is_first.cumsum(dtype=firsts.dtype) - 1)[firsts[rows]]
    weights = row_weights(table)
    counts = np.bincount(
        2 * block_of_row.astype(COUNT) + is_inside[rows],
        None if weights is None else weights[rows],
        2 * int(is_first.sum()),
    ).astype(COUNT)
    names = names_at(table, positions)
    blocks = Blocks(
        names,
        [table.domains[name].values for name in names],
        [table.encoded.host_column(a)[is_first] for a in positions],
        inside=counts[1::2],
        outside=counts[::2],
    )
    numbers = region_numbers(blocks.inside, blocks.outside, precision)[block_of_row]
    rows = rows if table.input_rows is None else table.input_rows[rows]
    positive, boundary, negative = (rows[numbers == n] for n in range(len(REGIONS)))
    return Regions(label, names, positive, boundary, negative, name, blocks, precision)


def region_sizes(
    table: DecisionTable, attributes: Names, precision: Fraction = EXACT
) -> list[tuple[int, int, int]]:
    """For each class, the weighted rows in it, in its lower approximation and in its upper one."""
    positions = chosen_attributes(table, attributes)

    def job(backend: Backend) -> list[tuple[int, int, int]]:
        groups = backend.collapse(positions)  # a row for each class of each block
        blocks = to_host(groups.first_rows(positions))
        classes, inside = groups.host_classes(), groups.host_weights()
        in_block = np.bincount(blocks, inside)[blocks]
        in_lower, in_upper = approximations(inside, in_block - inside, precision)
        parts = inside, in_block * in_lower, in_block * in_upper
        sizes = (np.bincount(classes, part).astype(COUNT).tolist() for part in parts)
        return list(zip(*sizes, strict=True))

    room = memory_bounds.copy(table.encoded, memory_bounds.max_groups(table.encoded, positions))
    return dispatch.run(job, table.encoded, get_config(), room=room)[0]


def _concept(table: DecisionTable, concept: Any) -> tuple[Any, HostArray]:
    is_label = isinstance(concept, str | bytes) or not isinstance(concept, Iterable)
    if not (is_label or (isinstance(concept, tuple) and concept in table.classes)):
        return None, chosen_rows(table, concept, "The set of rows")
    if table.decision is None:
        raise InputError(f"The table has no decision, so no class {concept!r}. Give row indices.")
    number = class_number(table.classes, concept)
    return table.classes[number], table.encoded.host_classes() == number
