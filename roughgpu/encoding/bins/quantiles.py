"""Where bins of equal counts start, in one column or in many at once.

A value with at least 1/bins of the rows is *heavy* and gets a bin of its own, and the other rows
fill the other bins evenly. Plain quantiles would leave a column that is mostly zeros with one bin.
"""

import numpy as np

from roughgpu_kernels.table import COUNT, Array, HostArray, array_module, to_device_of, to_host


def weight_below(weights: Array) -> Array:
    """The sum of the weights before each one, and last that of all."""
    below = array_module(weights).zeros(len(weights) + 1, COUNT)
    weights.cumsum(dtype=COUNT, out=below[1:])
    return below


def quantile_starts(counts: Array, bins: int) -> HostArray:
    """The positions, among sorted distinct values with these counts, where a new bin starts."""
    return starts_in_columns(weight_below(counts), np.array([[0], [len(counts)]]), bins)


def starts_in_columns(below: Array, bounds: HostArray, bins: int) -> HostArray:
    """The sorted positions where new bins start, in columns whose values lie end to end.

    ``below`` is the weight before each position, on the host or a device. ``bounds`` is
    (2, n_columns): the position of each column's least value, and the one after its greatest.
    """

    def weight_before(positions: HostArray) -> HostArray:
        return to_host(below[to_device_of(below, positions)])

    def first_after(weights: HostArray) -> HostArray:
        """The first positions that have so much weight before them."""
        return to_host(below.searchsorted(to_device_of(below, weights)))

    (start, stop), steps = weight_before(bounds)[..., None], np.arange(1, bins + 1)
    share = -((start - stop) // bins)
    # A heavy value spans a multiple of the share, so only the values there need be looked at.
    ends = first_after(np.minimum(start + share * steps, stop))
    before, through = weight_before(np.array([ends - 1, ends]))
    is_heavy = through - before >= share
    is_heavy[:, 1:] &= ends[:, 1:] != ends[:, :-1]
    heavy_weights = (through - before) * is_heavy

    # Goals are set with the heavy values taken out, and then moved past those that precede them.
    light_weight = stop - start - heavy_weights.sum(axis=1, keepdims=True)
    n_light_bins = np.maximum(bins - is_heavy.sum(axis=1, keepdims=True), 1)
    goals = start - (-steps * light_weight // n_light_bins)
    is_goal = (steps < n_light_bins) & (light_weight > 0)
    if len(heavy_ends := ends[is_heavy]):
        skipped = weight_below(heavy_weights[is_heavy])
        goals -= skipped[heavy_ends.searchsorted(bounds[0], "right"), None]
        goals += skipped[(before[is_heavy] - skipped[:-1]).searchsorted(goals)]

    starts = np.concatenate([heavy_ends - 1, heavy_ends, first_after(goals[is_goal])])
    return np.array(sorted(set(starts.tolist()).difference(bounds.ravel().tolist())), np.intp)
