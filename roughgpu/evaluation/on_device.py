"""The training tables of folds as weights over a table that a GPU holds, with no copy of its rows.

The rows are dealt on the host, where the classifiers need them too, and so a seed gives the same
folds on every backend. The device gets just the number of each row's fold.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.backends.costs import Work
from roughgpu.backends.gpu.residence import device_holding
from roughgpu.columns.domain import Domain
from roughgpu.encoding.column_encoder import Encoded
from roughgpu.encoding.device.on_device import COUNT_BYTES
from roughgpu.errors import BackendError
from roughgpu.evaluation.rebinning import Rebinner
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import (
    CLASS,
    WEIGHT,
    Array,
    EncodedTable,
    HostArray,
    code_type,
    pad,
    padded,
    to_device_of,
)

SORTING_BYTES_PER_ROW = 32
"""What cutting one column takes, beyond a primitive's scratch."""


class DeviceFolds:
    """``fold_of_row`` is ``None`` if the copies of a row are dealt among several folds."""

    def __init__(
        self, table: DecisionTable, rebinner: Rebinner, fold_of_row: HostArray | None
    ) -> None:
        self._table, self._rebinner = table, rebinner
        # The first fold moves these two to the device, and they stay there for the others.
        self._fold_of_row: Array | None = fold_of_row
        self._raw = rebinner.raw.for_device() if table.encoded.on_device else rebinner.raw.only(())

    def training(
        self, number: int, weights: HostArray, classes: HostArray
    ) -> tuple[dict[str, Encoded], EncodedTable | None]:
        """A fold's refitted columns on the host, and its table on the device if there is one.

        ``weights`` are those of its training rows, and ``classes`` the classes that those have.
        """
        encoded, may_use_gpu = self._table.encoded, get_config().backend in ("auto", "cuda")
        if may_use_gpu and device_holding(encoded) is not None:
            job = partial(self._training, number, weights, classes)
            with suppress(BackendError):  # the host's table of the fold is smaller, and may fit
                work = Work(room=self._room())
                return dispatch.run(job, encoded, get_config(backend="cuda"), work)[0]
            self._raw = self._raw.only(())
        return self._rebinner.refitted(weights, {}), None

    def _room(self) -> int:
        """For the fold's numbers, weights and classes, and for any codes that are made anew."""
        encoded, raw = self._table.encoded, self._raw
        room = 8 * padded(encoded.n_rows) + encoded.codes.nbytes * self._rebinner.may_change
        if raw.columns:
            room += raw.host_bytes + COUNT_BYTES + SORTING_BYTES_PER_ROW * encoded.n_rows
        return room

    def _training(
        self, number: int, host_weights: HostArray, classes: HostArray, backend: Backend
    ) -> tuple[dict[str, Encoded], EncodedTable]:
        table = backend.table
        weights = self._weights(table, number, host_weights)
        self._raw = self._raw.moved_beside(table)
        fitted = self._raw.fitted(weights[: table.n_rows])
        columns = self._rebinner.refitted(host_weights, fitted)
        table = replace(self._with_codes(table, columns, fitted), weights=weights)
        return columns, _with_only_classes(table, classes)

    def _weights(self, table: EncodedTable, number: int, host_weights: HostArray) -> Array:
        if self._fold_of_row is None:
            narrow = host_weights.astype(code_type(int(host_weights.max()) + 1))
            return pad(to_device_of(table.codes, narrow), WEIGHT)
        self._fold_of_row = to_device_of(table.codes, self._fold_of_row)
        weights = pad(self._fold_of_row != number, WEIGHT)
        if table.weights is not None:
            weights *= table.weights
        return weights

    def _with_codes(
        self, table: EncodedTable, columns: Mapping[str, Encoded], fitted: Mapping[str, Domain]
    ) -> EncodedTable:
        """The table with the codes of the refitted columns. If none has changed, it is shared."""
        names, domains = self._table.attributes, self._table.domains
        if not (changed := {n for n in names if _differ(columns[n].domain, domains[n])}):
            return table
        sizes = tuple(len(columns[name].domain.values) for name in names)
        codes = table.codes.astype(np.promote_types(table.codes.dtype, code_type(max(sizes))))
        for a, name in enumerate(names):
            if name in changed:
                column = self._raw.encoded(name, fitted[name]) if name in fitted else columns[name]
                codes[a, : table.n_rows] = to_device_of(codes, column.codes)
        return replace(table, codes=codes, sizes=sizes)


def _differ(first: Domain, second: Domain) -> bool:
    """Whether two domains of one column may give a cell different codes."""
    return bool(first.filled_by) or (first.values, first.fill) != (second.values, second.fill)


def _with_only_classes(table: EncodedTable, classes: HostArray) -> EncodedTable:
    """The table with some classes numbered anew. The rows of the others have weight 0."""
    if len(classes) == table.n_classes:
        return table
    numbers = np.zeros(table.n_classes, CLASS)
    numbers[classes] = np.arange(len(classes))
    renumbered = to_device_of(table.classes, numbers).take(table.classes)
    return replace(table, classes=renumbered, n_classes=len(classes))
