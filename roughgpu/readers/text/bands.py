"""Takes the columns of a short, wide table out of their bands, many at once.

A *band* is a run of adjacent columns, which is stored as one, with its cells row by row. Work on a
whole band shares the fixed cost of each call of Arrow and NumPy among its columns.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from roughgpu.columns import arrow
from roughgpu.columns.plain import plain_numbers, plain_words
from roughgpu.columns.source import Categories, Numbers, Text
from roughgpu_kernels.table import HostArray, code_type


class Band:
    """The columns of a band, each with its values in the order in which they first occur."""

    def __init__(self, texts: Any, cells: HostArray, marks: Sequence[str]) -> None:
        """``cells`` is (n_columns, n_rows), and has positions among the different ``texts``."""
        keys = cells + len(texts) * np.arange(len(cells))[:, None]
        distinct, indices = arrow.distinct(arrow.from_numpy(keys.reshape(-1)))
        indices = indices.reshape(cells.shape)
        self._bounds = [*indices[:, 0].tolist(), len(distinct)]
        self._indices = indices - indices[:, :1]
        self._indices = self._indices.astype(code_type(int(self._indices.max()) + 1))
        positions = arrow.to_numpy(distinct) % len(texts)
        self._values = texts.take(arrow.from_numpy(positions))
        missing = arrow.among(texts, marks)
        self._missing = missing[positions]

        self._plain: list[Numbers | Categories | None] = [*plain_numbers(texts, missing, cells)]
        if (are_words := plain_words(texts, missing, cells)).any():
            words = np.where(missing, np.array(None), np.array(texts.to_pylist(), object))
            self._add_words(are_words, words[positions].tolist())

    def column(self, j: int) -> Text:
        start, stop = self._bounds[j : j + 2]
        values, indices = self._values.slice(start, stop - start), self._column_indices(j)
        return Text(values, indices, self._missing[start:stop], plain=self._plain[j])

    def _add_words(self, are_words: HostArray, words: list[str | None]) -> None:
        for j in itertools.compress(itertools.count(), are_words):
            start, stop = self._bounds[j : j + 2]
            self._plain[j] = Categories(words[start:stop], self._column_indices(j))

    def _column_indices(self, j: int) -> HostArray:
        indices: HostArray = self._indices[j]
        if indices.itemsize == 1:
            return indices
        return indices.astype(code_type(self._bounds[j + 1] - self._bounds[j]))
