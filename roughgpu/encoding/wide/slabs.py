"""Encodes many short columns of numbers together, since one alone costs more than its cells do.

A *slab* is some columns of one type, as a matrix. It settles the ordinary ones. A column of which
an option, a rare class or its name may ask more is left to be encoded by itself.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.columns.identifiers import may_have_enough_values
from roughgpu.columns.inference import Reading, marked
from roughgpu.columns.source import FEW_VALUES, Finding, Numbers, Slab, Text, missing_values
from roughgpu.encoding.bins.discretize import Binning
from roughgpu.encoding.column_encoder import value_labels
from roughgpu.encoding.source_columns import SourceColumns
from roughgpu.encoding.wide.sorted_slab import NewDomain, SortedSlab
from roughgpu.errors import InputError
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray

MIN_COLUMNS = 4
MAX_ROWS, MAX_SORTED_ROWS = 50_000, 10_000
"""Longer columns are as quick by themselves: those of a few small integers, and all others."""
CELLS, SORTED_CELLS = 1 << 22, 1 << 17
"""The size of a slab, and of the part of it that is sorted at once."""
TYPES = "?fd" + np.typecodes["AllInteger"]


class Settled(NamedTuple):
    """Columns that were encoded together."""

    positions: list[int]
    domains: list[Domain]
    codes: HostArray
    """(len(positions), n_rows) uint8."""
    why: str


def pays(columns: SourceColumns, n_attributes: int) -> bool:
    """Whether to encode the attributes of a source on the host in slabs."""
    source = columns.source
    max_rows = MAX_SORTED_ROWS if source.matrix is None and source.slabs is None else MAX_ROWS
    return source.n_rows < max_rows and n_attributes >= MIN_COLUMNS and columns.weights is None


def settle_narrowed(
    columns: SourceColumns, narrowed: dict[int, HostArray], identify: bool
) -> tuple[dict[int, Domain], str]:
    """The domains of a matrix's ordinary columns of a few small integers, and how they were read.

    ``narrowed`` has the distinct values of some columns, by position. The indices into them are
    the codes of those that get a domain.
    """
    source, special = columns.source, _special(columns)
    slab = Slab([j for j in narrowed if j not in special], Numbers(source.matrix))
    may_be_identifiers = identify and may_have_enough_values(FEW_VALUES, source.n_rows)
    if may_be_identifiers or columns.options.missing or columns.weights is not None:
        return {}, slab.finding.why
    domains = _few_values([narrowed[j] for j in slab.positions], _domain_maker(slab))
    pairs = zip(slab.positions, domains, strict=True)
    return {j: domain for j, domain in pairs if domain is not None}, slab.finding.why


class SlabEncoder:
    """Encodes batches of attributes, and keeps the columns that it read but did not settle."""

    def __init__(self, columns: SourceColumns, binning: Binning, identify: bool) -> None:
        self._columns, self._binning, self._identify = columns, binning, identify
        self._source, self._options = columns.source, columns.options
        self.batch_size = CELLS // columns.source.n_rows
        self._readings: dict[int, Reading] = {}
        self._special = _special(columns)

    def encode(self, positions: Sequence[int]) -> Iterator[Settled]:
        """Settle those columns of a batch that are ordinary."""
        for slab in self._slabs([j for j in positions if j not in self._special]):
            if slab.cells.values.dtype.char in TYPES and slab.cells.values.dtype.isnative:
                yield _settled(slab, *self._encode(slab))

    def read(self, position: int) -> Reading:
        """A column of the last batch that was not settled."""
        return self._readings.pop(position, None) or self._columns.read(position, self._identify)

    def _slabs(self, positions: list[int]) -> Iterable[Slab]:
        source = self._source
        if not positions:
            return []
        if source.matrix is not None:
            return [Slab(positions, Numbers(_columns_of(source.matrix, positions)))]
        if source.slabs is not None:
            return source.slabs(positions)
        return _stacked(self._interpreted(positions))

    def _interpreted(self, positions: list[int]) -> dict[int, Reading]:
        """The columns before the first bad one. A slab looks for identifiers among numbers."""
        readings, self._readings = {}, {}
        with suppress(InputError):  # which is raised again when that column's turn comes
            for j in positions:
                column = self._source.column(j)
                is_plain = isinstance(column.plain if isinstance(column, Text) else column, Numbers)
                readings[j] = self._columns.interpret(j, column, self._identify and not is_plain)
                if not is_plain:
                    self._readings[j] = readings[j]
        return readings

    def _encode(self, slab: Slab) -> tuple[list[Domain | None], HostArray]:
        """The domain of each column of a slab, or ``None``, and a row of codes for each."""
        slab = slab._replace(cells=marked(slab.cells, self._options.missing))
        n_rows, n_columns = slab.cells.values.shape
        codes = np.empty((n_columns, n_rows), np.uint8)
        narrowed = self._narrowed(slab.cells, codes)
        domains = _few_values(narrowed, _domain_maker(slab))
        left = [k for k, domain in enumerate(domains) if domain is None]
        if n_rows < MAX_SORTED_ROWS:
            step, sort = SORTED_CELLS // n_rows, partial(self._sort, slab, codes)
            parts = [left[start : start + step] for start in range(0, len(left), step)]
            for settled in parallel_map(sort, parts, self._columns.n_threads):
                for k, domain in settled.items():
                    domains[k] = domain
        else:
            for k in left:
                if (values := narrowed[k]) is not None:
                    j, indexed = slab.positions[k], Numbers(values, codes[k])
                    self._readings[j] = self._columns.interpret(j, indexed, self._identify)
        return domains, codes

    def _sort(self, slab: Slab, codes: HostArray, part: list[int]) -> dict[int, Domain]:
        """Encode some columns of a slab by sorting them, and give the domains of those settled."""
        cells, names = slab.cells, self._source.names
        values = np.ascontiguousarray(_columns_of(cells.values, part).T)
        missing = None if cells.missing is None else _columns_of(cells.missing, part).T
        missing = missing_values(Numbers(values, None, missing))
        ordered = SortedSlab(values, missing, _domain_maker(slab))
        is_left = ordered.has_missing & (self._options.on_missing == "fill")
        if self._identify:
            is_left |= ordered.may_be_identifiers([names[slab.positions[k]] for k in part])
        domains, codes[part] = ordered.encode(self._binning, ~is_left)
        return {part[i]: domain for i, domain in domains.items()}

    def _narrowed(self, cells: Numbers, indices: HostArray) -> list[HostArray | None]:
        """The values of the columns of small integers, unless a few might be identifiers."""
        matrix, (n_rows, n_columns) = cells.values, cells.values.shape
        has_gaps = cells.missing is not None and cells.missing.any()
        if has_gaps or (self._identify and may_have_enough_values(FEW_VALUES, n_rows)):
            return [None] * n_columns
        if not matrix.flags.f_contiguous:
            matrix = np.ascontiguousarray(matrix)
        return self._columns.narrowed(matrix, range(n_columns), indices)


def _special(columns: SourceColumns) -> set[int]:
    """The positions of the columns of which the source or an option asks something."""
    source, options = columns.source, columns.options
    special = {j for j, column in source.declared.items() if column.kind == "nominal"}
    if named := {*options.asked_kinds, *options.missing_by_column}:
        special.update(j for j, name in enumerate(source.names) if name in named)
    return special


def _domain_maker(slab: Slab) -> NewDomain:
    is_numeric = slab.cells.values.dtype != bool
    return partial(Domain, numeric=is_numeric, style=slab.finding.style, unit=slab.finding.unit)


def _few_values(narrowed: list[HostArray | None], domain_of: NewDomain) -> list[Domain | None]:
    """The domains of those columns that need no bins. Equal ones are made once."""
    keys = [None if values is None else values.tobytes() for values in narrowed]
    domains = {
        key: domain_of(value_labels(values))
        for key, values in dict(zip(keys, narrowed, strict=True)).items()
        if values is not None and len(values) <= FEW_VALUES
    }
    return list(map(domains.get, keys))


def _columns_of(matrix: HostArray, columns: list[int]) -> HostArray:
    """Some rising columns of a matrix, without a copy if they are neighbours."""
    are_neighbours = columns[-1] - columns[0] == len(columns) - 1
    return matrix[:, columns[0] : columns[-1] + 1] if are_neighbours else matrix[:, columns]


def _stacked(readings: dict[int, Reading]) -> Iterator[Slab]:
    """A slab for each group of columns of numbers that were read alike."""
    groups: dict[tuple[np.dtype[np.generic], Finding], dict[int, Numbers]] = {}
    for position, (column, _, finding, notes) in readings.items():
        if isinstance(column, Numbers) and column.values.dtype.char in TYPES and not notes:
            groups.setdefault((column.values.dtype, finding), {})[position] = column
    for (dtype, finding), columns in groups.items():
        values = np.array([_cells(c.values, c.indices) for c in columns.values()], dtype)
        missing = np.zeros(values.shape, bool)
        for k, column in enumerate(columns.values()):
            if column.missing is not None:
                missing[k] = _cells(column.missing, column.indices)
        yield Slab(list(columns), Numbers(values.T, None, missing.T), finding)


def _cells(values: HostArray, indices: HostArray | None) -> HostArray:
    return values if indices is None else values.take(indices)


def _settled(slab: Slab, domains: list[Domain | None], codes: HostArray) -> Settled:
    """Those columns of a slab that have a domain."""
    is_settled, kept = [domain is not None for domain in domains], list(filter(None, domains))
    positions = list(itertools.compress(slab.positions, is_settled))
    return Settled(
        positions, kept, codes if all(is_settled) else codes[is_settled], slab.finding.why
    )
