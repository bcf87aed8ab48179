"""How well some attributes keep the distances between rows, by the value difference metric."""

import math
from collections.abc import Sequence

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import BackendName, get_config
from roughgpu.backends.costs import Work
from roughgpu.columns.options import Names
from roughgpu.evaluation.fidelity_results import Fidelity, Normality
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_has_decision, chosen_attributes
from roughgpu.utils import limits
from roughgpu.utils.progress import Forecast
from roughgpu_kernels.common import memory_bounds, pair_bounds
from roughgpu_kernels.common.distances import N_SUMS, ValueDistances
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import COUNT, EncodedTable, HostArray

BEFORE, AFTER, PRODUCT = 0, 4, 8
"""Where the four powers of each series, and their product, lie among the sums."""
BATCH_ENTRIES = 1 << 20
HOST_PAIRS, DEVICE_PAIRS = 1 << 24, 1 << 30
"""The pairs of a batch. Progress is reported, and Ctrl-C is heard, between batches."""
QUICK_FIDELITY = 500_000_000
"""By default, an evaluation measures fidelity if it takes at most this much work."""
NOISE = 1e-13
"""A series that varies less than this is constant."""
FAR = 10
"""Powers about a centre so many deviations from the mean lose too many digits."""


def fidelity(
    table: DecisionTable, attributes: Names, *, backend: BackendName | None = None
) -> Fidelity:
    """Measure how well some attributes keep the distances between rows.

    The distance is by the value difference metric [1]_. Every pair of different rows is compared,
    so the time grows with the square of their number.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    attributes : str, list of str, Reduct or None
        The names of the attributes. ``None`` means all.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Returns
    -------
    Fidelity
        The correlation between the distances by all attributes and by the chosen ones, and a test
        of the normality of each series.

    References
    ----------
    .. [1] Craig Stanfill and David Waltz, "Toward memory-based reasoning".

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    >>> table = rg.DecisionTable.from_arrays(X, ["yes", "no", "no", "no"])
    >>> round(rg.fidelity(table, ["x0", "x1"]).correlation, 2)
    0.81
    """
    check_has_decision(table, "fidelity")
    chosen, n_pairs = chosen_attributes(table, attributes), math.comb(table.total_weight, 2)
    n_bins = sum(table.encoded.sizes) * len(table.classes)
    limits.check("values times classes", n_bins, limits.MAX_PROFILES, "Bin or ignore some columns.")

    def job(loaded: Backend) -> Fidelity:
        series = _Series(loaded, chosen)
        centres = series.first_centres()
        means = series.sums(centres) / max(n_pairs, 1)
        if any(
            means[k] ** 2 > FAR**2 * _central(means[k:])[0] and abs(means[k]) > NOISE
            for k in (BEFORE, AFTER)
        ):
            means = series.sums((centres[0] + means[BEFORE], centres[1] + means[AFTER])) / n_pairs
        return _figures(means, n_pairs)

    work = Work(pairs=table.n_rows**2, room=_room(table.encoded))
    return dispatch.run(job, table.encoded, get_config(backend=backend), work)[0]


def work_of(table: DecisionTable) -> int:
    """Roughly, the terms that fidelity adds up: for pairs of rows, and for gaps between values."""
    by_pairs = table.n_rows // 2 * len(table.attributes)
    return table.n_rows * (by_pairs + sum(table.encoded.sizes) * len(table.classes))


def _room(table: EncodedTable) -> int:
    """For the class counts of one attribute, a collapsed copy, and a batch of rows."""
    counts = 4 * max(table.sizes, default=0) * table.n_classes
    batch = pair_bounds.vdm_moments(table, _max_run(table))
    return counts + memory_bounds.copy(table, table.n_rows) + batch


def _max_run(table: EncodedTable | Backend) -> int:
    """The most rows whose gaps to every value are held at once."""
    return min(max(BATCH_ENTRIES // (sum(table.sizes) + N_SUMS), 1), table.n_rows)


class _Series:
    def __init__(self, backend: Backend, chosen: Sequence[int]) -> None:
        everything = backend.all_attributes
        counts = backend.class_counts(everything)
        self._profiles = [matrix / matrix.sum(axis=1, keepdims=True).clip(1) for matrix in counts]
        self._backend = backend.without_classes().collapse(everything)
        self._codes = list(map(self._backend.host_column, everything))
        self._weights = self._backend.host_weights().astype(COUNT)
        order = np.array([*chosen, *sorted({*everything}.difference(chosen))], COUNT)
        self._layout = order, np.cumsum([0, *backend.sizes])[order], len(chosen)

    def first_centres(self) -> tuple[float, float]:
        """The means of the first row's distances, which are near enough those of all."""
        n_pairs = self._weights[0] * self._weights[1:].sum()
        means = self._run(0, 1, (0.5, 0.5)) / max(n_pairs, 1)
        return 0.5 + means[BEFORE], 0.5 + means[AFTER]

    def sums(self, centres: tuple[float, float]) -> HostArray:
        """The sums of the powers of the distances about some centres, over all pairs of rows."""
        n_rows, (x, y) = len(self._weights), (0.5 - centre for centre in centres)
        n_equal = int((self._weights * (self._weights - 1) // 2).sum())
        sums = n_equal * np.array([x, x**2, x**3, x**4, y, y**2, y**3, y**4, x * y])
        n_pairs = DEVICE_PAIRS if self._backend.table.on_device else HOST_PAIRS
        step = min(_max_run(self._backend), max(n_pairs // n_rows, 16))
        forecast = Forecast(
            "Measuring fidelity", n_rows**2, "It compares every two different rows."
        )
        for start in range(0, n_rows, step):
            forecast.report(n_rows**2 - (n_rows - start) ** 2)
            sums += self._run(start, min(start + step, n_rows), centres)
        return sums

    def _run(self, start: int, stop: int, centres: tuple[float, float]) -> HostArray:
        from scipy.spatial.distance import cdist

        gaps = [np.empty((stop - start, 0))]
        for profiles, codes in zip(self._profiles, self._codes, strict=True):
            values, places = np.unique(codes[start:stop], return_inverse=True)
            gaps.append(cdist(profiles[values], profiles, "sqeuclidean")[places])
        return self._backend.vdm_moments(
            ValueDistances(start, np.hstack(gaps), *self._layout, centres)
        )


def _central(means: HostArray) -> tuple[float, float, float]:
    """The second to fourth central moments, from the means of the first four powers."""
    a, b, c, d = means[:4].tolist()
    return b - a**2, c - 3 * a * b + 2 * a**3, d - 4 * a * c + 6 * a**2 * b - 3 * a**4


def _figures(means: HostArray, n_pairs: int) -> Fidelity:
    variances, tests = [], []
    for second, third, fourth in _central(means[BEFORE:]), _central(means[AFTER:]):
        variances.append(variance := second if second > NOISE**2 else math.nan)
        statistic = n_pairs / 6 * (third**2 / variance**3 + (fourth / variance**2 - 3) ** 2 / 4)
        tests.append(Normality(statistic, math.exp(-statistic / 2)))
    correlation = (means[PRODUCT] - means[BEFORE] * means[AFTER]) / math.sqrt(math.prod(variances))
    return Fidelity(float(correlation.clip(-1, 1)), tests[0], tests[1], n_pairs)
