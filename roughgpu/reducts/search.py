"""What the searches of one table share, and what each hands back."""

from collections.abc import Collection
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Generic, NamedTuple

import numpy as np

from roughgpu.reducts.criteria import B_co, Criterion, Pair
from roughgpu.reducts.rates import AttributeRates, ResemblanceRates, attribute_rates
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.utils import progress
from roughgpu_kernels.interface import PairCounts


class Move(NamedTuple):
    """A ``Step`` as a search records it: with the position of the attribute, and exact rates."""

    attribute: int | None
    action: str
    intra: Fraction
    inter: Fraction
    score: Fraction


@dataclass
class SearchResult:
    """The positions of the attributes that a search kept, and how it came to them."""

    attributes: list[int]
    before: PairCounts
    """The counts of all attributes, or of a subset that differs from them only in ``alone``."""
    after: PairCounts
    moves: list[Move] = field(default_factory=list)
    needed: dict[int, Pair] = field(default_factory=dict)
    """Attributes that are known to be needed, each with its two rows."""
    n_tolerated: int = 0
    """The number of attributes that only the tolerance deleted."""
    lam: Fraction | None = None


class Search(Generic[B_co]):
    """The measures of one table, and the witnesses found in it so far."""

    def __init__(self, criterion: Criterion[B_co]) -> None:
        self.backend, self.criterion = criterion.backend, criterion
        self.witnesses = WitnessSearch(self.criterion)
        self.class_sizes = self.backend.class_sizes
        self.n_rows = sum(self.class_sizes)

    def within_tolerance(
        self, kept: list[int], order: Collection[int], exact: PairCounts, tolerance: Fraction
    ) -> list[tuple[int, PairCounts]]:
        """Visit some of the kept attributes, and take out each that leaves few enough errors.

        Returns the deleted attributes, each with the counts after its deletion.
        """
        deleted = []
        for done, a in enumerate(order if tolerance else ()):
            progress.report("Applying the tolerance", done, len(order))
            without = self.backend.counts([b for b in kept if b != a])
            if without.errors <= exact.errors + tolerance * self.n_rows:
                kept.remove(a)
                deleted.append((a, without))
        return deleted

    @cached_property
    def rates(self) -> ResemblanceRates:
        return ResemblanceRates(np.array(self.class_sizes))

    @cached_property
    def attribute_rates(self) -> dict[int, AttributeRates]:
        """The attributes that are not constant, with their rates. With one class there is none."""
        if max(self.class_sizes) == self.n_rows:
            return {}
        progress.report("Rating attributes")
        return attribute_rates(self.backend, self.rates)
