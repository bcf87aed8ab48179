"""Checks the arguments that several methods share."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from roughgpu.distributed.table import ShardedTable
from roughgpu.errors import InputError, check_integer, unknown_name_error
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.utils import limits


def check_table(table: Any, function: str, allow_shards: bool = False) -> DecisionTable:
    """Refuse anything but a table that the named function can work on."""
    if not isinstance(table, DecisionTable):
        raise InputError(
            f"{function} takes a DecisionTable, not a {type(table).__name__}. Make one with "
            "read_table, DecisionTable.from_frame or DecisionTable.from_arrays."
        )
    if isinstance(table.encoded, ShardedTable) and not allow_shards:
        raise InputError(
            f"{function} needs the table in one piece, and only reduce and core work on "
            "shards. Use from_frame or read_table."
        )
    return table


def check_has_decision(table: DecisionTable, function: str, allow_shards: bool = False) -> str:
    """The name of the table's decision. It is an error if there is none."""
    check_table(table, function, allow_shards)
    if table.decision is None:
        raise InputError(f"{function} needs a decision. Name one with decision= (--decision).")
    return table.decision


def chosen_attributes(table: DecisionTable, attributes: Any) -> list[int]:
    """The sorted positions of some names or of a reduct's attributes. ``None`` chooses all."""
    if attributes is None:
        return list(range(len(table.attributes)))
    return sorted(positions_of(table, attributes))


def names_at(table: DecisionTable, positions: Iterable[int]) -> tuple[str, ...]:
    return tuple(table.attributes[a] for a in sorted(positions))


def class_number(classes: Sequence[Any], label: Any) -> int:
    """The position of a class that is named as itself or as its text."""
    if label in classes:
        return classes.index(label)
    texts = list(map(str, classes))
    if str(label) not in texts:
        raise unknown_name_error("class", label, texts)
    return texts.index(str(label))


def check_max_length(max_length: Any) -> int | None:
    if max_length is None:
        return None
    return check_integer("max_length", max_length, 0, limits.MAX_ROWS)


def check_rng(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng (--seed) must be a number from 0 or a Generator, not {rng!r}."
        ) from None


def check_fraction(
    name: str, number: Any, meaning: str, max_value: float, above: float | None = None
) -> Fraction:
    """The exact value of a number's decimal text, so that 0.28 of 25 rows is 7 rows.

    It must lie between 0 and ``max_value``, and exceed ``above``. ``meaning`` says so in the error.
    """
    if isinstance(number, Real | Decimal) and not isinstance(number, bool):
        with suppress(ValueError):  # NaN and infinity
            value = Fraction(str(number))
            if 0 <= value <= max_value and (above is None or value > above):
                return value
    raise InputError(f"{name} must be {meaning}, not {number!r}.")
