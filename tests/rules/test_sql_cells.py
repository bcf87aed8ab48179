"""The exported query reads text and typed cells as ``predict`` does."""

import csv
import io
import math
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.helpers.naming_rules import UNSEEN, naming, of_frame

INF, DOUBLE = math.inf, "DOUBLE PRECISION"


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


@pytest.fixture
def of_file(write):
    def of_file(cells, **options):
        path = write(as_csv({"x": cells, "y": "p" * len(cells)}))
        return naming(rg.read_table(path, header=True, identifiers="keep", **options))

    return of_file


MANY = [str(n) for n in range(30)]
BIG = 2**53
TEXT_CASES = {
    "binned numbers": (
        [*MANY, "?"],
        {"cuts": {"x": [0.3, 9.5, 1000]}, "missing": ["-99", "n.d."]},
        {
            "< 0.3": ["0.29999999999999993", "-5", ".28", "2e-1", "-inf", "-Infinity", "−3"],
            "[0.3, 9.5)": ["0.3", "9", " 9\t", "+9.", "09", "\u00a09"],
            "[9.5, 1000)": ["9.50", "10", "100", "1E2", "1e+2"],
            ">= 1000": ["1000", "inf", "INF", "1e300", "1,000.5", "1 000", "12'345", "1,23,456"],
            "None": ["", " ", "?", "NA", "n/a", "NaN", "null", "-99", "-99.0", "n.d."],
        },
    ),
    "filled numbers": (
        ["1", "7", "7", ""],
        {"on_missing": "fill"},
        {"1": ["1", "1.0", "+1", "01"], "7": ["7", "", "NA"], UNSEEN: ["2", "inf"]},
    ),
    "few numbers among words": (
        ["0", "0.1", "-inf"],
        {},
        {
            "0.0": ["0", "-0", "0.00"],
            "0.1": [".1", "0.10", "1e-1", "0.10000000149011612"],
            "-inf": ["-inf"],
            UNSEEN: ["zero", "-", ".", "e", "0e", "e0", "--0", "0..", "0.1.0", "0-0", "0x0", "?"],
        },
    ),
    "decimal commas": (
        ["1,5", "2,5"],
        {"cuts": {"x": [2, 1000]}},
        {"< 2": ["1,5", "1,250", "-1.250"], "[2, 1000)": ["800"], ">= 1000": ["1.250", "1 250,5"]},
    ),
    "currencies": (
        [f"${n}" for n in MANY],
        {"cuts": {"x": [0, 10]}},
        {"< 0": ["-$5"], "[0, 10)": ["$1", "$2", "$9.50"], ">= 10": ["$10", "$1,200.00"]},
    ),
    "units": (
        [f"{n} kg" for n in MANY],
        {"bins": 2},
        {"< 14.5": [f"{n} kg" for n in range(-3, 15)], ">= 14.5": ["14.5 kg", "1,200 kg"]},
    ),
    "units without a space": (
        [f"{n},5m2" for n in MANY],
        {"bins": 2},
        {"< 15": [f"{n},25m2" for n in range(15)], ">= 15": [f"{n}m2" for n in range(15, 25)]},
    ),
    "few amounts with brackets": (
        ["(USD 5)", *(f"USD {n}" for n in range(8))],
        {},
        {"-5": ["(USD 5)", "-USD 5", "USD -5", "-5"], "5": ["USD 5"], UNSEEN: ["(USD 2)"]},
    ),
    "marks by column": (
        [*MANY, "-99", "-98"],
        {"cuts": {"x": [0]}, "missing": {"x": -99, "y": -98}},
        {"< 0": ["-98"], ">= 0": ["99"], "None": ["-99", "-99.0", ""]},
    ),
    "two-digit years": (
        [f"25/03/{n}" for n in range(30, 69)],
        {"cuts": {"x": ["1950-01-01"]}},
        {"< 1950-01-01": ["25/03/30", "1/2/49"], ">= 1950-01-01": ["1/2/50", "1/2/99", "1/2/05"]},
    ),
    "two spellings of a number as words": (
        ["250.1", "250.10"],
        {"nominal": "x"},
        {"250.1": ["250.1"], "250.10": ["250.10"], UNSEEN: ["250.100"]},
    ),
    "few percentages": (
        [f"{n}%" for n in range(8)],
        {},
        {"2": ["2%", "2", "2.0 %"], UNSEEN: ["9%", "many"]},
    ),
    "binned large integers": (
        [BIG, BIG + 2],
        {"cuts": {"x": [-(10**30) - 1, BIG + 1, 10**30 + 1]}},
        {
            f"< {-(10**30) - 1}": [-(10**30) - 2, -(10**31)],
            f"[{-(10**30) - 1}, {BIG + 1})": [-(10**30) - 1, -(10**30) + 1, 0, 99, BIG],
            f"[{BIG + 1}, {10**30 + 1})": [BIG + 1, f"{BIG + 1}.0", 10**30 - 1, 10**30],
            f">= {10**30 + 1}": [10**30 + 1, "1e31"],
        },
    ),
    "few large integers": (
        [BIG, BIG + 1, 10**30],
        {},
        {
            str(BIG): [BIG, "9.007199254740992e15"],
            str(BIG + 1): [BIG + 1, f"+{BIG + 1}"],
            str(10**30): [10**30],
            UNSEEN: [-BIG, BIG + 2, 10**30 + 1],
        },
    ),
    "words": (
        ["yes", "yes", "Yes", "no", "not sure", "NA", "?", "UNKNOWN"],
        {"missing": "unknown"},
        {
            "yes": ["yes", "YES", " yEs ", "Yes."],
            "no": ["No", "NO", "no."],
            "not sure": ["Not Sure", "not\u00a0sure"],
            "NA": ["NA"],
            "None": ["", "?", "unknown", "UNKNOWN"],
            UNSEEN: ["maybe", "nO", "ye", "yes..", "%", "null"],
        },
    ),
    "words beyond ASCII": (
        ["été", "Straße", "ростов-на-дону", "съешь же ещё этих булок", "Room 1"],
        {},
        {
            "été": ["ÉTÉ", "Été", "e\u0301te\u0301", "E\u0301TE\u0301"],
            "Straße": ["STRASSE", "straße"],
            "ростов-на-дону": ["Ростов-на-Дону"],
            "съешь же ещё этих булок": ["СЪЕШЬ же ЕЩЁ ЭТИХ БУЛОК"],
            "Room 1": ["\uff32oom\u3000\uff11"],
            UNSEEN: ["ete"],
        },
    ),
    "codes whose case counts": (
        ["AA", "Aa", "aa", "b"],
        {},
        {"AA": ["AA"], "Aa": [" Aa"], "b": ["b"], UNSEEN: ["aA", "B"]},
    ),
    "case kept": (
        ["Polish", "other"],
        {"letter_case": "keep"},
        {"Polish": ["Polish "], UNSEEN: ["polish", "Polish."]},
    ),
    "numbers among words": (
        ["2", "2.50", "007", "5more"],
        {},
        {"2": ["2", "2.0"], "2.50": ["2.5"], "007": ["007"], UNSEEN: ["7", "02", "20", "5"]},
    ),
    "dates": (
        ["2024-01-01", "2024-02-29", "?"],
        {"missing": "1900-01-01"},
        {
            "2024-01-01": ["2024-01-01", "2024-01-01 00:00:00", "2024-01-01T00:00", "2024/1/1"],
            "2024-02-29": ["2024-02-29", "2024.02.29"],
            "None": ["", "NaT", "1900-01-01", "1900-01-01 00:00:00"],
            UNSEEN: ["2024-01-01 00:00:01", "2024-03-01", "9999-12-31"],
        },
    ),
    "dates with the day first": (
        ["13.01.2024", "01.02.2024"],
        {"cuts": {"x": ["1999-03-01", "2024-02-01"]}},
        {
            "< 1999-03-01": ["28.02.1999", "1/2/99"],
            "[1999-03-01, 2024-02-01)": ["1/3/99", "02.01.2024", "31 Jan 2024", "31-JAN-24"],
            ">= 2024-02-01": ["01.02.2024", "1/2/24 9:30", "1st August 2024"],
        },
    ),
    "dates with the month first": (
        ["1/13/2024", "2/1/2024"],
        {"cuts": {"x": ["2024-02-01 12:30"]}},
        {
            "< 2024-02-01 12:30:00": ["1/2/2024", "2/1/2024 12:45 AM", "January 31st, 2024"],
            ">= 2024-02-01 12:30:00": ["2/1/2024 12:30 pm", "2/1/2024 1:00PM", "Feb 2, 2024"],
        },
    ),
    "zones": (
        ["2024-01-01T00:00:00Z", "2024-01-01T00:00:00.25Z"],
        {},
        {
            "2024-01-01 00:00:00+00:00": [
                "2024-01-01 05:30:00+05:30",
                "2023-12-31T16:00:00-0800",
                "2024-01-01 00:00 UTC",
            ],
            "2024-01-01 00:00:00.250000+00:00": ["2024-01-01 01:00:00.250+01"],
            UNSEEN: ["2024-01-01 00:00:00+01:00"],
        },
    ),
    "months": (
        [f"{2020 + n // 12}-{n % 12 + 1:02}" for n in range(30)],
        {"cuts": {"x": ["2021-01-01"]}},
        {
            "< 2021-01-01": [f"2020-{n:02}" for n in range(1, 13)],
            ">= 2021-01-01": [f"2021-{n:02}" for n in range(1, 13)],
        },
    ),
    "times of day": (
        ["9:30", "10:00"],
        {"cuts": {"x": ["10:00"]}},
        {"< 10:00:00": ["9:30", "09:59:59.999"], ">= 10:00:00": ["10:00", "1:00 pm", "26:00"]},
    ),
}


