"""Seeded files of a given size, and the time and memory of reading them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import roughgpu as rg

from . import tables

FILE_ROWS = 5_000_000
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


WIDE_CELLS = {
    "digits": lambda rng, n: rng.integers(0, 3, n),
    "measurements": lambda rng, n: rng.normal(8, 2, n).round(3),
    "words": lambda rng, n: WORDS[rng.integers(0, 4, n)],
}


def write_wide_csv(path, data, n_columns, n_rows=100):
    rng = np.random.default_rng(0)
    with open(path, "w") as file:
        file.write(",".join([*(f"g{j}" for j in range(n_columns)), "class\n"]))
        for row in range(n_rows):
            cells = map(str, WIDE_CELLS[data](rng, n_columns).tolist())
            file.write(",".join([*cells, f"{row % 2}\n"]))
    return path


def write_planted(folder, n_rows):
    """The planted table as a folder of Parquet files."""
    X, y = tables.planted(n_rows)
    for start in range(0, n_rows, FILE_ROWS):
        part = slice(start, start + FILE_ROWS)
        columns = {f"x{j}": column[part] for j, column in enumerate(X.T)} | {"y": y[part]}
        pyarrow.parquet.write_table(pa.table(columns), folder / f"part-{start}.parquet")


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


class Shapes:
    """CSV files of 100 rows and 20,000 columns, and 5,000,000 planted rows in Parquet."""

    params = ([*(f"wide-{data}.csv" for data in WIDE_CELLS), "planted"],)
    param_names = ("file",)
    rounds, timeout = 1, 600

    def setup_cache(self):
        for data in WIDE_CELLS:
            write_wide_csv(f"wide-{data}.csv", data, 20_000)
        Path("planted").mkdir()
        write_planted(Path("planted"), FILE_ROWS)

    def time_read_table(self, file):
        rg.read_table(file)

    def peakmem_read_table(self, file):
        rg.read_table(file)
