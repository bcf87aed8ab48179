"""The answer to whether some attributes are a reduct."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from roughgpu.formatting import escape, format_names, json_value
from roughgpu.results.base import Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.utils.pickles import public


@public
@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """Whether some attributes are a reduct, from :func:`is_reduct`.

    It is true or false, and says why. ``to_frame`` gives one row, with ``is_reduct`` and the
    fields.

    Attributes
    ----------
    attributes : tuple of str
        The attributes that were checked.
    rows : tuple of int or None
        If they are not enough, the positions of two rows that they should tell apart.
    classes : tuple or None
        The classes of those two rows.
    differing : tuple of str
        The other attributes, any of which would tell those rows apart.
    redundant : str or None
        If the attributes are enough, the last of them that the others can do without.
    of_key : bool
        Whether the table has no decision, so that a reduct is a minimal key.
    notes : tuple of str
        Without a decision, what to know before relying on a key.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.is_reduct(table, ["x0", "x1"])
    Not a reduct: it is enough without 'x1'.
    """

    attributes: tuple[str, ...]
    rows: tuple[int, int] | None = None
    classes: tuple[Any, Any] | None = None
    differing: tuple[str, ...] = ()
    redundant: str | None = None
    of_key: bool = False
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.rows is None and self.redundant is None

    def to_dict(self) -> dict[str, Any]:
        classes = self.classes and list(map(json_value, self.classes))
        return {"is_reduct": bool(self), **vars(self), "classes": classes}

    def _frame_data(self) -> list[dict[str, Any]]:
        return [{"is_reduct": bool(self), **vars(self)}]

    def _sections(self, max_rows: int) -> Iterator[Section]:
        noun = "minimal key" if self.of_key else "reduct"
        reason = f"A {noun}: these attributes are enough, and each is needed."
        if self.rows:
            pair = f"rows {self.rows[0]} and {self.rows[1]} (from 0) agree on these attributes"
            if self.classes:
                pair += f", but are {escape(self.classes[0])} and {escape(self.classes[1])}"
            reason = (
                f"Not a {'key' if self.of_key else 'reduct'}: {pair}. "
                f"They differ on {format_names(self.differing)}."
            )
        elif self.redundant is not None:
            reason = f"Not a {noun}: it is enough without {self.redundant!r}."
        yield Section(reason)
        yield from note_sections(self.notes)
