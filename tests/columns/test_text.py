"""Typed cells: numbers, dates and words."""

from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from tests.helpers.generate import contents, decoded


@pytest.fixture
def read(write):
    """Reads cells as the column ``a`` of a file with semicolons, beside other cells."""

    def read(cells, beside="x", **options):
        text = "a;b;class\n" + "".join(f"{cell};{beside};p\n" for cell in cells)
        return rg.read_table(write(text), identifiers="keep", **options)

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1 1.0 +1 1e0 1. .5", [1, 1, 1, 1, 1, 0.5]),
        ("0 -5 1000000000000000000 1000000000000000001", [0, -5, 10**18, 10**18 + 1]),
        ("9007199254740993 9007199254740992", [2**53 + 1, 2**53]),
        ("9007199254740993 9007199254740992 0.5", [2**53 + 1, 2**53, 0.5]),
        ("9007199254740993.0 9007199254740992.0 9007199254740993", [2**53 + 1, 2**53, 2**53 + 1]),
        ("99999999999999999999999 1", [10**23 - 1, 1]),
        ("1 NA None nan ? -inf", [1, None, None, None, None, float("-inf")]),
        ("low NA None ?", ["low", "NA", "None", None]),
        ("1 " + "9" * 310, ["1", "9" * 310]),
        ("0.5 05", [0.5, 5]),
        ("007 7 07", ["007", "7", "07"]),
        ("0x10 16", ["0x10", "16"]),
        ("2 3 5more", ["2", "3", "5more"]),
        ("1,5 2 -,25 1,5e3", [1.5, 2, -0.25, 1500]),
        ("1,234.5 1,234 12 1,23,456", [1234.5, 1234, 12, 123456]),
        ("1.234,5 1.234 12", [1234.5, 1234, 12]),
        ("1.234.567 1.234", [1234567, 1234]),
        ("1'234.5 1\u00a0234 1\u202f234.5", [1234.5, 1234, 1234.5]),
        ("9,007,199,254,740,993 1", [2**53 + 1, 1]),
        ("\uff11\uff12 \u22123 4", [12, -3, 4]),
        ("1.250e3 1.125e-1", [1250, 0.1125]),
        ("12e345 77e999 15", ["12e345", "77e999", "15"]),
        ("-1E400 inf", ["-1E400", "inf"]),
        ("1e-400 2e-400 0", ["1e-400", "2e-400", "0"]),
        ("1,5e400 2,5", ["1,5e400", "2,5"]),
        ("0e999 1e308 0.0 inf", [0, 1e308, 0, float("inf")]),
        ("1.200 low high", ["1.200", "low", "high"]),
        ("1.2.3 1.2.4 10-19", ["1.2.3", "1.2.4", "10-19"]),
        ("caf\u00e9 cafe\u0301", ["caf\u00e9"] * 2),
        ("Yes yes yes NO No No ?", ["yes"] * 3 + ["No"] * 3 + [None]),
        ("yes yes Yes. \uff59\uff45\uff53 no", ["yes"] * 4 + ["no"]),
        ("Y y y n", ["y", "y", "y", "n"]),
        ("McDonald mcdonald McDonald", ["McDonald"] * 3),
        ("AA Aa aa", ["AA", "Aa", "aa"]),
        ("AaBb aabb AABB", ["AaBb", "aabb", "AABB"]),
        ("Y y N n U", ["Y", "Y", "N", "N", "U"]),
        ("PhD PhD phd YEs yes yes", ["PhD"] * 3 + ["yes"] * 3),
        ("AABB Aabb aabb", ["AABB", "Aabb", "aabb"]),
        ("AB Ab ab", ["AB", "Ab", "ab"]),
        ("a A b", ["a", "A", "b"]),
    ],
)
def test_types(read, cells, values):
    assert decoded(read(cells.split(" ")), "a") == values


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        ("-99,9 1,5", {"missing": "-99,9"}, [None, 1.5]),
        ("1,2 1,20", {"nominal": "a"}, ["1,2", "1,20"]),
        ("007 8", {"numeric": "a"}, [7, 8]),
        ("00 0 -9.0", {"missing": ["00", "-9"]}, [None, 0, None]),
        ("Nil x", {"missing": "nil", "letter_case": "fold"}, [None, "x"]),
        ("1 1.0 x", {"weights": [1, 1, 0]}, [1, 1, 1]),
        ("1,500 950", {"decimal": ","}, [1.5, 950]),
        ("1,500 950", {"decimal": "."}, [1500, 950]),
        ("1.500 950", {"beside": "0,5"}, [1500, 950]),
        ("1,500 950", {"beside": "0.125"}, [1500, 950]),
        ("1.500 2.125", {"beside": "1,234.5"}, [1.5, 2.125]),
        ("1.500 2.500", {"nominal": "a"}, ["1.500", "2.500"]),
        ("1e-400 1", {"numeric": "a"}, [0, 1]),
        ("1.5 950", {"beside": "0,5"}, [1.5, 950]),
        ("01/02/2024 02/02/2024", {"nominal": "a"}, ["01/02/2024", "02/02/2024"]),
        ("1900-01-01 2024-02-02", {"missing": "1900-01-01"}, [None, date(2024, 2, 2)]),
    ],
)
def test_what_settles_a_type(read, cells, options, values):
    assert decoded(read(cells.split(), **options), "a") == values


