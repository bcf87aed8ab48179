"""Keeps the reducts that a search gives, refuses too many, and says how the search is doing."""

from collections.abc import Iterable

import numpy as np

from roughgpu.errors import InputError
from roughgpu.formatting import format_duration, pluralize
from roughgpu.utils import limits, progress
from roughgpu.utils.deadline import FRUITLESS_SECONDS, Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.table import HostArray


class Collector:
    """``too_many`` is the message for too many reducts, with a place for the limit."""

    def __init__(self, n_attributes: int, too_many: str, deadline: Deadline) -> None:
        self._too_many, self._deadline = too_many, deadline
        self._pieces, self._n_ever = [bitsets.empty(n_attributes)], 0
        affordable = limits.MAX_REDUCT_WORDS // bitsets.n_words(n_attributes)
        self._max_reducts = min(limits.MAX_REDUCTS, affordable)

    def gather(self, batches: Iterable[HostArray], limit: int | None = None) -> None:
        """Keep all sets of some batches; or more than ``limit``, if there are."""
        count = 0
        for sets in batches:
            self._pieces += [sets] if len(sets) else []
            count, self._n_ever = count + len(sets), self._n_ever + len(sets)
            progress.report(f"Found {pluralize(count, 'reduct')}", count, limit)
            if limit is None:
                self.check_count(count)
            elif count > limit:
                break
            self._advise(limit or self._max_reducts)

    def take(self) -> HostArray:
        """What has been gathered since the last call, even by a search that was stopped."""
        sets, self._pieces = np.concatenate(self._pieces), self._pieces[:1]
        return sets

    def check_count(self, n_reducts: int) -> None:
        if n_reducts > self._max_reducts:
            raise InputError(self._too_many.format(f"{self._max_reducts:,}"))

    def _advise(self, limit: int) -> None:
        """How many reducts are left cannot be known, but the time to the limit can be foreseen."""
        seconds, count = self._deadline.seconds_searching(), self._n_ever
        if seconds <= FRUITLESS_SECONDS:
            return
        situation = f"The search has found {pluralize(count, 'reduct')} in {seconds:.0f} s"
        if not count:
            self._deadline.advise(f"{situation}.")
            return
        left = seconds / count * (limit - count)
        if min(left, self._deadline.seconds_left) > progress.SLOW_SECONDS:
            more = f"{format_duration(left)} more to reach the limit of {limit:,}"
            self._deadline.advise(
                f"{situation}. At this rate it takes {more}, if there are so many."
            )
