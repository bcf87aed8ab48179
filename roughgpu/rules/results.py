"""A collection of rules, with their measures, that predicts. It holds host data only."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from roughgpu.columns.domain import condition
from roughgpu.encoding.new_rows import NewRows
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.formatting import (
    format_fraction,
    format_table,
    json_value,
    pluralize,
    truncation_note,
)
from roughgpu.results.base import Result
from roughgpu.rules.rule import MEASURES, Rule, Schema
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

if TYPE_CHECKING:
    import pandas as pd

MAX_SHOWN = 10
WAYS = ("rules", "vote", "partial match", "largest class")
"""How a row may get its class, in the order of ``matching``."""


def class_array(classes: Sequence[Any]) -> HostArray:
    """Classes as an array: of numbers or truth values if that keeps them, and else of objects."""
    labels = np.fromiter(classes, object)
    is_plain = {*map(type, labels)} in ({bool}, {int}, {float})
    return plain if is_plain and (plain := np.array(classes)).tolist() == list(labels) else labels


@public
class Explanation(NamedTuple):
    label: Any
    way: str
    """``rules`` that agree, a ``vote`` if not, a ``partial match``, or the ``largest class``."""
    rules: "RuleSet"
    """Those that voted."""
    failed: tuple[tuple[str, ...], ...]
    """For each, the attributes whose conditions the row fails."""

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self.rules, self.failed, strict=True)
        rules = [
            rule.to_dict() | {"vote": 1 if failed else rule.vote, "failed": list(failed)}
            for rule, failed in pairs
        ]
        return {"prediction": json_value(self.label), "by": self.way, "rules": rules}

    def __repr__(self) -> str:
        lines = [f"{condition(self.rules.decision, self.label)}, by {self.way}"]
        for rule, failed in zip(self.rules, self.failed, strict=True):
            but = f", but for {', '.join(map(repr, failed))}" if failed else ""
            lines.append(f"  {pluralize(1 if failed else rule.vote, 'vote')}: {rule}{but}")
        return "\n".join(lines)


@public
@dataclass(frozen=True, repr=False)
class RuleSet(Sequence[Rule], Result):
    """Rules, at first those that get most rows right. Any part of it is a ``RuleSet`` too.

    New rows are a frame, an array or a path, for which there are the options of a file's layout,
    ``date_order`` and ``missing``.
    """

    schema: Schema
    rules: tuple[Rule, ...]
    method: str
    kind: str
    backend: str | None = field(default=None, compare=False)
    """What induced them, unless they were loaded."""

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.schema.attributes

    @property
    def decision(self) -> str:
        return self.schema.decision

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.schema.classes

    @property
    def title(self) -> str:
        return (
            f"{pluralize(len(self), f'{self.kind} rule')} for {self.decision!r}, by {self.method}"
        )

    def __len__(self) -> int:
        return len(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice | Iterable[Any]) -> "RuleSet": ...
    def __getitem__(self, index: Any) -> Any:
        """One rule; or those of a slice, of some positions, or of a truth value for each."""
        if isinstance(index, slice):
            return replace(self, rules=self.rules[index])
        if not isinstance(index, Iterable):
            return self.rules[index]
        if hasattr(index, "sort_index") and getattr(index, "dtype", None) == np.bool_:
            index = index.sort_index()  # from a frame of the rules that has been sorted
        positions = np.arange(len(self))[list(index)]
        return replace(self, rules=tuple(self.rules[position] for position in positions))

    def filter(self, wanted: Callable[[Rule], Any]) -> "RuleSet":
        return replace(self, rules=tuple(filter(wanted, self.rules)))

    def sort(self, by: str, descending: bool = True) -> "RuleSet":
        """The rules in the order of a measure, or of their ``length``."""
        if by not in (*MEASURES, "length"):
            raise unknown_name_error("measure", by, (*MEASURES, "length"))

        def key(rule: Rule) -> float:
            return len(rule.codes) if by == "length" else getattr(rule, by)

        return replace(self, rules=tuple(sorted(self.rules, key=key, reverse=descending)))

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (rule.premise, rule.label, len(rule.codes), *(getattr(rule, m) for m in MEASURES))
            for rule in self.rules
        ]
        return pd.DataFrame(rows, columns=["conditions", "class", "length", *MEASURES])

    def predict(self, rows: Any, **options: Any) -> HostArray:
        """The class of each row."""
        return self._judged(self.schema.transform(rows, **options))[0]

    def predict_proba(self, rows: Any, **options: Any) -> HostArray:
        """By row and class, the share of the votes; or of the table's rows, if no rule votes."""
        from roughgpu.rules.voting import votes

        shares = votes(self.schema, self.rules, self.schema.transform(rows, **options), True).shares
        assert shares is not None
        return shares

    def _judged(self, rows: NewRows) -> tuple[HostArray, HostArray]:
        """The class of each row, and the position in ``WAYS`` of how it came about."""
        from roughgpu.rules.voting import votes

        winners, ways, _ = votes(self.schema, self.rules, rows, False)
        return class_array(self.classes)[winners], ways

    def explain(self, rows: Any, row: int = 0, **options: Any) -> Explanation:
        """The rules behind the prediction for one of some rows, by its position from 0."""
        new = self.schema.transform(rows, **options)
        if not new.n_rows:
            raise InputError("There is no row to explain. Give at least one.")
        row = check_integer("row", row, 0, new.n_rows - 1)
        only = {
            name: (codes, indices[row : row + 1]) for name, (codes, indices) in new.columns.items()
        }
        (label,), (way,) = (found.tolist() for found in self._judged(NewRows(1, only, ())))
        own = {name: codes[indices[0]] for name, (codes, indices) in only.items()}
        failed = [tuple(a for a, low, high in r.codes if not low <= own[a] <= high) for r in self]
        near = [i for i, some in enumerate(failed) if len(some) < max(len(self.rules[i].codes), 1)]
        fewest = min((len(failed[i]) for i in near), default=0)
        voters = [i for i in near if len(failed[i]) == fewest]
        return Explanation(label, WAYS[way], self[voters], tuple(failed[i] for i in voters))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules as JSON, for :func:`load_rules`."""
        from roughgpu.rules.storing import save

        save(self, path)

    def export(self, path: str | os.PathLike[str], table: str | Sequence[str] = "data") -> None:
        """Write the rules as ``.txt``, ``.csv`` or ``.sql``, by the path's ending.

        ``table`` is the one that the SQL reads, as in :meth:`to_sql`.
        """
        from roughgpu.rules.exporting import export

        export(self, path, table)

    def to_sql(self, table: str | Sequence[str] = "data") -> str:
        """A query that gives each row of a table with its ``prediction``.

        Parameters
        ----------
        table : str or sequence of str, default "data"
            The name of a table or view, as ``"orders"`` or ``"shop.orders"``. If a part of the name
            holds a full stop, give the parts, as ``["shop", "orders.2024"]``.

        Returns
        -------
        str
            One statement for SQLite, DuckDB and PostgreSQL, whose columns may be typed or text.

        Examples
        --------
        >>> import sqlite3
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[2], [30]], ["low", "high"], cuts={"x0": [10]})
        >>> database = sqlite3.connect(":memory:")
        >>> _ = database.execute("CREATE TABLE sizes AS SELECT '9' AS x0")
        >>> database.execute(rg.induce_rules(table).to_sql("main.sizes")).fetchall()
        [('9', 'low')]
        >>> database.close()
        """
        from roughgpu.rules.sql.query import query

        return query(self.schema, self.rules, table)

    def to_text(self, most: int | None = None) -> str:
        """The printout, with every rule or the first few."""
        title = self.title + truncation_note(len(self), most)
        rows = [
            (f"{r.correct:,}", format_fraction(r.confidence), str(r)) for r in self.rules[:most]
        ]
        return "\n".join(
            [title, *(format_table([("rows", "confidence", "rule"), *rows], ">><") if rows else ())]
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "count": len(self),
            "rules": [rule.to_dict() for rule in self.rules],
            "attributes": list(self.attributes),
            "decision": self.decision,
            "classes": list(map(json_value, self.classes)),
            "method": self.method,
            "kind": self.kind,
            "backend": self.backend,
        }

    def __repr__(self) -> str:
        return self.to_text(MAX_SHOWN)
