"""Adds the attribute with the most evidence while any is significant, and then deletes."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from roughgpu.reducts.search import Entry
from roughgpu.reducts.significant.evidence import Leaves, Tester
from roughgpu.reducts.significant.scans import BUDGETS, Scan, set_cost
from roughgpu.utils import progress
from roughgpu_kernels.common.entropy import ONE
from roughgpu_kernels.interface import Counts, PairCounts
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
DECADE = math.log(10)
DIGITS = 24
"""Evidence is compared to this many bits, so that equal columns tie."""


def significance_threshold(sizes: HostArray, level: float) -> float:
    """The evidence that noise passes in under ``level`` of tables, by Bonferroni's correction."""
    return math.log(N_TESTS * max(int((sizes > 1).sum()), 1) / level)


class Selection:
    """The state of one search. What it yields is in powers of ten, and all else in those of e."""

    def __init__(
        self, counts: Counts, is_ordered: HostArray, level: float, n_distinct: int
    ) -> None:
        self._tester, self._level, self._n_distinct = Tester(counts, is_ordered), level, n_distinct
        self._measured: dict[tuple[int, ...], dict[int, tuple[float, float]]] = {}
        self._pair_counts: dict[frozenset[int], PairCounts] = {}
        self._impurities: dict[tuple[int, ...], float] = {}
        self._entropy = Leaves(self._tester, []).classes.entropy
        self._varying = np.flatnonzero((self._tester.sizes > 1) & (self._entropy > 0))
        self._threshold = significance_threshold(self._tester.sizes, level)
        self._alone = np.zeros(len(counts.sizes))
        """Each attribute's evidence by itself or, if a scan found it, with its partners."""
        self._alone[self._varying] = self._measure([], self._varying)[0]
        self._lenient = min(self._threshold, EVIDENCE_PER_ROW * self._tester.n_rows)
        self._is_relevant = self._alone > max(self._discovery_threshold(), self._lenient)
        self._partners: dict[int, list[int]] = {}
        self.has_shown = self._is_relevant.copy()
        """Whether each attribute has been significant at any step."""
        self.scans: list[Scan] = []

    def add(self, kept: list[int]) -> Iterator[tuple[int, float]]:
        """Extend ``kept`` while an attribute or a set is significant. Yields the evidence."""
        sets = self._significant_sets(kept)
        while len(candidates := np.setdiff1d(self._varying, kept)):
            progress.report(f"Testing {len(candidates):,} attributes, given {len(kept):,}")
            evidence, thresholds = self._measure(kept, candidates)
            evidence = evidence * (evidence > thresholds)
            self.has_shown[candidates[evidence > 0]] = True
            added = [int(candidates[evidence.argmax()])] if evidence.any() else next(sets, [])
            if not added:
                return
            kept += added
            yield from ((a, (evidence.max() or self._alone[a]) / DECADE) for a in added)

    def delete(self, kept: list[int], fixed: Collection[int]) -> Iterator[tuple[int, float]]:
        """Visit ``kept`` from the last, and delete each that is not significant given the rest."""
        for done, a in enumerate(visited := [a for a in kept[::-1] if a not in fixed]):
            progress.report("Testing each attribute given the rest", done, len(visited))
            rest = [b for b in kept if b != a]
            partners = [b for b in self._partners.get(a, ()) if b in rest]
            evidence = self._shortfall(a, rest, partners)
            # One that only shows in blocks has no chance to, once those are mostly single rows.
            if evidence is not None and (self._is_relevant[a] or not self._are_single(rest)):
                kept.remove(a)
                yield a, evidence / DECADE

    def ranked(self, kept: list[int], fixed: list[int]) -> Iterator[Entry]:
        """Order the kept attributes by adding them afresh, with partners side by side."""
        order: list[int] = []
        gain, waiting, left = 0.0, list(fixed), [a for a in kept if a not in fixed]
        while waiting or left:
            progress.report("Ranking the kept attributes", len(order), len(kept))
            if not waiting:
                evidence, thresholds = self._measure(order, np.sort(left))
                evidence = evidence * (evidence > thresholds)
                waiting = [sorted(left)[evidence.argmax()] if evidence.any() else left[0]]
                if not evidence.any():
                    waiting += [b for b in self._partners.get(left[0], ()) if b in left]
                left = [a for a in left if a not in waiting]
            a, partners = waiting.pop(0), list[int]()
            (shown,), (threshold,) = self._measure(order, np.array([a]))
            if shown <= threshold and a in self._partners:
                partners, shown = [b for b in self._partners[a] if b in kept], self._alone[a]
            order.append(a)
            gain = max(gain, self._gain(order))
            yield Entry(a, float(shown / DECADE), float(threshold / DECADE), gain, tuple(partners))

    def _discovery_threshold(self) -> float:
        """Benjamini and Hochberg's threshold, provided that some attribute is significant."""
        evidence = np.sort(self._alone[self._varying])[::-1]
        thresholds = self._threshold - np.log(np.arange(len(evidence)) + 1)
        is_any = len(evidence) and evidence[0] > self._threshold
        return float(thresholds[evidence > thresholds][-1]) if is_any else self._threshold

    def _measure(self, kept: list[int], candidates: HostArray) -> tuple[HostArray, HostArray]:
        """The evidence of each candidate given the kept attributes, and its threshold."""
        known = self._measured.setdefault(tuple(kept), {})
        if len(new := np.array([a for a in candidates.tolist() if a not in known], int)):
            leaves = Leaves(self._tester, kept)
            self._impurities[tuple(kept)] = leaves.impurity()
            thresholds = self._thresholds(new, kept, leaves.classes.entropy)
            evidence = np.maximum(leaves.evidence(new, thresholds), self._tester.given(kept, new))
            fraction, exponent = np.frexp(evidence)
            evidence = np.ldexp(np.rint(np.ldexp(fraction, DIGITS)), exponent - DIGITS)
            known.update(zip(new.tolist(), zip(evidence, thresholds, strict=True), strict=True))
        evidence, thresholds = np.reshape([known[a] for a in candidates.tolist()], (-1, 2)).T
        return evidence, thresholds

    def _thresholds(self, candidates: HostArray, kept: list[int], entropy: float) -> HostArray:
        """What the candidates must pass, if the kept attributes' leaves have this entropy."""
        if not (kept and self._entropy):
            return np.full(len(candidates), self._threshold)
        retained = MIN_RETAINED * self._alone[candidates] * entropy / self._entropy
        return np.maximum(
            np.where(self._is_relevant[candidates], self._lenient, self._threshold), retained
        )

    def _shortfall(
        self, attribute: int, kept: list[int], partners: list[int], threshold: float | None = None
    ) -> float | None:
        """Its evidence, or ``None`` if that is above its threshold, or a given one."""
        tested = np.array([attribute])
        highest = threshold or self._thresholds(tested, kept, self._entropy)[0]
        in_blocks = self._tester.given(sorted({*kept, *partners}), tested)[0]
        if in_blocks > highest:  # which spares the tree
            return None
        leaves = Leaves(self._tester, kept, partners)
        threshold = threshold or self._thresholds(tested, kept, leaves.classes.entropy)[0]
        evidence = max(in_blocks, leaves.evidence(tested, np.array([threshold]))[0])
        return None if evidence > threshold else float(evidence)

    def _significant_sets(self, kept: list[int]) -> Iterator[list[int]]:
        """The new attributes of each set that a scan finds, if ``kept`` does not explain them."""
        counts = self._tester.counts
        for size in BUDGETS if len(self._varying) else ():
            if not (self._blocks(kept).conflicts or self._are_single(kept)):
                return  # the class is decided
            ranking = self._varying[np.argsort(-self._alone[self._varying], kind="stable")].tolist()
            known = [a for a in ranking if a in kept or self._is_relevant[a]]
            silent = [a for a in ranking if a not in kept and not self._is_relevant[a]]
            cost = set_cost(size, self._n_distinct, counts.sizes, counts.n_classes)
            if (scan := Scan.planned(size, known, silent, cost)) is None:
                return
            self.scans.append(scan)
            for evidence, members in scan.hits(self._tester, self._level / 2**size)[:MAX_HITS]:
                self.has_shown[members[-1]] = True
                new = {a: [b for b in members if b != a] for a in sorted(members) if a not in kept}
                needed = MIN_RETAINED_BY_SET * evidence
                if new and all(self._shortfall(a, kept, new[a], needed) is None for a in new):
                    self._partners |= new
                    self._alone[list(new)] = evidence
                    self._is_relevant[list(new)] = self.has_shown[list(new)] = True
                    yield list(new)

    def _blocks(self, attributes: list[int]) -> PairCounts:
        if (key := frozenset(attributes)) not in self._pair_counts:
            self._pair_counts = {key: self._tester.counts.counts(attributes)}  # they may be large
        return self._pair_counts[key]

    def _are_single(self, attributes: list[int]) -> bool:
        """Whether most rows are alone in their block."""
        return 2 * self._blocks(attributes).alone > self._tester.n_rows

    def _gain(self, kept: list[int]) -> float:
        """The fraction of the Gini impurity that the leaves or the blocks remove, beyond chance."""
        if not self._entropy:
            return 0.0
        blocks, whole = self._blocks(kept), self._impurities[()]
        in_blocks = (blocks.impurity / ONE + blocks.alone * whole) / self._tester.n_rows
        in_leaves = self._impurities.get(tuple(kept)) or Leaves(self._tester, kept).impurity()
        return min(1 - min(in_blocks, in_leaves) / whole, 1.0)
