"""Two-digit years, names of zones, and the date patterns of ARFF. The year is always 2027."""

import json
from datetime import UTC, date, datetime

import pytest

import roughgpu as rg
from roughgpu.columns import centuries
from tests.helpers.generate import decoded


@pytest.fixture(autouse=True)
def _in_2027(monkeypatch):
    monkeypatch.setattr(centuries, "this_year", lambda: 2027)


def written(years):
    return "a,class\n" + "".join(f"25/03/{year % 100:02},c{year}\n" for year in years)


def arff(pattern, cells):
    rows = "".join(f'"{cell}",c{n}\n' for n, cell in enumerate(cells))
    return f'@relation r\n@attribute a date "{pattern}"\n@attribute class string\n@data\n{rows}'


@pytest.mark.parametrize(
    "years",
    [
        range(1940, 1969),
        range(1930, 1969, 2),
        range(1922, 2010),
        range(1928, 2028),
        range(2020, 2038),
        [1945, 1999, 2024, 2030],
    ],
    ids=str,
)
def test_two_digit_years_are_not_far_ahead_and_stay_in_order(write, years):
    table = rg.read_table(write(written(years)), discretize="none", date_order="dmy")
    assert decoded(table, "a") == [date(year, 3, 25) for year in years]


@pytest.mark.parametrize("years", [[1935, 1955, 1970], [1995, 2005, 2030], [1950, 2015, 2029]])
def test_a_two_digit_year_to_come_lies_near_the_others(write, monkeypatch, years):
    monkeypatch.setattr(centuries, "this_year", lambda: 2027)
    table = rg.read_table(write(written(years)), date_order="dmy")
    assert [day.year for day in decoded(table, "a")] == years


@pytest.mark.parametrize("form", ["%d-%b-%y", "%m/%d/%y", "%b-%y", "%d.%m.%y 10:00"])
def test_two_digit_years_in_any_spelling(write, form):
    cells = [date(year, 3, 25).strftime(form) for year in range(1940, 1969)]
    table = rg.read_table(write("a,b\n" + ",x\n".join([*cells, ""])), None, discretize="none")
    assert [day.year for day in decoded(table, "a")] == list(range(1940, 1969))


@pytest.mark.parametrize(
    ("train", "new", "answer"),
    [
        (written(range(1930, 1950, 3)), written([1930]), "c1930"),
        (written([1940, 2020]), written([1940]), "c1940"),
        (written([1938, 2024]), written([1938, 2036]), "c1938"),
        ("a,class\n25/03/2050,far\n" + "25/03/2020,near\n" * 2, written([2050]), "far"),
        (arff("yyMMdd", ["200102", "500102"]), arff("yyMMdd", ["500102"]), "c1"),
    ],
    ids=["run", "later", "neighbour", "four digits", "arff"],
)
def test_saved_rules_keep_their_century(write, tmp_path, monkeypatch, train, new, answer):
    rules = rg.induce_rules(rg.read_table(write(train), date_order="dmy", identifiers="keep"))
    rules.save(tmp_path / "rules.json")
    monkeypatch.setattr(centuries, "this_year", lambda: 2027 if answer == "far" else 2035)
    assert rg.load_rules(tmp_path / "rules.json").predict(write(new))[0] == answer


def test_rules_that_were_stored_without_a_window(write, tmp_path):
    """Their two-digit years ran from 1969 to 2068."""
    rg.induce_rules(rg.read_table(write(written([1940, 1968])))).save(path := tmp_path / "r.json")
    text = json.dumps(json.loads(path.read_text())).replace("dmy 1938", "dmy")
    path.write_text(text.replace('"19', '"20'))
    assert list(rg.load_rules(path).predict(write(written([1968, 1940])))) == ["c1968", "c1940"]


