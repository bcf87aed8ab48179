"""Refuses, by name, the text formats that would otherwise be misread as delimited text."""

import re
from collections.abc import Sequence

from roughgpu.errors import InputError

SAMPLE_LINES, SAMPLE_CHARACTERS = 1000, 1 << 16
AS_CSV = "Open it in a spreadsheet program, and save it as .xlsx or CSV."
FORMATS = {
    r"(?is)<(!doctype html|html)[\s>]|(<[a-z!]|mime-version:).*<table[\s>]": ("HTML", AS_CSV),
    r"<\?xml\s": ("XML", AS_CSV),
    r'\[?\s*\{\s*"[^"\n]+"\s*:': (
        "JSON",
        "Read it with pandas and use from_frame, or save it as CSV.",
    ),
    r"(%.*+\s++)*+TABLE[ \t].*+\s++(%.*+\s++)*+ATTRIBUTES[ \t]+\d": (
        "in the RSES format",
        "Replace its header by a line of column names, and pass missing='MISSING' (--missing).",
    ),
}


def refuse_unsupported(opening: Sequence[str], label: str) -> None:
    """Raise if a file that opens with these lines is in one of the ``FORMATS``."""
    text = "".join(opening[:SAMPLE_LINES])[:SAMPLE_CHARACTERS].lstrip()
    for pattern, (what, cure) in FORMATS.items():
        if re.match(pattern, text):
            raise InputError(f"{label} is {what}, which roughgpu does not read. {cure}")
