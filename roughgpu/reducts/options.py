"""How a method of ``reduce`` declares an option, and the options that most methods take."""

from collections.abc import Callable
from typing import Any, NamedTuple

from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.tables.validation import check_fraction


class Option(NamedTuple):
    """A keyword of ``reduce`` and ``evaluate``, which commands and manifests take as well."""

    name: str
    type: Any
    """The type that a command parses, as ``float``, or ``list[str]`` if it may be repeated."""
    help: str
    check: Callable[[DecisionTable, Any], Any]
    """Turns what the user passed into what the search receives, or raises ``InputError``."""
    default: Any = None
    """Stands for ``None``, and is checked like any other value."""

    def value(self, table: DecisionTable, raw: Any) -> Any:
        return self.check(table, self.default if raw is None else raw)


TOLERANCE = Option(
    "tolerance",
    float,
    "The further fraction of the rows that may be misclassified.",
    lambda _, raw: check_fraction("tolerance", raw, "a fraction from 0 to 1, such as 0.01", 1),
    default=0,
)
KEEP = Option("keep", list[str], "An attribute never to delete. Repeatable.", positions_of)
