"""Agrees the codes and cuts of a column across parts, exactly as if it were in one piece.

The parts send a *summary*: their values with their weights. The client encodes that as it would any
weighted column, which gives both the domain and each part's lookup.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.objects import Levels
from roughgpu.columns.options import Options
from roughgpu.columns.source import Categories, Column, Numbers, Source, missing_values
from roughgpu.distributed.parts import Coder, Part
from roughgpu.distributed.tasks import Executor, Remote, compute
from roughgpu.encoding.bins.hidden_classes import rare_rows
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.notes import domain_notes
from roughgpu.encoding.source_encoder import SourceEncoder
from roughgpu_kernels.table import COUNT, HostArray


class Agreed(NamedTuple):
    domain: Domain
    coders: Sequence[Coder]
    """One for each part."""
    reading: ColumnReading
    notes: tuple[str, ...]


class Summary(NamedTuple):
    values: Numbers | Categories
    weights: HostArray
    lengths: list[int]
    """How many of the values each part gave."""


def summaries(
    executor: Executor, parts: Sequence[Remote], names: Sequence[str]
) -> dict[str, Summary]:
    by_part = compute(executor.each(_summarised, parts, names=names))
    return {
        name: Summary(
            merged([column for column, _ in pieces]),
            np.concatenate([weights for _, weights in pieces]),
            [len(weights) for _, weights in pieces],
        )
        for name, *pieces in zip(names, *by_part, strict=True)
    }


def by_summary(
    name: str, summary: Summary, options: Options, is_decision: bool, guessed: bool
) -> Agreed:
    encoder = summary_encoder(name, summary.values, summary.weights, options)
    domain, codes = encoder.checked_decision(0, guessed) if is_decision else fit_attribute(encoder)
    return agreed(encoder, domain, _coders(codes, summary))


def by_classes(
    executor: Executor,
    parts: Sequence[Remote],
    name: str,
    summary: Summary,
    decision: tuple[str, Agreed],
    options: Options,
) -> Agreed:
    """For cuts that depend on the classes: the summary has each value with each of its classes."""
    positions, classes, weights = zip(*class_cells(executor, parts, name, decision), strict=True)
    starts = np.cumsum([0, *summary.lengths])
    rows = np.concatenate([local + start for local, start in zip(positions, starts, strict=False)])
    column = summary.values._replace(indices=rows)
    encoder = summary_encoder(name, column, np.concatenate(weights), options)
    domain, row_codes = fit_attribute(encoder, np.concatenate(classes))
    codes = np.zeros(starts[-1], row_codes.dtype)
    codes[rows] = row_codes
    return agreed(encoder, domain, _coders(codes, summary))


def class_cells(
    executor: Executor,
    parts: Sequence[Remote],
    name: str,
    decision: tuple[str, Agreed],
    places: Coder | None = None,
) -> list[tuple[HostArray, ...]]:
    """For each part, the positions, classes and weights of its pairs of a value and a class.

    Positions are among the part's values, unless ``places`` gives each value another.
    """
    cells = partial(_by_class, name=name, decision=decision[0], places=places)
    pairs = zip(parts, decision[1].coders, strict=True)
    return compute([executor.call(partial(cells, coder=coder), part) for part, coder in pairs])


def has_rare_class(decision: Agreed, summary: Summary) -> bool:
    classes = np.concatenate([coder.codes for coder in decision.coders])
    return rare_rows(classes, summary.weights, True) is not None


def summary_encoder(
    name: str, column: Column, weights: HostArray, options: Options
) -> SourceEncoder:
    source = replace(Source.of_column(name, column), place=lambda _: "one of the partitions")
    return SourceEncoder(source, options, weights)


def fit_attribute(encoder: SourceEncoder, classes: HostArray | None = None) -> Encoded:
    (codes,), domains = encoder.attributes([0], classes)
    return Encoded(domains[encoder.source.names[0]], codes[: encoder.source.n_rows])


def agreed(encoder: SourceEncoder, domain: Domain, coders: Sequence[Coder]) -> Agreed:
    reading = encoder.readings[0]
    notes = domain_notes(encoder.source, {reading.name: domain}, encoder.options)
    return Agreed(domain, coders, reading, (*encoder.notes, *notes))


def _coders(codes: HostArray, summary: Summary) -> list[Coder]:
    return [*map(Coder, np.split(codes, np.cumsum(summary.lengths)[:-1]))]


def merged(columns: Sequence[Numbers | Categories]) -> Numbers | Categories:
    """The values of several parts, end to end, as the rows of one column."""
    numbers = [column for column in columns if isinstance(column, Numbers)]
    known = [part for part in numbers if part.missing is None or not part.missing.all()] or numbers
    if len(numbers) == len(columns) and len({column.values.dtype.kind for column in known}) == 1:
        gaps = [np.zeros(len(c.values), bool) if c.missing is None else c.missing for c in numbers]
        blank, pairs = known[0].values[:1], zip(numbers, gaps, strict=True)
        values = [blank.repeat(len(gap)) if gap.all() else column.values for column, gap in pairs]
        return Numbers(np.concatenate(values), None, np.concatenate(gaps), known[0].utc)
    cells = [value for column in columns for value in _objects(column)]
    untyped = any(isinstance(column, Numbers) or column.untyped for column in columns)
    kind = Levels if any(isinstance(column, Levels) for column in columns) else Categories
    return kind(cells, np.arange(len(cells)), untyped)


def _objects(column: Numbers | Categories) -> list[Any]:
    if isinstance(column, Categories):
        return list(column.values)
    cells, missing = column.values.astype(object), missing_values(column)
    if missing is not None:
        cells[missing] = None
    return list(cells)


def _summarised(part: Part, names: Sequence[str]) -> list[tuple[Any, HostArray]]:
    no_rows = np.empty(0, np.uint8)
    return [(part.columns[name]._replace(indices=no_rows), part.counts(name)) for name in names]


def _by_class(
    part: Part, name: str, decision: str, coder: Coder, places: Coder | None
) -> tuple[HostArray, ...]:
    """Each value's position with each of its classes, and their weight."""
    indices: Any = part.columns[name].indices if places is None else places.of(part.columns[name])
    keys = indices.astype(COUNT) << 16 | coder.of(part.columns[decision])
    if part.weights is None:
        keys, weights = np.unique(keys, return_counts=True)
    else:
        keys, groups = np.unique(keys, return_inverse=True)
        weights = np.bincount(groups, part.weights).astype(COUNT)
    return keys >> 16, keys & 0xFFFF, weights
