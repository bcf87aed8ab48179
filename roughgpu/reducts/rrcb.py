"""RRCB: delete attributes while that improves intra − λ·inter.

Scoring a deletion takes a pass over the table, and most need none. inter only grows as attributes
go, so a deletion's last known inter bounds its score; only a deletion whose bound leads is
measured. And while the attributes that are left include a reduct, inter has not grown at all.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from roughgpu.errors import check_integer
from roughgpu.reducts.options import Option
from roughgpu.reducts.search import Move, Search, SearchResult
from roughgpu.tables.validation import check_fraction
from roughgpu.utils import progress
from roughgpu_kernels.common import memory_bounds
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import EncodedTable, padded

CASES: dict[int, Callable[[Fraction, Fraction, Fraction], Fraction]] = {
    1: lambda intra, inter, lam: intra - lam * inter,
    2: lambda intra, inter, lam: lam * (1 - inter) - (1 - intra),
    3: lambda intra, inter, lam: intra + lam * (1 - inter),
    4: lambda intra, inter, lam: (1 - intra) + lam * inter,
}
"""The paper's scores. They differ by sign and a constant, so the search of case 1 serves all."""
MAX_LAM = 10**300  # scores are reported as floats
LAM = Option(
    "lam",
    float,
    "For rrcb: the weight of resemblance between classes; chosen from the table by default.",
    lambda _, raw: (
        None if raw is None else check_fraction("lam", raw, "a finite number from 0", MAX_LAM)
    ),
)
CASE = Option(
    "case",
    int,
    "For rrcb: the score that the steps report, 1 to 4.",
    lambda _, raw: check_integer("case", raw, 1, len(CASES)),
    default=1,
)

COPY_BYTES = 1 << 25
COPY_BYTES_PER_ROW = 4
"""What a collapsed copy of the table may take: a fixed part, and a part that grows with rows."""


def rrcb(search: Search[Counts], lam: Fraction | None, case: int) -> SearchResult:
    """Run RRCB at λ, or at the first of ¼, 1, 4, 16, … that misclassifies few more rows."""
    rates = search.attribute_rates
    before = search.backend.counts(sorted(rates))
    if not rates:
        return SearchResult([], before, before, lam=lam)
    order = sorted(rates, key=lambda a: (rates[a].intra, -a))
    measures = _Measures(search, order, before.n_groups, search.rates.inter(before.pairs))

    trivial_errors = search.n_rows - max(search.class_sizes)
    slack = min(Fraction(search.n_rows, 100), Fraction(trivial_errors - before.errors, 10))
    trial = Fraction(1, 4) if lam is None else lam
    while True:
        states = list(_descend(measures, order, trial))
        kept = sorted(set(order).difference(state.deleted for state in states))
        after = measures.backend.counts(kept)
        if lam is not None or after.errors <= before.errors + slack:
            break
        trial *= 4

    moves = [
        Move(a, "start" if a is None else "deleted", intra, inter, CASES[case](intra, inter, trial))
        for a, intra, inter in states
    ]
    return SearchResult(kept, before, after, moves, lam=trial)


def rrcb_room(table: EncodedTable) -> int:
    """The bytes of three collapsed copies, each small and at most half of the one before."""
    small_bytes = COPY_BYTES + COPY_BYTES_PER_ROW * table.n_rows
    small_rows = small_bytes * padded(table.n_rows) / table.nbytes
    lengths = (min(table.n_rows / part, small_rows) for part in (2, 4, 8))
    return sum(memory_bounds.copy(table, length) for length in lengths)


class _State(NamedTuple):
    deleted: int | None
    intra: Fraction
    inter: Fraction


