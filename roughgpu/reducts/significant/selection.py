"""Adds the attribute with the most evidence while any is significant, and then deletes."""

import math
from collections.abc import Collection, Iterator
from functools import cache

import numpy as np

from roughgpu.reducts.search import Entry
from roughgpu.reducts.significant.evidence import InLeaves, Tester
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
NONE = np.empty(0, int)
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
        self._tries_blocks_first = False
        self._impurities: dict[tuple[int, ...], float] = {}
        self._entropy = InLeaves(self._tester, [], NONE).entropy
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
        self._tries_blocks_first = not self._are_single(kept)
        for done, a in enumerate(visited := [a for a in kept[::-1] if a not in fixed]):
            progress.report("Testing each attribute given the rest", done, len(visited))
            rest = [b for b in kept if b != a]
            partners = [b for b in self._partners.get(a, ()) if b in rest]
            evidence = self._shortfall(a, rest, partners)
            # One that only shows in blocks has no chance to, once those are mostly single rows.
            if evidence is not None and (self._is_relevant[a] or not self._are_single(rest)):
                kept.remove(a)
                yield a, evidence / DECADE

    def ranked(self, kept: list[int], fixed: list[int]) -> list[Entry]:
        """The kept attributes in the order of their worth, each given those before it."""
        order, entries = self._order(kept, fixed), []
        for place, (a, gain) in enumerate(zip(order, self._gains(order), strict=True)):
            (evidence,), (threshold,) = self._measure(order[:place], np.array([a]))
            partners: tuple[int, ...] = ()
            if evidence <= threshold and a in self._partners:
                partners, evidence = (
                    tuple(b for b in self._partners[a] if b in kept),
                    self._alone[a],
                )
            entries.append(
                Entry(a, float(evidence / DECADE), float(threshold / DECADE), gain, partners)
            )
        return entries

    def _order(self, kept: list[int], fixed: list[int]) -> list[int]:
        """Add them afresh. Where none is significant, take the earliest, with its partners."""
        order = list(fixed)
        while left := [a for a in kept if a not in order]:
            progress.report("Ranking the kept attributes", len(order), len(kept))
            evidence, thresholds = self._measure(order, np.sort(left))
            if (evidence := evidence * (evidence > thresholds)).any():
                order.append(sorted(left)[evidence.argmax()])
            else:
                order += [left[0], *(b for b in self._partners.get(left[0], ()) if b in left)]
        return order

    def _gains(self, order: list[int]) -> Iterator[float]:
        """The fraction of the Gini impurity that the leaves or the blocks of each prefix remove."""
        n_rows, n_alone = self._tester.n_rows, 0
        least = whole = self._impurities.get((), 0)
        for prefix in (order[: n + 1] for n in range(len(order))):
            if (in_leaves := self._impurities.get(tuple(prefix))) is None:
                in_leaves = InLeaves(self._tester, prefix, NONE).regression.impurity()
            least = min(least, in_leaves)
            if n_alone * whole < least * n_rows:  # a row that is alone counts as unexplained
                blocks = self._blocks(prefix)
                n_alone = blocks.alone
                least = min(least, (blocks.impurity / ONE + n_alone * whole) / n_rows)
            yield 1 - max(least, 0) / whole if whole else 0.0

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
            leaves = InLeaves(self._tester, kept, new)
            self._impurities[tuple(kept)] = leaves.regression.impurity()
            thresholds = self._thresholds(new, kept, leaves.entropy)
            evidence = np.maximum(leaves.evidence(thresholds), self._tester.given(kept, new))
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
        in_blocks = cache(lambda: self._tester.given(sorted({*kept, *partners}), tested)[0])
        highest = threshold or self._thresholds(tested, kept, self._entropy)[0]
        if self._tries_blocks_first and in_blocks() > highest:  # which spares the tree
            return None
        leaves = InLeaves(self._tester, kept, tested, partners)
        threshold = threshold or self._thresholds(tested, kept, leaves.entropy)[0]
        in_leaves = leaves.evidence(np.array([threshold]))[0]
        if in_leaves > threshold or in_blocks() > threshold:
            return None
        return float(max(in_leaves, in_blocks()))

    def _significant_sets(self, kept: list[int]) -> Iterator[list[int]]:
        """The new attributes of each set that a scan finds, if ``kept`` does not explain them."""
        counts, tried = self._tester.counts, set[tuple[int, ...]]()
        for size in BUDGETS if len(self._varying) else ():
            if not (self._blocks(kept).conflicts or self._are_single(kept)):
                return  # the class is decided
            ranking = self._varying[np.argsort(-self._alone[self._varying], kind="stable")].tolist()
            known = [a for a in ranking if a in kept]
            silent = [a for a in ranking if a not in kept and not self._is_relevant[a]]
            cost = set_cost(size, self._n_distinct, counts.sizes, counts.n_classes)
            if (scan := Scan.planned(size, known, silent, cost)) is None:
                return
            self.scans.append(scan)
            for evidence, members in scan.hits(self._tester, self._level / 2**size)[:MAX_HITS]:
                self.has_shown[members[-1]] = True
                new = {a: [b for b in members if b != a] for a in sorted(members) if a not in kept}
                needed = MIN_RETAINED_BY_SET * evidence
                if not new or tuple(new) in tried:
                    continue
                tried.add(tuple(new))
                if all(self._shortfall(a, kept, new[a], needed) is None for a in new):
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
