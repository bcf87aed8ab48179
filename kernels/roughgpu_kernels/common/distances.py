"""Two series of distances over pairs of rows, for the primitive that sums their powers.

For a pair, x is 1 / (1 + e^-√s), where s adds up a gap for every attribute. y is the same for some
attributes alone. The sums are floats, so backends agree on them only to rounding.
"""

from typing import NamedTuple

from roughgpu_kernels.table import HostArray

N_SUMS = 9
"""x, x², x³, x⁴, y, y², y³, y⁴ and xy, each about its centre and weighted by both rows."""


class ValueDistances(NamedTuple):
    """How far each of a run of rows is from every value."""

    first_row: int
    lines: HostArray
    """By row of the run, and by the values of all attributes end to end."""
    attributes: HostArray
    """Every attribute, those of y first."""
    starts: HostArray
    """Where the values of each of those start in a line."""
    n_chosen: int
    centres: tuple[float, float]