class _Measures:
    """The inter rate of ever smaller sets of attributes, remembered across runs.

    Sets are bit masks.
    """

    def __init__(
        self, search: Search[Counts], order: list[int], n_groups: int, inter: Fraction
    ) -> None:
        self.intra = {a: search.attribute_rates[a].intra for a in order}
        self.min_inter = inter
        self._rates = search.rates
        self._reduct = _mask(search.witnesses.needed(order))
        self._known: dict[int, tuple[Fraction, int]] = {}
        self._copy_bytes = COPY_BYTES + COPY_BYTES_PER_ROW * search.backend.n_rows
        self.whole = self.backend = self._collapsed(search.backend, sorted(order), n_groups)

    def known_inter(self, subset: int) -> Fraction | None:
        if subset & self._reduct == self._reduct:
            return self.min_inter
        return self._known[subset][0] if subset in self._known else None

    def inter(self, subset: int) -> Fraction:
        counts = self.backend.counts(_members(subset))
        self._known[subset] = self._rates.inter(counts.pairs), counts.n_groups
        return self._known[subset][0]

    def narrow_to(self, subset: int) -> None:
        """From here to the end of the run, only subsets of this one are asked about."""
        if subset in self._known:
            self.backend = self._collapsed(self.backend, _members(subset), self._known[subset][1])

    def _collapsed(self, backend: Counts, attributes: list[int], n_groups: int) -> Counts:
        """The table with equal rows merged, if that halves it and the copy is small."""
        is_small = backend.nbytes * n_groups // backend.n_rows <= self._copy_bytes
        return backend.collapse_if_halved(attributes, n_groups) if is_small else backend


def _descend(measures: _Measures, order: list[int], lam: Fraction) -> Iterator[_State]:
    """The start of one run, and each deletion. ``order`` is by rising intra."""
    left, subset = list(order), _mask(order)
    intra_sum, inter = sum(measures.intra.values(), Fraction(0)), measures.min_inter
    floors: dict[int, Fraction] = {}  # for each attribute, the last known inter without it
    measures.backend = measures.whole
    yield _State(None, intra_sum / len(left), inter)

    while len(left) > 1:
        progress.report(f"Deleting attributes at λ = {float(lam):g}", len(order) - len(left))
        measures.narrow_to(subset)
        best = _best_deletion(measures, left, subset, intra_sum / len(left), inter, lam, floors)
        if best is None:
            return
        left.remove(best)
        subset ^= 1 << best
        intra_sum, inter = intra_sum - measures.intra[best], floors[best]
        yield _State(best, intra_sum / len(left), inter)


def _best_deletion(
    measures: _Measures,
    left: list[int],
    subset: int,
    intra: Fraction,
    inter: Fraction,
    lam: Fraction,
    floors: dict[int, Fraction],
) -> int | None:
    """The attribute whose deletion improves the score most, if any does. Updates ``floors``.

    Deleting a improves the score by (intra − cost) / (len(left) − 1), where cost is intra(a) plus
    a price for the growth of inter. So the best deletion is the cheapest, if it is below intra.
    """
    price = lam * (len(left) - 1)
    queue: list[tuple[Fraction, int, bool]] = []  # a bound on the cost, −a, whether it is exact

    def enqueue(a: int, exact: Fraction | None) -> None:
        floors[a] = max(floors.get(a, inter), inter) if exact is None else exact
        cost = measures.intra[a] + price * (floors[a] - inter)
        heapq.heappush(queue, (cost, -a, exact is not None))

    unseen = 0  # the attributes from here on cost at least their own intra
    while True:
        if unseen < len(left) and (not queue or measures.intra[left[unseen]] <= queue[0][0]):
            enqueue(left[unseen], measures.known_inter(subset ^ 1 << left[unseen]))
            unseen += 1
            continue
        cost, negated, is_exact = heapq.heappop(queue)
        if cost >= intra:
            return None
        if is_exact:
            return -negated
        enqueue(-negated, measures.inter(subset ^ 1 << -negated))


def _mask(attributes: Iterable[int]) -> int:
    return sum(1 << a for a in attributes)


def _members(mask: int) -> list[int]:
    return [a for a, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]