@pytest.mark.parametrize("name", TEXT_CASES)
def test_text_columns(database, of_file, write, name):
    known, options, expected = TEXT_CASES[name]
    rules = of_file(known, **options)
    cells = [str(cell) for part in expected.values() for cell in part]
    labels = [label for label, part in expected.items() for _ in part]
    path = write(as_csv({"x": cells, "z": "z" * len(cells)}), "new.csv")
    in_python = rules.predict(path, header=True).tolist()
    for found in in_python, database.predictions(rules.to_sql(), {"x": cells}):
        assert [*zip(cells, found, strict=True)] == [*zip(cells, labels, strict=True)]


MIDNIGHT = datetime(2024, 2, 1)
TOKYO = timezone(timedelta(hours=9))
TYPED_CASES = {
    "doubles at a cut": (
        [0.0, 1.0],
        {"cuts": {"x": [0.1 + 0.2, 13.04 / 2 + 13.06 / 2]}, "missing": -9},
        DOUBLE,
        [0.3, 0.1 + 0.2, 13.05, 13.049999999999999, 13.049999999999997, INF, -INF, math.nan, -9.0],
    ),
    "an infinite cut": ([0, INF, None], {"cuts": {"x": [INF]}}, DOUBLE, [1e308, INF, math.nan]),
    "an infinite value": ([0, INF, -INF, None], {}, DOUBLE, [0.0, -0.0, INF, -INF, math.nan, None]),
    "singles at a cut": ([0.0, 1.0], {"cuts": {"x": [0.1, 0.7]}}, "REAL", np.float32([0.1, 0.7])),
    "singles for doubles": ([0.1, 0.7], {}, "REAL", np.float32([0.1, 0.7, 0.2])),
    "doubles for singles": (np.float32([0.1, 0.7]), {}, DOUBLE, [0.1, 0.7, 0.1000001]),
    "close doubles": ([0.1, 0.1 + 1e-12, 3], {}, DOUBLE, [0.1, 0.1 + 1e-12, 0.1 + 2e-12, 3 + 1e-9]),
    "a mark in singles": ([1, None], {"missing": -9.9}, "REAL", np.float32([-9.9, 1])),
    "marks by column": ([1, -9, -8], {"missing": {"x": -9, "y": -8}}, "INTEGER", [1, -9, -8]),
    "numbers beside a question mark": ([*MANY, "?"], {}, "TEXT", ["3", "25.5", "?", "", None]),
    "typed numbers for those": ([*MANY, "?"], {}, DOUBLE, [3, 25.5, None]),
    "decimals": ([0.1, 2], {}, "DECIMAL(5, 2)", [Decimal("0.10"), Decimal(2), Decimal(3)]),
    "large integers": ([BIG, BIG + 1, 5], {}, "BIGINT", [BIG, BIG + 1, BIG + 2, 5, -(2**63)]),
    "large integers at a cut": (
        [0, 1],
        {"cuts": {"x": [-BIG - 1, 2**62 + 1]}},
        "BIGINT",
        [-BIG - 2, -BIG - 1, 2**62, 2**62 + 1],
    ),
    "large doubles": ([1e20, 2**60], {}, DOUBLE, [1e20, 2.0**60, 1e21]),
    "truth values": ([True, False, None], {}, "BOOLEAN", [True, False, None]),
    "truth values as numbers": ([True, False], {}, "INTEGER", [1, 0, 2]),
    "truth values as text": ([True, False], {}, "TEXT", ["True", "FALSE", "true", "maybe"]),
    "truth values for numbers": ([0, 1], {}, "BOOLEAN", [True, False]),
    "truth values for words": (["True", "False"], {}, "BOOLEAN", [True, False]),
    "numbers for words": (["2", "2.5", None], {"missing": -9}, DOUBLE, [2, 2.5, 3, math.nan, -9]),
    "nominal numbers": ([2, 3, None], {"nominal": "x"}, DOUBLE, [2.0, 3.5, math.nan]),
    "words": (["red", " a", "", "?", None], {}, "TEXT", ["red", "RED", "a", " a", "", "?", None]),
    "filled words": (["a", "a", "b", None], {"on_missing": "fill"}, "TEXT", ["a", "b", "c", None]),
    "numbers and words": ([2, "two", 0.5], {}, "TEXT", ["2", "two", "0.5", "three"]),
    "identifiers": ([uuid.UUID(int=1), uuid.UUID(int=2)], {}, "UUID", [uuid.UUID(int=2), None]),
    "days": (
        pd.date_range("1999-12-01", periods=100),
        {},
        "DATE",
        [date(1, 1, 1), *pd.date_range("1999-12-01", periods=100).date, date(9999, 12, 31), None],
    ),
    "midnights for days": (
        [MIDNIGHT.date(), date(1900, 3, 1)],
        {},
        "TIMESTAMP",
        [MIDNIGHT, datetime(1900, 3, 1), MIDNIGHT + timedelta(microseconds=1)],
    ),
    "instants": (
        [MIDNIGHT.replace(tzinfo=UTC), datetime(1800, 1, 1, tzinfo=UTC)],
        {},
        "TIMESTAMPTZ",
        [MIDNIGHT.replace(hour=h, tzinfo=TOKYO) for h in (0, 9)],
    ),
    "instants without their zone": ([MIDNIGHT.replace(tzinfo=UTC)], {}, "TIMESTAMP", [MIDNIGHT]),
    "nanoseconds": (
        pd.to_datetime(np.arange(30), unit="ns"),
        {},
        "TEXT",
        [f"1970-01-01 00:00:00.{n:09}" for n in range(31)],
    ),
    "times": ([time(9, 30), time(10)], {}, "TIME", [time(9, 30), time(10), time(10, 0, 0, 5)]),
    "durations": (
        pd.to_timedelta(np.arange(-15, 15) * 5, "h"),
        {},
        "INTERVAL",
        [timedelta(hours=hours) for hours in range(-80, 80, 3)],
    ),
}


