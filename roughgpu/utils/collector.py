"""Keeps Python's garbage collector from going over the whole heap again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

MANY = 10_000
"""Fewer objects seldom set off a full collection."""


@contextmanager
def making(n_objects: int) -> Iterator[None]:
    """A context for making objects that all stay in use, so that a collection would free none."""
    if n_objects < MANY or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
