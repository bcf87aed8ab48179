"""Writes CSV in which no text is a formula to a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roughgpu.writers.originals import Original, as_text, batches
from roughgpu_kernels.table import HostArray

FORMULA = r"(?s)^'*\s*(=|[-+@].)|^'*[\t\r]"
"""A formula, after any apostrophes, so that adding one never makes two values equal."""
SIGNED_NUMBER = r"(?i)^[-+]([$€£¥]?[\d.,]+(e[-+]?\d+)? ?[%°€\pL]{0,8}|inf|infinity)$"


def write_csv(
    file: IO[bytes],
    columns: Sequence[Original],
    with_header: bool = True,
    for_spreadsheet: bool = True,
) -> list[str]:
    names = as_text(pa.array([column.name for column in columns]))
    texts = [as_text(c.values if c.written is None else c.written) for c in columns]
    inert_names, *cells = map(inert, [names, *texts]) if for_spreadsheet else [names, *texts]

    if with_header:
        csv.writer(header := io.StringIO()).writerow(inert_names.to_pylist())
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    needs_quotes = any(pc.any(pc.match_substring_regex(c, r'[,"\r\n]')).as_py() for c in cells)
    style = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    for batch in batches([c._replace(values=v) for c, v in zip(columns, cells, strict=True)]):
        pyarrow.csv.write_csv(pa.table(batch, [c.name for c in columns]), file, style)
    if inert_names == names and cells == texts:
        return []
    return ["Text that a spreadsheet would run as a formula has an apostrophe before it."]


def write_columns(
    file: IO[bytes],
    columns: Mapping[str, tuple[Sequence[Any], HostArray | None]],
    with_header: bool = True,
    for_spreadsheet: bool = True,
) -> list[str]:
    """CSV from each column's values, and each row's position among them, if that differs."""
    originals = []
    for name, (values, rows) in columns.items():
        texts = pa.array(list(map(str, values)), pa.large_string())
        originals.append(Original(name, texts, None if rows is None else pa.array(rows)))
    return write_csv(file, originals, with_header, for_spreadsheet)


def inert(texts: Any) -> Any:
    """An Arrow array of text, with an apostrophe before each formula."""
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, FORMULA), pc.match_substring_regex(texts, SIGNED_NUMBER)
    )
    if not pc.any(is_formula).as_py():
        return texts
    return pc.if_else(is_formula, pc.replace_substring_regex(texts, r"(?s)^(.)", r"'\1"), texts)
