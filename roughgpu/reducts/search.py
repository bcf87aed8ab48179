"""What the searches of one table share, and what each hands back."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple

import numpy as np

from roughgpu.reducts.criteria import B_co, Criterion, Pair
from roughgpu.reducts.observations import observed_rows
from roughgpu.reducts.rates import RatedAttributes, ResemblanceRates, attribute_rates
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.utils import progress
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.interface import Counts, LocalCounts, RowOverrides
from roughgpu_kernels.table import Attributes, HostArray


class Move(NamedTuple):
    """A ``Step`` as a search records it: with the position of the attribute."""

    attribute: int | None
    action: str
    intra: Fraction | float
    inter: Fraction | float
    score: Fraction | float


class Entry(NamedTuple):
    """An ``Evidence`` as a search records it, with the positions of attributes."""

    attribute: int
    evidence: float
    threshold: float
    gain: float
    partners: tuple[int, ...]


class Findings(NamedTuple):
    """What the method ``significant`` says besides its attributes, as ``Reduct`` describes it."""

    entries: list[Entry]
    left_out: dict[int, str]
    scanned: dict[int, int]


@dataclass
class SearchResult:
    """The positions of the attributes that a search kept, and how it came to them."""

    attributes: list[int]
    before: PairCounts
    """The counts of all attributes, or of a subset that differs from them only in ``alone``."""
    after: PairCounts
    moves: Iterable[Move] = ()
    """They can be gone through again and again, and are false if there is none."""
    needed: dict[int, Pair] = field(default_factory=dict)
    """Attributes that are known to be needed, each with its two rows."""
    is_tolerated: bool = False
    """Whether the tolerance deleted an attribute."""
    lam: Fraction | None = None
    findings: Findings | None = None
    method: str | None = None
    """The method that was taken, if the one that was asked for chose another."""


class Search(Generic[B_co]):
    """The measures of one table, and the witnesses found in it so far."""

    def __init__(
        self,
        criterion: Criterion[B_co],
        ordered: Iterable[int] = (),
        is_criterion_given: bool = False,
        weights_are_counts: bool = True,
    ) -> None:
        """``ordered`` has the attributes whose codes stand for numbers, dates or bins."""
        self.backend, self.criterion = criterion.backend, criterion
        self.witnesses = WitnessSearch(self.criterion)
        self.class_sizes = self.backend.class_sizes
        self.n_rows = sum(self.class_sizes)
        self._ordered = ordered
        self.is_criterion_given, self._weights_are_counts = is_criterion_given, weights_are_counts
        self.summed: Callable[[Counts], Counts] = lambda counts: counts
        """Gives counts of this table that use what an earlier search has summed over its rows."""
        self.counts = _remembering_the_last(criterion.counts)
        """The criterion's counts of some attributes. It is no method, so that ``witnesses`` can
        hold it without a cycle, which would keep a table on a GPU until the next collection."""

    @cached_property
    def is_ordered(self) -> HostArray:
        return np.isin(self.backend.all_attributes, list(self._ordered))

    @cached_property
    def observations(self) -> Counts:
        """The table with weights that are counts of independent rows, for tests of significance."""
        backend = self.backend
        if self._weights_are_counts or backend.table.weights is None:
            return backend
        assert isinstance(backend, LocalCounts)  # only the estimators take fractional weights
        return backend.view(RowOverrides(weights=observed_rows(backend.table)))

    def apply_tolerance(self, outcome: SearchResult, tolerance: Fraction) -> Iterator[int]:
        """Delete from an outcome each needed attribute whose loss leaves few enough errors.

        Yields each attribute as it is deleted, so that the search can record the move.
        """
        for done, a in enumerate(outcome.needed if tolerance else ()):
            progress.report("Applying the tolerance", done, len(outcome.needed))
            without = self.criterion.counts([b for b in outcome.attributes if b != a])
            if without.errors <= outcome.before.errors + tolerance * self.n_rows:
                outcome.attributes.remove(a)
                outcome.after, outcome.is_tolerated = without, True
                yield a

    def prove(self, outcome: SearchResult, keep: Collection[int]) -> dict[int, Pair] | None:
        """Two rows for each attribute that is needed, or ``None`` if the outcome is no reduct."""
        criterion, kept, proof = self.criterion, outcome.attributes, {}
        adds_conflicts = outcome.after.conflicts != outcome.before.conflicts
        if adds_conflicts and (criterion.find_twin is None or not criterion.holds(kept)):
            return None
        for a in kept:
            needed = outcome.needed
            if a not in needed:
                needed = self.witnesses.needed([a], fixed=set(kept) - {a})
            if a in needed:
                proof[a] = criterion.with_unlike_classes(needed[a])
            elif a not in keep:
                return None
        return proof

    @cached_property
    def rates(self) -> ResemblanceRates:
        return ResemblanceRates(np.array(self.class_sizes))

    @cached_property
    def attribute_rates(self) -> RatedAttributes:
        """The attributes that are not constant, with their rates. With one class there is none."""
        if max(self.class_sizes) == self.n_rows:
            return RatedAttributes({}, (1, 1))
        progress.report("Rating attributes")
        return attribute_rates(self.summed(self.backend), self.rates, self.backend.all_attributes)


def _remembering_the_last(
    count: Callable[[Attributes], PairCounts],
) -> Callable[[Attributes], PairCounts]:
    remembering = lru_cache(maxsize=1)(lambda attributes: count(list(attributes)))
    return lambda attributes: remembering(tuple(attributes))
