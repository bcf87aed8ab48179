"""The steps of encoding that look at all attributes together, after each was encoded by itself.

Until then, quantiles stand in for the cuts of ``discernibility``, and the cells that
``fill_by_class`` and ``fill_closest`` will fill are missing. The steps run on the host.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.indices import take
from roughgpu.columns.options import Options
from roughgpu.columns.source import Numbers, missing_values, on_host
from roughgpu.encoding.bins.discernibility import SortedColumns, bin_starts
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.code_matrix import CodeMatrix
from roughgpu.encoding.column_encoder import Encoded, encode, middle_commonest, value_counts
from roughgpu.encoding.missing import filling
from roughgpu.encoding.row_blocks import block_numbers
from roughgpu.encoding.source_encoder import SourceEncoder, encoding_threads
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import WEIGHT, Array, HostArray, to_host


def has_joint_steps(options: Options) -> bool:
    return options.discretize == "discernibility" or options.on_missing in filling.FILLED_BY


def with_joint_steps(
    encoder: SourceEncoder, codes: Array, domains: dict[str, Domain], classes: Array
) -> tuple[Array, dict[str, Domain]]:
    """What ``encoder.attributes`` gave, after any steps that its options ask for."""
    source, options = encoder.source, encoder.options
    if not has_joint_steps(options):
        return codes, domains
    cells, classes = to_host(codes)[:, : source.n_rows], to_host(classes)
    columns = dict(zip(domains, map(Encoded, domains.values(), cells), strict=True))
    weights = np.ones(len(classes), WEIGHT) if encoder.weights is None else to_host(encoder.weights)
    if names := names_to_cut(domains, options):
        positions = {name: j for j, name in enumerate(source.names)}
        raw = {name: _numbers(encoder, positions[name]) for name in names}
        for name, (domain, bins) in discerning_bins(
            columns, raw, classes, weights, options
        ).items():
            first = domains[name]
            columns[name] = Encoded(replace(domain, style=first.style, unit=first.unit), bins)
    if options.on_missing in filling.FILLED_BY:
        columns |= filling.filled(columns, classes, weights, options.on_missing)
    matrix = CodeMatrix(encoder.xp, range(len(columns)), source.n_rows)
    for a, column in enumerate(columns.values()):
        matrix.put(a, column)
    return matrix.finished(list(columns))


def names_to_cut(domains: Mapping[str, Domain], options: Options) -> list[str]:
    """The attributes whose quantiles stand in for the cuts of ``discernibility``."""
    if options.discretize != "discernibility":
        return []
    return [name for name in domains if domains[name].cuts is not None and name not in options.cuts]


def discerning_bins(
    columns: Mapping[str, Encoded],
    raw: Mapping[str, Numbers],
    classes: HostArray,
    weights: HostArray,
    options: Options,
) -> dict[str, Encoded]:
    """The ``raw`` columns in the bins of ``discernibility``. ``columns`` has all attributes."""
    rows, names, fill = np.flatnonzero(weights), list(raw), options.on_missing == "fill"
    uneven = None if (weights == 1).all() else weights  # without which a column is sorted sooner
    ordered = SortedColumns(*np.empty((2, len(names), len(rows)), np.uint32))

    def sort(a: int) -> None:
        cells = _cells(raw[names[a]], uneven, fill)
        cells = cells[rows] if len(rows) < len(cells) else np.ascontiguousarray(cells)
        ordered.order[a] = order = cells.argsort()
        cells = cells[order]
        ordered.ranks[a] = np.append(False, cells[1:] != cells[:-1]).cumsum()

    n_threads = encoding_threads(len(rows))
    parallel_map(sort, range(len(names)), n_threads)
    uncut = _discerning_already(columns, raw, weights, options.on_missing in filling.FILLED_BY)
    blocks = block_numbers(((codes[rows], size) for codes, size in uncut), len(rows))
    starts = bin_starts(ordered, blocks, classes[rows], weights[rows])

    def cut(a: int) -> Encoded:
        return encode(raw[names[a]], uneven, Binning("discernibility", starts=starts[a]), fill)

    return dict(zip(names, parallel_map(cut, range(len(names)), n_threads), strict=True))


def _numbers(encoder: SourceEncoder, position: int) -> Numbers:
    column = encoder.read(position).column
    assert column is not None
    return cast(Numbers, on_host(column))


def _cells(column: Numbers, weights: HostArray | None, takes_commonest: bool) -> HostArray:
    """A number or date for each row. A missing cell has the one that would fill it in a new row.

    If gaps are kept, that changes nothing, since no block then has both known and missing cells.
    """
    values, missing = column.values, missing_values(column)
    if missing is not None and missing.any():
        distinct, counts = value_counts(column, weights)
        typical = middle_commonest(counts) if takes_commonest else filling.median(counts)
        values = np.where(missing, distinct[typical : typical + 1], values)
    return take(values, column.indices)


def _discerning_already(
    columns: Mapping[str, Encoded], raw: Mapping[str, Numbers], weights: HostArray, will_fill: bool
) -> Iterator[tuple[HostArray, int]]:
    """The codes that discern rows before any cut is made, each with their number."""
    for name, column in columns.items():
        domain, codes = column
        if name not in raw:
            if will_fill and (fill := filling.fill_code(column, weights)) is not None:
                codes = np.where(codes == domain.n_known, fill, codes)
            yield codes, len(domain.values)
        elif domain.has_missing and not will_fill:
            yield codes == domain.n_known, 2
