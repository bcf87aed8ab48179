"""Ends a search that may be exponential at its time limit or on Ctrl-C, and keeps what it has.

A search runs in a block of ``stopping``, calls ``check`` between steps of well under a second, and
afterwards makes its result from what it had put aside. Ctrl-C can come between any two
statements, so it puts aside only whole and true pieces, each in one statement::

    with deadline.stopping():
        for piece in search():
            pieces.append(piece)
            deadline.check(is_empty_handed=False)
    deadline.warn_if_stopped("The list has only some of the reducts.")
"""

import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from decimal import Decimal
from numbers import Real
from time import monotonic

from roughgpu.errors import IncompleteWarning, InputError, SlowWarning
from roughgpu.utils import progress

FRUITLESS_SECONDS = 10
"""A search that has found nothing for so long says what to narrow."""
MAX_STEP_SECONDS = 1
"""A longer step has most likely waited for a compiler."""


class OutOfTimeError(Exception):
    """Unwinds a search as far as ``Deadline.stopping``."""


class Deadline:
    """The clock of one call, which starts now. ``advice`` says how to narrow its search."""

    def __init__(self, time_limit: float | None = None, advice: str = "") -> None:
        self.time_limit = _checked(time_limit)
        self.is_complete = True
        """False once a search has been stopped."""
        self.is_interrupted = False
        self._start, self._advice = monotonic(), advice
        self._last_step, self._searched = self._start, 0.0

    @property
    def seconds_spent(self) -> float:
        return monotonic() - self._start

    @property
    def seconds_left(self) -> float:
        """Infinite without a time limit, and 0 after Ctrl-C."""
        return 0.0 if self.is_interrupted else max(self.time_limit - self.seconds_spent, 0.0)

    def check(self, is_empty_handed: bool = False) -> None:
        """Stop the search if its time is up. Give the advice if it is empty-handed after long."""
        if not self.seconds_left:
            raise OutOfTimeError
        if is_empty_handed and self.seconds_searching() > FRUITLESS_SECONDS:
            self.advise(f"The search has found nothing in {FRUITLESS_SECONDS} s.")

    def seconds_searching(self) -> float:
        """The time of the steps so far, which end where this is asked, without long stalls."""
        last, self._last_step = self._last_step, monotonic()
        self._searched += min(self._last_step - last, MAX_STEP_SECONDS)
        return self._searched

    def advise(self, situation: str) -> None:
        """Warn that the search is slow, and say what to narrow, unless that has been said."""
        advice, self._advice = self._advice, ""
        if advice:
            warnings.warn(f"{situation} {advice}", SlowWarning, stacklevel=2)

    def checking_reports(self) -> AbstractContextManager[None]:
        """Check the time whenever work that knows of no deadline reports its progress."""
        return progress.calling(self.check)

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """Leave the block quietly when ``check`` finds that time is up, or on Ctrl-C."""
        try:
            yield
        except OutOfTimeError:
            self.is_complete = False
        except KeyboardInterrupt:
            self.is_complete, self.is_interrupted = False, True

    def warn_if_stopped(self, consequence: str) -> None:
        """Say what the result lacks. Called from a public function, it names the user's line."""
        if not self.is_complete:
            cause = "Ctrl-C" if self.is_interrupted else f"The time limit of {self.time_limit:g} s"
            warning = IncompleteWarning(f"{cause} stopped the search. {consequence}")
            warning.interrupted = self.is_interrupted
            # ``warn`` remembers the line, and would keep quiet about later searches of a loop.
            caller = sys._getframe(2)
            place = caller.f_code.co_filename, caller.f_lineno, caller.f_globals.get("__name__", "")
            warnings.warn_explicit(warning, IncompleteWarning, *place)


def _checked(time_limit: float | None) -> float:
    if time_limit is None:
        return math.inf
    is_number = isinstance(time_limit, Real | Decimal) and not isinstance(time_limit, bool)
    if is_number and (seconds := _as_float(time_limit)) >= 0:
        return seconds
    raise InputError(f"time_limit must be a number of seconds from 0, not {time_limit!r}.")


def _as_float(number: float) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
