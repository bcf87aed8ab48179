"""Compares every two rows, in step with a search by guess and check that may end first.

Which of the two is cheaper cannot be foreseen. So the search earns credit for its checks, and the
comparison takes a step when it can pay for it. Prices are in pairs of rows compared.
"""

import math

from roughgpu.reducts.clauses import Clauses
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.discernibility import comparison_steps
from roughgpu.utils import limits
from roughgpu_kernels.interface import Backend

CHECK_PRICE, WITNESSES_PRICE = (500, 0.25), (150_000, 10)
"""What a check and a search for witnesses earn: a fixed part, and a part for each row. That is two
or three times their true cost."""
BOUNDED_RATE = 0.3
"""A search for short reducts earns only about its true cost, as it needs fewer of the clauses."""
MIN_PRICE = 4_000_000
"""A short search needs none of the comparison's kernels."""
MAX_STEP_PRICE = 400_000_000
"""A step of seconds, which means millions of clauses, ends the comparison for good."""


class Comparison:
    def __init__(self, criterion: Criterion[Backend], clauses: Clauses, is_wanted: bool) -> None:
        self.clauses, self._n_rows = clauses, criterion.backend.n_rows
        self._prices = comparison_steps(criterion, clauses)
        can_start = is_wanted and self._n_rows <= limits.MAX_PAIRED_ROWS
        self._debt: float = max(self._n_rows**2 // 2, MIN_PRICE) if can_start else math.inf
        self.is_length_bounded = False

    def earn(self, price: tuple[float, float], count: int = 1) -> None:
        rate = BOUNDED_RATE if self.is_length_bounded else 1
        self._debt -= rate * count * (price[0] + price[1] * self._n_rows)

    def advance(self) -> bool:
        """Take the steps that are paid for. Returns whether ``clauses`` has all minimal clauses."""
        while self._debt < 0:
            if (price := next(self._prices, None)) is None:
                return True
            self._debt += price if price <= MAX_STEP_PRICE else math.inf
        return False
