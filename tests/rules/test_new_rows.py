"""Rules give one answer for every row of a file, and read its numbers as their table's."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import roughgpu as rg
from roughgpu.cli.app import app
from tests.readers.test_delimited import pieces  # noqa: F401
from tests.readers.test_formats import FILES, workbook

TOWNS = ["Ely", "New York", "Rye, Kent", "town", "Total", "--", "# 1", None]
JOBS = ["cook", "job", "cm", "Why not?", "--", None]


def rules_for(*names):
    """Rules that give every different row its class, so that a lost or moved row shows."""
    frame = pd.DataFrame([(town, job) for town in TOWNS for job in JOBS], columns=["town", "job"])
    frame = frame[list(names)].drop_duplicates()
    frame["y"] = [f"c{n}" for n in range(len(frame))]
    return rg.induce_rules(rg.DecisionTable.from_frame(frame, "y", identifiers="keep"))


BOTH, ONE = rules_for("town", "job"), rules_for("town")
rows = st.lists(st.tuples(st.sampled_from(TOWNS), st.sampled_from(JOBS)), min_size=1, max_size=30)
titles = st.sampled_from(["", "Survey\n", "Jobs by town, 2024\n\n", "# Made today\n"])


@pytest.mark.usefixtures("pieces")
@given(
    rows=rows,
    title=titles,
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    columns=st.sampled_from([["town"], ["town", "job"], ["job", "town"]]),
    index=st.booleans(),
)
def test_a_saved_frame_gets_the_answers_of_the_frame(
    write, rows, title, separator, line_end, columns, index
):
    frame = pd.DataFrame(rows, columns=["town", "job"])[columns]
    path = write(title + frame.to_csv(sep=separator, lineterminator=line_end, index=index))
    for rules in [ONE, BOTH][: len(columns)]:
        assert rules.predict(path).tolist() == rules.predict(frame).tolist()


@pytest.mark.usefixtures("pieces")
@pytest.mark.parametrize(
    ("text", "towns"),
    [
        ("town\n\nEly\n\n\nNew York\n\n", [None, "Ely", None, None, "New York", None]),
        ("town\r\r\nEly\r\r\n\r\r\nEly\r\r\n", ["Ely", None, "Ely"]),
        ("town\nNew York\nOld Sarum\nold town\n", ["New York", "x", "x"]),
        ("town\nRye, Kent\nEly\n", ["Rye, Kent", "Ely"]),
        ("town\n" + "\n" * 99 + " \n", [None] * 100),
        ("town,\nEly,\n,\n", ["Ely", None]),
        ('"town"\n"1" "Ely"\n"2" "New York"\n', ["Ely", "New York"]),
        ("town\ntown;n\nEly;1\n", ["Ely"]),
        ("town,,\nn,town,z\n1,Ely,2\n", ["Ely"]),
        ("town,n\n\nEly,1\n\n,\n# A remark\n", ["Ely", None]),
        ('town,"n\n"\n,\nEly,1\n', [None, "Ely"]),
        ("town n\n \nEly 1\n\n \n", [None, "Ely", None]),
        ("# town n\nEly 1\n", ["Ely"]),
        ("sep=;\ntown;n\n;\n", [None]),
        ("| town | n |\n|---|---|\n| Ely | 1 |\n| | |\n", ["Ely", None]),
        ("D#town,cD#y\nEly,p\n,\n", ["Ely", None]),
        ("town\tn\ndiscrete\tcontinuous\n\t\n\t\nEly\t1\n", [None, "Ely"]),
        ("town,n\nEly,1\nEly,2\n\nName,Count\nTotal,3\n", ["Ely", "Ely", "x", "Total"]),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_every_row_of_a_typed_file_gets_an_answer(write, text, towns):
    expected = ONE.predict(pd.DataFrame({"town": towns}, dtype=object))
    assert ONE.predict(write(text)).tolist() == expected.tolist()


@pytest.mark.parametrize("columns", [["town"], ["town", "job"]])
@pytest.mark.parametrize("title", [[], [["Survey"], []]])
def test_every_row_of_a_sheet_gets_an_answer(write, columns, title):
    rows = [[None, None], ["--", "cm"], ["Ely", "cook"], [None, None], ["Total", None]]
    rows = [row[: len(columns)] for row in rows]
    path = write(workbook({"data": [*title, columns, *rows]}), "t.xlsx")
    rules = ONE if len(columns) == 1 else BOTH
    assert rules.predict(path).tolist() == rules.predict(pd.DataFrame(rows, None, columns)).tolist()


def test_the_command_answers_every_piped_row(write, tmp_path):
    BOTH.save(path := tmp_path / "rules.json")
    frame = pd.DataFrame(
        {"town": ["Deal", *["Ely", None] * 12], "job": ["vet", *["cook", None] * 12]}
    )
    piped = gzip.compress(frame.to_csv(index=False).encode())
    for options in [], ["--header"], ["--no-guess"]:
        result = CliRunner().invoke(app, ["predict", str(path), "-", "--json", *options], piped)
        assert json.loads(result.stdout)["predictions"] == BOTH.predict(frame).tolist()


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("pink,star\n" + "red,ball\nblue,cube\n" * 12, "p" + "pq" * 12),
        (",\nblue,\n,\n", "pqp"),
        (",cube,\n,ball,\n", "pp"),
        ("blue,cube,q,\nred,ball,p,\n", "qp"),
        ("Survey\nblue,cube\nred,ball\n", "qp"),
        ("x1,x0\ncube,blue\n", "q"),
        ("blue,cube\n", "q"),
        ("Survey,\n\nblue,cube\nblue,cube\n", "pqq"),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_rows_without_names_for_a_table_that_had_none(write, text, labels):
    table = rg.read_table(write("red,ball,p\nred,cube,p\nblue,cube,q\n"), "last", header=False)
    assert "".join(rg.induce_rules(table).predict(write(text))) == labels


def test_other_names_are_no_row_for_a_table_that_had_none(write):
    rules = rg.induce_rules(rg.read_table(write("1,2,p\n2,1,q\n"), "last"))
    with pytest.raises(rg.InputError, match=r"lack 'x0', 'x1'.*--no-header"):
        rules.predict(write("age,height\n1,2\n2,1\n"))
    with pytest.raises(rg.InputError, match="lack 'x1'"):
        rules.predict(write("x0,2\n1,2\n"))


def test_rules_that_need_no_column(write):
    rules = rg.induce_rules(rg.read_table(write("a,class\nu,p\nv,p\n")), attributes=[])
    assert rules.predict(write("a,b\na,a\n,\nb,b\n")).tolist() == ["p"] * 3


@pytest.mark.parametrize("name", FILES)
def test_declared_formats_get_an_answer_for_each_row(write, name):
    path = write(FILES[name], name)
    assert rg.induce_rules(rg.read_table(path)).predict(path).tolist() == ["a", "B", "b"]


def test_a_name_in_another_letter_case_is_taken_unless_it_is_ambiguous(write):
    expected = BOTH.predict(write("town,job\nEly,cook\nRye,cook\n")).tolist()
    assert BOTH.predict(write("Staff\n\nJOB,Town\ncook,Ely\ncook,Rye\n")).tolist() == expected
    with pytest.raises(rg.InputError, match=r"lack 'town'.*letter case: rename 'Town'.* 'TOWN'"):
        BOTH.predict(write("Town,TOWN,job\nEly,Rye,cook\n"))
    with pytest.raises(rg.InputError, match=r"lack 'job'.* Did you mean 'jobs' for 'job'\?"):
        BOTH.predict(write("Town,jobs\nEly,cook\n"))


def test_appended_names_may_have_another_letter_case(write):
    table = rg.read_table(write("town,class\nEly,a\nRye,b\n"))
    longer = table.append(write("CLASS;Town\nb;Ely\n", "more.csv"))
    assert longer.to_frame().to_numpy().tolist() == [["Ely", "a"], ["Rye", "b"], ["Ely", "b"]]


def priced(write, prices, **options):
    """Rules that call the upper half of some written prices dear."""
    rows = (f"{p};{'dear' if 2 * n >= len(prices) else 'cheap'}\n" for n, p in enumerate(prices))
    table = rg.read_table(write("price;y\n" + "".join(rows)), identifiers="keep", **options)
    return rg.induce_rules(table)


PLAIN = [str(n) for n in range(800, 1400, 20)]
GROUPED = [f"{n:,}".replace(",", ".") for n in range(800, 1400, 20)]
FRACTIONS = [str(n / 1000) for n in range(800, 1400, 20)]
COMMAS = [price.replace(".", ",") for price in FRACTIONS]


@pytest.mark.parametrize("discretize", ["quantile", "none"])
@pytest.mark.parametrize(
    ("prices", "decimal", "new", "cure"),
    [
        (GROUPED, ",", "price;z\n1.200;0\n", None),
        (GROUPED, ",", "price\n1.200\n", None),
        (PLAIN, None, "price;z\n1,200;0\n", None),
        (PLAIN, None, "price;z\n1.200;0,5\n", None),
        (FRACTIONS, None, "price;z\n1.200;0\n", None),
        (FRACTIONS, None, "price\n1.200\n", None),
        (COMMAS, None, "price\n1,200\n", None),
        (COMMAS, None, "price,z\n1.200,0\n", None),
        (PLAIN, None, "price;z\n1.200;0\n", ","),
        (PLAIN, None, "price;version\n1.200;1.5\n", ","),
        (GROUPED, ",", "price,z\n1.200,0\n", ","),
        (GROUPED, ",", "price;z\n1,200;0\n", "."),
        (FRACTIONS, None, "price;z\n1,200;0\n", ","),
    ],
    ids=lambda value: repr(value)[-20:],
)
def test_the_decimal_mark_of_new_numbers(write, discretize, prices, decimal, new, cure):
    rules, path = priced(write, prices, decimal=decimal, discretize=discretize), write(new, "n.csv")
    if cure:
        with pytest.raises(rg.InputError, match=r"(?s)'price', '1.200'.*decimal="):
            rules.predict(path)
    assert rules.explain(path, decimal=cure)[:2] == ("dear", "rules")


def test_a_code_beyond_floats_matches_no_number(write):
    rules = priced(write, ["1", "0"])
    assert rules.explain(write("price\n1e-400\n")).way == "largest class"


def test_short_dashes_between_bars_are_a_row(write):
    assert len(BOTH.predict(write("town|job\n--|-\nEly|cook\n"))) == 2
    assert len(BOTH.predict(write("town|job\n---|:-:\nEly|cook\n"))) == 1


@pytest.mark.parametrize("discretize", ["quantile", "none"])
@pytest.mark.parametrize(("unit", "other"), [("{} kg", "{} lb"), ("${}", "€{}"), ("{}%", "{} kg")])
def test_new_numbers_have_the_tables_unit_or_none(write, tmp_path, discretize, unit, other):
    priced(write, [*map(unit.format, PLAIN)], discretize=discretize).save(tmp_path / "rules.json")
    rules = rg.load_rules(tmp_path / "rules.json")
    new = write(f"price;z\n{unit.format(800)};0\n1380;0\n{unit.format(1380)};0\n")
    assert rules.predict(new).tolist() == ["cheap", "dear", "dear"]
    with pytest.raises(rg.InputError, match=r"'price' has '.*800.*', but the table's was in"):
        rules.predict(write("price;z\n" + "".join(f"{other.format(n)};0\n" for n in PLAIN)))
