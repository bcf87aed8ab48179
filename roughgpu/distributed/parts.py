"""A partition of the input on its worker: each column as its values, and an index per row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.columns.indices import occurrences, take
from roughgpu.columns.inference import marked
from roughgpu.columns.missing_marks import holds
from roughgpu.columns.options import Options
from roughgpu.columns.source import Categories, Numbers, Source, missing_values
from roughgpu.encoding.weights import read_weights
from roughgpu.errors import InputError
from roughgpu_kernels.table import CLASS, WEIGHT, EncodedTable, HostArray, code_type, pad, padded


class Profile(NamedTuple):
    """What the client needs to know of a column in a part, to plan the rest."""

    n_values: int
    is_numbers: bool


class Coder(NamedTuple):
    """From a part's values to the agreed codes."""

    codes: HostArray
    lows: HostArray | None = None
    """If given, ``codes`` is for the ranges that start at these, and last for a missing cell."""

    @property
    def is_identity(self) -> bool:
        return self.lows is None and np.array_equal(self.codes, np.arange(len(self.codes)))

    def of(self, column: Numbers | Categories) -> HostArray:
        """The code of each row."""
        codes = self.codes
        if self.lows is not None:
            assert isinstance(column, Numbers)
            places = (self.lows.searchsorted(column.values, "right") - 1).clip(0)
            missing = missing_values(column)
            codes = codes[places if missing is None else np.where(missing, -1, places)]
        assert column.indices is not None
        return column.indices if self.is_identity else take(codes, column.indices)


@dataclass(frozen=True)
class Part:
    """Some rows of the input, read but not yet encoded. Once encoded, they are a shard."""

    n_rows: int
    columns: Mapping[str, Numbers | Categories]
    """Numbers are sorted, and in both kinds the indices are given."""
    weights: HostArray | None
    _counts: dict[str, HostArray] = field(default_factory=dict, init=False)

    @classmethod
    def read(
        cls,
        raw: Any,
        source_of: Callable[[Any], Source],
        decision: str | None,
        attributes: Sequence[str],
        options: Options,
        label: str,
    ) -> "Part":
        source = source_of(raw)
        if not source.n_rows:
            return cls(0, {}, None)
        places = {name: j for j, name in enumerate(source.names)}
        # Indices of a byte go where the shard will have its codes, and often are those already.
        codes = np.zeros((len(attributes), padded(source.n_rows)), np.uint8)
        targets = {} if decision is None else {decision: np.empty(source.n_rows, np.uint8)}
        targets |= zip(attributes, codes[:, : source.n_rows], strict=True)
        is_long = choice.prefers_cpu(source.n_rows * len(targets), get_config())
        try:
            weights = read_weights(source, options, places.get(options.weights))
            columns = {
                name: _indexed(
                    source, places[name], options.marks(name), target if is_long else None
                )
                for name, target in targets.items()
            }
        except InputError as error:
            raise InputError(f"In {label}: {error}") from None
        return cls(source.n_rows, columns, weights)

    def __sizeof__(self) -> int:
        """Tells Dask that it is better not moved."""
        return sum(
            getattr(column.values, "nbytes", 0) + self.n_rows for column in self.columns.values()
        )

    def sizes(self) -> tuple[int, int]:
        """The number of rows, and their total weight."""
        weight = self.n_rows if self.weights is None else int(self.weights.sum(dtype=np.int64))
        return self.n_rows, weight

    def profiles(self) -> dict[str, Profile]:
        return {
            name: Profile(len(c.values), isinstance(c, Numbers) and c.values.dtype.kind != "b")
            for name, c in self.columns.items()
        }

    def counts(self, name: str) -> HostArray:
        """The rows of each of a column's values, by weight."""
        if name not in self._counts:
            column = self.columns[name]
            assert column.indices is not None
            self._counts[name] = occurrences(column.indices, len(column.values), self.weights)
        return self._counts[name]

    def holds(self, text: str) -> bool:
        return any(holds(column, text) for column in self.columns.values())

    def n_counting(self) -> int:
        return self.n_rows if self.weights is None else int(np.count_nonzero(self.weights))

    def complete(self, coders: Mapping[str, tuple[Coder, int]]) -> "Part":
        """The part, with weight 0 for each row that has the given code in some column."""
        weights = np.ones(self.n_rows, WEIGHT) if self.weights is None else self.weights.copy()
        for name, (coder, missing) in coders.items():
            weights[coder.of(self.columns[name]) == missing] = 0
        return replace(self, weights=weights)

    def encoded(
        self,
        coders: Sequence[tuple[str, Coder]],
        sizes: tuple[int, ...],
        n_classes: int,
        first_row: int,
    ) -> EncodedTable | None:
        """``coders`` has the attributes in order, and then the decision if there is one."""
        if not self.sizes()[1]:
            return None
        codes = self._codes(coders[: len(sizes)], code_type(max(sizes, default=1)))
        classes = np.zeros(padded(self.n_rows), CLASS)
        for name, coder in coders[len(sizes) :]:
            classes[: self.n_rows] = coder.of(self.columns[name])
        numbers = np.arange(first_row, first_row + len(classes), dtype=np.uint32)
        weights = None if self.weights is None else pad(self.weights, WEIGHT)
        return EncodedTable(self.n_rows, codes, sizes, classes, n_classes, weights, numbers)

    def _codes(self, coders: Sequence[tuple[str, Coder]], dtype: np.dtype[Any]) -> HostArray:
        """The codes of the attributes, which are copied unless their indices already are them."""
        shape = len(coders), padded(self.n_rows)
        indices: list[Any] = [self.columns[name].indices for name, _ in coders]
        matrix: Any = indices[0].base if coders else None
        fits = isinstance(matrix, np.ndarray) and (matrix.shape, matrix.dtype) == (shape, dtype)
        is_in_place = fits and all(map(np.may_share_memory, indices, matrix))
        if is_in_place and all(coder.is_identity for _, coder in coders):
            return np.asarray(matrix)
        codes = np.zeros(shape, dtype)
        for target, (name, coder) in zip(codes, coders, strict=True):
            target[: self.n_rows] = coder.of(self.columns[name])
        return codes


def _indexed(
    source: Source, position: int, marks: Sequence[Any], target: HostArray | None
) -> Numbers | Categories:
    """A column with indices. If a uint8 ``target`` is given, small integers leave theirs there."""
    threads = choice.cpu_threads(get_config())
    if target is not None and source.narrowed:
        values = source.narrowed(position, target, threads)
        if values is not None:
            return marked(Numbers(values, target), marks)
    column: Any = source.column(position)
    if not isinstance(column, Numbers):
        return column
    cells, missing = column.values, missing_values(column)
    if missing is not None and missing.any():
        values, known = np.unique(cells[~missing], return_inverse=True)
        indices = np.full(len(cells), len(values), code_type(len(values) + 1))
        indices[~missing] = known
        values = np.append(values, cells[missing][:1])
        gaps = np.arange(len(values)) == len(values) - 1
        return marked(Numbers(values, indices, gaps, column.utc), marks)
    if target is not None:
        from roughgpu_kernels.host.encode_integers import narrow

        (values,) = narrow(cells.reshape(-1, 1), [0], target[None], threads)
        if values is not None:
            return marked(Numbers(values, target), marks)
    values, known = np.unique(cells, return_inverse=True)
    return marked(Numbers(values, known.astype(code_type(len(values))), None, column.utc), marks)
