"""Adds the attribute with the most evidence while any is significant, and then deletes."""

from collections.abc import Collection, Iterator

import numpy as np

from roughgpu.reducts.significant.judge import DECADE, FOR_SCANS, Judge
from roughgpu.reducts.significant.scans import (
    BUDGETS,
    Hit,
    Scan,
    max_blocks,
    set_cost,
    typical_size,
)
from roughgpu.utils import progress

MIN_RETAINED_BY_SET = 0.25
"""A set is redundant if, given the kept attributes, a member has less than this of its evidence."""
MAX_HITS = 256
"""How many of a scan's best sets are followed up."""


class Selection:
    """The state of one search. ``add`` and ``delete`` yield each attribute with its evidence."""

    def __init__(self, judge: Judge, fixed: Collection[int], n_distinct: int) -> None:
        """``n_distinct`` is the number of different rows, which sets the cost of a scan."""
        self._judge, self._fixed, self._n_distinct = judge, fixed, n_distinct
        self.kept = sorted(fixed)
        self.sets: dict[int, Hit] = {}
        """For each attribute that a scan brought in, the set that it came with."""
        self.has_shown = judge.is_relevant.copy()
        """Whether each attribute has been significant at any step."""
        self.scans: list[Scan] = []

    def add(self) -> Iterator[tuple[int, float]]:
        """Add the best attribute or else the next set, while any is significant."""
        hits = self._significant_sets()
        while len(
            candidates := np.setdiff1d(self._judge.candidates, self.kept, assume_unique=True)
        ):
            progress.report(f"Testing {len(candidates):,} attributes, given {len(self.kept):,}")
            passing = self._judge.passing(self.kept, candidates)
            self.has_shown[candidates[passing > 0]] = True
            if passing.any():
                evidence, added = passing.max(), [int(candidates[passing.argmax()])]
            elif hit := next(hits, None):
                evidence, added = hit.evidence, self._new_members(hit)
                self.sets |= dict.fromkeys(added, hit)
                self.has_shown[added] = True
            else:
                return
            self.kept += added
            yield from ((a, evidence / DECADE) for a in added)

    def delete(self) -> Iterator[tuple[int, float]]:
        """Visit the kept attributes from the last, and delete each that the rest make needless."""
        judge, visited = self._judge, [a for a in self.kept[::-1] if a not in self._fixed]
        blocks_first = not judge.has_single_rows(self.kept)
        for done, a in enumerate(visited):
            progress.report("Testing each attribute given the rest", done, len(visited))
            rest, partners, threshold = [b for b in self.kept if b != a], [], None
            if hit := self.sets.get(a):
                partners = [b for b in hit.members if b in rest]
                threshold = judge.threshold_in_set(hit.evidence)
            evidence = judge.shortfall(a, rest, partners, threshold, blocks_first)
            # One that may only show in blocks has no chance to, once those are mostly single rows.
            if evidence is not None and (judge.is_relevant[a] or not judge.has_single_rows(rest)):
                self.kept = rest
                yield a, evidence / DECADE

    def _significant_sets(self) -> Iterator[Hit]:
        """The sets that the scans find, and that the attributes kept by then do not explain."""
        judge, tried = self._judge, set[tuple[int, ...]]()
        for hit in self._scanned():
            self.has_shown[hit.members[-1]] = True
            if not (new := self._new_members(hit)) or tuple(new) in tried:
                continue
            tried.add(tuple(new))
            needed = MIN_RETAINED_BY_SET * hit.evidence
            partners = {a: [b for b in hit.members if b != a] for a in new}
            if all(judge.shortfall(a, self.kept, partners[a], needed) is None for a in new):
                yield hit

    def _scanned(self) -> Iterator[Hit]:
        """The best sets of two, then of three, and so on, until the class is decided."""
        judge, counts = self._judge, self._judge.tester.counts
        ranking = sorted(judge.candidates.tolist(), key=lambda a: -judge.alone[a])
        for size in BUDGETS if ranking else ():
            if not (judge.blocks(self.kept).conflicts or judge.has_single_rows(self.kept)):
                return
            if typical_size(counts.sizes) ** (size - 1) > max_blocks(judge.tester.n_rows):
                return
            kept = [a for a in ranking if a in self.kept]
            silent = [a for a in ranking if a not in self.kept and not judge.is_relevant[a]]
            cost = set_cost(size, self._n_distinct, counts.sizes, counts.n_classes)
            if (scan := Scan.planned(size, kept, silent, cost)) is None:
                return
            self.scans.append(scan)
            yield from scan.hits(judge.tester, judge.level * FOR_SCANS / 2 ** (size - 1))[:MAX_HITS]

    def _new_members(self, hit: Hit) -> list[int]:
        return sorted(set(hit.members).difference(self.kept))
