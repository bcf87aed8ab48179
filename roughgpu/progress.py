"""Lets long work say how far it is, to whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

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
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
