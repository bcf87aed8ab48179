"""Seeded files of a given size, and the time and memory of reading them."""

from pathlib import Path

import numpy as np
import pandas as pd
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


def _write_text(head, separator=","):
    """Makes a writer of rows below some lines, which ``head`` gives for the attributes' names."""

    def write(frame, path):
        lines = head([*frame.columns[:-1]])
        path.write_text("\n".join([*lines, frame.to_csv(sep=separator, header=False, index=False)]))

    return write


def _arff(names):
    declared = (f"@attribute {name} {{{','.join(WORDS)}}}" for name in names)
    return ["@relation words", *declared, "@attribute class {0,1,2}", "@data"]


def _orange(names):
    cells = [*names, "class"], ["discrete"] * (len(names) + 1), [""] * len(names) + ["class"]
    return map("\t".join, cells)


def _rseslib(names):
    declared = (f" {name} nominal" for name in names)
    return ["\\beginheader", *declared, " class nominal, decision", "\\endheader"]


WRITERS = {
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "xlsx": lambda frame, path: frame[:5000].to_excel(path, index=False, engine="xlsxwriter"),
    "arff": _write_text(_arff),
    "tab": _write_text(_orange, "\t"),
    "dat": _write_text(_rseslib),
}


class Reading:
    """30 MB of CSV with each kind of column, and 5 MB of words in each other format."""

    params = ([*(f"{data}.csv" for data in COLUMNS), *(f"words.{end}" for end in WRITERS)],)
    param_names = ("file",)
    rounds, timeout = 1, 600

    def setup_cache(self):
        for data in COLUMNS:
            write_csv(f"{data}.csv", data, 30e6)
        frame = pd.read_csv("words.csv", nrows=40_000)
        for ending, write in WRITERS.items():
            write(frame, Path(f"words.{ending}"))

    def time_read_table(self, file):
        rg.read_table(file)

    def peakmem_read_table(self, file):
        rg.read_table(file)
