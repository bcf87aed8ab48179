"""Fills the missing cells of encoded columns by each row's class, or from the closest rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.indices import occurrences
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.missing.closest import closest_codes
from roughgpu_kernels.table import COUNT, KEY, HostArray

FILLED_BY = {"fill_by_class": "class", "fill_closest": "closest"}
"""``Domain.filled_by``, for the choices of ``on_missing`` that give cells different values."""


def filled(
    columns: Mapping[str, Encoded], classes: HostArray, weights: HostArray, on_missing: str
) -> dict[str, Encoded]:
    """Those of a table's attributes that have cells to fill, with them filled. All is on the host.

    Rows of weight 0 have no say, and are filled as new rows are: without a look at their class.
    """
    fills = {name: fill_code(column, weights) for name, column in columns.items()}
    if not (gapped := {name: code for name, code in fills.items() if code is not None}):
        return {}
    rows, filled_by = np.flatnonzero(weights), FILLED_BY[on_missing]
    counting = {name: Encoded(domain, codes[rows]) for name, (domain, codes) in columns.items()}
    if filled_by == "closest":
        codes_of = closest_codes(counting, list(gapped), weights[rows])
    else:
        codes_of = {
            name: _by_class(counting[name], classes[rows], weights[rows], fill)
            for name, fill in gapped.items()
        }
    result = {}
    for name, fill in gapped.items():
        domain, codes = columns[name]
        codes = np.where(codes == domain.n_known, fill, codes)
        codes[rows] = codes_of[name]
        known = domain.values[:-1]
        domain = replace(domain, values=known, fill=known[fill], filled_by=filled_by)
        result[name] = Encoded(domain, codes)
    return result


def fill_code(column: Encoded, weights: HostArray) -> int | None:
    """What new rows get for a missing cell; ``None`` unless there are missing and known cells."""
    domain, codes = column
    if not domain.has_missing:
        return None
    counts = occurrences(codes, len(domain.values), weights)
    return _typical(domain, counts[:-1]) if counts[-1] and counts[:-1].any() else None


def median(counts: HostArray) -> int:
    """The first position with at least half of the weight at or before it."""
    below = counts.cumsum()
    return int((2 * below >= below[-1]).argmax())


def _typical(domain: Domain, counts: HostArray) -> int:
    """The position of the median bin, or of the first of the commonest values."""
    return int(counts.argmax()) if domain.cuts is None else median(counts)


def _by_class(column: Encoded, classes: HostArray, weights: HostArray, fill: int) -> HostArray:
    """The codes, with each class's typical one in its gaps, or ``fill`` if it has only gaps."""
    domain, codes = column
    is_known = codes < domain.n_known
    keys = classes[is_known].astype(KEY) * domain.n_known + codes[is_known]
    keys, cells = np.unique(keys, return_inverse=True)
    counts = np.bincount(cells, weights[is_known]).astype(COUNT)
    key_classes, key_codes = np.divmod(keys, domain.n_known)
    by_class = np.full(int(classes.max()) + 1, fill, codes.dtype)
    for number in np.intersect1d(key_classes, classes[~is_known]):
        run = slice(*key_classes.searchsorted([number, number + 1]))
        by_class[number] = key_codes[run][_typical(domain, counts[run])]
    return np.where(is_known, codes, by_class[classes])