@given(
    numbers=st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=30),
    marks=st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
)
def test_grouped_digits_written_then_read(read, numbers, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in numbers]
    assert decoded(read(cells, discretize="none"), "a") == [n / 100 for n in numbers]


@pytest.mark.parametrize("form", ["${:,}.00", "{} €", "{}%", "{}kg", "USD {}", "R$ {}", "{} m2"])
def test_numbers_with_a_unit(read, form):
    numbers = [n * 100 for n in range(1, 30)]
    table = read(map(form.format, numbers), discretize="none")
    assert decoded(table, "a") == numbers
    assert "was read as numbers in" in table.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        "a;y\n1.200;p\n1.300;q\n",
        "a;y\n1,200;p\n1,300;q\n",
        "a;y\n1;p\n1.000;q\n2;p\n2.000;q\n",
        "a\ty\n1.200\tp\n950\tq\n",
        "a|y\n-1.200|p\nNA|q\n",
        "a y\n1,200 p\n1,300 q\n",
        "y;a\np;1.200\nq;1.300\n",
        "a;y\n" + "".join(f"{n}.125 kg;p\n" for n in range(1, 30)),
        "a;version;y\n1.200;1.5;p\n1.380;2.0;q\n",
        "a;version;y\n1,200;1.5;p\n1,380;2.0;q\n",
        "a\tlist\ty\n1.200\t1,2\tp\n1.380\t2,3\tq\n",
        "a;b;c;y\n1.200;0.125;0,125;p\n",
        "a;share;y\n1.200;0.125;p\n950;0.5;q\n",
        "a,y\n1.200,p\n950,q\n",
        'a,b,y\n"1,125","1,5",p\n"2,250","2,5",q\n',
        'a,b,y\n1.125,"0,125",p\n3,"2,3",q\n',
    ],
)
def test_a_mark_that_may_be_decimal_or_not(write, text):
    with pytest.raises(rg.InputError, match=r"(?s)column 'a', '-?1[.,]\d{3}'.*decimal="):
        rg.read_table(write(text))
    as_point, as_comma = (
        decoded(rg.read_table(write(text), decimal=mark, discretize="none"), "a") for mark in ".,"
    )
    assert as_point != as_comma


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a,y\n1.200,p\n12.125,q\n", [1.2, 12.125]),
        ("a,y\n1.125,p\n950,q\n", [1.125, 950]),
        ("a,y\n1.200,p\n950,q\n0.5,q\n", [1.2, 950, 0.5]),
        ("a,y\n1.200,p\n0,q\n", [1.2, 0]),
        ("a b y\n1.200 1.300 p\n2.125 4.000 q\n", [1.2, 2.125]),
        ('a,y\n"1,200",p\n950,q\n', [1200, 950]),
        ('a,b,y\n"1,125","0,125",p\n', [1.125]),
        ('a,b,c,y\n1.125,"1,2",0.5,p\n', [1.125]),
        ("a\tb\ty\n" + "".join(f"1.200\t{n}.5\tp\n" for n in range(21)), [1.2] * 21),
    ],
)
def test_a_mark_that_the_file_settles(write, text, values):
    assert decoded(rg.read_table(write(text)), "a") == values


