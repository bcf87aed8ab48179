"""Writes the columns that a reduction kept, in the format that the file's ending names."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils.files import atomic_write
from roughgpu.writers.arff import write_arff
from roughgpu.writers.delimited import write_csv
from roughgpu.writers.originals import Original, batches, originals


def _write_parquet(file: IO[bytes], columns: Sequence[Original]) -> list[str]:
    schema = pa.schema([(column.name, column.values.type) for column in columns])
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in batches(columns):
            writer.write_table(pa.table(batch, schema=schema))
    return []


def _write_excel(file: IO[bytes], columns: Sequence[Original]) -> list[str]:
    from roughgpu.writers.excel import write_excel

    return write_excel(file, columns)


WRITERS = {
    ".csv": write_csv,
    ".parquet": _write_parquet,
    ".arff": write_arff,
    ".xlsx": _write_excel,
}


def write_kept(
    path: Path, source: Source, table: DecisionTable, options: Options, kept: Sequence[str]
) -> list[str]:
    """Write the kept attributes, any weights and the decision. Returns notes on the file."""
    others = [c.name for role in ("weights", "decision") for c in table.columns if c.role == role]
    columns = originals(source, table, options, [*kept, *others])
    try:
        with atomic_write(path) as file:
            notes = WRITERS[path.suffix.lower()](file, columns)
    except (OverflowError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot hold a value ({error}). Write Parquet instead.") from None
    shape = f"{pluralize(columns[0].n_rows, 'row')} and {pluralize(len(columns), 'column')}"
    return [f"Wrote {shape} to {path}.", *notes]
