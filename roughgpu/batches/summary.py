"""``summary.csv``: a row for each result, with the columns and rows that a user has added."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from roughgpu.batches.results import EVALUATION_COLUMNS
from roughgpu.errors import InputError
from roughgpu.formatting import escape_controls
from roughgpu.utils.files import atomic_write

REQUIRED = (
    *("table", "method", "status", "rows", "attributes_before", "attributes_kept", "dependency"),
    *("attributes", "backend", "read_seconds", "reduce_seconds", "input", "result", "error"),
)
"""The columns by which a summary is recognised. A summary of release 0.3.0 has no others."""
ADDED = ("options", "checksum", "method_taken"), EVALUATION_COLUMNS
"""Groups of later columns. One of these names without the rest of its group is the user's."""
COLUMNS = (*REQUIRED, *(name for added in ADDED for name in added))
STATUSES = ("done", "outdated", "failed", "pending")
KEY = ("table", "method", "options")
"""What a user's cells stay with, when a row moves or its result is renamed."""

Row = dict[str, str]


def write_summary(path: Path, batch_rows: Sequence[Mapping[str, Any]]) -> None:
    added_names, earlier = read_summary(path)
    cells = zip(*(inert_texts([row[name] for row in batch_rows]) for name in COLUMNS), strict=True)
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in cells]
    options = {row["result"]: row["options"] for row in rows if row["result"]}
    positions = defaultdict(list)
    for position, row in enumerate(rows):
        positions[tuple(row[name] for name in KEY)].append(position)

    additions: dict[int, list[str]] = {}
    for row, added in earlier:
        row.setdefault("options", options.get(row["result"], ""))
        if same := positions[tuple(row[name] for name in KEY)]:
            if any(added):
                additions[same.pop(0)] = added
        elif row["status"] not in STATUSES:  # a row that the user added
            additions[len(rows)] = added
            rows.append(row)
        elif any(added):  # the user's cells outlast their result
            additions[len(rows)] = added
            rows.append({name: row[name] for name in KEY})

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*COLUMNS, *added_names])
    for position, row in enumerate(rows):
        added = additions.get(position, [""] * len(added_names))
        writer.writerow([*(row.get(name, "") for name in COLUMNS), *added])
    with atomic_write(path) as file:
        file.write(text.getvalue().encode(errors="surrogateescape"))


def read_summary(path: Path) -> tuple[list[str], list[tuple[Row, list[str]]]]:
    """The names of the user's columns, and for each row the batch's cells and the user's.

    The user's cells are kept byte for byte, whatever encoding a spreadsheet has saved them in.
    """
    if not os.path.isfile(path):
        return [], []
    text = path.read_bytes().decode("utf-8-sig", "surrogateescape")
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    records = list(filter(any, csv.reader(io.StringIO(text, newline=""))))
    width = max(map(len, records), default=0)
    header, *records = [record + [""] * (width - len(record)) for record in records] or [[*COLUMNS]]
    if not {*REQUIRED} <= {*header}:
        raise InputError(
            f"{path} lacks columns of a batch, and would be lost. Move it, or use another folder."
        )
    names = [*REQUIRED, *(name for added in ADDED if {*added} <= {*header} for name in added)]
    batch_columns = {name: header.index(name) for name in names}
    user_columns = [j for j in range(width) if j not in batch_columns.values()]
    return [header[j] for j in user_columns], [
        ({name: record[j] for name, j in batch_columns.items()}, [record[j] for j in user_columns])
        for record in records
    ]


def inert_texts(cells: Sequence[Any]) -> list[str]:
    """Cells as text in which a spreadsheet finds no formula."""
    import pyarrow as pa

    from roughgpu.writers.delimited import inert

    texts = ["" if cell is None else escape_controls(str(cell)) for cell in cells]
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    return inert(pa.array(encoded, pa.large_string())).to_pylist()
