"""Reads and checks row weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from roughgpu.columns.indices import first_row, take
from roughgpu.columns.inference import Interpreter
from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers, Source, missing_values
from roughgpu.columns.subnormals import without_subnormals
from roughgpu.encoding.device.uploading import beside_rows
from roughgpu.errors import InputError
from roughgpu.readers.arrays import vector_column
from roughgpu.utils import limits
from roughgpu_kernels.table import COUNT, WEIGHT, Array, array_module


def checked_total(weights: Array) -> int:
    """The sum of a table's weights, which must be above 0 and within the limit."""
    total = weights.sum(dtype=COUNT).item()
    if not total:
        raise InputError("Every weight is 0, so the table has no rows. Give some a weight above 0.")
    limits.check("rows by weight", total, limits.MAX_ROWS, "Scale the weights down.")
    return total


def read_weights(source: Source, options: Options, position: int | None) -> Array | None:
    """One weight per row, from the column at a position or else from the options."""
    if position is not None:
        column = source.column(position)
    elif options.weights is not None:
        column, position = vector_column(options.weights, "weights", source), 0
        source = replace(source, names=["weights"], declared={})
    else:
        return None
    if source.device is not None:
        column = beside_rows(column)
    # A weight is a count, so the marks of missing values mean nothing in it.
    name = source.names[position]
    as_numbers = Options(numeric=(name,), date_order=options.date_order)
    numbers = Interpreter(source, position, as_numbers).interpret(without_subnormals(column)).column
    assert isinstance(numbers, Numbers)
    if numbers.values.dtype.kind in "mM":
        raise InputError(f"{name!r} holds dates. Weights are whole numbers from 0.")
    return _checked(numbers, source.place)


def _checked(column: Numbers, place: Callable[[int], str]) -> Array:
    if column.missing is None and column.values.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            weights = column.values.astype(WEIGHT)
        if (weights == column.values).all() and weights.max() <= limits.MAX_ROWS:
            return take(weights, column.indices)
    values, missing = column.values, missing_values(column)
    xp = array_module(values)

    def refuse(bad: Array, problem: str, cure: str = "Weights are whole numbers from 0.") -> None:
        if bad.any().item():
            row = first_row(bad, column.indices)
            raise InputError(f"The weight in {place(row)} is {problem}. {cure}")

    if missing is not None:
        refuse(missing, "missing")
    if values.dtype == object:  # integers may be too large for a float
        values = values.clip(-1, limits.MAX_ROWS + 1)
    values = values.astype(np.float64)  # exact for every weight that passes
    refuse(values < 0, "negative")
    refuse(values > limits.MAX_ROWS, f"over the limit of {limits.MAX_ROWS:,}", "Scale them down.")
    refuse(values != xp.floor(values), "fractional", "Scale and round weights to whole numbers.")

    return take(values.astype(WEIGHT), column.indices)
