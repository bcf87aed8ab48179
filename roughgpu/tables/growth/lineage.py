"""Remembers which tables were made by appending to which, so that counts of rows can be reused."""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from roughgpu_kernels.table import EncodedTable, HostArray


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """Stands for a table, without keeping its rows alive."""

    n_rows: int
    earlier: "Stage | None" = None
    """The table whose codes, classes and weights this one begins with."""

    def continues(self, other: "Stage") -> bool:
        """Whether this table is the other one, with any further rows after it."""
        stage: Stage | None = self
        while stage and stage is not other:
            stage = stage.earlier
        return stage is other


_STAGES: WeakKeyDictionary[EncodedTable, Stage] = WeakKeyDictionary()


def stage_of(table: EncodedTable) -> Stage:
    return _STAGES.setdefault(table, Stage(table.n_rows))


def keeps_codes(renumbering: HostArray) -> bool:
    return np.array_equal(renumbering, np.arange(len(renumbering)))


def record_growth(
    table: EncodedTable, longer: EncodedTable, renumberings: Iterable[HostArray]
) -> None:
    """Note that rows were appended, unless a domain changed its size or an old row its code.

    Equal sizes alone prove nothing, since two old values may merge while a new one comes.
    """
    has_same_sizes = (table.sizes, table.n_classes) == (longer.sizes, longer.n_classes)
    if has_same_sizes and all(map(keeps_codes, renumberings)):
        _STAGES[longer] = Stage(longer.n_rows, stage_of(table))
