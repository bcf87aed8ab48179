"""The rules of all local reducts of all rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from time import monotonic

import numpy as np

from roughgpu.reducts.local import search
from roughgpu.rules.local.premises import (
    ADVICE,
    MAX_WORDS,
    Premises,
    Representatives,
    check_count,
    of_members,
)
from roughgpu.utils import progress
from roughgpu.utils.deadline import FRUITLESS_SECONDS, Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray

ROWS_A_STEP = 256
"""Fewer rows are taken at once while each has very many reducts."""


def all_premises(
    table: Representatives, max_length: int | None, deadline: Deadline, threads: int
) -> Iterator[Premises]:
    """Each rule once, with its items in column order. Batches come as the rows are visited.

    The classes share a time limit by their numbers of rows, so that each gets some rules.
    """
    n_rows, n_attributes = len(table.classes), len(table.attributes)
    forecast = progress.Forecast("Listing the local reducts", n_rows, ADVICE)
    planes, n_done, step = _bit_planes(table.codes), 0, 1
    max_rules = MAX_WORDS // max(n_attributes, 1) + 1
    for number in np.unique(table.classes).tolist():
        rows, start = np.flatnonzero(table.classes == number), 0
        seconds = deadline.seconds_left * len(rows) / (n_rows - n_done)
        of_class = _ClassSearch(planes, rows, n_attributes, max_length, deadline, seconds)
        while places := range(start, min(start + step, len(rows))):
            if start and of_class.must_stop():
                break
            forecast.report(n_done + start)
            sets, owners = of_class.reducts_at(places, threads)
            for first in range(0, len(sets), max_rules):
                run = slice(first, first + max_rules)
                members = bitsets.unpacked(sets[run], n_attributes)
                yield from of_members(table.items(owners[run]), members, table.classes[owners[run]])
            start = places.stop
            step = min(2 * step, ROWS_A_STEP) if len(sets) < max_rules else step // 2 + 1
        n_done += len(rows)


def _bit_planes(codes: HostArray) -> HostArray:
    """The attributes whose codes have each binary digit, as (n_digits, n_rows, n_words) uint64.

    Two rows differ on the attributes on which they differ in any plane.
    """
    n_digits, zeros = int(codes.max(initial=1)).bit_length(), np.zeros(len(codes), codes.dtype)
    return np.array([search.differences(codes >> digit & 1, zeros) for digit in range(n_digits)])


class _ClassSearch:
    """Lists the local reducts of the rows of one class."""

    def __init__(
        self,
        planes: HostArray,
        rows: HostArray,
        n_attributes: int,
        max_length: int | None,
        deadline: Deadline,
        seconds: float,
    ) -> None:
        self._rows, self._end, self._is_abandoned = rows, monotonic() + seconds, Event()
        self._members, self._rivals = planes.take(rows, axis=1), np.delete(planes, rows, axis=1)
        self._n_attributes, self._max_length, self._deadline = n_attributes, max_length, deadline

    def must_stop(self) -> bool:
        """Asked while work is left. If the class has used its time, the rules are incomplete."""
        if is_late := monotonic() >= self._end:
            self._deadline.is_complete = False
        return is_late or self._is_abandoned.is_set()

    def reducts_at(self, places: range, threads: int) -> tuple[HostArray, HostArray]:
        """The local reducts of the rows at some places in the class, and the row of each."""

        def of_row(place: int) -> HostArray:
            with self._abandoning_on_error():
                return self._new_reducts(place)

        with self._abandoning_on_error():
            by_row = parallel_map(of_row, places, threads)
        return np.concatenate(by_row), self._rows[places].repeat([*map(len, by_row)])

    @contextmanager
    def _abandoning_on_error(self) -> Iterator[None]:
        """After an error or Ctrl-C on one thread, the others leave their rows unfinished."""
        try:
            yield
        except BaseException:
            self._is_abandoned.set()
            raise

    def _new_reducts(self, place: int) -> HostArray:
        """The local reducts of the row at a place, unless an earlier one gives the same rule."""
        if place and self.must_stop():
            return bitsets.empty(self._n_attributes)
        row = self._members[:, place, None]
        entries = np.bitwise_or.reduce(self._rivals ^ row)
        clauses = search.minimal_clauses(entries, self._n_attributes)
        sets = self._gathered(search.hitting_sets(clauses, self._max_length))
        if not entries.any(axis=1).all():  # a rule that matches an equal rival suits no other row
            return sets
        from_earlier = np.bitwise_or.reduce(self._members[:, :place] ^ row)
        return sets[~clauses.supersets(~sets, bitsets.by_size(from_earlier))]

    def _gathered(self, batches: Iterator[HostArray]) -> HostArray:
        pieces, n_sets, start = list[HostArray](), 0, monotonic()
        for sets in batches:
            if pieces and self.must_stop():
                break
            pieces.append(sets)
            check_count(n_sets := n_sets + len(sets))
            if len(pieces) > 1 and monotonic() - start > FRUITLESS_SECONDS:
                self._deadline.advise(f"A single row has over {n_sets:,} local reducts.")
        return np.concatenate(pieces)
