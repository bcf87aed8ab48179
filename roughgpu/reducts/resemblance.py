"""Deletes attributes by rising resemblance, corrected for chance."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction

from roughgpu.reducts.rates import RatedAttributes
from roughgpu.reducts.search import Move, Search, SearchResult
from roughgpu.utils import collector
from roughgpu_kernels.interface import Counts


def resemblance(search: Search[Counts], tolerance: Fraction, keep: Collection[int]) -> SearchResult:
    """Visit attributes by rising κ, and delete each that the criterion can do without.

    With a tolerance, visit the rest again, and delete each that leaves few enough errors.
    """
    with collector.making(len(search.backend.sizes)):
        order = search.attribute_rates.by_kappa()
    needed = search.witnesses.needed([a for a in order if a not in keep], fixed=keep)
    kept = sorted({*needed, *keep})
    actions = dict.fromkeys(needed, "kept") | dict.fromkeys(keep, "kept on request")
    exact = search.counts(kept)
    # A reduct has the conflicts of all attributes, unless the criterion has relabelled the rows.
    before = exact if search.criterion.find_twin is None else search.criterion.totals
    outcome = SearchResult(kept, before, exact, needed=needed)
    tolerated = list(search.apply_tolerance(outcome, tolerance))
    outcome.moves = _Moves(search.attribute_rates, order, actions, tolerated)
    return outcome


@dataclass(frozen=True)
class _Moves:
    """The moves of the search. They are made only when asked for, since each attribute has one."""

    rates: RatedAttributes
    order: list[int]
    actions: dict[int, str]
    tolerated: list[int]

    def __iter__(self) -> Iterator[Move]:
        for a in self.order:
            yield Move(a, self.actions.get(a, "deleted"), *self.rates.rounded(a))
        for a in self.tolerated:
            yield Move(a, "deleted within tolerance", *self.rates.rounded(a))

    def __bool__(self) -> bool:
        return bool(self.order)
