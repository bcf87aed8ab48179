"""An encoded table as raw columns again, for whatever takes rows: to append, predict or write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import TYPE_CHECKING

import numpy as np

from roughgpu.columns import datetimes
from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.inference import Reading
from roughgpu.columns.objects import Levels, if_all_numbers
from roughgpu.columns.source import Categories, Column, Numbers, Source, missing_values
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.readers.array_columns import in_use
from roughgpu_kernels.table import EncodedTable, HostArray

if TYPE_CHECKING:
    from roughgpu.readers.saved.table_file import SavedTable
    from roughgpu.readers.streams import File


@dataclass(frozen=True, kw_only=True)
class SavedSource(Source):
    """The rows of a saved table as raw columns, and the table itself, which needs no encoding."""

    table: "SavedTable"


def saved_source(file: "File") -> SavedSource:
    from roughgpu.readers.saved.table_file import load

    description, encoded, _, cells = table = load(file)
    source = encoded_source(description.columns, description.domains, encoded, cells)
    marks = description.parse_settings.format_missing
    notes = _gap_notes(file.label, description.n_input_rows - source.n_rows)
    return SavedSource(
        source.names, source.n_rows, source.column, notes=notes, missing=marks, table=table
    )


def _gap_notes(label: str, n_dropped: int) -> list[str]:
    if not n_dropped:
        return []
    return [
        f"{label} lacks {pluralize(n_dropped, 'row')} that encoding dropped, so its rows do not "
        "line up with those that it was made from."
    ]


def encoded_source(
    columns: Sequence[ColumnReading],
    domains: Mapping[str, Domain],
    encoded: EncodedTable,
    cells: Mapping[str, Callable[[], Reading]],
) -> Source:
    """The attributes, the decision and any column of weights of a host table, in input order."""
    names = [c.name for c in columns if c.name in domains or c.role == "weights"]
    positions = {name: a for a, name in enumerate(domains)}

    def column(position: int) -> Column:
        if (name := names[position]) not in domains:
            return Numbers(encoded.host_weights())
        if name in cells and (raw := cells[name]().column):
            return raw
        if domains[name].cuts is not None:
            raise InputError(
                f"The table has only the bins of {name!r}, and this needs its raw cells. Use the "
                "file that it was made from, or encode that again with its raw cells."
            )
        codes = encoded.host_column(positions[name])
        if encoded.weights is None or encoded.host_weights().all():
            return decoded(domains[name].values, codes)
        # The cells of a row of weight 0 were never encoded.
        known = np.where(encoded.host_weights() > 0, codes.astype(np.int64), -1)
        return decoded(*in_use(domains[name].values, known)[:2])

    return Source(names, encoded.n_rows, column)


def decoded(values: Sequence[object], codes: HostArray) -> Numbers | Categories:
    """The cells that some codes stand for, as numbers or dates if that is what they are."""
    column, kinds = Categories(values, codes), {*map(type, values)} - {type(None)}
    if kinds in ({bool}, {float}):
        array: HostArray = np.array([value or 0 for value in values], kinds.pop())
        return Numbers(array, codes, missing_values(column))
    if kinds and all(issubclass(kind, date | time | timedelta) for kind in kinds):
        return datetimes.if_moments(column, min_values=1)
    numbers = if_all_numbers(column)
    return numbers if isinstance(numbers, Numbers) else Levels(values, codes)
