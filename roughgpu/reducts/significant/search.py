"""Adds the attribute with the most evidence while any is significant, and then deletes."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from roughgpu.reducts.significant.evidence import Leaves, Tester
from roughgpu.reducts.significant.scans import CELLS, Scan
from roughgpu.utils import progress
from roughgpu_kernels.common.entropy import ONE
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import HostArray

N_TESTS = 4
"""Agreement in blocks and in leaves, the best side, and the trend."""
EVIDENCE_PER_ROW = 0.003
"""What a relevant attribute must add to the others, if that is less than significance asks."""
MIN_RETAINED = 0.02
"""An attribute is redundant if, given the others, it retains less than this of its strength."""
MIN_RETAINED_BY_SET = 0.25
MAX_HITS = 256
"""How many of a scan's best sets are followed up."""
DIGITS = 24
"""Evidence is compared to this many bits, so that equal columns tie."""


class Entry(NamedTuple):
    """An attribute, with its evidence given the earlier ones, and what they explain together."""

    attribute: int
    evidence: float
    threshold: float
    gain: float


class Selection:
    """The state of one search."""

    def __init__(self, counts: Counts, is_ordered: HostArray, level: float, n_distinct: int) -> None:
        self._tester, self._level, self._n_distinct = Tester(counts, is_ordered), level, n_distinct
        self._leaves: dict[tuple[tuple[int, ...], tuple[int, ...]], Leaves] = {}
        self._measured: dict[tuple[int, ...], dict[int, tuple[float, float]]] = {}
        self.varying = np.flatnonzero(self._tester.sizes > 1)
        self.threshold = math.log(N_TESTS * len(self.varying) / level)
        n_attributes = len(counts.sizes)
        self.alone = np.zeros(n_attributes)
        """Each attribute's evidence by itself or, if a scan found it, with its partners."""
        self.is_relevant = np.zeros(n_attributes, bool)
        """Whether that evidence is significant."""
        self.has_shown = np.zeros(n_attributes, bool)
        """Whether it has been significant at any step."""
        self.partners: dict[int, list[int]] = {}
        self.scans: list[Scan] = []
        self._entropy = self._leaves_of([]).classes.entropy
        self.alone[self.varying] = self._measure([], self.varying)[0]
        self.is_relevant = self.alone > self.threshold

    def add(self, kept: list[int]) -> Iterator[list[int]]:
        """Extend ``kept`` while an attribute or a set is significant. Yields each addition."""
        sets = self._significant_sets(kept)
        while len(candidates := np.setdiff1d(self.varying, kept)):
            progress.report(f"Testing {len(candidates):,} attributes, given {len(kept):,}")
            evidence, thresholds = self._measure(kept, candidates)
            passes = evidence > thresholds
            self.has_shown[candidates[passes]] = True
            added = [int(candidates[(evidence * passes).argmax()])] if passes.any() else next(sets, [])
            if not added:
                return
            kept += added
            yield added

    def delete(self, kept: list[int], fixed: Collection[int]) -> Iterator[int]:
        """Visit ``kept`` from the last, and delete each that is not significant given the rest."""
        for done, a in enumerate(visited := [a for a in kept[::-1] if a not in fixed]):
            progress.report("Testing each attribute given the rest", done, len(visited))
            rest = [b for b in kept if b != a]
            if not self._is_significant(a, rest, [b for b in self.partners.get(a, ()) if b in rest]):
                kept.remove(a)
                yield a

    def ranked(self, kept: list[int], fixed: list[int]) -> Iterator[Entry]:
        """Order the kept attributes by adding them afresh, with partners side by side."""
        order: list[int] = []
        gain, left = 0.0, [a for a in kept if a not in fixed]
        waiting = list(fixed)
        while waiting or left:
            if not waiting:
                evidence, thresholds = self._measure(order, np.array(sorted(left)))
                passes = evidence > thresholds
                best = sorted(left)[(evidence * passes).argmax()] if passes.any() else left[0]
                partners = [] if passes.any() else self.partners.get(best, [])
                waiting = [best, *(b for b in partners if b in left)]
                left = [a for a in left if a not in waiting]
            a = waiting.pop(0)
            evidence, thresholds = self._measure(order, np.array([a]))
            order.append(a)
            gain = max(gain, self._gain(order))
            yield Entry(a, float(evidence[0]), float(thresholds[0]), gain)

    def _measure(self, kept: list[int], candidates: HostArray) -> tuple[HostArray, HostArray]:
        """The evidence of each candidate given the kept attributes, and its threshold."""
        known = self._measured.setdefault(tuple(kept), {})
        if len(new := np.array([a for a in candidates.tolist() if a not in known], int)):
            leaves = self._leaves_of(kept)
            thresholds = self._thresholds(new, leaves.classes.entropy if kept else None)
            evidence = np.maximum(leaves.evidence(new, thresholds), self._tester.given(kept, new))
            fraction, exponent = np.frexp(evidence)
            evidence = np.ldexp(np.rint(np.ldexp(fraction, DIGITS)), exponent - DIGITS)
            known.update(zip(new.tolist(), zip(evidence, thresholds, strict=True), strict=True))
        evidence, thresholds = np.array([known[a] for a in candidates.tolist()]).T
        return evidence, thresholds

    def _thresholds(self, candidates: HostArray, entropy: float | None) -> HostArray:
        """``entropy`` is what the leaves leave, or ``None`` if no attribute is kept."""
        if entropy is None:
            return np.full(len(candidates), self.threshold)
        lenient = min(self.threshold, EVIDENCE_PER_ROW * self._tester.n_rows)
        retained = MIN_RETAINED * self.alone[candidates] * entropy / self._entropy
        return np.maximum(np.where(self.is_relevant[candidates], lenient, self.threshold), retained)

    def _is_significant(
        self, attribute: int, kept: list[int], partners: list[int], threshold: float | None = None
    ) -> bool:
        """Whether its evidence is above its threshold, or another. No tree is grown needlessly."""
        tested = np.array([attribute])
        highest = self._thresholds(tested, self._entropy)[0] if threshold is None else threshold
        in_blocks = self._tester.given(sorted({*kept, *partners}), tested)[0]
        if kept and in_blocks > highest:
            return True
        leaves = self._leaves_of(kept, partners)
        if threshold is None:
            threshold = self._thresholds(tested, leaves.classes.entropy if kept else None)[0]
        return bool(max(in_blocks, leaves.evidence(tested, np.array([threshold]))[0]) > threshold)

    def _significant_sets(self, kept: list[int]) -> Iterator[list[int]]:
        """The new attributes of each set that a scan finds, if ``kept`` does not explain them."""
        for size in CELLS:
            if self._tester.counts.counts(kept).conflicts == 0 and self._holds(kept):
                return
            by_evidence = self.varying[np.argsort(-self.alone[self.varying], kind="stable")].tolist()
            known = [a for a in by_evidence if a in kept or self.is_relevant[a]]
            silent = [a for a in by_evidence if a not in kept and not self.is_relevant[a]]
            if (scan := Scan.planned(size, known, silent, self._n_distinct)) is None:
                return
            self.scans.append(scan)
            threshold = math.log(max(scan.n_sets, 1) * 2**size / self._level)
            hits = scan.hits(self._tester, threshold) if scan.n_sets else []
            for evidence, members in hits[:MAX_HITS]:
                self.has_shown[members[-1]] = True
                new = {a: [b for b in members if b != a] for a in members if a not in kept}
                needed = MIN_RETAINED_BY_SET * evidence
                if new and all(self._is_significant(a, kept, new[a], needed) for a in new):
                    self.partners |= new
                    self.alone[list(new)], self.is_relevant[list(new)] = evidence, True
                    yield list(new)

    def _holds(self, kept: list[int]) -> bool:
        return 2 * self._tester.counts.counts(kept).alone < self._tester.n_rows

    def _gain(self, kept: list[int]) -> float:
        """The fraction of the Gini impurity that the leaves or the blocks remove, beyond chance."""
        blocks, n_rows = self._tester.counts.counts(kept), self._tester.n_rows
        whole = self._leaves_of([]).impurity()
        in_blocks = (blocks.impurity / ONE + blocks.alone * whole) / n_rows
        return min(1 - min(in_blocks, self._leaves_of(kept).impurity()) / whole, 1.0)

    def _leaves_of(self, kept: list[int], partners: Collection[int] = ()) -> Leaves:
        if (key := (tuple(kept), tuple(partners))) not in self._leaves:
            self._leaves[key] = Leaves(self._tester, *key)
        return self._leaves[key]