@pytest.mark.parametrize(
    "cells", [("250.1", "250.10"), ("1,2", "1,20"), ("1", "+1"), ("1", "1.0"), ("10e2", "1e3")]
)
@pytest.mark.parametrize("decision", ["a", "class"])
def test_spellings_that_become_one_number_get_a_note(read, cells, decision):
    said = "In 'a', '{}' and '{}' are one number. Use nominal=".format(*cells)
    assert said in read([*cells, "7"], decision=decision).notes[-1]
    for options in {"nominal": "a"}, {"numeric": "a"}:
        assert "one number" not in str(read([*cells, "7"], decision=decision, **options).notes)


def test_spellings_in_a_column_of_many_values(read):
    cells = [f"{n}.5" for n in range(50_000)] * 2
    assert "one number" not in str(read(cells).notes)
    assert "'7.50' and '7.5' are one number" in read(["7.50", *cells]).notes[-1]


def test_many_codes_beyond_floats_get_a_note(read):
    table = read(f"{n}e{n * 20}" for n in range(1, 30))
    assert len(table.domains["a"].values) == 29
    assert "beyond the range of floats, such as '16e320'" in table.notes[-1]


@pytest.mark.parametrize("stray", ["unknown", "#DIV/0!", "about 5", "2,5"])
def test_a_word_among_many_numbers(read, stray):
    cells = [n + 0.5 for n in range(21)] + [stray]
    with pytest.raises(rg.InputError, match=f"line 23 has '{stray}'"):
        read(cells)
    assert decoded(read(cells, missing=stray), "a")[-1] is None
    assert decoded(read(cells, nominal="a"), "a")[-2:] == ["20.5", stray]
    assert decoded(read(cells[1:]), "a")[-2:] == ["20.5", stray]


def test_many_codes_with_leading_zeros_get_a_note(read):
    assert "'a' has leading zeros" in read(f"{n:02}" for n in range(60)).notes[-1]


def test_letter_case_is_noted_and_can_be_chosen(write):
    path = write("gene,class\nAa,Yes\naa,yes\n")
    notes = rg.read_table(path).notes[1:]
    assert [note.split(",")[0] for note in notes] == ["In 'class'", "In 'gene'"]
    folded = {"gene": ["Aa"] * 2, "class": ["Yes"] * 2}
    assert contents(rg.read_table(path, letter_case="fold"))[2] == folded
    assert rg.read_table(path, letter_case="keep").classes == ("Yes", "yes")


DAYS = [date(2023, 11, 25) + timedelta(9 * n) for n in range(30)]
DATE_FORMS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"),
    *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %B %Y", "%d. %m. %Y.", "%Y年%m月%d日"),
]


@pytest.mark.parametrize("form", DATE_FORMS)
def test_dates_in_any_one_spelling(read, form):
    cells = [day.strftime(form) for day in DAYS]
    assert decoded(read([*cells, "NA"], discretize="none"), "a") == [*DAYS, None]
    assert read(cells, bins=2).cuts == {"a": (date(2024, 4, 4),)}


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2024-01-31T17:05:00", "2024-01-31 17:05"], datetime(2024, 1, 31, 17, 5)),
        (["1/31/2024 5:05 PM", "01/31/2024 17:05:00"], datetime(2024, 1, 31, 17, 5)),
        (
            ["31.1.2024 12:00:00,000005 am", "31.1.2024 0:00:00.000005"],
            datetime(2024, 1, 31, 0, 0, 0, 5),
        ),
        (["2024-01-31T12:00Z", "2024-01-31T17:30+05:30"], datetime(2024, 1, 31, 12, tzinfo=UTC)),
        (["31 Jan 24 12:00 UTC", "31 Jan 24 8:30 -0330"], datetime(2024, 1, 31, 12, tzinfo=UTC)),
        (["2024/01/31 1:00 PM GMT+1", "2024/01/31 12:00Z"], datetime(2024, 1, 31, 12, tzinfo=UTC)),
        (["9999-12-31 0:00:00.0000001", "9999-12-31 0:00 EST"], datetime(9999, 12, 31)),
        (["March 1st, 2024", "Mar 1 2024"], date(2024, 3, 1)),
        (["01/01/2024", "1/1/2024"], date(2024, 1, 1)),
    ],
)
def test_two_spellings_of_one_moment(read, cells, first):
    assert decoded(read(cells), "a") == [first, first]


