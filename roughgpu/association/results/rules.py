"""Association rules, with their measures."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from roughgpu.association.collection import Collection, joined_counts, spelled
from roughgpu.association.measures import FORMULAS
from roughgpu.association.redundancy import are_redundant
from roughgpu.association.sets import MiningTask
from roughgpu.association.splitting import Floors, RuleBatch
from roughgpu.formatting import format_fraction, pluralize
from roughgpu.results import plots
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import COUNT, HostArray

MAX_POINTS = 2000
"""More rules than this are drawn as a density."""


@public
class AssociationRule(NamedTuple):
    """One association rule: rows that hold the antecedent tend to hold the consequent.

    Attributes
    ----------
    antecedent, consequent : frozenset
        The items of each side.
    rows : int
        The number of rows that hold both sides, by weight.
    support : float
        The fraction of all rows that hold both sides.
    confidence : float
        The rows that hold both sides, divided by those that hold the antecedent.
    coverage : float
        The fraction of all rows that hold the antecedent.
    lift : float
        The confidence, divided by the support of the consequent.
    leverage : float
        The support, less the product of the supports of the sides.
    conviction : float
        (1 - the support of the consequent) / (1 - confidence), or infinity at confidence 1.

    Examples
    --------
    >>> import roughgpu as rg
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
    >>> rule = rg.association_rules(baskets, 0.5)[0]
    >>> rule.antecedent, rule.consequent, rule.confidence
    (frozenset({'milk'}), frozenset({'tea'}), 1.0)
    """

    antecedent: frozenset[Any]
    consequent: frozenset[Any]
    rows: int
    support: float
    confidence: float
    coverage: float
    lift: float
    leverage: float
    conviction: float


@public
class AssociationRules(Collection[AssociationRule]):
    """The rules that :func:`association_rules` found, by falling confidence and then support.

    It is a sequence of :class:`AssociationRule`. A slice, some positions or a mask gives a
    collection of the same class, as do ``filter`` and ``sort``. ``to_frame`` has a column for each
    measure, with mlxtend's names.

    Attributes
    ----------
    n_rows : int
        The number of rows *by weight*, of which a support is a fraction.
    kind : {"all", "closed", "maximal"}
        The kind of itemsets that were sought.
    min_count : int
        The fewest rows that an itemset needed, by weight.
    backend : str
        The backend that did the work.
    complete : bool
        False if a time limit or Ctrl-C stopped the search, so that some are missing.
    min_confidence : float
        The confidence that a rule needed.
    min_lift : float
        The lift that a rule needed, which is 0 if none was asked for.

    Examples
    --------
    >>> import roughgpu as rg
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
    >>> rg.association_rules(baskets, 0.5).measure("confidence").tolist()[0]
    1.0
    """

    NOUN, _MEASURES = "rule", tuple(FORMULAS)
    _OPTIONS = (*Collection._OPTIONS, "min_confidence", "min_lift")
    min_lift = 0.0

    def __init__(
        self,
        task: MiningTask,
        batches: Sequence[RuleBatch],
        floors: Floors,
        backend: str,
        complete: bool,
    ) -> None:
        sides = {
            "antecedents": [batch.antecedents for batch in batches],
            "consequents": [batch.consequents for batch in batches],
        }
        sets = {name: task.sets([part.sets for part in side]) for name, side in sides.items()}
        super().__init__(
            task, sets, joined_counts(batch.counts for batch in batches), backend, complete
        )
        self._side_counts = [joined_counts(part.counts for part in side) for side in sides.values()]
        self.min_confidence, self.min_lift = float(floors.confidence), float(floors.lift)

    def drop_redundant(self) -> Self:
        """The rules without those that a shorter one among them implies, in their present order.

        A rule is redundant if another has the same consequent, only a part of its antecedent, and
        at least its confidence. The further items then tell nothing.

        Returns
        -------
        Self

        References
        ----------
        Roberto Bayardo, Rakesh Agrawal and Dimitrios Gunopulos, "Constraint-based rule mining in
        large, dense databases".

        Examples
        --------
        >>> import roughgpu as rg
        >>> baskets = [["tea", "milk", "jam"], ["tea", "milk"], ["tea"]]
        >>> rules = rg.association_rules(baskets, consequent="tea")
        >>> len(rules), len(rules.drop_redundant())
        (3, 2)
        """
        counts = [n[self._order].astype(COUNT) for n in (self._counts, self._side_counts[0])]
        sides = self._sets["antecedents"], self._sets["consequents"]
        return self._take(~are_redundant(*sides, self._order, np.column_stack(counts)))

    def _first_order(self) -> HostArray:
        return np.lexsort([-self._counts, -self._counts / self._side_counts[0]])

    def _formula(self, name: str) -> HostArray:
        a, c, both = (n[self._order].astype(COUNT) for n in (*self._side_counts, self._counts))
        return FORMULAS[name](a, c, both, self.n_rows)

    def _objects(self) -> Iterable[AssociationRule]:
        named = self._columns(frozenset)
        names = "antecedents", "consequents", "count", *AssociationRule._fields[3:]
        return map(AssociationRule, *(named[name].tolist() for name in names))

    def _display_rows(self) -> list[tuple[str, ...]]:
        named = self._columns(spelled)
        names = "count", "confidence", "lift", "antecedents", "consequents"
        members = zip(*(named[name] for name in names), strict=True)
        rows = [
            (f"{count:,}", format_fraction(confidence), f"{lift:.3f}", f"IF {left} THEN {right}")
            for count, confidence, lift, left, right in members
        ]
        return [("rows", "confidence", "lift", "rule"), *rows]

    def _title(self) -> str:
        more = f" and lift from {self.min_lift:g}" if self.min_lift else ""
        more += "" if self.kind == "all" else f", from {self.kind} itemsets"
        return (
            f"{pluralize(len(self), 'rule')} in at least {self.min_count:,} of "
            f"{pluralize(self.n_rows, 'row')}, with confidence from {self.min_confidence:g}{more}"
        )

    def _draw(self, ax: Any) -> None:
        points = self.measure("support"), self.measure("confidence")
        if len(self) <= MAX_POINTS:
            ax.plot(*points, "o", color=plots.MAIN, alpha=0.5)
        else:
            ax.figure.colorbar(ax.hexbin(*points, gridsize=40, bins="log"), ax=ax, label="rules")
        ax.set(xlabel="support", ylabel="confidence")
