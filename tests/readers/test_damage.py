"""Damaged and boundless input gives a short error, quickly and in little memory."""

import bz2
import gzip
import io
import lzma
import random
import re
import subprocess
import sys
import zipfile

import pytest

import roughgpu as rg
from roughgpu.utils import limits
from tests.helpers.delimited_files import CLEAN, SPELLINGS
from tests.helpers.format_files import BINARY, C45_NAMES, FILES, SHEET, far_cell, workbook
from tests.helpers.generate import zipped

ROWS = CLEAN.encode() + b"red,1,yes\n" * 20_000
PACKINGS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
SAMPLES = {**SPELLINGS, **FILES, **BINARY, "t.names": C45_NAMES, "t.xlsx": None}
SAMPLES["dates"] = "a;b;y\n31/01/2024 10:00;1.234,5;p\n1 Feb 2024;$5;q\n"
MARKS = b"\0\n\r\t \"',;%{}\\|#@.:-019e\xff\xe9"


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 1, 1, 5, 10**6])
        data[start:stop] = rng.choice([b"", bytes([rng.choice(MARKS)]), data[:stop][-9:] * 2])
    return bytes(data)


def timeless_workbook():
    """A workbook without the time of its making, so that damage always hits the same bytes."""
    with zipfile.ZipFile(io.BytesIO(workbook({"data": SHEET}))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    core = "docProps/core.xml"
    parts[core] = re.sub(rb">[-\d]+T[:\d]+Z<", b">2024-01-01T00:00:00Z<", parts[core])
    return zipped(parts)


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_raises_only_our_errors(write, name):
    content, rng = SAMPLES[name] or timeless_workbook(), random.Random(name)
    data = content.encode() if isinstance(content, str) else content
    described = write("1,7,a\n2,8,b\n", "t.data")

    def read(data):
        path = write(data, name)
        table = (
            rg.read_table(described, "last", names=path)
            if name == "t.names"
            else rg.read_table(path, "last", missing_class="drop")
        )
        assert rg.reduce(table, backend="numpy").rows == table.n_rows > 0

    read(data)  # so that any refusal is due to the damage
    n_refused, n_tries = 0, 400 if name == "t.xlsx" else 40  # a workbook seldom survives damage
    for _ in range(n_tries):
        try:
            read(damaged(data, rng))
        except rg.RoughGPUError:
            n_refused += 1
    assert n_refused > 0
    assert n_refused < n_tries or name == "parquet"  # so small a file is nearly all metadata


@pytest.mark.parametrize("kind", [*PACKINGS, "zip", *BINARY, "xlsx"])
def test_a_truncated_file(write, kind):
    if kind in PACKINGS:
        data = PACKINGS[kind](ROWS)
    else:
        data = BINARY.get(kind) or (
            zipped({"t": ROWS}) if kind == "zip" else workbook({"t": SHEET})
        )
    for length in (len(data) // 2, len(data) - 4):
        with pytest.raises(rg.InputError, match="Cannot read"):
            rg.read_table(write(data[:length]))


def test_a_packed_file_may_grow_up_to_the_limit(write, monkeypatch):
    rows = b"a,class\n" + b"some words,and more of them\n" * 1_000_000
    paths = write(gzip.compress(rows), "t.gz"), write(zipped({"t": rows}), "t.zip")
    assert [rg.read_table(path).n_rows for path in paths] == [1_000_000] * 2
    monkeypatch.setattr(limits, "FREE_GROWTH", len(rows) - 1)
    for path in paths:
        with pytest.raises(rg.InputError, match="unpacks to more than"):
            rg.read_table(path)


def repeated_text():
    import xlsxwriter

    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["z" * 32_000] * 20_000)
    return data.getvalue()


def sparse_billions():
    header = "".join(f"@attribute a{j} numeric\n" for j in range(100_000))
    return f"@relation r\n{header}@data\n" + "{}\n" * 100_000


BOUNDLESS = {
    "random bytes": (lambda: random.Random(0).randbytes(1 << 20), "is not text"),
    "zeros": (lambda: gzip.compress(bytes(1 << 24)) * 500, "is not text"),
    "an endless line": (lambda: b"a,b\n" + b"x," * (1 << 25), "line of more than 16.0 MB"),
    "a line a little too long": (lambda: b"a,b\n1," + b"x" * 17_000_000 + b"\n", "than 16.0 MB"),
    "an endless quote": (lambda: ROWS + b'1,"' + b"x,y\n" * (1 << 24), "never closed"),
    "endless rows": (lambda: gzip.compress(b"1,2\n" * (1 << 22)) * 500, "unpacks to more than"),
    "endless empty lines": (lambda: gzip.compress(b"\n" * (1 << 24)) * 500, "unpacks to more"),
    "a sparse file": (sparse_billions, "declares more than 500,000,000 cells"),
    "a sparse sheet": (far_cell, "a cell far from the rest"),
    "a sheet of one long text": (repeated_text, "repeats long text"),
}
PEAK = """
import re, sys, roughgpu as rg
try:
    rg.read_table(sys.argv[1], "last")
except rg.InputError as error:
    print(error)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def refusal(path, **how):
    """The error, which must come in under 500 MB."""
    *error, peak = subprocess.check_output(
        [sys.executable, "-c", PEAK, path], text=True, timeout=120, **how
    ).splitlines()
    assert int(peak) < 500_000
    return "\n".join(error)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
@pytest.mark.parametrize("name", BOUNDLESS)
def test_boundless_input(write, name):
    make, message = BOUNDLESS[name]
    assert re.search(message, refusal(write(make())))


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_a_pipe_that_never_ends_its_line():
    endless = "import os\ntry:\n while True: os.write(1, b'x' * 65536)\nexcept OSError: pass"
    with subprocess.Popen([sys.executable, "-c", endless], stdout=subprocess.PIPE) as writer:
        assert "line of more than" in refusal("-", stdin=writer.stdout)
