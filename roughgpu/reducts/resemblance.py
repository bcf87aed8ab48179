"""Deletes attributes by rising resemblance, corrected for chance."""

from collections.abc import Collection
from fractions import Fraction

from roughgpu.reducts.search import Move, Search, SearchResult
from roughgpu_kernels.interface import Counts


def resemblance(search: Search[Counts], tolerance: Fraction, keep: Collection[int]) -> SearchResult:
    """Visit attributes by rising κ, and delete each that the criterion can do without.

    With a tolerance, visit the rest again, and delete each that leaves few enough errors.
    """
    rates = search.attribute_rates
    kappa = {a: rated.kappa for a, rated in rates.items()}
    # Rounding keeps the order, and spares most comparisons of long fractions.
    order = sorted(kappa, key=lambda a: (float(kappa[a]), kappa[a], -a))

    def move(a: int, action: str) -> Move:
        return Move(a, action, *rates[a], kappa[a])

    needed = search.witnesses.needed([a for a in order if a not in keep], fixed=keep)
    kept = sorted({*needed, *keep})
    moves = [
        move(a, "kept on request" if a in keep else "kept" if a in needed else "deleted")
        for a in order
    ]
    exact = search.criterion.counts(kept)
    # A reduct has the conflicts of all attributes, unless the criterion has relabelled the rows.
    before = exact if search.criterion.find_twin is None else search.criterion.totals
    outcome = SearchResult(kept, before, exact, moves, needed)
    for a in search.apply_tolerance(outcome, tolerance):
        moves.append(move(a, "deleted within tolerance"))
    return outcome
