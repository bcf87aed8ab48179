"""Seeded CSV files of a given size, and the time and memory of reading them."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import roughgpu as rg

WORDS = np.array(["red", "green", "blue", "yellow", "purple", "orange", "black", "white"])


def _digits(rng, rows):
    return {f"a{j}": rng.integers(0, 2 + j % 7, len(rows)) for j in range(49)}


def _words(rng, rows):
    return {f"a{j}": WORDS[rng.integers(0, 2 + j % 7, len(rows))] for j in range(24)}


def _floats(rng, rows):
    return {f"a{j}": rng.normal(size=len(rows)).round(6) for j in range(10)}


def _mixed(rng, rows):
    return {
        "user": np.char.add("u", rows.astype(str)),
        **{f"w{j}": rng.choice(WORDS, len(rows)) for j in range(5)},
        **{f"n{j}": rng.integers(0, 10 ** (j + 1), len(rows)) for j in range(4)},
        **{f"f{j}": rng.normal(size=len(rows)).round(2 + 2 * j) for j in range(2)},
    }


COLUMNS = {"digits": _digits, "words": _words, "floats": _floats, "mixed": _mixed}


def write_csv(path, data, n_bytes):
    rng, step, start = np.random.default_rng(0), int(min(n_bytes / 1000, 50_000)), 0
    with open(path, "wb") as file:
        while file.tell() < n_bytes:
            columns = COLUMNS[data](rng, np.arange(start, start + step))
            style = pyarrow.csv.WriteOptions(include_header=not start, quoting_style="none")
            pyarrow.csv.write_csv(
                pa.table(columns | {"class": rng.integers(0, 3, step)}), file, style
            )
            start += step
    return path


class Reading:
    params = (list(COLUMNS),)
    param_names = ("data",)

    def setup(self, data):
        self.folder = tempfile.TemporaryDirectory()
        self.path = write_csv(Path(self.folder.name, "table.csv"), data, 100e6)

    def teardown(self, data):
        self.folder.cleanup()

    def time_read_table(self, data):
        rg.read_table(self.path)

    def peakmem_read_table(self, data):
        rg.read_table(self.path)
