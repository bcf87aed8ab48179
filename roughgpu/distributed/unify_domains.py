"""Agrees the codes and cuts of a column across parts, exactly as if it were in one piece.

The parts send a *summary*: their values with their weights. The client encodes that as it would any
weighted column, which gives both the domain and each part's lookup.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.objects import Levels
from roughgpu.columns.options import Options
from roughgpu.columns.source import Categories, Column, Numbers, Source, missing_values
from roughgpu.distributed.parts import Coder, Part
from roughgpu.distributed.tasks import Executor, Remote, compute
from roughgpu.encoding.build import Fields, build
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.decision import check_decision
from roughgpu_kernels.table import COUNT, HostArray


class Agreed(NamedTuple):
    domain: Domain
    coders: Sequence[Coder]
    """One for each part."""
    why: str
    notes: tuple[str, ...]


class Summary(NamedTuple):
    values: Numbers | Categories
    weights: HostArray
    lengths: list[int]
    """How many of the values each part gave."""


def summaries(crew: Executor, parts: Sequence[Remote], names: Sequence[str]) -> dict[str, Summary]:
    found = compute(crew.each(_summarised, parts, names=names))
    return {
        name: Summary(
            merged([column for column, _ in own]),
            np.concatenate([weights for _, weights in own]),
            [len(weights) for _, weights in own],
        )
        for name, *own in zip(names, *found, strict=True)
    }


def by_summary(
    name: str, summary: Summary, options: Options, is_decision: bool, guessed: bool
) -> Agreed:
    table = encoded([name], [summary.values], summary.weights, options, is_decision)
    codes = (table.encoded.classes if is_decision else table.encoded.codes[0])[: table.n_input_rows]
    if is_decision and guessed:
        check_decision(name, Encoded(table.domains[name], codes), summary.weights, str, guessed)
    return agreed(table, name, [*map(Coder, np.split(codes, np.cumsum(summary.lengths)[:-1]))])


def by_classes(
    crew: Executor,
    parts: Sequence[Remote],
    name: str,
    summary: Summary,
    decision: tuple[str, Agreed],
    options: Options,
) -> Agreed:
    """For cuts that depend on the classes: the summary has each value with each of its classes."""
    asked = [
        crew.call(partial(_by_class, name=name, decision=decision[0], coder=coder), part)
        for part, coder in zip(parts, decision[1].coders, strict=True)
    ]
    places, classes, weights = zip(*compute(asked), strict=True)
    starts = np.cumsum([0, *summary.lengths])
    rows = np.concatenate([own + start for own, start in zip(places, starts, strict=False)])
    columns = [summary.values._replace(indices=rows), Numbers(np.concatenate(classes))]
    nominal = replace(
        options,
        nominal=(*options.nominal, decision[0]),
        numeric=tuple({*options.numeric} - {decision[0]}),
        cuts={n: c for n, c in options.cuts.items() if n == name},
    )
    table = encoded([name, decision[0]], columns, np.concatenate(weights), nominal, True)
    codes = np.zeros(starts[-1], table.encoded.codes.dtype)
    codes[rows] = table.encoded.codes[0, : len(rows)]
    return agreed(table, name, [*map(Coder, np.split(codes, starts[1:-1]))])


def encoded(
    names: Sequence[str],
    columns: Sequence[Column],
    weights: HostArray,
    options: Options,
    has_decision: bool,
) -> Fields:
    """A small table, under those of the options that concern its columns.

    The first column has a summary's values. Any other has codes, in which no mark means anything.
    """
    options = replace(
        options,
        ignore=(),
        weights=weights,
        missing=(),
        missing_by_column={names[0]: options.marks(names[0])},
        missing_class="error",
        identifiers="keep",
        on_missing="fill" if options.on_missing == "fill" else "keep",
        nominal=tuple(name for name in options.nominal if name in names),
        numeric=tuple(name for name in options.numeric if name in names),
        cuts={name: cuts for name, cuts in options.cuts.items() if name in names},
        discretize="quantile"
        if options.discretize == "mdl" and not has_decision
        else options.discretize,
    )
    return build(_source(names, columns), names[-1] if has_decision else None, options)


def agreed(table: Fields, name: str, coders: Sequence[Coder]) -> Agreed:
    return Agreed(table.domains[name], coders, table.columns[0].why, table.notes)


def merged(columns: Sequence[Numbers | Categories]) -> Numbers | Categories:
    """The values of several parts, end to end, as the rows of one column."""
    numbers = [own for own in columns if isinstance(own, Numbers)]
    known = [own for own in numbers if own.missing is None or not own.missing.all()] or numbers
    if len(numbers) == len(columns) and len({own.values.dtype.kind for own in known}) == 1:
        gaps = [
            np.zeros(len(own.values), bool) if own.missing is None else own.missing
            for own in numbers
        ]
        blank = known[0].values[:1]
        values = [
            blank.repeat(len(gap)) if gap.all() else own.values
            for own, gap in zip(numbers, gaps, strict=True)
        ]
        return Numbers(np.concatenate(values), None, np.concatenate(gaps), known[0].utc)
    cells = [value for own in columns for value in _objects(own)]
    untyped = any(isinstance(own, Numbers) or own.untyped for own in columns)
    kind = Levels if any(isinstance(column, Levels) for column in columns) else Categories
    return kind(cells, np.arange(len(cells)), untyped)


def _objects(column: Numbers | Categories) -> list[Any]:
    if isinstance(column, Categories):
        return list(column.values)
    cells, missing = column.values.astype(object), missing_values(column)
    if missing is not None:
        cells[missing] = None
    return list(cells)


def _source(names: Sequence[str], columns: Sequence[Column]) -> Source:
    n_rows = len(columns[0].values if columns[0].indices is None else columns[0].indices)
    return Source(names, n_rows, columns.__getitem__, place=lambda _: "one of the partitions")


def _summarised(part: Part, names: Sequence[str]) -> list[tuple[Any, HostArray]]:
    return [
        (part.columns[name]._replace(indices=np.empty(0, np.uint8)), part.counts(name))
        for name in names
    ]


def _by_class(part: Part, name: str, decision: str, coder: Coder) -> tuple[HostArray, ...]:
    """Each value's position with each of its classes, and their weight."""
    indices: Any = part.columns[name].indices
    keys, cells = np.unique(
        indices.astype(COUNT) << 16 | coder.of(part.columns[decision]), return_inverse=True
    )
    return keys >> 16, keys & 0xFFFF, np.bincount(cells, part.weights).astype(COUNT)
