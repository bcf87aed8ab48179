"""A short, wide table is read in bands, and comes out as it does column by column."""

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.columns.source import Categories, Numbers
from roughgpu.readers import streams
from roughgpu.readers.files import file_source
from roughgpu.readers.options import FileOptions
from roughgpu.readers.text import column_store, rows
from tests.helpers.generate import contents

KINDS = (
    ["0", "1", "2", "-7"],
    [str(n) for n in range(1, 400)],
    [f"{n / 7:.3f}" for n in range(-200, 200)],
    [str(round(n / 8, 2)) for n in range(300)] + ["3", "1e-5", "2.5E+03"],
    ["950", "1.200", "800", "1.380"],
    ["1.5", "1.50", "2", "2.0", "0.0", "-0.0"],
    ["1,5", "2,25", "3"],
    ["red", "green", "dark blue", "level 2"],
    ["Yes", "yes", "no", "no."],
    [f"name{n}" for n in range(500)],
    ["Jan 2020", "Feb 2021", "May 5 2020", "Mon 10:30"],
    [f"USD {n}" for n in range(30)],
    [""],
)
ODD_CELLS = (
    *("", "?", "NA", "nan", "007", "-0", "+3", " 4 ", "inf", "1e999", "1e-400", "0x1F", "5."),
    *("12345678901", "9007199254740993", "é", "e\u0301", '"a b"', '"1,2"', '"x\ny"', "abc"),
)
OPTIONS = (
    *({}, {}, {}, {"missing": "2"}, {"decimal": ","}, {"nominal": ["c0", "c1"]}),
    *({"numeric": ["c1"]}, {"on_missing": "drop"}, {"on_missing": "fill"}, {"guess": False}),
)


def messy_table(rng, width):
    """The text of a table whose columns are of all kinds, with a few odd cells and lines."""
    separator, n_rows = rng.choice(list(",,;\t")), rng.integers(3, 60)
    columns = []
    for kind in rng.integers(len(KINDS), size=width):
        cells = rng.choice(KINDS[kind], n_rows).tolist()
        if rng.random() < 0.3:
            cells[rng.integers(n_rows)] = rng.choice(ODD_CELLS[: rng.choice([4, len(ODD_CELLS)])])
        columns.append([f'"{c}"' if separator in c and c[0] != '"' else c for c in cells])
    names = [*(f"c{j}" for j in range(width)), "class"]
    lines = [*map(separator.join, zip(*columns, rng.choice(["p", "q"], n_rows), strict=True))]
    for extra in "", separator * width, separator.join(names):
        if rng.random() < 0.15:
            lines.insert(rng.integers(1, n_rows), extra)
    if rng.random() < 0.15:
        lines += ["", "Source: a survey" + separator * width]
    return rng.choice(["\n", "\r\n", "\r"]).join([separator.join(names), *lines])


def outcome(path, options):
    try:
        table = rg.read_table(path, **options)
    except rg.InputError as error:
        return str(error)
    return repr((contents(table), dict(table.domains), table.notes, table.columns))


@pytest.mark.parametrize("seed", range(60))
def test_bands_change_nothing(write, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    path, options = write(messy_table(rng, 7).encode()), OPTIONS[seed % len(OPTIONS)]
    expected = outcome(path, options)
    monkeypatch.setattr(rows, "BAND_WIDTH", 3)
    if seed % 3 == 0:
        monkeypatch.setattr(streams, "FIRST_CHUNK", 512)
        monkeypatch.setattr(streams, "GROWTH", 1)
        monkeypatch.setattr(column_store, "MEMORY_BUDGET", 0)
    assert outcome(path, options) == expected


def test_plain_columns_are_read_together(write):
    header = ",".join(f"c{j}" for j in range(400))
    lines = (",".join([cells] * 100) for cells in ("1,0.5,red,007", "NA,2.25,?,12", "3,-1,a b,5"))
    with file_source(write("\n".join([header, *lines])), FileOptions()) as source:
        integers, fractions, words, codes = (source.column(j).plain for j in range(300, 304))
    assert isinstance(integers, Numbers)
    assert integers.values[~integers.missing].tolist() == [1, 3]
    assert fractions.values.tolist() == [0.5, 2.25, -1]
    assert isinstance(words, Categories)
    assert [words.values[index] for index in words.indices] == ["red", None, "a b"]
    assert codes is None
