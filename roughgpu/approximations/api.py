"""Finds the regions of a class or of any set of rows."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from roughgpu.approximations.counting import count_regions, count_sizes, regions_room, sizes_room
from roughgpu.approximations.definition import EXACT, REGIONS, check_beta
from roughgpu.approximations.representatives import Blocks
from roughgpu.approximations.results import Regions
from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.backends.costs import Work
from roughgpu.columns.options import Names
from roughgpu.errors import InputError
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import chosen_rows
from roughgpu.tables.validation import check_table, chosen_attributes, class_number, names_at
from roughgpu_kernels.table import HostArray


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
    label, members = _concept(table, concept)
    precision, config, encoded = check_beta(beta), get_config(backend=backend), table.encoded
    counts, used = dispatch.run(
        lambda loaded: count_regions(loaded, encoded, positions, members, precision),
        encoded,
        config,
        Work(room=regions_room(encoded)),
    )

    names = names_at(table, positions)
    values = [table.domains[name].values for name in names]
    blocks = Blocks(names, values, counts.codes, counts.inside, counts.outside)
    rows = (np.flatnonzero(counts.by_row == number) for number in range(len(REGIONS)))
    positive, boundary, negative = (
        rows if table.input_rows is None else map(table.input_rows.take, rows)
    )
    return Regions(label, names, positive, boundary, negative, used, blocks, precision)


def region_sizes(
    table: DecisionTable, attributes: Names, precision: Fraction = EXACT
) -> list[tuple[int, int, int]]:
    """For each class, the weighted rows in it, in its lower approximation and in its upper one."""
    positions = chosen_attributes(table, attributes)
    job = partial(count_sizes, attributes=positions, precision=precision)
    room = sizes_room(table.encoded, positions)
    return dispatch.run(job, table.encoded, get_config(), Work(room=room))[0]


def _concept(table: DecisionTable, concept: Any) -> tuple[Any, int | HostArray]:
    """A class and its number; or ``None``, and whether each row is in the set."""
    is_label = isinstance(concept, str | bytes) or not isinstance(concept, Iterable)
    if not (is_label or (isinstance(concept, tuple) and concept in table.classes)):
        return None, chosen_rows(table, concept, "The set of rows")
    if table.decision is None:
        raise InputError(f"The table has no decision, so no class {concept!r}. Give row indices.")
    number = class_number(table.classes, concept)
    return table.classes[number], number
