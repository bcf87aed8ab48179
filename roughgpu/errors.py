"""The errors that users meet. Each message names the cause and the cure."""

import difflib
import importlib.util
from collections.abc import Collection, Iterable
from numbers import Integral

from roughgpu.formatting import escape_controls, format_names


class RoughGPUError(Exception):
    """The base of every error that roughgpu raises on purpose.

    The message names the cause and, where there is one, the cure.

    Examples
    --------
    >>> import roughgpu as rg
    >>> try:
    ...     rg.read_table("example:digit")
    ... except rg.RoughGPUError as error:
    ...     print(error)
    Unknown example 'example:digit'. Did you mean 'example:digits'?
    """

    def __str__(self) -> str:
        return escape_controls(super().__str__())  # it may quote a file's name or content


class InputError(RoughGPUError, ValueError):
    """A table, an option or a setting cannot be used as it is.

    It is also a ``ValueError``.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]], [0, 1])
    >>> try:
    ...     rg.reduce(table, "entropie")
    ... except rg.InputError as error:
    ...     print(error)
    Unknown method 'entropie'. Did you mean 'entropy'?
    """


class BackendError(RoughGPUError, RuntimeError):
    """The backend that was asked for cannot do the work on this machine.

    It is also a ``RuntimeError``. For example, ``cuda`` raises it if there is no working GPU, or
    if the table does not fit in the GPU's memory.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]], [0, 1])
    >>> try:
    ...     reduct = rg.reduce(table, backend="cuda")
    ... except rg.BackendError:
    ...     reduct = rg.reduce(table, backend="numpy")
    >>> reduct.attributes
    ('x0',)
    """


class GpuError(BackendError):
    """CUDA failed in the midst of work. Only a new process can use that device again."""


class CellTypeError(InputError, TypeError):
    """A cell holds something that is no single value, as a list."""


class MissingExtraError(RoughGPUError, ImportError):
    """A feature needs packages that are not installed.

    It is also an ``ImportError``. The message names the extra of roughgpu that brings them.

    Examples
    --------
    >>> import roughgpu as rg
    >>> reduct = rg.reduce(rg.DecisionTable.from_arrays([[0, 1], [1, 1]], [0, 1]))
    >>> try:
    ...     figure = reduct.plot()
    ... except rg.MissingExtraError:
    ...     figure = None
    """


class SlowWarning(UserWarning):
    """Work that has begun will take long.

    The message estimates the time that is left, and says how to shorten it. To stop such work
    instead, turn the warning into an error.

    Examples
    --------
    >>> import warnings
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1], [0, 0], [1, 0]], [0, 1, 0, 1])
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", rg.SlowWarning)
    ...     ranking = rg.rank_attributes(table, "relieff")
    """


class IncompleteWarning(UserWarning):
    """A time limit or Ctrl-C has stopped a search, which returns what it had.

    The result's ``complete`` is then false. To get an error instead, turn the warning into one.

    Attributes
    ----------
    interrupted : bool
        Whether it was Ctrl-C that stopped the search.

    Examples
    --------
    >>> import warnings
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1], [0, 0], [1, 0]], [0, 1, 0, 1])
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", rg.IncompleteWarning)
    ...     shortest = rg.shortest_reduct(table, time_limit=600)
    """

    interrupted = False


class BackendWarning(UserWarning):
    """``auto`` would have used a GPU that does not work, and has taken ``cpu`` in its place.

    The result is the same. Each cause is reported once in a process.

    Examples
    --------
    >>> import warnings
    >>> import roughgpu as rg
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", rg.BackendWarning)
    ...     reduct = rg.reduce(rg.read_table("example:digits"))
    """


def require_extra(feature: str, extra: str, modules: Iterable[str]) -> None:
    if lacking := [name for name in modules if not importlib.util.find_spec(name)]:
        raise MissingExtraError(
            f"{feature} needs {' and '.join(lacking)}, from the {extra} extra.\n"
            f'Install it with pip install ".[{extra}]" in a clone of roughgpu.'
        )


def unknown_name_error(kind: str, name: object, known: Collection[str]) -> InputError:
    """An error for a name that is not among the known ones, with the nearest of them."""
    by_spelling = {option.casefold(): option for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_spelling, n=1, cutoff=0.5)
    if nearest:
        return InputError(f"Unknown {kind} {name!r}. Did you mean {by_spelling[nearest[0]]!r}?")
    if not known:
        return InputError(f"Unknown {kind} {name!r}: there is none to choose from.")
    return InputError(f"Unknown {kind} {name!r}. Choose from {format_names(list(known))}.")


def check_choice(kind: str, name: object, known: Collection[str]) -> str:
    """The value of an option that takes one of some words."""
    if not isinstance(name, str) or name not in known:
        raise unknown_name_error(kind, name, known)
    return name


def check_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    """The value of an option that takes a whole number in a range."""
    number = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if number is not None and minimum <= number <= maximum:
        return number
    raise InputError(f"{name} must be a whole number from {minimum} to {maximum:,}, not {value!r}.")
