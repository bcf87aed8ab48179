"""Representatives: the values of each block, with its rows inside and outside a concept."""

import itertools
from collections.abc import Sequence
from datetime import date, datetime
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from roughgpu.approximations.definition import REGIONS, check_beta, region_numbers
from roughgpu.columns.domain import Interval
from roughgpu.encoding.column_encoder import sorted_values
from roughgpu.errors import InputError
from roughgpu.formatting import format_names
from roughgpu_kernels.table import COUNT, HostArray

if TYPE_CHECKING:
    import pandas as pd

ADDED = ("inside", "outside", "count", "region")


class Blocks(NamedTuple):
    """Each block's code of each attribute, and its weighted rows inside and outside a concept."""

    names: Sequence[str]
    values: Sequence[Sequence[Any]]
    codes: Sequence[HostArray]
    inside: HostArray
    outside: HostArray

    def frame(self, precision: Fraction) -> "pd.DataFrame":
        """The blocks sorted by value. An added column takes underscores if its name is taken."""
        import pandas as pd

        order = np.lexsort(self.codes[::-1]) if self.codes else slice(None)
        data = {}
        for name, values, codes in zip(self.names, self.values, self.codes, strict=True):
            is_plain = None not in values and len({*map(type, values)}) == 1
            series = pd.Series(list(values), dtype=None if is_plain else object)
            data[name] = series.take(codes[order]).reset_index(drop=True)
        inside, outside = self.inside[order], self.outside[order]
        regions = np.array(REGIONS, object)[region_numbers(inside, outside, precision)]
        for name, column in zip(ADDED, (inside, outside, inside + outside, regions), strict=True):
            while name in data:
                name += "_"
            data[name] = column
        return pd.DataFrame(data)


def merge_representatives(
    first: "pd.DataFrame", *others: "pd.DataFrame", beta: float | None = None
) -> "pd.DataFrame":
    """Merge the representatives of some sets of rows into those of their union.

    Parameters
    ----------
    first : pandas.DataFrame
        A frame from ``Regions.representatives``.
    *others : pandas.DataFrame
        More such frames, for the same concept, attributes and cuts.
    beta : float, optional
        The precision of the regions, as in :func:`regions`. By default it is 1, whatever made the
        frames.

    Returns
    -------
    pandas.DataFrame
        The same columns, with the counts added up and each block's region found anew.

    References
    ----------
    P. Hońko, "Representatives of Rough Regions for Generating Classification Rules".

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> part = rg.regions(table, "yes").representatives
    >>> rg.merge_representatives(part, part)["count"].tolist()
    [2, 2]
    """
    import pandas as pd

    frames, precision = (first, *others), check_beta(beta)
    for frame in frames:
        ends = [str(name).rstrip("_") for name in getattr(frame, "columns", ())][-len(ADDED) :]
        if ends != list(ADDED):
            raise InputError("merge_representatives takes frames from regions(…).representatives.")
        if unshared := sorted({*frame.columns} ^ {*first.columns}):
            raise InputError(
                f"Only some of the frames have {format_names(unshared)}. Use the same attributes."
            )
    names = list(first.columns[: -len(ADDED)])
    values, codes, blocks = [], [], np.zeros(sum(map(len, frames)), COUNT)
    for name in names:
        kinds = [{_kind(value) for value in frame[name].dropna().unique()} for frame in frames]
        if len(set(map(frozenset, filter(None, kinds)))) > 1:
            raise InputError(
                f"{name!r} is not binned alike, or not of one type, in all the frames. Make each "
                "table with the same cuts=, nominal= and numeric=, and discretize='none'."
            )
        indices, distinct = pd.factorize(np.concatenate([f[name].to_numpy(object) for f in frames]))
        known = _ordered(name, set(distinct))
        ranks = {value: rank for rank, value in enumerate(known)}
        values.append([*known, None] if (indices < 0).any() else known)
        codes.append(np.array([*map(ranks.get, distinct), len(known)])[indices])
        blocks = pd.factorize(blocks * (len(known) + 1) + codes[-1])[0]
    inside, outside = (
        np.bincount(blocks, np.concatenate([f[name] for f in frames])).astype(COUNT)
        for name in first.columns[len(names) :][:2]
    )
    firsts = np.unique(blocks, return_index=True)[1]
    merged = Blocks(names, values, [column[firsts] for column in codes], inside, outside)
    return merged.frame(precision)


def _kind(value: Any) -> type:
    """Values of different kinds may be one value, as 1 and '1', and would not merge."""
    return next(
        (kind for kind in (str, Interval, datetime, date) if isinstance(value, kind)), object
    )


def _ordered(name: str, values: set[Any]) -> list[Any]:
    bins = [value for value in values if isinstance(value, Interval)]
    if not bins:
        return sorted_values(values)
    bins.sort(key=lambda interval: (interval.low is not None, interval.low or 0))
    overlap = any(
        below.high is None or above.low is None or above.low < below.high
        for below, above in itertools.pairwise(bins)
    )
    if overlap:
        raise InputError(
            f"{name!r} is not binned alike in all the frames. Make each table with the same "
            "cuts=, and discretize='none'."
        )
    return bins