@pytest.mark.parametrize("name", TYPED_CASES)
def test_typed_columns(database, name):
    known, options, type, cells = TYPED_CASES[name]
    rules = of_frame(known, **options)
    expected = rules.predict(pd.DataFrame({"x": cells})).tolist()
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    if database.name == "sqlite":  # which has no such types, and keeps their text
        cells = [c if isinstance(c, int | float | None) else str(c) for c in cells]
    elif name != "instants without their zone":
        database.connection.execute("SET TIME ZONE 'America/St_Johns'")
    assert {*expected} != {UNSEEN}
    assert database.predictions(rules.to_sql(), {"x": cells}, type) == expected


def test_rules_from_a_file_on_typed_columns(database, write):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.normal(10, 5, 300).round(3),
            "day": (
                pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, 300), "D")
            ).date,
            "sure": rng.random(300) < 0.5,
            "count": rng.integers(0, 3, 300),
        }
    ).astype(object)
    frame = frame.mask(rng.random(frame.shape) < 0.1, None)
    labelled = frame.astype({"size": float}).assign(y=rng.integers(0, 3, 300))
    text = labelled[:150].to_csv(index=False, sep=";", decimal=",", na_rep="?")
    rules = rg.induce_rules(rg.read_table(write(text)), "covering")
    expected = rules.predict(frame).tolist()
    columns = frame.to_dict("list")
    columns["day"] = [day and str(day) for day in columns["day"]]
    types = {"size": DOUBLE, "day": "DATE", "sure": "BOOLEAN", "count": "SMALLINT"}
    assert rules.schema.domains["size"].style == ","
    assert database.predictions(rules.to_sql(), columns, types) == expected


