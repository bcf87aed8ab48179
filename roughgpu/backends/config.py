"""Settings, and the order in which their sources count."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.utils.choices import without_none
from roughgpu.utils.pickles import public

BackendName: TypeAlias = Literal["auto", "numpy", "cpu", "cuda"]
BACKENDS: tuple[str, ...] = get_args(BackendName)[1:]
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


def get_config(**settings: Any) -> Config:
    """Get the settings in force.

    Each of these overrules those before it: ``roughgpu.toml`` in the working folder, the variables
    ``ROUGHGPU_BACKEND`` and ``ROUGHGPU_THREADS``, :func:`set_config`, and :func:`config_context`.

    Parameters
    ----------
    **settings
        A ``backend`` or ``threads`` to put in place of those in force, for this call alone.

    Returns
    -------
    Config
        A named tuple of ``backend`` and ``threads``.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rg.get_config(backend="numpy").backend
    'numpy'
    """
    standing = {**_from_file(), **_from_environment(), **_for_process, **_for_context.get({})}
    return Config(**standing | _checked(settings))


def set_config(**settings: Any) -> None:
    """Change settings for the whole process.

    No setting changes a result, but for the ``backend`` that the result names.

    Parameters
    ----------
    **settings
        ``backend`` is ``"auto"``, ``"numpy"``, ``"cpu"`` or ``"cuda"``. ``threads`` is how many
        threads reading and the ``cpu`` backend use; by default, one for each core. ``None`` takes
        an earlier setting back.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rg.set_config(threads=1)
    >>> rg.get_config().threads
    1
    >>> rg.set_config(threads=None)
    """
    checked = _checked(settings)
    for name in settings.keys() - checked.keys():
        _for_process.pop(name, None)
    _for_process.update(checked)


@contextmanager
def config_context(**settings: Any) -> Iterator[None]:
    """Change settings within a ``with`` block, for this thread or asyncio task alone.

    Parameters
    ----------
    **settings
        ``backend`` and ``threads``, as for :func:`set_config`. ``None`` leaves a setting as it is.

    Yields
    ------
    None

    Examples
    --------
    >>> import roughgpu as rg
    >>> with rg.config_context(backend="numpy"):
    ...     rg.get_config().backend
    'numpy'
    """
    token = _for_context.set({**_for_context.get({}), **_checked(settings)})
    try:
        yield
    finally:
        _for_context.reset(token)


def _checked(settings: Mapping[str, Any], origin: str = "") -> dict[str, Any]:
    """The settings that are not ``None``, or an error that says where the bad one is from."""
    try:
        return without_none({name: _checked_value(name, raw) for name, raw in settings.items()})
    except InputError as error:
        raise InputError(f"{origin}{error}") from None


def _checked_value(name: str, value: Any) -> Any:
    check_choice("setting", name, Config._fields)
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
