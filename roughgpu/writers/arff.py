"""Writes dense ARFF."""

from collections.abc import Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.writers.originals import Original, as_text, batches

ESCAPES = {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "%": r"\%"}
BARE = r"^[\w.+-]+$"


def write_arff(file: IO[bytes], columns: Sequence[Original]) -> list[str]:
    """A column of weights becomes the weights of the instances."""
    attributes = [column for column in columns if not column.is_weight]
    names = _quoted(as_text(pa.array([column.name for column in attributes]))).to_pylist()
    types, cells = zip(*map(_declared, attributes), strict=True)
    lines = [f"@attribute {name} {kind}" for name, kind in zip(names, types, strict=True)]
    file.write("\n".join(["@relation reduct", "", *lines, "", "@data", ""]).encode())
    written = [c._replace(values=v.fill_null("?")) for c, v in zip(attributes, cells, strict=True)]
    written += [
        c._replace(values=_between("{", as_text(c.values), "}")) for c in columns if c.is_weight
    ]
    for batch in batches(written):
        rows = pc.binary_join_element_wise(*batch, pa.scalar(",", pa.large_string()))
        file.write("\n".join([*rows.to_pylist(), ""]).encode())
    return []


def _declared(column: Original) -> tuple[str, Any]:
    """The column's type, and its values as they are written."""
    values, kind = column.values, column.values.type
    if pa.types.is_date(kind):
        return "date yyyy-MM-dd", as_text(values)
    if pa.types.is_timestamp(kind) and not kind.tz:
        seconds = values.cast(pa.timestamp("s"), safe=False)
        if seconds.cast(kind).equals(values):
            return "date 'yyyy-MM-dd HH:mm:ss'", _quoted(as_text(seconds))
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if is_number and not column.is_nominal:
        return "numeric", pc.replace_substring(as_text(values), "inf", "Infinity")
    cells = _quoted(as_text(values))
    known = sorted(cells.drop_null().unique().to_pylist())
    return f"{{{','.join(known)}}}" if known else "string", cells


def _quoted(texts: Any) -> Any:
    escaped = texts
    for character, escape in ESCAPES.items():
        escaped = pc.replace_substring(escaped, character, escape)
    return pc.if_else(pc.match_substring_regex(texts, BARE), texts, _between("'", escaped, "'"))


def _between(before: str, texts: Any, after: str) -> Any:
    first, last, nothing = (pa.scalar(text, pa.large_string()) for text in (before, after, ""))
    return pc.binary_join_element_wise(first, texts, last, nothing)
