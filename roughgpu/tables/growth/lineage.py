"""Remembers which tables were made by appending to which, so that counts of rows can be reused."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from roughgpu_kernels.table import EncodedTable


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


def record_growth(table: EncodedTable, longer: EncodedTable) -> None:
    """Note that rows were appended. Domains only grow, so equal sizes mean equal codes."""
    if (table.sizes, table.n_classes) == (longer.sizes, longer.n_classes):
        _STAGES[longer] = Stage(longer.n_rows, stage_of(table))
