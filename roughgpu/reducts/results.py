"""The result of a reduction, with its proof and the steps of its search."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from roughgpu.backends.config import BackendName
from roughgpu.formatting import json_value
from roughgpu.reducts.incremental.checking import check_new_rows
from roughgpu.reducts.incremental.earlier import Earlier
from roughgpu.reducts.incremental.results import ReductCheck
from roughgpu.reducts.kept_attributes import KeptAttributes
from roughgpu.reducts.printout import forms
from roughgpu.reducts.printout.plots import draw_evidence, draw_steps
from roughgpu.reducts.records import Evidence, Step, Witness
from roughgpu.results.base import PlottedResult, checked_max_rows
from roughgpu.results.sections import Section
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils.pickles import public, upgrade_reduct


class _StepsOnDemand:
    """A field that takes steps, or a function that makes them when they are first asked for."""

    def __set__(
        self, reduct: object, steps: Callable[[], tuple[Step, ...]] | tuple[Step, ...]
    ) -> None:
        vars(reduct)["steps"] = steps

    def __get__(self, reduct: object, owner: type | None = None) -> tuple[Step, ...]:
        if reduct is None:
            raise AttributeError("steps")  # which tells the dataclass that there is no default
        if callable(steps := vars(reduct)["steps"]):
            steps = vars(reduct)["steps"] = steps()
        return cast("tuple[Step, ...]", steps)


@public
@dataclass(frozen=True, repr=False)
class Reduct(KeptAttributes, PlottedResult):
    """The attributes that :func:`reduce` kept, with their measures and their proof.

    It has a length, iterates over its names, supports ``in``, and is taken wherever names are. It
    is true even when it is empty. ``to_frame`` gives each kept ``attribute``, with the ``rows``,
    ``values`` and ``classes`` of its witness, if there is one. Under ``significant`` it gives the
    fields of its :class:`Evidence` instead, and whether it is ``weak``. It prints in at most 25
    lines, and ``to_text`` gives the rest.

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
    decision : str or None
        The name of the decision. Without one, the attributes are a minimal key, and the measures
        count each distinct row as a class.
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
        so on, among how many attributes, redundant ones aside. A size that is absent was beyond
        the rows or the budget, or was not needed since the kept attributes decide the class.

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

    attributes: tuple[str, ...]
    attributes_before: int
    cuts: dict[str, tuple[Any, ...]]
    decision: str | None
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

    __slots__ = ("_groundwork",)  # for ``start``; as a slot, it is in no dictionary or pickle

    if not TYPE_CHECKING:
        steps = _StepsOnDemand()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"steps": self.steps}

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

    @property
    def weak(self) -> tuple[str, ...]:
        """The attributes that ``significant`` kept on less evidence than significance asks.

        Such a one shows an effect alone or with others, but adds little to those before it. The
        evidence that significance asks is the ``threshold`` of the first attribute. Those that have
        partners, or were kept on request, are not counted.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> X = [[i % 2, i % 3] for i in range(60)]
        >>> table = rg.DecisionTable.from_arrays(X, [i % 2 for i in range(60)])
        >>> rg.reduce(table, "significant").weak
        ()
        """
        requested = {step.attribute for step in self.steps if step.action == "kept on request"}
        return tuple(
            row.attribute
            for row in self.evidence
            if row.evidence <= self.evidence[0].threshold
            if not (row.partners or row.attribute in requested)
        )

    def check(self, table: DecisionTable, *, backend: BackendName | None = None) -> ReductCheck:
        """Find the new rows that break this reduct.

        A new row breaks an exact reduct if it agrees on the reduct with a row, old or new, that the
        reduct should tell it from. It breaks any other if, of the earlier rows that agree with it,
        more are of some other class than of its own.

        Parameters
        ----------
        table : DecisionTable
            The table that was reduced with the new rows after it, as ``table.append(rows)``.
        backend : {"auto", "numpy", "cpu", "cuda"}, optional
            Where to compute. By default, as configured.

        Returns
        -------
        ReductCheck
            It is true if no new row breaks the reduct.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> reduct = rg.reduce(table)
        >>> longer = table.append([[1, "b"], [0, "b"]], ["yes", "yes"])
        >>> reduct.attributes, reduct.check(longer).rows
        (('x0',), [3])
        >>> rg.reduce(longer, start=reduct).attributes
        ('x0', 'x1')
        """
        return check_new_rows(Earlier.of(self), table, backend)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "cuts": {name: list(map(json_value, cuts)) for name, cuts in self.cuts.items()},
            "dependency": self.dependency,
            "dependency_before": self.dependency_before,
            "steps": [step._asdict() for step in self.steps],
            "notes": list(self.notes),
            "evidence": [row._asdict() | {"partners": list(row.partners)} for row in self.evidence],
            "weak": list(self.weak),
            "scanned": {str(size): count for size, count in self.scanned.items()},
        }

    def to_text(
        self, max_rows: int | None = None, *, steps: bool = False, proof: bool = False
    ) -> str:
        """The printout, which unlike ``print(reduct)`` is not shortened to 25 lines.

        Parameters
        ----------
        max_rows : int, optional
            The most lines to give to a long list, such as attributes or steps; all by default.
        steps : bool, default False
            Whether to add the steps of the search.
        proof : bool, default False
            Whether to add, for an exact reduct, the two rows that show each attribute needed.

        Returns
        -------
        str

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> print(rg.reduce(table).to_text(proof=True).splitlines()[-1])
          x0         0 / 1          0 / 1   no / yes
        """
        return forms.whole_text(self.to_dict(), checked_max_rows(max_rows), steps, proof)

    def __repr__(self) -> str:
        return forms.summary(self.to_dict())

    def _sections(self, max_rows: int) -> Iterator[Section]:
        return forms.html_sections(self.to_dict(), max_rows)

    def _frame_data(self) -> dict[str, list[Any]]:
        if self.level is None:
            return super()._frame_data()
        columns = {key: [getattr(row, key) for row in self.evidence] for key in Evidence._fields}
        weak = set(self.weak)
        return columns | {"weak": [name in weak for name in self]}

    def _draw(self, ax: Any) -> None:
        draw = draw_steps if self.level is None else draw_evidence
        draw(self.to_dict(), ax)
