"""Turns a table's codes back into values, as a pandas frame."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from roughgpu.backends.sparse.table import SparseTable, check_fits
from roughgpu.columns.domain import Domain
from roughgpu.encoding.subsets import split_columns
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu_kernels.table import COUNT, HostArray, to_host


def to_frame(table: FittedTable) -> pd.DataFrame:
    encoded, encoder = table.encoded.moved(to_host), table.encoder
    if isinstance(encoded, SparseTable):
        n_rows, n_columns = encoded.n_rows, len(encoded.sizes)
        check_fits(n_rows, n_columns, np.float64().nbytes * n_rows * n_columns)
    weights = encoded.weights
    # A value that only rows of weight 0 hold has no code, so those rows cannot be decoded.
    rows = np.arange(encoded.n_rows) if weights is None else np.flatnonzero(weights)
    columns = split_columns(encoded, encoder.domains)
    data = {name: _decoded(domain, codes[rows]) for name, (domain, codes) in columns.items()}
    frame = pd.DataFrame(data, rows if table.input_rows is None else table.input_rows[rows])
    if weights is not None:
        name = next((column.name for column in table.columns if column.role == "weights"), "weight")
        while name in data:
            name += "_"
        frame.insert(len(encoder.attributes), name, weights[rows].astype(COUNT))
    return frame


def _decoded(domain: Domain, codes: HostArray) -> Any:
    values = pd.Series(domain.values, dtype=object)
    if domain.cuts is not None:
        values = values.astype(pd.CategoricalDtype(values[: domain.n_known], ordered=True))
    elif domain.has_missing and {*map(type, domain.values[:-1])} in ({int}, {bool}):
        with suppress(OverflowError, TypeError):  # beyond 64 bits, they stay objects
            return pd.array(domain.values).take(codes)  # nullable, since floats would round
        return values.array.take(codes)
    return values.infer_objects().array.take(codes)
