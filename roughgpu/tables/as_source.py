"""A table as raw columns again, for whatever takes rows: appending, predicting and writing."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from roughgpu.columns.domain import is_ordered
from roughgpu.columns.indices import take
from roughgpu.columns.inference import Interpreter, Reading
from roughgpu.columns.options import Options
from roughgpu.columns.source import Categories, Column, Numbers, Source
from roughgpu.encoding.column_encoder import Encoded, encode, encode_in_bins
from roughgpu.encoding.subsets import split_columns
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.errors import InputError
from roughgpu.tables.origin import Origin
from roughgpu_kernels.table import HostArray, to_host


def table_source(table: FittedTable, origin: Origin | None) -> Source:
    """The attributes, any weights and the decision. Bins without raw cells are ``Interval``s."""
    encoded, encoder = table.encoded.moved(to_host), table.encoder
    columns = split_columns(encoded, encoder.domains)
    names = [c.name for c in table.columns if c.name in columns or c.role == "weights"]

    def column(position: int) -> Column:
        if (name := names[position]) not in columns:
            return Numbers(encoded.host_weights())
        raw = raw_cells(replace(table, encoded=encoded), origin, [name]).get(name)
        return raw.column if raw and raw.column else decoded(name, columns[name])

    return Source(names, encoded.n_rows, column)


def raw_cells(table: FittedTable, origin: Origin | None, names: list[str]) -> dict[str, Reading]:
    """Those of the named columns whose raw cells can still be had, and still give their codes."""
    if origin is None or origin.read is None:
        return {}
    names, weights = [n for n in names if n in origin.attributes], table.encoded.host_weights()
    columns = split_columns(table.encoded, table.encoder.domains)
    with suppress(InputError):
        raw = dict(zip(names, origin.read(names, weights), strict=True)) if names else {}
        present = None if table.encoded.weights is None else weights
        return {n: raw[n] for n in names if _gives_codes(n, raw[n], columns[n], present)}
    return {}


def decoded(name: str, column: Encoded) -> Numbers | Categories:
    """A column's values, as numbers or dates if that is what they are."""
    domain, codes = column
    cells = Categories(domain.values, codes, untyped=True)
    if domain.cuts is not None or not is_ordered(domain):
        return cells._replace(untyped=False)
    reader = Interpreter(Source.of_column(name, cells), 0, Options(numeric=(name,)))
    return reader.interpret(cells).column or cells


def _gives_codes(name: str, raw: Reading, column: Encoded, weights: HostArray | None) -> bool:
    """Whether raw cells lie in the bins that the table has for them, unless they were filled."""
    assert raw.column is not None
    fitted, ranks = column.domain, {v: code for code, v in enumerate(column.domain.values)}
    if fitted.cuts is None:
        domain, codes = encode(raw.column, weights, None)
    else:
        domain, codes = encode_in_bins(name, raw.column, weights, fitted.cuts)
    lookup = np.array([ranks.get(value, -1) for value in domain.values], np.int32)
    differs = take(lookup, codes) != to_host(column.codes)
    if not fitted.has_missing:
        differs &= codes != domain.n_known
    return not (differs if weights is None else differs[weights > 0]).any()
