"""A collection of rules, with their measures, that predicts."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from roughgpu.columns.domain import condition
from roughgpu.encoding.new_rows import NewRows
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.formatting import escape, format_fraction, json_value, pluralize, truncation_note
from roughgpu.results import plots
from roughgpu.results.base import Result
from roughgpu.results.collection import MeasuredSequence
from roughgpu.results.sections import Section
from roughgpu.rules import storing
from roughgpu.rules.rule import MEASURES, Rule, Schema
from roughgpu.utils.files import atomic_write
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

ENDINGS = (".txt", ".csv", ".sql")
WAYS = ("rules", "vote", "partial match", "largest class")
"""How a row may get its class, in the order in which ``rule_voting`` numbers the ways."""


def class_array(classes: Sequence[Any]) -> HostArray:
    """Classes as an array: of numbers or truth values if that keeps them, and else of objects."""
    labels = np.fromiter(classes, object)
    is_plain = {*map(type, labels)} in ({bool}, {int}, {float})
    return plain if is_plain and (plain := np.array(classes)).tolist() == list(labels) else labels


class _ExplanationFields(NamedTuple):
    label: Any
    way: str
    rules: "RuleSet"
    failed: tuple[tuple[str, ...], ...]


@public
class Explanation(Result, _ExplanationFields):
    """The rules behind one prediction, from :meth:`RuleSet.explain`.

    It is a named tuple. ``to_frame`` gives each rule with its ``vote`` and what ``failed``.

    Attributes
    ----------
    label : object
        The predicted class.
    way : {"rules", "vote", "partial match", "largest class"}
        Whether the matching rules agreed or voted, or no rule matched wholly or at all.
    rules : RuleSet
        The rules that voted.
    failed : tuple of tuple of str
        For each of those rules, the attributes whose conditions the row fails.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rules = rg.induce_rules(table)
    >>> rules.explain([[1, "a"]])
    y = yes, by rules
      1 vote: IF x0 = 1 THEN y = yes
    """

    _MAX_SHOWN = sys.maxsize

    def to_dict(self) -> dict[str, Any]:
        votes = self._votes()
        rules = [rule.to_dict() | {"vote": n, "failed": list(failed)} for rule, n, failed in votes]
        return {"prediction": json_value(self.label), "by": self.way, "rules": rules}

    def _frame_data(self) -> dict[str, Sequence[Any]]:
        votes = [vote for _, vote, _ in self._votes()]
        return {**self.rules._frame_data(), "vote": votes, "failed": self.failed}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        items = []
        for rule, vote, failed in self._votes()[:max_rows]:
            but = f", but for {', '.join(map(repr, failed))}" if failed else ""
            items.append(f"{pluralize(vote, 'vote')}: {rule}{but}")
        title = f"{condition(self.rules.decision, self.label)}, by {self.way}"
        yield Section(title + truncation_note(len(self.rules), max_rows), items=items)

    def _votes(self) -> list[tuple[Rule, int, tuple[str, ...]]]:
        pairs = zip(self.rules, self.failed, strict=True)
        return [(rule, 1 if failed else rule.vote, failed) for rule, failed in pairs]


@public
@dataclass(frozen=True, repr=False)
class RuleSet(MeasuredSequence[Rule]):
    """Decision rules that predict, from :func:`induce_rules` or :func:`load_rules`.

    It is a sequence of :class:`Rule`, at first with those that get most rows right. A slice, some
    positions or a mask gives a collection of the same class, as do ``filter`` and ``sort``.
    ``to_frame`` gives each rule's ``conditions``, ``class``, ``length`` and measures. ``measure``
    and ``sort`` take ``class_coverage`` too.

    Attributes
    ----------
    schema : Schema
        What the rules know about their table, by which new rows are read.
    rules : tuple of Rule
        The rules.
    method : str
        The method that induced them.
    kind : {"certain", "possible"}
        Whether they describe the lower or the upper approximations of the classes.
    backend : str or None
        The backend that induced them, or ``None`` if they were loaded.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rules = rg.induce_rules(table)
    >>> rules
    2 certain rules for 'y', by covering
      rows  confidence  rule
         1      1.0000  IF x0 = 0 THEN y = no
         1      1.0000  IF x0 = 1 THEN y = yes
    """

    _MEASURES = (*MEASURES, "class_coverage")

    schema: Schema
    rules: tuple[Rule, ...]
    method: str
    kind: str
    backend: str | None = field(default=None, compare=False)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes over which the rules were induced, whether or not a rule uses them.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.attributes
        ('x0', 'x1')
        """
        return self.schema.attributes

    @property
    def decision(self) -> str:
        """The name of the decision.

        Returns
        -------
        str

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.decision
        'y'
        """
        return self.schema.decision

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, in the order of the columns of :meth:`predict_proba`.

        Returns
        -------
        tuple

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.classes
        ('no', 'yes')
        """
        return self.schema.classes

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def _member(self, position: int) -> Rule:
        return self.rules[position]

    def _take(self, index: Any) -> Self:
        if isinstance(index, slice):
            return replace(self, rules=self.rules[index])
        return replace(self, rules=tuple(self.rules[i] for i in np.arange(len(self))[list(index)]))

    def _measure(self, name: str) -> HostArray:
        return np.array([len(r.codes) if name == "length" else getattr(r, name) for r in self])

    def _frame_data(self) -> dict[str, list[Any]]:
        rules = {"conditions": [r.premise for r in self], "class": [r.label for r in self]}
        return rules | {name: self._measure(name).tolist() for name in ("length", *MEASURES)}

    def predict(self, rows: Any, **options: Any) -> HostArray:
        """Predict the class of each new row, by the votes of the rules that match it.

        If none matches, the nearest partial matches vote. Failing those, the largest class wins.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        ndarray of shape (n_rows,)

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.predict([[1, "a"], [0, "a"]]).tolist()
        ['yes', 'no']
        """
        winners = self._votes(self.schema.transform(rows, **options)).winners
        return class_array(self.classes)[winners]

    def predict_proba(self, rows: Any, **options: Any) -> HostArray:
        """Give each class's fraction of the votes for each new row.

        If no rule votes, the fractions are those of the classes in the table.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.predict_proba([[1, "a"]]).tolist()
        [[0.0, 1.0]]
        """
        return self._votes(self.schema.transform(rows, **options), with_fractions=True).fractions

    def _votes(self, rows: NewRows, with_fractions: bool = False) -> Any:
        from roughgpu.rules.voting import votes  # which imports Numba

        return votes(self.schema, self.rules, rows, with_fractions)

    def explain(self, rows: Any, row: int = 0, **options: Any) -> Explanation:
        """Find the rules behind the prediction for one new row.

        Parameters
        ----------
        rows : frame, array-like or path-like
            New rows, with their raw values.
        row : int, default 0
            The position among them of the row to explain.
        **options
            For a file, the options of its layout, as in :func:`read_table`; and ``date_order`` and
            ``missing``.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.explain([[0, "a"], [1, "a"]], 1).label
        'yes'
        """
        new = self.schema.transform(rows, **options)
        if not new.n_rows:
            raise InputError("There is no row to explain. Give at least one.")
        row = check_integer("row", row, 0, new.n_rows - 1)
        only = {
            name: (codes, indices[row : row + 1]) for name, (codes, indices) in new.columns.items()
        }
        winners, (way,), _ = self._votes(NewRows(1, only, ()))
        (label,) = class_array(self.classes)[winners].tolist()
        code = {name: codes[indices[0]] for name, (codes, indices) in only.items()}
        failed = [tuple(a for a, low, high in r.codes if not low <= code[a] <= high) for r in self]
        near = [i for i, rule in enumerate(self) if len(failed[i]) < max(len(rule.codes), 1)]
        min_failed = min((len(failed[i]) for i in near), default=0)
        voters = [i for i in near if len(failed[i]) == min_failed]
        return Explanation(label, WAYS[way], self[voters], tuple(failed[i] for i in voters))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules as JSON, which :func:`load_rules` of any later release reads.

        Parameters
        ----------
        path : str or path-like
            The file to write.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "rules.json")
        >>> rules.save(path)
        >>> path.exists()
        True
        >>> folder.cleanup()
        """
        storing.save(path, self.schema, self.rules, self.method, self.kind)

    def export(self, path: str | os.PathLike[str], table: str | Sequence[str] = "data") -> None:
        """Write the rules for people or for other programs.

        Parameters
        ----------
        path : str or path-like
            The file to write. Its ending, ``.txt``, ``.csv`` or ``.sql``, chooses the format.
        table : str or sequence of str, default "data"
            The table that the SQL reads, as in :meth:`to_sql`.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "rules.txt")
        >>> rules.export(path)
        >>> path.read_text().splitlines()[0]
        "2 certain rules for 'y', by covering"
        >>> folder.cleanup()
        """
        from roughgpu.writers.delimited import write_columns

        path = Path(os.path.expanduser(path))
        if (ending := path.suffix.lower()) not in ENDINGS:
            raise unknown_name_error("ending of the file", path.suffix, ENDINGS)
        with atomic_write(path) as file:
            if ending == ".csv":
                write_columns(file, {name: (c, None) for name, c in self._frame_data().items()})
            else:
                text = self.to_sql(table) if ending == ".sql" else self.to_text() + "\n"
                file.write(text.encode(errors="backslashreplace"))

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

    def _title(self) -> str:
        count = pluralize(len(self), f"{self.kind} rule")
        return f"{count} for {self.decision!r}, by {self.method}"

    def _sections(self, max_rows: int) -> Iterator[Section]:
        rows = [(f"{r.correct:,}", format_fraction(r.confidence), str(r)) for r in self[:max_rows]]
        yield Section(self._title(), [("rows", "confidence", "rule"), *rows], ">><", len(self))

    def _html_sections(self, max_rows: int) -> Iterator[Section]:
        header = "if", "then", "length", "rows", "support", "confidence", "lift"
        rows: list[Sequence[str]] = [header]
        for rule in self[:max_rows]:
            counts = str(len(rule.codes)), f"{rule.correct:,}"
            fractions = map(format_fraction, (rule.support, rule.confidence))
            rows.append((rule.premise, escape(rule.label), *counts, *fractions, f"{rule.lift:.3f}"))
        used = f"They use: {', '.join(map(escape, self.schema.domains)) or 'no attribute'}."
        yield Section(self._title(), rows, "<<>>>>>", len(self), caption=used, draw=self._draw)

    def _draw(self, ax: Any) -> None:
        counts, marker = np.sort(self.measure("correct"))[::-1], "." if len(self) <= 100 else ""
        ax.plot(range(1, len(self) + 1), counts, color=plots.MAIN, marker=marker)
        ax.set(xlabel="rules, the broadest first", ylabel="rows that a rule gets right")
        ax.set_ylim(0, None)
        ax.locator_params(integer=True)


def load_rules(path: str | os.PathLike[str]) -> RuleSet:
    """Read the rules that :meth:`RuleSet.save` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str or path-like
        The file to read.

    Returns
    -------
    RuleSet

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rules = rg.induce_rules(table)
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "rules.json")
    >>> rules.save(path)
    >>> list(rg.load_rules(path))
    [IF x0 = 0 THEN y = no, IF x0 = 1 THEN y = yes]
    >>> folder.cleanup()
    """
    return RuleSet(*storing.load(path))
