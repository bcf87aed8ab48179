"""Frequent itemsets, and association rules with their measures."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from roughgpu.association.collection import Collection, Sets, spelled
from roughgpu.association.items import Items, Transactions
from roughgpu.association.search import Level
from roughgpu.association.splitting import Rules
from roughgpu.formatting import format_fraction, pluralize
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import COUNT, ROW, HostArray

if TYPE_CHECKING:
    import pandas as pd


class Mined(NamedTuple):
    """What a search was asked, and its items."""

    source: Transactions
    items: Items
    kind: str
    least: int

    def sets(self, blocks: Sequence[HostArray]) -> Sets:
        ranks = np.argsort(np.lexsort([self.items.codes, self.items.columns]))
        return Sets(blocks, self.source.labels(self.items), ranks)


@public
class Itemset(NamedTuple):
    items: frozenset[Any]
    rows: int
    support: float


@public
class Itemsets(Collection[Itemset]):
    """Frequent itemsets, at first by falling support, and then by length."""

    NOUN, MEASURES = "itemset", ("support", "count")

    def __init__(self, mined: Mined, levels: Sequence[Level], backend: str) -> None:
        sets = {"itemsets": mined.sets([level.sets for level in levels])}
        counts = _joined(level.counts for level in levels)
        super().__init__(sets, counts, mined.source.total_weight, backend)
        self.kind, self.min_count = mined.kind, mined.least
        self._mined: Mined | None = mined

    def __copy__(self) -> Self:
        vars(twin := object.__new__(type(self))).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the itemsets, and not the rows that they came from."""
        return vars(self) | {"_mined": None}

    def to_frame(self) -> "pd.DataFrame":
        return super().to_frame()[["support", "itemsets", "count"]]

    def _levels(self) -> list[Level]:
        sets, positions = self._sets["itemsets"], np.sort(self._order)
        return [
            Level(sets.blocks[block][rows], self._counts[positions[own]])
            for block, own, rows in sets.by_block(positions)
        ]

    def _first_order(self) -> HostArray:
        return np.argsort(-self._counts, kind="stable")

    def _measure(self, name: str, positions: HostArray) -> HostArray:
        counts = self._counts[positions].astype(COUNT)
        return counts if name == "count" else counts / self.n_rows

    def _objects(self) -> Iterable[Itemset]:
        named = self._columns(frozenset)
        return map(Itemset, *(named[name].tolist() for name in ("itemsets", "count", "support")))

    def _summary(self) -> dict[str, Any]:
        return {"kind": self.kind, "min_count": self.min_count}

    def cells(self) -> list[tuple[str, ...]]:
        lines = zip(*self._columns(spelled).values(), strict=True)
        rows = [(f"{count:,}", format_fraction(support), items) for items, support, count in lines]
        return [("rows", "support", "items"), *rows]

    @property
    def title(self) -> str:
        kind = "" if self.kind == "all" else f", {self.kind} ones only"
        where = f"in at least {self.min_count:,} of {pluralize(self.n_rows, 'row')}"
        return f"{pluralize(len(self), 'itemset')} {where}{kind}"


@public
class AssociationRule(NamedTuple):
    antecedent: frozenset[Any]
    consequent: frozenset[Any]
    rows: int
    support: float
    confidence: float
    coverage: float
    lift: float
    leverage: float
    conviction: float


def _ratio(numerators: HostArray, denominators: HostArray, otherwise: float) -> HostArray:
    return np.divide(
        numerators, denominators, np.full(len(numerators), otherwise), where=denominators != 0
    )


# From the rows of the antecedent, of the consequent, of both and of all. Products fit 64 bits.
FORMULAS: dict[str, Callable[[HostArray, HostArray, HostArray, int], HostArray]] = {
    "antecedent support": lambda a, c, both, n: a / n,
    "consequent support": lambda a, c, both, n: c / n,
    "support": lambda a, c, both, n: both / n,
    "confidence": lambda a, c, both, n: both / a,
    "lift": lambda a, c, both, n: both * n / (a * c),
    "leverage": lambda a, c, both, n: (both * n - a * c) / n**2,
    "conviction": lambda a, c, both, n: _ratio(a * (n - c), n * (a - both), np.inf),
    "zhangs_metric": lambda a, c, both, n: _ratio(
        both * n - a * c, np.maximum(both * (n - a), a * (c - both)), 0.0
    ),
    "jaccard": lambda a, c, both, n: both / (a + c - both),
    "certainty": lambda a, c, both, n: _ratio(both * n - a * c, a * (n - c), 0.0),
    "kulczynski": lambda a, c, both, n: (both / a + both / c) / 2,
    "coverage": lambda a, c, both, n: a / n,
    "count": lambda a, c, both, n: both,
}


@public
class AssociationRules(Collection[AssociationRule]):
    """Association rules, at first by falling confidence, and then by support."""

    NOUN, MEASURES = "rule", tuple(FORMULAS)

    def __init__(
        self, mined: Mined, blocks: Sequence[Rules], confidence: Fraction, backend: str
    ) -> None:
        sides = {
            "antecedents": [block.antecedents for block in blocks],
            "consequents": [block.consequents for block in blocks],
        }
        sets = {name: mined.sets([own.sets for own in side]) for name, side in sides.items()}
        counts = _joined(block.counts for block in blocks)
        super().__init__(sets, counts, mined.source.total_weight, backend)
        self._side_counts = [_joined(own.counts for own in side) for side in sides.values()]
        self.kind, self.min_count, self.min_confidence = mined.kind, mined.least, float(confidence)

    def _first_order(self) -> HostArray:
        return np.lexsort([-self._counts, -self._counts / self._side_counts[0]])

    def _measure(self, name: str, positions: HostArray) -> HostArray:
        a, c, both = (own[positions].astype(COUNT) for own in (*self._side_counts, self._counts))
        return FORMULAS[name](a, c, both, self.n_rows)

    def _objects(self) -> Iterable[AssociationRule]:
        named = self._columns(frozenset)
        names = "antecedents", "consequents", "count", *AssociationRule._fields[3:]
        return map(AssociationRule, *(named[name].tolist() for name in names))

    def _summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "min_count": self.min_count,
            "min_confidence": self.min_confidence,
        }

    def cells(self) -> list[tuple[str, ...]]:
        named = self._columns(spelled)
        names = "count", "confidence", "lift", "antecedents", "consequents"
        rows = [
            (
                f"{count:,}",
                format_fraction(confidence),
                f"{lift:.3f}",
                f"IF {antecedent} THEN {consequent}",
            )
            for count, confidence, lift, antecedent, consequent in zip(
                *map(named.__getitem__, names), strict=True
            )
        ]
        return [("rows", "confidence", "lift", "rule"), *rows]

    @property
    def title(self) -> str:
        kind = "" if self.kind == "all" else f", from {self.kind} itemsets"
        return (
            f"{pluralize(len(self), 'rule')} in at least {self.min_count:,} of "
            f"{pluralize(self.n_rows, 'row')}, with confidence from {self.min_confidence:g}{kind}"
        )


def _joined(counts: Iterable[HostArray]) -> HostArray:
    return np.concatenate([np.empty(0, ROW), *counts])