def test_saved_rules_keep_their_units(of_file, tmp_path):
    rules = of_file([f"{n} kg" for n in MANY])
    rules.save(tmp_path / "rules.json")
    assert rg.load_rules(tmp_path / "rules.json").to_sql() == rules.to_sql()


def test_answers_that_a_database_has_made_truth_values(database, of_file):
    rules = of_file(["yes", "no"])
    assert database.predictions(rules.to_sql(), {"x": ["true", "no"]}) == [UNSEEN, "no"]
    if database.name != "sqlite":
        assert database.predictions(rules.to_sql(), {"x": ["yes", "no"]}, "BOOLEAN") == [
            "yes",
            "no",
        ]


def test_an_imported_file_for_the_rules_of_a_frame(database):
    for known in [1.5, None], ["a", None], [True, None], [date(2024, 1, 1), None]:
        cells = [str(known[0]), "", "?"]
        found = database.predictions(of_frame(known).to_sql(), {"x": cells})
        assert found == [cells[0], "None", "None"]


@pytest.mark.parametrize(
    ("known", "cells"),
    [
        (MANY, ["many", "12abc", "1.2.3", "1,5", "0,125", "-", "3 kg", "2024-01-01"]),
        (["1", "1.5"], ["1,5", "1 kg"]),
        ([f"{n} kg" for n in MANY], ["3 lb", "3 g", "kg"]),
        (["1,5", "2,5"], ["1.5"]),
        (["2024-01-01"], ["soon", "01/02/2024", "20240101", "2024-13-01", "2024-01-01 noon", "45"]),
        (["13/01/2024"], ["01/13/2024"]),
        (["9:30"], ["930", "1 mon"]),
        (["yes", "no"], ["\uff59\uff45\uff53"]),
    ],
)
def test_a_cell_that_cannot_be_read_stops_the_query(database, of_file, known, cells):
    query = of_file(known).to_sql()
    for cell in cells:
        message = "integer overflow" if database.name == "sqlite" else f"cannot read x: {cell}"
        with pytest.raises(Exception, match=message):
            database.predictions(query, {"x": [known[0], cell]})
