"""Lets long work say how far it is, to whoever listens."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import TypeAlias

from roughgpu.errors import SlowWarning
from roughgpu.formatting import format_duration

SLOW_SECONDS = 20

Listener: TypeAlias = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("roughgpu_progress", default=None)


def report(doing: str, done: int = 0, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(doing, done, total)


@contextmanager
def within(stage: str) -> Iterator[None]:
    """Put the name of a larger stage before what its work reports."""
    outer = _listener.get() or (lambda *_: None)
    with listening(lambda doing, done, total: outer(f"{stage}: {doing}", done, total)):
        yield


@contextmanager
def calling(action: Callable[[], None]) -> Iterator[None]:
    """Do something after each report."""
    outer = _listener.get() or (lambda *_: None)

    def listen(doing: str, done: int, total: int | None) -> None:
        outer(doing, done, total)
        action()

    with listening(listen):
        yield


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Forecast:
    """Reports the progress of even work, and warns once, early, if much time is left."""

    def __init__(self, doing: str, total: int, advice: str) -> None:
        self._doing, self._total, self._advice = doing, total, advice
        self._first: tuple[int, float] | None = None
        self._has_warned = False

    def report(self, done: int) -> None:
        report(self._doing, done, self._total)
        if self._has_warned or not done:
            return
        if self._first is None:  # the work so far may have waited for a compiler
            self._first = done, perf_counter()
            return
        taken = perf_counter() - self._first[1]
        left = taken / (done - self._first[0]) * (self._total - done)
        if left > SLOW_SECONDS and taken > SLOW_SECONDS / 40:
            self._has_warned = True
            message = f"{self._doing} will take about {format_duration(left)} more. {self._advice}"
            warnings.warn(message, SlowWarning, stacklevel=2)
