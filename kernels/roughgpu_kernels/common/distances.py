"""Distances by the value difference metric (VDM), whose powers ``vdm_moments`` sums.

For a pair of rows, x is 1 / (1 + e^-√s), where s adds up a gap for every attribute. y is the
same for the chosen attributes alone. The sums are floats, so backends agree only to rounding.
"""

from typing import NamedTuple

from roughgpu_kernels.table import HostArray

N_SUMS = 9
"""x, x², x³, x⁴, y, y², y³, y⁴ and xy, each about its centre and weighted by both rows."""


class ValueDistances(NamedTuple):
    """How far each of a run of rows is from every value."""

    first_row: int
    gaps: HostArray
    """(n_run, n_values) float64, with the values of all attributes end to end."""
    attributes: HostArray
    """(n_attributes,) int64: every attribute, with the ``n_chosen`` chosen ones first."""
    starts: HostArray
    """(n_attributes,) int64: where the values of each of ``attributes`` start in ``gaps``."""
    n_chosen: int
    centres: tuple[float, float]
    """What is subtracted from x and from y, so that the powers keep their digits."""