@pytest.mark.parametrize(
    ("zones", "hours", "zone"),
    [
        (["EST", "EDT"], [10, 10], None),
        (["EST", "PST"], [15, 18], UTC),
        (["GMT", "BST"], [10, 9], UTC),
    ],
)
def test_typed_times_of_several_zones_become_utc(write, zones, hours, zone):
    rows = "".join(f"31 Jan 2024 10:00 {name},x\n" for name in zones)
    expected = [datetime(2024, 1, 31, hour, tzinfo=zone) for hour in hours]
    assert decoded(rg.read_table(write("a,b\n" + rows), None), "a") == expected


NOON = datetime(2020, 1, 31, 12, tzinfo=UTC)
PATTERNS = [
    ("yyMMdd", "600102", date(1960, 1, 2)),
    ("yyMMdd", "460102", date(2046, 1, 2)),
    ("yyMMdd", "470102", date(1947, 1, 2)),
    ("d/M/y", "1/2/2020", date(2020, 2, 1)),
    ("d/M/y", "1/2/60", date(1960, 2, 1)),
    ("d/M/yy", "1/2/2060", date(2060, 2, 1)),
    ("d MMM yyyy G", "2 January 2020 AD", date(2020, 1, 2)),
    ("yyyy-DDD", "2020-060", date(2020, 2, 29)),
    ("yyyyMMdd'T'HHmm", "20200102T0304", datetime(2020, 1, 2, 3, 4)),
    ("yyyy-MM-dd kk:mm", "2020-01-02 24:04", datetime(2020, 1, 2, 0, 4)),
    ("yyyy-MM-dd K:mm a", "2020-01-02 0:04 PM", datetime(2020, 1, 2, 12, 4)),
    ("yyyy-MM-dd h:mm a", "2020-01-02 12:04 am", datetime(2020, 1, 2, 0, 4)),
    ("yyyy ss.S", "2020 05.5", datetime(2020, 1, 1, 0, 0, 5, 5000)),
    ("yyyy ss.SSSSSS", "2020 05.123456", datetime(2020, 1, 1, 0, 0, 5, 123456)),
    ("yyyy-MM-dd HH:mm Z", "2020-01-31 12:00 UTC", NOON),
    ("yyyy-MM-dd HH:mm Z", "2020-01-31 08:30 -0330", NOON),
    ("yyyy-MM-dd HH:mm z", "2020-01-31 13:00 GMT+01:00", NOON),
    ("yyyy-MM-dd HH:mmXXX", "2020-01-31 12:00Z", NOON),
    ("EEE MMM dd HH:mm:ss zzz yyyy", "Fri Jan 31 13:00:00 CET 2020", NOON),
    ("EEE MMM dd HH:mm:ss zzz yyyy", "Fri Jan 31 07:00:00 EST 2020", NOON),
]


@pytest.mark.parametrize(("pattern", "cell", "moment"), PATTERNS)
def test_arff_dates_as_weka_reads_them(write, pattern, cell, moment):
    table = rg.read_table(write(arff(pattern, [cell]) + "{1 omitted}\n"), identifiers="keep")
    first, omitted = decoded(table, "a")
    assert first == moment
    assert omitted.timetuple()[:6] == (1970, 1, 1, 0, 0, 0)


@pytest.mark.parametrize(
    ("pattern", "cells", "message"),
    [
        ("yyMMdd", ["600102", "601341"], "holds dates, but line 6 has '601341'"),
        ("d/M/yyyy", ["1/2/20"], "line 5 has '1/2/20'"),
        ("yyyy-MM-dd", ["2020-01-02 10:00"], "line 5 has"),
        ("yyyy HH:mm z", ["2020 10:00 IST"], "line 5 has"),
        ("YYYY-ww", ["2020-05"], "Line 2 .* 'YYYY' in its date format"),
    ],
)
def test_arff_dates_that_do_not_fit(write, pattern, cells, message):
    with pytest.raises(rg.InputError, match=message):
        rg.read_table(write(arff(pattern, cells)))
