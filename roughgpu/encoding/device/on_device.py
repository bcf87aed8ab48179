"""Encodes all the numeric columns on a device together, in a few passes and without sorting.

The device counts the cells in ranges of values, the host says which ranges to split, and at last
the device writes the codes. Only the counts come to the host.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeAlias

import numpy as np

from roughgpu.backends.gpu.arrays import raw_columns
from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.inference import Interpreter
from roughgpu.columns.options import Options
from roughgpu.columns.source import Column, Numbers
from roughgpu.encoding import column_encoder
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.code_matrix import CodeMatrix
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.device.device_column import DeviceColumn, NeedsRows, Plan
from roughgpu.encoding.source_columns import SourceColumns
from roughgpu.errors import InputError
from roughgpu.utils import progress
from roughgpu_kernels.table import CLASS, Array, HostArray, array_module, is_on_device, padded

N_SAMPLES = 512
MAX_COLUMNS = 1024
"""The most that are encoded at once. However short they are, each takes up to 40 kB of counts."""
MAX_OPEN = 1024
"""The most ranges of a column that are split in one pass."""
MAX_COUNTED_CLASSES = 64
COUNT_BYTES = 1 << 26
"""Ranges are split into fewer pieces if the counts of one pass would take more than this."""

Encode: TypeAlias = Callable[[int, Numbers, HostArray, Binning], Encoded]
"""The host's encoding of the column for a row of the codes, given a stand-in and its weights."""


def encode_source(
    columns: SourceColumns,
    fetched: Mapping[int, Column],
    matrix: CodeMatrix,
    classes: Array | None,
    identify: bool,
) -> dict[int, ColumnReading]:
    """Put in the attributes that the device can encode at once, and say how each was read."""
    source, options, positions = columns.source, columns.options, matrix.positions
    readings: dict[int, ColumnReading] = {}
    numbers = {
        row: (source.names[position], column)
        for row, (position, column) in enumerate(fetched.items())
        if isinstance(column, Numbers) and is_on_device(column.values)
    }

    def encode(row: int, stand_in: Numbers, weights: HostArray, binning: Binning) -> Encoded:
        position = positions[row]
        reading = Interpreter(source, position, options).interpret(stand_in)
        encoded, readings[row], _ = columns.encode(position, reading, weights, binning, "attribute")
        assert encoded is not None
        return encoded

    domains = encode_together(
        numbers, matrix.codes, encode, options, columns.weights, classes, identify
    )
    matrix.domains |= {positions[row]: domain for row, domain in domains.items()}
    return {positions[row]: readings[row] for row in domains}


def encode_together(
    columns: Mapping[int, tuple[str, Numbers]],
    codes: Array,
    encode: Encode,
    options: Options,
    weights: Array | None = None,
    classes: Array | None = None,
    identify: bool = False,
) -> dict[int, Domain]:
    """Encode named columns into those rows of ``codes``, and give their domains likewise.

    A column is left out if it needs more than a byte, is in error, or may be an identifier, or if
    its cuts or its fill value depend on more than ranges show.
    """
    domains, listed = dict[int, Domain](), list(columns.items())
    for start in range(0, len(listed), MAX_COLUMNS):
        batch = dict(listed[start : start + MAX_COLUMNS])
        domains |= _encode_batch(
            batch, codes, encode, *_plan(options, classes, identify), weights, classes
        )
    return domains


def _encode_batch(
    columns: Mapping[int, tuple[str, Numbers]],
    codes: Array,
    encode: Encode,
    plan: Plan,
    n_classes: int,
    weights: Array | None,
    classes: Array | None,
) -> dict[int, Domain]:
    rows, named = list(columns), list(columns.values())
    raw = raw_columns([(column.values, column.missing) for _, column in named])
    by_class = classes.astype(CLASS, copy=False) if classes is not None and n_classes > 1 else None

    known: dict[int, DeviceColumn] = {}
    for j, (name, column) in enumerate(named):
        with suppress(NeedsRows):
            known[j] = DeviceColumn(name, column.values.dtype, plan, partial(encode, rows[j]))
    samples, piece_bits = raw.sample(N_SAMPLES), 0
    ranges = {j: column.first_ranges(samples[j]) for j, column in known.items()}
    while ranges:
        progress.report("Encoding columns", len(columns) - len(ranges), len(columns))
        counts, asked, ranges = (
            raw.count(ranges, piece_bits, weights, by_class, n_classes),
            ranges,
            {},
        )
        for j, counted in zip(asked, counts, strict=True):
            with suppress(NeedsRows, InputError):
                known[j].take_in(counted, MAX_OPEN)
                if not known[j].settled:
                    ranges[j] = known[j].open_ranges()
        piece_bits = _piece_bits(
            codes.shape[1], [len(lows) for lows, _ in ranges.values()], n_classes
        )

    settled = {j: column.settled for j, column in known.items() if column.settled}
    if settled:
        raw.write(
            {j: coder for j, (_, coder) in settled.items()}, [rows[j] for j in settled], codes
        )
    return {rows[j]: domain for j, (domain, _) in settled.items()}


def indexed(column: Numbers) -> Numbers:
    """A column as its distinct values on the host and an index for each row, if it has few."""

    def as_they_are(_: int, stand_in: Numbers, weights: HostArray, __: Binning) -> Encoded:
        return column_encoder.encode(stand_in, weights, None)

    n_rows = len(column.values)
    indices = array_module(column.values).empty((1, padded(n_rows)), np.uint8)
    if not (domains := encode_together({0: ("", column)}, indices, as_they_are, Options())):
        return column
    cells = domains[0].values
    values = np.array([cell or 0 for cell in cells], column.values.dtype)
    return Numbers(values, indices[0, :n_rows], np.array([cell is None for cell in cells]))


def _plan(options: Options, classes: Array | None, identify: bool) -> tuple[Plan, int]:
    """The plan, and the number of classes that are counted apart."""
    plan = Plan(options, Binning.of(options, None, None), None, identify)
    if classes is None or options.discretize not in ("auto", "mdl"):
        return plan, 1
    if options.discretize == "mdl" or (n_classes := int(classes.max()) + 1) > MAX_COUNTED_CLASSES:
        return plan._replace(by_classes="rows"), 1
    return plan._replace(by_classes="counted"), n_classes


def _piece_bits(n_rows: int, n_open: list[int], n_classes: int) -> int:
    """How finely to split ranges, so that a few passes reach single values at any size."""
    bytes_a_piece = len(n_open) * max(n_open, default=0) * (16 + 4 * n_classes)
    affordable = (COUNT_BYTES // max(bytes_a_piece, 1)).bit_length() - 1
    return max(min(max(n_rows.bit_length() // 3 - 2, 4), affordable), 2)
