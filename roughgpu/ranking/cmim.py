"""CMIM: chooses attributes in turn, each for what it says of the class beyond the earlier ones."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from roughgpu.utils import progress
from roughgpu_kernels.common.entropy import ONE
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray

DEFAULT_CHOICES = 1000
"""The most attributes that are chosen unless more are asked for. Time grows with its square."""
SHORT_ROWS = 5000
"""With fewer rows, starting to measure a pair of attributes takes longer than counting them."""
BATCH_ROWS = 1 << 25
"""The most rows, times pairs of attributes, that are measured between two reports of progress."""
CHOSEN = -1
"""The bound of an attribute that has been chosen, which is below every score."""


def cmim(backend: Counts, n_chosen: int) -> tuple[HostArray, HostArray]:
    """Each attribute's score in bits when it was chosen, or NaN; and its fixed-point gain.

    Scores never rise from one choice to the next, and ties go to the higher information gain and
    then to the earlier column. So sorting by those three gives the order of the choices, and once
    a score is 0, all the rest are.
    """
    scores, one_bit = np.full(len(backend.sizes), np.nan), ONE * sum(backend.class_sizes)
    search = _LazySearch(backend)
    for attribute, score in search.choices(n_chosen):
        if not score:
            return np.nan_to_num(scores), search.gains
        scores[attribute] = score / one_bit
    return scores, search.gains


def cmim_passes(table: EncodedTable, n_chosen: int) -> int:
    """About how many passes over the table the choices are worth, on the ``numpy`` backend."""
    n_pairs = len(table.sizes) + n_chosen * (n_chosen - 1) // 2
    rows_per_pair = max(table.n_rows, SHORT_ROWS) + table.n_classes**2
    return n_pairs * rows_per_pair // (table.n_rows * max(len(table.sizes), 1)) + 1


class _LazySearch:
    """Fleuret's lazy evaluation, in batches. Entropies are times the rows, in fixed point.

    A candidate's minimum over some of the chosen attributes is an upper bound on its score. So it
    is measured against further ones only while that bound is among the highest.
    """

    def __init__(self, backend: Counts) -> None:
        self._backend = backend
        self._max_batch = max(BATCH_ROWS // backend.n_rows, 1)
        entropies = self._entropies([], np.arange(len(backend.sizes)))
        self.gains = backend.counts([]).entropy - entropies
        """The information gain of each attribute, in the order of the columns."""
        # The other arrays are in this order, so that the first of the highest bounds wins a tie.
        self._attributes = np.argsort(entropies, kind="stable")
        self._class_entropy = entropies[self._attributes]
        """The entropy of the class, given each attribute."""
        self._bounds = np.maximum(self.gains[self._attributes], 0)
        self._n_seen = np.zeros(len(entropies), COUNT)
        """How many of the chosen attributes each candidate has been measured against."""
        self._chosen: list[int] = []

    def choices(self, n_chosen: int) -> Iterator[tuple[int, int]]:
        """The attributes in the order of choice, with their scores."""
        for _ in range(n_chosen):
            for attempt in count():
                progress.report("Ranking by CMIM", len(self._chosen), n_chosen)
                best = int(self._bounds.argmax())
                if not self._bounds[best] or self._n_seen[best] == len(self._chosen):
                    break
                self._tighten(best, min(2**attempt, self._max_batch))
            yield int(self._attributes[best]), int(self._bounds[best])
            self._bounds[best] = CHOSEN
            self._chosen.append(best)

    def _tighten(self, best: int, n_rivals: int) -> None:
        """Measure one batch of pairs, which brings the best candidate nearer to its score.

        A batch is pairs that share an attribute, so the larger of two is taken: the candidate with
        the choices that it has not seen, or the first such choice with the candidate's rivals.
        """
        n_seen = int(self._n_seen[best])
        n_unseen = min(len(self._chosen) - n_seen, self._max_batch)
        rivals = self._rivals(best, n_rivals) if n_rivals > n_unseen else np.array([best])
        if len(rivals) > n_unseen:
            given = self._chosen[n_seen]
            gains = self._class_entropy[given] - self._pair_entropies(given, rivals)
            self._bounds[rivals] = gains.clip(0, self._bounds[rivals])
            self._n_seen[rivals] += 1
        else:
            unseen = np.array(self._chosen[n_seen : n_seen + n_unseen])
            gains = self._class_entropy[unseen] - self._pair_entropies(best, unseen)
            self._bounds[best] = gains.min().clip(0, self._bounds[best])
            self._n_seen[best] += n_unseen

    def _rivals(self, best: int, n_rivals: int) -> HostArray:
        """The candidates with the highest bounds among those that have seen as much as the best."""
        rivals = np.flatnonzero((self._n_seen == self._n_seen[best]) & (self._bounds > 0))
        return rivals[np.argsort(-self._bounds[rivals], kind="stable")[:n_rivals]]

    def _pair_entropies(self, first: int, seconds: HostArray) -> HostArray:
        return self._entropies([int(self._attributes[first])], self._attributes[seconds])

    def _entropies(self, given: list[int], candidates: HostArray) -> HostArray:
        """The entropy of the class, given some attributes and each candidate in turn."""
        disorders = self._backend.partition(given).measure_splits(candidates.tolist())
        return np.array([disorder.entropy for disorder in disorders], COUNT)
