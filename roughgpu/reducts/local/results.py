"""The local reducts of one row."""

from dataclasses import dataclass
from typing import Any

from roughgpu.columns.domain import condition
from roughgpu.formatting import json_value, pluralize
from roughgpu.reducts.enumeration.results import Reducts
from roughgpu.utils.pickles import public


@public
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LocalReducts(Reducts):
    """The reducts of one row, from :func:`local_reducts`.

    It is a sequence of tuples of names, the shortest first and then in column order, and prints
    each name with the row's value. ``to_frame`` gives the ``attributes`` and ``length`` of each.

    Attributes
    ----------
    names : tuple of str
        All attributes of the table.
    sets : ndarray of shape (n_sets, n_words)
        The sets, with a bit for each of ``names``.
    decision : str
        The name of the decision.
    preserve : str
        It is always ``"discernibility"``.
    backend : str
        The backend that held the table.
    notes : tuple of str
        What to know before relying on the result.
    max_length : int or None
        The most attributes that a reduct could have.
    complete : bool
        False if ``limit`` cut the list off, or if the search was stopped early.
    stopped_early : bool
        Whether the time limit or Ctrl-C stopped the search, so that more reducts may exist.
    row : int
        The position of the row in the input, from 0.
    label : object
        The row's class.
    values : dict
        The row's value or bin of each attribute, and ``None`` for a missing cell.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> local = rg.local_reducts(table, 1)
    >>> list(local), local.label, local.values
    ([('x0',)], 'yes', {'x0': 1, 'x1': 'a'})
    """

    decision: str
    row: int
    label: Any
    values: dict[str, Any]

    def _about(self) -> dict[str, Any]:
        values = {name: json_value(value) for name, value in self.values.items()}
        about_row = {"row": self.row, "class": json_value(self.label), "values": values}
        return about_row | super()._about()

    def _shown(self, name: str) -> str:
        return condition(name, self.values[name])

    def _title(self, limit: str) -> str:
        count, label = pluralize(len(self), "local reduct"), condition(self.decision, self.label)
        return f"{count}{limit} for row {self.row} (from 0), where {label}"
