"""A collection of rules, with their measures, that predicts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.formatting import json_value
from roughgpu.results import plots
from roughgpu.results.collection import MeasuredSequence
from roughgpu.results.sections import Section
from roughgpu.results.streaming import evaluated
from roughgpu.rules import printing, storing
from roughgpu.rules.conditions import Condition
from roughgpu.rules.explanation import Explanation, nearest_rules
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.predictor import RulePredictor
from roughgpu.rules.rule import MEASURES, Rule, Schema, listed_rule
from roughgpu.utils.files import atomic_write
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

ENDINGS = (".txt", ".csv", ".sql")
GAPS = (
    "Rules were left out from within the list. The training figures and probabilities of the "
    "later rules and of the default do not count the rows that those rules decided."
)


@public
@dataclass(frozen=True, repr=False)
class RuleSet(RulePredictor, MeasuredSequence[Rule]):
    """Decision rules that predict, from :func:`induce_rules` or :func:`load_rules`.

    It is a sequence of :class:`Rule`. A slice, some positions or a mask gives a collection of the
    same class, as do ``filter`` and ``sort``. ``to_frame`` gives each rule's ``conditions``,
    ``class``, ``length`` and measures, which are those of the training rows.

    In an ordered list, the first rule that matches a row decides, and otherwise the default does.
    Rules are always tried in the order of their ``number``, so sorting changes no prediction.
    A part of a list keeps the default's class, which takes over the training rows of the rules
    that are cut from the end. Other rules vote, and at first those that get most rows right come
    first.

    Attributes
    ----------
    schema : Schema
        What the rules know about their table, by which new rows are read.
    rules : tuple of Rule
        The rules.
    method : str
        The method that induced them.
    kind : {"ordered", "certain", "possible"}
        Whether they are a list, or describe the lower or the upper approximations of the classes.
    backend : str or None
        The backend that induced them, or ``None`` if they were loaded.
    default_rule : Rule or None
        For an ordered list, the rule without conditions that ends it. Its ``number`` is 0, and it
        is not one of ``rules``.
    class_weights : tuple of float or None
        What a row of each class weighs in the probabilities of an ordered list.
    notes : tuple of str
        What a user should know about the rules.
    held_out : HeldOut or None
        The accuracy on rows that were not trained on, if it was measured. A part has none.
    beta : float
        The precision of the approximations that certain or possible rules describe.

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
    Rows and confidence are training figures.
    """

    _MAX_SHOWN = 20
    _MEASURES = MEASURES

    schema: Schema
    rules: tuple[Rule, ...]
    method: str
    kind: str
    backend: str | None = field(default=None, compare=False)
    default_rule: Rule | None = None
    class_weights: tuple[float, ...] | None = None
    notes: tuple[str, ...] = ()
    held_out: HeldOut | None = None
    beta: float = 1.0

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def _member(self, position: int) -> Rule:
        return self.rules[position]

    def _take(self, index: Any) -> Self:
        positions = np.arange(len(self))[index if isinstance(index, slice) else list(index)]
        taken = replace(self, rules=tuple(self.rules[i] for i in positions.tolist()))
        if len(np.unique(positions)) == len(self):
            return taken if len(taken) == len(self) else replace(taken, held_out=None)
        taken = replace(taken, held_out=None)
        return taken._after_leaving_out(self) if self.is_ordered else taken

    def _after_leaving_out(self, whole: Self) -> Self:
        """A part of a list, whose default also decides the rows of the rules after its last."""
        assert self.default_rule is not None
        kept = {rule.number or 0 for rule in self}
        last = max(kept, default=0)
        later = [rule for rule in whole._as_tried() if (rule.number or 0) > last]
        counts = np.sum([rule.class_counts or () for rule in (*later, self.default_rule)], axis=0)
        default = listed_rule(self.schema, 0, (), self.default_rule.class_number, counts)
        is_start = len(kept) + len(later) == len(whole._as_tried())
        notes = self.notes if is_start or GAPS in self.notes else (*self.notes, GAPS)
        return replace(self, default_rule=default, notes=notes)

    def _measure(self, name: str) -> HostArray:
        return np.array([getattr(rule, name) for rule in self])

    def _frame_data(self) -> dict[str, list[Any]]:
        rules = {"conditions": [r.premise for r in self], "class": [r.label for r in self]}
        if self.is_ordered:
            rules = {"number": [rule.number for rule in self], **rules}
        return rules | {name: self._measure(name).tolist() for name in ("length", *MEASURES)}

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
        new = self._reader().transform(rows, **options)
        if not new.n_rows:
            raise InputError("There is no row to explain. Give at least one.")
        row = check_integer("row", row, 0, new.n_rows - 1)
        only = {
            name: (codes, indices[row : row + 1]) for name, (codes, indices) in new.columns.items()
        }
        single = replace(new, n_rows=1, columns=only)
        winners, (way,), _, numbers = self._decide(single)
        (label,) = self._labels(winners).tolist()
        if numbers is None:
            behind = nearest_rules(self.schema, self.rules, single)
        else:
            positions = {rule.number: i for i, rule in enumerate(self)}
            behind = {positions[numbers[0]]: ()} if numbers[0] else {}
        return Explanation(label, self._ways[way], self[list(behind)], tuple(behind.values()))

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
        storing.save(path, storing.Fields(*(getattr(self, f) for f in storing.Fields._fields)))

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
                columns = self._with_default()._frame_data()
                write_columns(file, {name: (cells, None) for name, cells in columns.items()})
            else:
                text = self.to_sql(table) if ending == ".sql" else self.to_text() + "\n"
                file.write(text.encode(errors="backslashreplace"))

    def _with_default(self) -> Self:
        """For a table that stands alone: a list as it is tried, with its default as a last rule."""
        last = self.default_rule
        return self if last is None else replace(self, rules=(*self._as_tried(), last))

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

        return query(self.schema, self._as_tried(), self.default_rule, table)

    def to_dict(self) -> dict[str, Any]:
        return evaluated(self._lazy_dict())

    def _lazy_dict(self) -> dict[str, Any]:
        return {
            "count": len(self),
            "rules": (rule.to_dict() for rule in self.rules),
            "attributes": list(self.attributes),
            "decision": self.decision,
            "classes": list(map(json_value, self.classes)),
            "method": self.method,
            "kind": self.kind,
            "beta": self.beta,
            "backend": self.backend,
            "default": json_value(self.default),
            "default_rule": None if self.default_rule is None else self.default_rule.to_dict(),
            "classes_without_rules": list(map(json_value, self._classes_without_rules())),
            "class_weights": None if self.class_weights is None else list(self.class_weights),
            "held_out": None if self.held_out is None else self.held_out._asdict(),
            "notes": list(self.notes),
        }

    def _classes_without_rules(self) -> list[Any]:
        """The classes that neither a rule nor the default gives."""
        given = {rule.class_number for rule in self} | {self.classes.index(self.default)}
        return [label for number, label in enumerate(self.classes) if number not in given]

    def _sections(self, max_rows: int) -> Iterator[Section]:
        yield printing.text_section(self, max_rows)

    def _html_sections(self, max_rows: int) -> Iterator[Section]:
        yield printing.html_section(self, max_rows, self._draw)

    def _draw(self, ax: Any) -> None:
        counts, marker = np.sort(self.measure("correct"))[::-1], "." if len(self) <= 100 else ""
        ax.plot(range(1, len(self) + 1), counts, color=plots.MAIN, marker=marker)
        ax.set(xlabel="rules, the broadest first", ylabel="training rows that a rule gets right")
        ax.set_ylim(0, None)
        ax.locator_params(integer=True)


def ordered_list(
    schema: Schema,
    rules: Iterable[tuple[Iterable[Condition], int, Iterable[int]]],
    default: tuple[int, Iterable[int]],
    **fields: Any,
) -> RuleSet:
    """An ordered list of the method ``"pruned"``.

    Each of ``rules``, in the order in which they are tried, is its conditions, the position of its
    class, and the training rows of each class that it decides. ``default`` is the last two of
    those. ``fields`` may be ``backend``, ``class_weights``, ``notes`` and ``held_out``.
    """
    listed = tuple(listed_rule(schema, number, *rule) for number, rule in enumerate(rules, 1))
    last = listed_rule(schema, 0, (), *default)
    return RuleSet(schema, listed, "pruned", "ordered", default_rule=last, **fields)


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
    return RuleSet(**storing.load(path)._asdict())
