"""The three regions of a concept."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from roughgpu.approximations.definition import EXACT, REGIONS, precision_note, region_numbers
from roughgpu.approximations.representatives import Blocks
from roughgpu.formatting import escape, format_fraction, json_value, pluralize
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray

if TYPE_CHECKING:
    import pandas as pd


@public
@dataclass(frozen=True, eq=False, repr=False)
class Regions(PlottedResult):
    """The positive, boundary and negative regions of a concept, from :func:`regions`.

    Each region is an array of positions in the input, from 0. A row of weight 0 is in none.
    ``to_frame`` gives each ``row`` with its ``region``.

    Attributes
    ----------
    concept : object
        The class, or ``None`` for a set of rows.
    attributes : tuple of str
        The attributes B, whose indiscernibility relation IND(B) makes the blocks.
    positive : ndarray of int
        The rows whose block lies inside the concept. ``Reduct.positive`` is instead a count, over
        all classes.
    boundary : ndarray of int
        The rows whose block lies partly inside.
    negative : ndarray of int
        The rows whose block lies outside.
    backend : str
        The backend that did the work.
    precision : Fraction
        The fraction of a block that must lie inside the concept, or outside it, to count as lying
        there. It is 1 unless ``beta`` was given.

    References
    ----------
    Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data".

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> rg.regions(table, "yes").boundary.tolist()
    [2, 3]
    """

    concept: Any
    attributes: tuple[str, ...]
    positive: HostArray
    boundary: HostArray
    negative: HostArray
    backend: str
    _blocks: Blocks
    precision: Fraction = EXACT

    @property
    def lower(self) -> HostArray:
        """The rows of the lower approximation, which is the positive region.

        Returns
        -------
        ndarray of int

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.regions(table, "yes").lower.tolist()
        [1]
        """
        return self.positive

    @property
    def upper(self) -> HostArray:
        """The rows of the upper approximation: the positive region and the boundary.

        Returns
        -------
        ndarray of int

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.regions(table, "yes").upper.tolist()
        [1, 2, 3]
        """
        return np.sort(np.concatenate([self.positive, self.boundary]))

    @property
    def accuracy(self) -> float:
        """The accuracy of approximation = lower approximation / upper approximation.

        Returns
        -------
        float
            The ratio of their rows by weight, or 1 if both are empty.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> round(rg.regions(table, "yes").accuracy, 2)
        0.33
        """
        positive, boundary, _ = (n_rows for _, n_rows, _ in self._sizes())
        return positive / (positive + boundary) if positive + boundary else 1.0

    @cached_property
    def representatives(self) -> "pd.DataFrame":
        """The blocks, each with its values and its rows inside and outside the concept.

        Returns
        -------
        pandas.DataFrame
            A column for each attribute, then ``inside``, ``outside``, ``count`` and ``region``.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.regions(table, "yes").representatives
           x0 x1  inside  outside  count    region
        0   0  a       0        1      1  negative
        1   1  a       1        0      1  positive
        2   1  b       1        1      2  boundary
        """
        return self._blocks.frame(self.precision)

    def to_dict(self) -> dict[str, Any]:
        blocks = self._blocks
        columns = [
            [json_value(values[code]) for code in codes.tolist()]
            for values, codes in zip(blocks.values, blocks.codes, strict=True)
        ]
        counts = zip(blocks.inside.tolist(), blocks.outside.tolist(), *columns, strict=True)
        return {
            "class": json_value(self.concept),
            "attributes": list(self.attributes),
            "precision": float(self.precision),
            "accuracy": self.accuracy,
            **{name: getattr(self, name).tolist() for name in REGIONS},
            "representatives": [{"values": v, "inside": i, "outside": o} for i, o, *v in counts],
            "backend": self.backend,
        }

    def _frame_data(self) -> dict[str, HostArray]:
        parts = self.positive, self.boundary, self.negative
        rows, names = np.concatenate(parts), np.array(REGIONS, object).repeat([*map(len, parts)])
        return {"row": np.sort(rows), "region": names[np.argsort(rows)]}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        concept = "the given rows" if self.concept is None else f"the class {escape(self.concept)}"
        rows = [(name, f"{n_rows:,}", f"{n_blocks:,}") for name, n_rows, n_blocks in self._sizes()]
        attributes = pluralize(len(self.attributes), "attribute")
        yield Section(
            f"Regions of {concept} over {attributes}{precision_note(self.precision)}",
            [("region", "rows", "representatives"), *rows],
            "<>>",
            paragraphs=[f"Accuracy of the approximation: {format_fraction(self.accuracy)}"],
            draw=self._draw,
        )

    def _draw(self, ax: Any) -> None:
        plots.bars(ax, {name: n_rows for name, n_rows, _ in self._sizes()}, "rows", "region")

    def _sizes(self) -> Iterator[tuple[str, int, int]]:
        """Each region's name, its rows by weight, and the number of its blocks."""
        inside, outside = self._blocks.inside, self._blocks.outside
        for number, name in enumerate(REGIONS):
            in_region = region_numbers(inside, outside, self.precision) == number
            yield name, int((inside + outside)[in_region].sum()), int(in_region.sum())
