"""The raw cells of a table's binned and filled columns, if they are still what they were."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from roughgpu.columns.indices import take
from roughgpu.columns.inference import Reading
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu.encoding.subsets import split_columns
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.errors import InputError
from roughgpu.tables.origin import Origin
from roughgpu_kernels.table import HostArray


def raw_cells(table: FittedTable, origin: Origin | None) -> dict[str, Callable[[], Reading]]:
    """By column of a host table, a function that gives its raw cells, if they fit its codes."""
    if origin is None or origin.read is None:
        return {}
    names, weights = origin.attributes, table.encoded.host_weights()
    columns = split_columns(table.encoded, table.encoder.domains)
    present = None if table.encoded.weights is None else weights
    with suppress(InputError):
        raw = dict(zip(names, origin.read(names, weights), strict=True))
        unchanged = [n for n in names if _gives_codes(n, raw[n], columns[n], present)]
        return {name: partial(raw.__getitem__, name) for name in unchanged}
    return {}


def _gives_codes(name: str, raw: Reading, column: Encoded, weights: HostArray | None) -> bool:
    """Whether raw cells lie in the bins that the table has for them, unless they were filled."""
    assert raw.column is not None
    fitted, ranks = column.domain, {v: code for code, v in enumerate(column.domain.values)}
    if fitted.cuts is None:
        domain, codes = encode(raw.column, weights, None)
    else:
        domain, codes = encode_in_bins(name, raw.column, weights, fitted.cuts)
    lookup = np.array([ranks.get(value, -1) for value in domain.values], np.int32)
    differs = take(lookup, codes) != column.codes
    if domain.has_missing and not fitted.has_missing:
        differs &= codes != domain.n_known
    return not (differs if weights is None else differs[weights > 0]).any()
