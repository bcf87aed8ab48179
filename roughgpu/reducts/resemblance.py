"""Deletes attributes by rising resemblance, corrected for chance."""

from collections.abc import Collection
from fractions import Fraction

from roughgpu.reducts.search import Move, Search, SearchResult
from roughgpu.utils import collector
from roughgpu_kernels.interface import Counts


def resemblance(search: Search[Counts], tolerance: Fraction, keep: Collection[int]) -> SearchResult:
    """Visit attributes by rising κ, and delete each that the criterion can do without.

    With a tolerance, visit the rest again, and delete each that leaves few enough errors.
    """
    with collector.making(len(search.backend.sizes)):
        rates = search.attribute_rates.by_kappa()
    needed = search.witnesses.needed([a for a in rates if a not in keep], fixed=keep)
    kept = sorted({*needed, *keep})
    actions = dict.fromkeys(needed, "kept") | dict.fromkeys(keep, "kept on request")
    with collector.making(len(rates)):
        moves = [Move(a, actions.get(a, "deleted"), *rated) for a, rated in rates.items()]
    exact = search.criterion.counts(kept)
    # A reduct has the conflicts of all attributes, unless the criterion has relabelled the rows.
    before = exact if search.criterion.find_twin is None else search.criterion.totals
    outcome = SearchResult(kept, before, exact, moves, needed)
    for a in search.apply_tolerance(outcome, tolerance):
        moves.append(Move(a, "deleted within tolerance", *rates[a]))
    return outcome
