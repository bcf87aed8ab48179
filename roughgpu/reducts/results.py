"""The result of a reduction, with its proof and the steps of its search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughgpu.formatting import escape, format_fraction, json_value, pluralize
from roughgpu.reducts.criteria import Pair
from roughgpu.reducts.methods import METHODS
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult, Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils.pickles import public, upgrade_reduct


@public
class Step(NamedTuple):
    """One decision of a search. ``pandas.DataFrame(reduct.steps)`` makes a frame of them.

    Attributes
    ----------
    attribute : str or None
        The attribute decided on, or ``None`` for the start.
    action : str
        What happened to it, such as ``"kept"`` or ``"deleted"``.
    intra, inter : float
        The resemblance of rows within classes, and between them, by this attribute alone. Under
        ``rrcb`` they are by all attributes that are left after the step.
    score : float
        Under ``resemblance``, the attribute's κ. Under the other methods, their measure after the
        step, which deletions within the tolerance do not change.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.reduce(table).steps[-1][:2]
    ('x0', 'kept')
    """

    attribute: str | None
    action: str
    intra: float
    inter: float
    score: float


@public
class Witness(NamedTuple):
    """Two rows of different classes that differ on one kept attribute, and on no other.

    Attributes
    ----------
    rows : tuple of int
        The two positions in the input, from 0.
    values : tuple
        The two values of the attribute.
    classes : tuple
        The two classes.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.reduce(table).proof["x0"]
    Witness(rows=(0, 1), values=(0, 1), classes=('no', 'yes'))
    """

    rows: tuple[int, int]
    values: tuple[Any, Any]
    classes: tuple[Any, Any]


@public
class Evidence(NamedTuple):
    """Why the method ``significant`` kept an attribute.

    Attributes
    ----------
    attribute : str
        The attribute's name.
    evidence : float
        How unlikely chance is to give what it says about the class beyond the attributes before
        it, in powers of ten: 3 stands for one in a thousand. It is no honest p-value, since the
        search chose the attribute for it.
    threshold : float
        The evidence that it had to pass to be added at that place.
    gain : float
        The fraction of the class's Gini impurity that it and the attributes before it explain,
        from 0 to 1. It is estimated on the training rows, with an allowance for chance.
    partners : tuple of str
        If it shows its effect only together with other attributes, those. The evidence is then
        that of them all.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[i % 2, i % 3] for i in range(60)]
    >>> table = rg.DecisionTable.from_arrays(X, [i % 2 for i in range(60)])
    >>> (first,) = rg.reduce(table, "significant").evidence
    >>> first.attribute, first.evidence > first.threshold, round(first.gain, 2)
    ('x0', True, 1.0)
    """

    attribute: str
    evidence: float
    threshold: float
    gain: float
    partners: tuple[str, ...]


def named_witness(table: DecisionTable, attribute: int, rows: Pair) -> Witness:
    """The witness of an attribute, with the user's row numbers, values and classes."""
    values = table.domains[table.attributes[attribute]].values
    entry, decision = table.encoded.entry, len(table.attributes)
    first, second = rows
    return Witness(
        rows if table.input_rows is None else tuple(table.input_rows[list(rows)].tolist()),
        (values[entry(first, attribute)], values[entry(second, attribute)]),
        (table.classes[entry(first, decision)], table.classes[entry(second, decision)]),
    )


class KeptAttributes(Result):
    """A result that stands for the names of its attributes."""

    attributes: tuple[str, ...]
    proof: dict[str, Witness]

    def __len__(self) -> int:
        return len(self.attributes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes)

    def __contains__(self, name: object) -> bool:
        return name in self.attributes

    def __bool__(self) -> bool:
        """True even if empty, so that ``reduct or None`` never turns no attribute into all."""
        return True

    def to_dict(self) -> dict[str, Any]:
        proof = {
            name: {key: list(map(json_value, pair)) for key, pair in witness._asdict().items()}
            for name, witness in self.proof.items()
        }
        return vars(self) | {"attributes": list(self), "proof": proof}

    def _frame_data(self) -> dict[str, list[Any]]:
        return {"attribute": list(self)} | {
            key: [getattr(self.proof.get(name), key, None) for name in self]
            for key in Witness._fields
        }


