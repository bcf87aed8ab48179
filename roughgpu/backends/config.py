"""Settings, and the order in which their sources count."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.utils.pickles import public

BACKENDS = ("numpy", "cpu", "cuda")
FILE = "roughgpu.toml"
PREFIX = "ROUGHGPU_"
MAX_THREADS = 1024


@public
class Config(NamedTuple):
    """The settings in force, from :func:`get_config`.

    Attributes
    ----------
    backend : {"auto", "numpy", "cpu", "cuda"}
        The backend that does the work.
    threads : int or None
        The threads of the ``cpu`` backend and of reading; ``None`` for one per core.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rg.get_config(backend="numpy").backend
    'numpy'
    """

    backend: str = "auto"
    threads: int | None = None


_for_process: dict[str, Any] = {}
_for_context: ContextVar[Mapping[str, Any]] = ContextVar("roughgpu_config")


def get_config(**arguments: Any) -> Config:
    """The settings in force, with any given here on top."""
    return Config(
        **{
            **_from_file(),
            **_from_environment(),
            **_for_process,
            **_for_context.get({}),
            **_checked(arguments),
        }
    )


def set_config(**settings: Any) -> None:
    """Set ``backend`` or ``threads`` for the whole process. ``None`` takes a setting back."""
    checked = _checked(settings)
    for name in settings.keys() - checked.keys():
        _for_process.pop(name, None)
    _for_process.update(checked)


@contextmanager
def config_context(**settings: Any) -> Iterator[None]:
    """Set ``backend`` or ``threads`` within a ``with`` block, for this thread or task alone."""
    token = _for_context.set({**_for_context.get({}), **_checked(settings)})
    try:
        yield
    finally:
        _for_context.reset(token)


def _checked(settings: Mapping[str, Any], origin: str = "") -> dict[str, Any]:
    """The settings that are not ``None``, or an error that says where the bad one is from."""
    try:
        return {
            name: checked
            for name, value in settings.items()
            if (checked := _checked_value(name, value)) is not None
        }
    except InputError as error:
        raise InputError(f"{origin}{error}") from None


def _checked_value(name: str, value: Any) -> Any:
    if name not in Config._fields:
        raise unknown_name_error("setting", name, Config._fields)
    if value is None:
        return None
    if name == "threads":
        return check_integer(name, value, 1, MAX_THREADS)
    backend = str(value).strip().lower()
    if backend not in ("auto", *BACKENDS):
        raise InputError(f"Unknown backend {value!r}. Choose from auto, {', '.join(BACKENDS)}.")
    return backend


def _from_environment() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name in Config._fields:
        variable = PREFIX + name.upper()
        if text := os.environ.get(variable, "").strip():
            settings |= _checked({name: int(text) if text.isdecimal() else text}, f"{variable}: ")
    return settings


def _from_file() -> dict[str, Any]:
    try:
        return _checked(tomllib.loads(Path(FILE).read_text("utf-8-sig")), f"{FILE}: ")
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(
            f'Cannot read {FILE}: {error}. Write lines like backend = "cpu".'
        ) from None
