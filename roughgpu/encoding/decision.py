"""Encodes the decision column, and checks that it holds classes."""

from collections.abc import Callable, Iterator

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.indices import occurrences
from roughgpu.columns.source import FEW_VALUES, Numbers
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.device import on_device
from roughgpu.encoding.measurement import MAX_BINS, Measurement, as_measurement
from roughgpu.encoding.roles import CHOOSE
from roughgpu.encoding.source_columns import EncodedColumn, SourceColumns
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.utils import limits
from roughgpu_kernels.table import Array, array_module, is_on_device


def encode_decision(
    columns: SourceColumns, position: int, guessed: bool
) -> tuple[EncodedColumn, Measurement | None]:
    """The decision, and the measurement that it was found to be if it was binned unasked."""
    options, name = columns.options, columns.source.names[position]
    column = columns.fetch(position)
    if isinstance(column, Numbers) and is_on_device(column.values):
        column = on_device.indexed(column)
    reading = columns.interpret(position, column)
    weights = columns.weights_beside(reading.column)
    bins, measurement = options.bins if name in options.numeric else None, None
    is_settled = reading.nominal or name in options.asked_kinds
    if isinstance(reading.column, Numbers) and not is_settled:
        counts = weights if weights is None or options.weights_are_counts else weights > 0
        if measurement := as_measurement(reading.column, counts, guessed):
            bins = options.decision_bins or measurement.bins
    method = "width" if options.discretize == "width" else "quantile"
    binning = Binning("none") if bins is None else Binning(method, bins)
    return columns.encode(position, reading, weights, binning, "decision"), measurement


def check_decision(
    name: str, decision: Encoded, weights: Array | None, place: Callable[[int], str], guessed: bool
) -> None:
    """Raise if the decision cannot be used."""
    domain, codes = decision
    xp, n_classes = array_module(codes), len(domain.values)
    if domain.has_missing:
        lacking = codes == n_classes - 1
        rows = xp.flatnonzero(lacking if weights is None else lacking & (weights > 0))
        raise InputError(
            f"The decision {name!r} is missing in {pluralize(len(rows), 'row')}, first in "
            f"{place(rows[0].item())}. Fill in the classes, or drop those rows with "
            "missing_class='drop' (--missing-class drop).\nIf no classes are needed, pass "
            "ignore= (--ignore) or decision=None (--no-decision)."
        )

    is_unbinned = domain.cuts is None and n_classes > FEW_VALUES
    if guessed and is_unbinned and _mostly_once(decision, weights):
        raise InputError(
            f"The last column, {name!r}, does not look like a decision: most of its "
            f"{n_classes:,} values occur once.\nChoose one with {CHOOSE}, or none with "
            "decision=None (--no-decision)."
        )
    limits.check("classes", n_classes, limits.MAX_CLASSES, f"Is {name!r} the right decision?")


def decision_notes(name: str, domain: Domain, measurement: Measurement | None) -> Iterator[str]:
    """Notes on how a decision of many numbers was read, which its user should check."""
    n_classes = len(domain.values)
    if measurement:
        texts = [f"{cut:.15g}" if isinstance(cut, float) else str(cut) for cut in domain.cuts or ()]
        cuts = ", ".join(texts[:MAX_BINS]) + (" and so on" if len(texts) > MAX_BINS else "")
        yield (
            f"The decision {name!r} looks like a measurement, with {measurement.n_values:,} "
            f"different numbers, so it was cut into {pluralize(n_classes, 'bin')}, at {cuts}. To "
            f"make each number a class, pass nominal={name!r} (--nominal). For other bins, give "
            "the table bins= (--bins) or cuts= (--cuts)."
        )
    elif domain.cuts is not None:
        yield f"The decision {name!r} was cut into {pluralize(n_classes, 'bin')}."
    elif domain.numeric and n_classes > FEW_VALUES:
        yield (
            f"Each of the {n_classes:,} numbers in {name!r} is a class. To bin it, pass "
            f"numeric={name!r} (--numeric), with bins= (--bins)."
        )


def _mostly_once(decision: Encoded, weights: Array | None) -> bool:
    """Whether most classes have a single row."""
    counts = occurrences(decision.codes, len(decision.domain.values), weights)
    return bool(2 * np.count_nonzero(counts == 1) > len(counts))