@public
@dataclass(frozen=True, repr=False)
class Reduct(KeptAttributes, PlottedResult):
    """The attributes that :func:`reduce` kept, with their measures and their proof.

    It has a length, iterates over its names, supports ``in``, and is taken wherever names are. It
    is true even when it is empty. ``to_frame`` gives each kept ``attribute``, with the ``rows``,
    ``values`` and ``classes`` of its witness, if there is one.

    A field that ends in ``_before`` is for all the table's attributes. Counts of rows are by
    weight, except for ``rows``.

    Attributes
    ----------
    attributes : tuple of str
        The kept attributes: in the order of their worth under ``significant``, and otherwise in
        column order.
    attributes_before : int
        The *number* of the table's attributes, not their names.
    cuts : dict of str to tuple
        For each kept attribute that is binned, the values at which its bins meet.
    decision : str
        The name of the decision.
    rows : int
        The number of the table's rows, each counted once whatever its weight.
    total_weight : int
        The number of rows, each counted as often as its weight says.
    method : str
        The method of the search. Where ``auto`` was asked for, it is the one that was taken.
    preserve : {"discernibility", "entropy", "decision", "positive"}
        The criterion that the method keeps.
    backend : str
        The backend that did the work.
    tolerance : float or None
        The further fraction of rows that could be misclassified, if the method takes one.
    lam : float or None
        The λ of ``rrcb``, as given or as chosen.
    case : int or None
        Which of the four scores of ``rrcb`` the steps report.
    exact : bool
        Whether the criterion holds, and each attribute is needed or was kept on request.
    positive, positive_before : int
        The *number* of rows in the positive region, that is, in blocks with one class.
    conflicts, conflicts_before : int
        The number of pairs of rows that are in one block and differ in class.
    errors, errors_before : int
        The number of rows outside their block's largest class.
    alone : float
        The *fraction* of rows that are alone in their block, from 0 to 1.
    proof : dict of str to Witness
        For an exact reduct, why each attribute is needed. Otherwise it is empty.
    steps : tuple of Step
        The decisions of the search, in order.
    notes : tuple of str
        What to know before relying on the result.
    level : float or None
        The level of ``significant``. The next three fields are empty under other methods.
    evidence : tuple of Evidence
        For each kept attribute in order, its evidence and the gain so far.
    left_out : dict of str to str
        Why each other attribute was left out. One that is ``"redundant"`` says something about the
        class, but nothing beyond the kept ones. One with ``"no effect"`` has shown nothing
        significant. One ``"over the limit"`` would be kept but for ``max_attributes``.
    scanned : dict of int to int
        How far the search looked for attributes that only matter together: for sets of 2, 3 and
        4, among how many attributes. A size that is absent was too costly, or was not needed since
        the kept attributes decide the class.

    References
    ----------
    Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data".

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> reduct = rg.reduce(table)
    >>> len(reduct), list(reduct), "x1" in reduct
    (1, ['x0'], False)
    """

    _MAX_SHOWN = 30

    attributes: tuple[str, ...]
    attributes_before: int
    cuts: dict[str, tuple[Any, ...]]
    decision: str
    rows: int
    total_weight: int
    method: str
    preserve: str
    backend: str
    tolerance: float | None
    lam: float | None
    case: int | None
    exact: bool
    positive: int
    positive_before: int
    conflicts: int
    conflicts_before: int
    errors: int
    errors_before: int
    alone: float
    proof: dict[str, Witness]
    steps: tuple[Step, ...]
    notes: tuple[str, ...]
    level: float | None
    evidence: tuple[Evidence, ...]
    left_out: dict[str, str]
    scanned: dict[int, int]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_reduct(state))

    @property
    def dependency(self) -> float:
        """The dependency degree: the fraction of rows whose class the kept attributes decide.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.reduce(table).dependency
        0.5
        """
        return self.positive / self.total_weight

    @property
    def dependency_before(self) -> float:
        """The dependency degree of all the table's attributes.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.reduce(table).dependency_before
        0.5
        """
        return self.positive_before / self.total_weight

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "cuts": {name: list(map(json_value, cuts)) for name, cuts in self.cuts.items()},
            "dependency": self.dependency,
            "dependency_before": self.dependency_before,
            "steps": [step._asdict() for step in self.steps],
            "notes": list(self.notes),
            "evidence": [row._asdict() | {"partners": list(row.partners)} for row in self.evidence],
            "scanned": {str(size): count for size, count in self.scanned.items()},
        }

    def _sections(self, max_rows: int, is_html: bool = False) -> Iterator[Section]:
        kind = "Exact" if self.exact else "Approximate"
        size = f"{len(self):,} of {pluralize(self.attributes_before, 'attribute')}"
        yield Section(f"{kind} reduct for {self.decision!r}: {size}", items=[*map(escape, self)])
        yield Section(paragraphs=[self._settings()])
        measures = [
            ("", "before", "after"),
            ("dependency", *map(format_fraction, (self.dependency_before, self.dependency))),
            ("conflicting pairs of rows", f"{self.conflicts_before:,}", f"{self.conflicts:,}"),
            ("misclassified rows", f"{self.errors_before:,}", f"{self.errors:,}"),
            ("share of rows alone in their block", "", format_fraction(self.alone)),
        ]
        yield Section("", measures, "<>>")
        if self.proof:
            rows = [
                (escape(name), *(" / ".join(map(escape, pair)) for pair in witness))
                for name, witness in self.proof.items()
            ]
            title = "Proof: for each attribute, two rows that no other kept attribute tells apart"
            header = "attribute", "rows (from 0)", "values", "classes"
            yield Section(title, [header, *rows], "<<<<")
        if self.steps:
            yield self._steps_section(max_rows, is_html)
        yield from note_sections(self.notes)

    def _html_sections(self, max_rows: int) -> Iterator[Section]:
        return self._sections(max_rows, is_html=True)

    def _settings(self) -> str:
        rows, method = pluralize(self.rows, "row"), self.method
        if self.total_weight != self.rows:
            rows += f" that count as {self.total_weight:,}"
        if self.tolerance:
            method += f", tolerance {self.tolerance:g}"
        if self.lam is not None:
            method += f", case {self.case}, lambda {self.lam:g}"
        return f"{rows}; method {method}; backend {self.backend}"

    def _steps_section(self, max_rows: int, is_numbered: bool) -> Section:
        title, start = "Steps", max(len(self.steps) - max_rows, 0)
        if start:
            title += f": the last {max_rows:,} of {len(self.steps):,} (.steps and --json have all)"
        rows = [("step", *Step._fields)] + [
            (str(n), "" if name is None else escape(name), action, *(f"{x:.4f}" for x in figures))
            for n, (name, action, *figures) in enumerate(self.steps[start:], start + 1)
        ]
        if not is_numbered:
            return Section(title, [row[1:] for row in rows], "<<>>>")
        caption = METHODS[self.method].description
        return Section(title, rows, "><<>>>", caption=caption, draw=self._draw)

    def _draw(self, ax: Any) -> None:
        names = [step.attribute for step in self.steps]
        places, scores = np.arange(len(names)) + 1, np.array([step.score for step in self.steps])
        is_kept = np.array([name in self for name in names], bool)
        ax.plot(places, scores, color=plots.FAINT, marker=".", label="step")
        if is_kept.any():
            ax.plot(places[is_kept], scores[is_kept], "o", color=plots.MAIN, label="attribute kept")
            ax.legend(frameon=False)
        if len(names) <= plots.MAX_NAMES:
            labels = plots.tick_labels("start" if name is None else name for name in names)
            ax.set_xticks(
                places, labels, rotation=45, ha="right", rotation_mode="anchor", **plots.PLAIN
            )
        ax.set(xlabel="step of the search", ylabel=f"score of {self.method}")
