"""The result of measuring fidelity."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from roughgpu.results.base import Result
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public

FIDELITY_TITLE = "Fidelity of distances; JB (Jarque-Bera) tests only whether they are normal"
FIDELITY_HEADER = "correlation", "JB before", "p", "JB after", "p"


@public
class Normality(NamedTuple):
    """The Jarque-Bera test of whether the distances between rows are normally distributed.

    Attributes
    ----------
    statistic : float
        The statistic, which grows with skewness and excess kurtosis.
    p_value : float
        A small value says that the distances are not normal.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> round(rg.fidelity(table, "x0").normality_after.p_value, 2)
    0.61
    """

    statistic: float
    p_value: float


class _FidelityFields(NamedTuple):
    correlation: float
    normality_before: Normality
    normality_after: Normality
    pairs: int


@public
class Fidelity(Result, _FidelityFields):
    """How well some attributes keep the distances between rows, from :func:`fidelity`.

    It is a named tuple. A figure is NaN if the distances that it needs are all equal. ``to_frame``
    gives the figures as one row.

    Attributes
    ----------
    correlation : float
        Pearson's correlation of the distances by all attributes with those by the chosen ones.
    normality_before, normality_after : Normality
        The test of the distances by all attributes, and by the chosen ones.
    pairs : int
        The number of pairs of rows, by weight.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> round(rg.fidelity(table, "x0").correlation, 2)
    1.0
    """

    def to_dict(self) -> dict[str, Any]:
        def known(number: float) -> float | None:
            return None if math.isnan(number) else number

        tests = {"before": self.normality_before, "after": self.normality_after}
        return {"correlation": known(self.correlation), "pairs": self.pairs} | {
            f"normality_{when}": dict(zip(test._fields, map(known, test), strict=True))
            for when, test in tests.items()
        }

    def _frame_data(self) -> list[dict[str, float]]:
        names = "statistic_before", "p_value_before", "statistic_after", "p_value_after"
        tests = dict(zip(names, (*self.normality_before, *self.normality_after), strict=True))
        return [{"correlation": self.correlation, **tests, "pairs": self.pairs}]

    def _sections(self, max_rows: int) -> Iterator[Section]:
        yield Section(FIDELITY_TITLE, [FIDELITY_HEADER, self._display_row()], ">>>>>")

    def _display_row(self) -> tuple[str, ...]:
        tests = (f"{figure:.3g}" for figure in (*self.normality_before, *self.normality_after))
        return f"{self.correlation:.4f}", *tests