@pytest.mark.parametrize("form", ["%Y-%m", "%b-%y", "%B %Y", "%m/%Y"])
def test_many_months_are_dates(read, form):
    months = [date(2020 + n // 12, n % 12 + 1, 1) for n in range(24)]
    assert decoded(read([m.strftime(form) for m in months], discretize="none"), "a") == months


def test_a_short_year_may_be_first(read):
    cells = ["24/01/15", "24/02/20", "24/03/25"]
    with pytest.raises(rg.InputError, match="more than one order"):
        read(cells)
    assert decoded(read(cells, date_order="ymd"), "a")[0] == date(2024, 1, 15)


def test_times_of_day_are_binned(read):
    cells = [f"{hour}:30" for hour in range(24)]
    assert read(cells, bins=2).cuts == {"a": (timedelta(hours=12),)}


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_cuts_beyond_the_range_of_a_column_of_dates(unit):
    cuts = ["1500-01-01", pd.Timestamp("2022-01-01 00:00:00.000000001"), "9999-12-31"]
    X = np.array([["2022-01-01"], ["2022-01-02"]], f"M8[{unit}]")
    table = rg.DecisionTable.from_arrays(X, cuts={"x0": cuts})
    assert table.encoded.codes[0, :2].tolist() == [1, 2]
    assert table.cuts == {"x0": (date(1500, 1, 1), cuts[1], date(9999, 12, 31))}
    assert decoded(rg.DecisionTable.from_arrays([[np.nan]], cuts=table.cuts), "x0") == [None]


@pytest.mark.parametrize("kind", [None, pa.time32("s"), pa.time64("ns")])
def test_times_in_frames(kind):
    times = [time(hour, 30) for hour in range(24)]
    frame = pa.table({"a": pa.array(times, kind)}) if kind else pd.DataFrame({"a": times})
    assert rg.DecisionTable.from_frame(frame, None, bins=2).cuts == {"a": (timedelta(hours=12),)}
    table = rg.DecisionTable.from_frame(frame, None, cuts={"a": "2:00"}, missing="00:30:00")
    assert table.encoded.codes[0, :3].tolist() == [2, 0, 1]


def test_an_order_that_cannot_be_told(read):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(rg.InputError, match=r"(?s)column 'a', '01/02/2024'.*--date-order"):
        read(cells)
    assert decoded(read(cells, date_order="dmy"), "a")[0] == date(2024, 2, 1)
    assert decoded(read(cells, date_order="mdy"), "a")[0] == date(2024, 1, 2)
    assert read(cells, ignore="a").attributes == ("b",)


@pytest.mark.parametrize("stray", ["soon", "30/02/2024", "02/28/2024"])
def test_a_stray_among_many_dates(read, stray):
    with pytest.raises(rg.InputError, match=f"holds dates, but line 32 has '{stray}'"):
        read([*(day.strftime("%d/%m/%Y") for day in DAYS), stray])


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([*DAYS, None], dtype=object),
        pd.Series([*DAYS, None], dtype=pd.ArrowDtype(pa.date32())),
        pd.to_datetime([*DAYS, None]).as_unit("ns"),
        pd.to_datetime([*DAYS, None]).tz_localize("Asia/Tokyo"),
    ],
)
def test_dates_in_frames_are_binned_alike(column):
    frame = pd.DataFrame({"a": column})
    table = rg.DecisionTable.from_frame(frame, None, bins=2)
    assert table.encoded.codes[0, :31].tolist() == [0] * 15 + [1] * 15 + [2]
    again = rg.DecisionTable.from_frame(frame[14:16], None, cuts=table.cuts)
    assert decoded(again, "a") == decoded(table, "a")[14:16]
    nominal = rg.DecisionTable.from_frame(frame, None, nominal="a")
    assert decoded(nominal, "a") == [*frame.a[:30], None]
