"""Sets the evidence of attributes against their thresholds, and remembers both."""

import math
from functools import cache

import numpy as np

from roughgpu.reducts.significant.evidence import InLeaves, Tester
from roughgpu.utils import progress
from roughgpu_kernels.common.measures import PairCounts
from roughgpu_kernels.table import HostArray

N_TESTS = 4
"""Agreement in blocks and in leaves, the best side, and the trend."""
FOR_SCANS = 1 / 3
"""The part of the level that goes to scans: half to pairs, a quarter to triples, and so on."""
EVIDENCE_PER_ROW = 0.003
"""What a relevant attribute must add to the others, if that is less than significance asks."""
MIN_RETAINED = 0.02
"""An attribute is redundant if, given the others, it retains less than this of its strength."""
DECADE = math.log(10)
"""Evidence is worked out in powers of e, and reported in powers of ten."""
BITS = 24
"""Evidence is compared to this many bits, so that equal columns tie."""
N_REMEMBERED = 1024
"""Of the candidates at a step, only the best are likely to be asked about again."""
NONE = np.empty(0, int)


def significance_threshold(sizes: HostArray, level: float) -> float:
    """The evidence that noise passes in under ``level`` of tables, by Bonferroni's correction."""
    return math.log(N_TESTS * max(int((sizes > 1).sum()), 1) / (level * (1 - FOR_SCANS)))


class Judge:
    """An attribute is *relevant* if it is significant alone, and then has a lower threshold."""

    def __init__(self, tester: Tester, level: float) -> None:
        self.tester, self.level = tester, level
        self._measured: dict[tuple[int, ...], dict[int, list[float]]] = {}
        self._impurities: dict[tuple[int, ...], float] = {}
        self._last_blocks: dict[frozenset[int], PairCounts] = {}
        progress.report(f"Testing each of {len(tester.sizes):,} attributes alone")
        self._entropy = InLeaves(tester, [], NONE).entropy
        self._strict = significance_threshold(tester.sizes, level)
        self._lenient = min(self._strict, EVIDENCE_PER_ROW * tester.n_rows)
        self.candidates = np.flatnonzero((tester.sizes > 1) & (self._entropy > 0))
        self.alone = np.zeros(len(tester.sizes))
        """The evidence of each attribute by itself."""
        self.alone[self.candidates] = self.measure([], self.candidates)[0]
        self.is_relevant = self.alone > max(self._discovery_threshold(), self._lenient)

    def measure(self, kept: list[int], candidates: HostArray) -> tuple[HostArray, HostArray]:
        """The evidence of each candidate given the kept attributes, and its threshold."""
        known = self._measured.setdefault(tuple(kept), {})
        is_known, figures = np.isin(candidates, [*known]), np.empty((len(candidates), 2))
        figures[is_known] = np.reshape([known[a] for a in candidates[is_known].tolist()], (-1, 2))
        if len(new := candidates[~is_known]):
            leaves = InLeaves(self.tester, kept, new)
            self._impurities[tuple(kept)] = leaves.regression.impurity()
            thresholds = self._thresholds(new, kept, leaves.entropy)
            evidence = np.maximum(leaves.evidence(thresholds), self.tester.given(kept, new))
            fraction, exponent = np.frexp(evidence)
            evidence = np.ldexp(np.rint(np.ldexp(fraction, BITS)), exponent - BITS)
            figures[~is_known] = measured = np.column_stack([evidence, thresholds])
            best = np.argsort(thresholds - evidence)[:N_REMEMBERED]
            known.update(zip(new[best].tolist(), measured[best].tolist(), strict=True))
        return figures[:, 0], figures[:, 1]

    def passing(self, kept: list[int], candidates: HostArray) -> HostArray:
        """The evidence of each candidate that passes its threshold, and 0 for the others."""
        evidence, thresholds = self.measure(kept, candidates)
        return evidence * (evidence > thresholds)

    def shortfall(
        self,
        attribute: int,
        kept: list[int],
        partners: list[int],
        threshold: float | None,
        blocks_first: bool = False,
    ) -> float | None:
        """The evidence of an attribute that fails a threshold, by default its own, or ``None``.

        One test that passes is enough, so ``blocks_first`` saves a tree where blocks are large.
        """
        tested = np.array([attribute])
        in_blocks = cache(lambda: self.tester.given(sorted({*kept, *partners}), tested)[0])
        highest = threshold or self._thresholds(tested, kept, self._entropy)[0]
        if blocks_first and in_blocks() > highest:
            return None
        leaves = InLeaves(self.tester, kept, tested, partners)
        threshold = threshold or self._thresholds(tested, kept, leaves.entropy)[0]
        in_leaves = leaves.evidence(np.array([threshold]))[0]
        if in_leaves > threshold or in_blocks() > threshold:
            return None
        return float(max(in_leaves, in_blocks()))

    def threshold_in_set(self, evidence: float) -> float:
        """What an attribute must keep up, once it is in with a set that has this evidence."""
        return max(self._lenient, MIN_RETAINED * evidence)

    def impurity_in_leaves(self, kept: list[int]) -> float:
        if (key := tuple(kept)) not in self._impurities:
            self._impurities[key] = InLeaves(self.tester, kept, NONE).regression.impurity()
        return self._impurities[key]

    def blocks(self, attributes: list[int]) -> PairCounts:
        if (key := frozenset(attributes)) not in self._last_blocks:
            self._last_blocks = {key: self.tester.counts.counts(attributes)}
        return self._last_blocks[key]

    def has_single_rows(self, attributes: list[int]) -> bool:
        """Whether most rows are alone in their block."""
        return 2 * self.blocks(attributes).alone > self.tester.n_rows

    def _thresholds(self, candidates: HostArray, kept: list[int], entropy: float) -> HostArray:
        """What the candidates must pass, if the kept attributes' leaves have this entropy."""
        if not (kept and self._entropy):
            return np.full(len(candidates), self._strict)
        floors = np.where(self.is_relevant[candidates], self._lenient, self._strict)
        return np.maximum(floors, MIN_RETAINED * self.alone[candidates] * entropy / self._entropy)

    def _discovery_threshold(self) -> float:
        """Benjamini and Hochberg's threshold, provided that some attribute is significant."""
        evidence = np.sort(self.alone[self.candidates])[::-1]
        thresholds = self._strict - np.log(np.arange(len(evidence)) + 1)
        is_any = len(evidence) and evidence[0] > self._strict
        return float(thresholds[evidence > thresholds][-1]) if is_any else self._strict
