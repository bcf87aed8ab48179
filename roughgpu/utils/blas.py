"""Keeps NumPy's matrix products on one thread, while our own threads need the cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_LOCK = threading.Lock()
_HOLDERS: list[None] = []
_RESTORE = ExitStack()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the process's, so of several callers the first sets it and the last lifts it."""
    with _LOCK:
        if not _HOLDERS:
            _RESTORE.enter_context(_libraries().limit(limits=1))
        _HOLDERS.append(None)
    try:
        yield
    finally:
        with _LOCK:
            _HOLDERS.pop()
            if not _HOLDERS:
                _RESTORE.close()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
