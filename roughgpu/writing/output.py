"""Writes the columns that a reduction kept, in the format that the file's ending names."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from roughgpu.errors import InputError, unknown
from roughgpu.reading.options import Options
from roughgpu.reading.source import Source
from roughgpu.table import DecisionTable
from roughgpu.wording import counted
from roughgpu.writing.arff import write_arff
from roughgpu.writing.delimited import write_csv
from roughgpu.writing.originals import Original, batches, originals
from roughgpu.writing.whole import replacing


def _write_parquet(file: IO[bytes], columns: Sequence[Original]) -> list[str]:
    schema = pa.schema([(column.name, column.values.type) for column in columns])
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in batches(columns):
            writer.write_table(pa.table(batch, schema=schema))
    return []


def _write_excel(file: IO[bytes], columns: Sequence[Original]) -> list[str]:
    from roughgpu.writing.excel import write_excel

    return write_excel(file, columns)


WRITERS = {
    ".csv": write_csv,
    ".parquet": _write_parquet,
    ".arff": write_arff,
    ".xlsx": _write_excel,
}


def checked_output(given: str, input_path: str) -> Path:
    """The path to write to, if it can be, so that no work is done in vain."""
    path = Path(os.path.expanduser(given))
    if path.suffix.lower() not in WRITERS:
        raise unknown("ending of the output file", path.suffix, WRITERS)
    if os.path.exists(path):
        if not path.is_file():
            raise InputError(f"{path} is not a plain file. Name another output.")
        if _is_input(path, input_path):
            raise InputError(
                f"{path} is the input, which is never overwritten. Name another output."
            )
    elif not os.path.isdir(path.parent):
        raise InputError(f"There is no folder {path.parent} to write to. Make it first.")
    return path


def write_kept(
    path: Path, source: Source, table: DecisionTable, options: Options, kept: Sequence[str]
) -> list[str]:
    """Write some attributes, any weights and the decision. Returns notes on what was written."""
    others = [c.name for role in ("weights", "decision") for c in table.columns if c.role == role]
    columns = originals(source, table, options, [*kept, *others])
    try:
        with replacing(path) as file:
            notes = WRITERS[path.suffix.lower()](file, columns)
    except (OverflowError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot hold a value ({error}). Write Parquet instead.") from None
    shape = f"{counted(columns[0].n_rows, 'row')} and {counted(len(columns), 'column')}"
    return [f"Wrote {shape} to {path}.", *notes]


def _is_input(path: Path, input_path: str) -> bool:
    try:
        status = os.stat(0 if input_path == "-" else Path(os.path.expanduser(input_path)))
    except OSError:  # reading it will say so, or it is inside an archive
        return False
    return os.path.samestat(path.stat(), status)
