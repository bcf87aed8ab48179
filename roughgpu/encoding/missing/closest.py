"""Finds the value that the closest rows have where a row has a missing cell.

This is the global closest fit of Grzymala-Busse, Grzymala-Busse and Goodwin's "A comparison of
three closest fit approaches to missing attribute values in preterm birth data", on codes.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.columns.domain import is_ordered
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.row_blocks import block_numbers
from roughgpu.errors import InputError
from roughgpu.utils import progress
from roughgpu_kernels.runtime.threads import chunks, parallel_map
from roughgpu_kernels.table import COUNT, KEY, HostArray, code_type

FAR = 255
"""The distance between the ends of an ordered attribute, and between any two other values."""
TILE = 1 << 18
"""A thread holds the distances of so many pairs at once, or of one row to all the others."""
TILES_PER_REPORT = 32
MAX_COMPARED = 200_000_000_000
"""The limit on rows with a gap × rows × attributes, with equal rows counted once."""
CURE = "Use on_missing='fill' (--on-missing), or fewer rows or columns."


def closest_codes(
    columns: Mapping[str, Encoded], gapped: Sequence[str], weights: HostArray
) -> dict[str, HostArray]:
    """The codes of the ``gapped`` columns, which have known cells too, with their gaps filled."""
    sized = ((codes, len(domain.values)) for domain, codes in columns.values())
    blocks = block_numbers(sized, len(weights))
    first_rows, weights = np.unique(blocks, return_index=True)[1], np.bincount(blocks, weights)
    distinct = {name: Encoded(d, codes[first_rows]) for name, (d, codes) in columns.items()}
    is_gap = {name: distinct[name].codes == distinct[name].domain.n_known for name in gapped}
    incomplete = np.flatnonzero(np.any(list(is_gap.values()), axis=0))
    _check_size(len(incomplete), len(weights), len(columns))
    scales = [_Scale(column) for column in distinct.values()]
    result = {name: distinct[name].codes.copy() for name in gapped}

    def fill(tile: tuple[int, int]) -> None:
        rows = incomplete[slice(*tile)]
        distances = np.zeros((len(rows), len(weights)), code_type(FAR * len(scales) + 2))
        for scale in scales:
            distances += scale.distances(rows)
        for name, gaps in is_gap.items():
            if (asking := gaps[rows]).any():
                codes = _voted(distances[asking], distinct[name].codes, gaps, weights)
                result[name][rows[asking]] = codes

    tiles = chunks(len(incomplete), max(TILE // len(weights), 1))
    forecast = progress.Forecast("Finding the closest rows", len(tiles), CURE)
    for start in range(0, len(tiles), TILES_PER_REPORT):
        forecast.report(start)
        parallel_map(
            fill, tiles[start : start + TILES_PER_REPORT], choice.cpu_threads(get_config())
        )
    return {name: codes[blocks] for name, codes in result.items()}


class _Scale:
    """How far apart rows are on one attribute. A missing cell is far from every other."""

    def __init__(self, column: Encoded) -> None:
        domain, self._places = column
        self._is_gap, self._is_ordered = column.codes == domain.n_known, is_ordered(domain)
        self._gap_distances = self._is_gap * np.uint8(FAR) if self._is_gap.any() else None
        if self._is_ordered:
            is_step = np.ones(domain.n_known, bool)
            if domain.cuts is None:  # values that only the test rows of a fold have do not count
                is_step = np.isin(np.arange(domain.n_known), column.codes)
            steps = np.append(is_step.cumsum() - 1, 0)
            self._places = (steps * FAR // max(steps.max(), 1)).astype(np.uint8)[column.codes]

    def distances(self, rows: HostArray) -> HostArray:
        """From some rows to all, as (len(rows), n_rows) uint8."""
        places, asking = self._places, self._places[rows, None]
        if self._is_ordered:
            asking = np.broadcast_to(asking, (len(rows), len(places))).copy()  # for NumPy's SIMD
            distances = np.maximum(asking, places)
            distances -= np.minimum(asking, places, out=asking)
        else:
            distances = (asking != places).view(np.uint8) * np.uint8(FAR)
        if self._gap_distances is not None:
            distances |= self._gap_distances
            distances[self._is_gap[rows]] = FAR
        return distances


def _voted(
    distances: HostArray, codes: HostArray, is_gap: HostArray, weights: HostArray
) -> HostArray:
    """For each row of distances, the least of the commonest codes among the closest known cells."""
    distances |= is_gap * distances.dtype.type(np.iinfo(distances.dtype).max)
    is_closest = distances == distances.min(axis=1, keepdims=True)
    asking, closest = np.divmod(np.flatnonzero(is_closest), len(codes))
    n_codes = int(codes[closest].max()) + 1
    keys, votes = np.unique(asking.astype(KEY) * n_codes + codes[closest], return_inverse=True)
    asking, candidates = np.divmod(keys, n_codes)
    order = np.lexsort((-np.bincount(votes, weights[closest]).astype(COUNT), asking))
    return candidates[order[asking.searchsorted(np.arange(len(distances)))]]


def _check_size(n_incomplete: int, n_rows: int, n_attributes: int) -> None:
    if (n_compared := n_incomplete * n_rows * n_attributes) > MAX_COMPARED:
        raise InputError(
            f"fill_closest would compare {n_incomplete:,} different rows that have a missing cell "
            f"with {n_rows:,} rows, which takes {n_compared:,} comparisons of cells. The limit is "
            f"{MAX_COMPARED:,}. {CURE}"
        )
