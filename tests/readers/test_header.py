"""Which records of a text file or a sheet are rows, with guessing and without."""

import json

import pytest

import roughgpu as rg
from tests.helpers.commands import run
from tests.helpers.delimited_files import CLEAN
from tests.helpers.format_files import FILES, workbook
from tests.helpers.generate import contents, decoded
from tests.readers.test_delimited import pieces  # noqa: F401

WORDS = "red,ball,yes\nblue,cube,no\nred,cube,no\n" * 10
NUMBERS = "".join(f"{20 + n % 9},{150 + n % 7},{'pq'[n % 2]}\n" for n in range(30))
ASSUMED = "was taken for the header"


def said(table):
    return " ".join(table.notes)


@pytest.mark.parametrize("names", ["a,b,y", "home town,job title,y", "a,b,class"])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    ("first", "rows"),
    [
        ("pink,star,odd", WORDS),
        ("Target,star,odd", WORDS),
        ("unknown,,odd", NUMBERS),
        ("(blank),?,odd", NUMBERS),
        ("<5,<5,odd", NUMBERS),
        ("-,-,p", NUMBERS),
        ("L,?,odd", NUMBERS),
        ("(none),(other),odd", WORDS),
        ('"(0, 10)","(5, 6)",odd', WORDS),
    ],
    ids=lambda value: value[:12],
)
def test_a_first_row_of_rare_words_is_a_row(write, names, gap, first, rows):
    table = rg.read_table(write(f"{names}\n{gap}{first}\n{rows}"))
    assert (table.n_rows, [column.name for column in table.columns]) == (31, names.split(","))


@pytest.mark.parametrize(
    "labels",
    [
        "years,cm,",
        "(yrs),[kg/m2],(text)",
        ",°C,outcome",
        "mg/dL,-,-",
        ",m,",
        "s,m,outcome",
        "(age),(height),",
        "How old are you?,Height,Outcome",
        "-,,",
        "===,===,===",
    ],
)
def test_units_and_rules_are_left_out(write, labels):
    table = rg.read_table(write(f"a,b,y\n{labels}\n{NUMBERS}"))
    assert contents(table) == contents(rg.read_table(write(f"a,b,y\n{NUMBERS}")))
    assert "Line 2 was left out as units" in said(table)


def test_a_row_that_may_hold_units_is_named_in_notes_and_errors(write):
    text = "a,b,y\nlow,high,{}\n" + NUMBERS
    table = rg.read_table(write(text.format("odd")))
    assert (table.n_rows, "Line 2 is unlike the rows below" in said(table)) == (31, True)
    with pytest.raises(rg.InputError, match=r"(?s)'y' is missing.*Line 2 is unlike.*units"):
        rg.read_table(write(text.format("")))


def test_three_rare_words_above_numbers_are_no_units(write):
    text = "rooms,doors,seats,y\nmany,5more,absent,odd\n" + "1,2,0,p\n3,4,1,q\n" * 15
    assert rg.read_table(write(text)).n_rows == 31


def test_dashes_that_are_values_stay(write):
    assert decoded(rg.read_table(write("a,y\n--,--\n+,--\n--,+\n")), "a") == ["--", "+", "--"]


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [
        ("pink,star,odd\n" + WORDS, True),
        ("pink,star,odd\n" + WORDS * 40, True),
        ("unknown,refused,p\n" + NUMBERS, True),
        ("unknown,?,odd\n" + NUMBERS, True),
        ("0,1,2\n1,1,0\n1,0,1\n", True),
        ("age,height,y\n" + NUMBERS, False),
        ("colour,shape,class\n" + WORDS, False),
        ("D#colour,D#shape,cD#y\n" + WORDS, False),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_a_header_that_is_not_certain_gets_a_note(write, text, is_noted):
    path = write(text)
    assert (f"Line 1 {ASSUMED}. If it is a row" in said(rg.read_table(path))) == is_noted
    assert ASSUMED not in said(rg.read_table(path, header=True))
    assert rg.read_table(path, None, header=False).n_rows == text.count("\n")


@pytest.mark.parametrize("first", ["red,,", "tea,milk,", ",ball,", "Survey,,", "Note:,x,y"])
@pytest.mark.parametrize("in_sheet", [False, True])
def test_a_sparse_first_row_is_no_title_without_a_header(write, first, in_sheet):
    text = f"{first}\n{WORDS}"
    rows = [line.split(",") for line in text.splitlines()]
    path = write(workbook({"data": rows}) if in_sheet else text)
    assert rg.read_table(path, None, header=False).n_rows == 31


def test_a_sparse_first_row_with_a_known_word_is_no_title(write):
    for second in "red,ball,yes", "pink,star,odd":
        assert rg.read_table(write(f"red,,\n{second}\n{WORDS}"), None).n_rows == 32


@pytest.mark.parametrize("title", ["Survey\n", "Survey,,\n,,\n", "# Made today\n", "sep=,\n"])
def test_titles_above_rows_without_names(write, title):
    assert rg.read_table(write(title + WORDS), None, header=False).n_rows == 30


SALES = "shop,n,price,y\nEly,10,1.25,p\nRye,20,2.25,q\nUsk,33,0.5,p\n"


@pytest.mark.parametrize(
    ("last", "n_rows"),
    [
        ("Total,63,4,", 3),
        ("Total,63,$4.01,-", 3),
        ("Grand total:,,4.0,", 3),
        ("Average,21,1.33,", 3),
        ("Total,63,4,\n\nSource: the tills,,,\n\n* not audited,,,", 3),
        ("Total,63,9,", 4),
        ("Total,64,4,", 4),
        ("Total,21,1.33,", 4),
        ("Total,63,4,p", 4),
        ("Total,0,0,", 4),
        ("Average,21.1,1.33,", 4),
        ("average,21,1.33,p", 4),
        ("average,21,,\naverage,21,,", 5),
        ("Total,63,4,\nSum,126,8,", 4),
        ("\nNew York,,,", 4),
    ],
)
def test_a_total_is_one_last_row_whose_figures_add_up(write, pieces, last, n_rows):  # noqa: F811
    assert rg.read_table(write(f"{SALES}{last}\n"), None).n_rows == n_rows


def test_a_middling_row_is_no_mean(write):
    text = "rating,year,y\npoor,2009,1\ngood,2011,3\naverage,2010,2\n"
    assert rg.read_table(write(text)).n_rows == 3


@pytest.mark.parametrize(
    "text",
    [
        "rating,year,note\npoor,2009,x\ngood,2010,\npoor,2011,x\naverage,2010,\n",
        "loss,n,m\npartial,1,0\nnone,0,1\nnone,0,0\ntotal,1,1\n",
    ],
)
def test_a_last_row_of_ordinary_figures_is_no_summary(write, text):
    assert rg.read_table(write(text), None).n_rows == 4


@pytest.mark.parametrize(
    "text",
    [
        "a,y\n1,p\n1.000,q\n2,p\n",
        "a\tb\ty\n95\t0.125\tp\n12.500\t0.5\tq\n",
        "a;day;y\n" + "".join(f"1.200;{n}.10;p\n" for n in range(1, 29)),
        "a,y\n" + "".join(f"{n:,} kg".replace(",", ".") + ",p\n" for n in range(900, 1900, 100)),
    ],
    ids=["whole", "tabs", "days", "units"],
)
def test_a_point_that_may_group_digits_is_an_error(write, text):
    with pytest.raises(rg.InputError, match="decimal="):
        rg.read_table(write(text))
    assert max(decoded(rg.read_table(write(text), decimal=","), "a")) >= 1000


def test_numbers_that_a_sheet_holds_as_text(write):
    def read(beside):
        rows = [["a", "b", "class"], ["1.200", beside, "p"], ["1.300", beside, "q"]]
        return decoded(rg.read_table(write(workbook({"data": rows}))), "a")

    assert (read("0.125"), read("0,125")) == ([1.2, 1.3], [1200, 1300])
    with pytest.raises(rg.InputError, match="decimal="):
        read(0.125)


def test_totals_with_decimal_commas(write):
    assert rg.read_table(write("a;n;y\nu;1.000,5;p\nv;2,25;q\nSumme;1.002,75;\n")).n_rows == 2


def test_a_total_that_stays_is_named_in_errors(write):
    with pytest.raises(rg.InputError, match=r"(?s)missing.*Line 5 says 'Total', but counts"):
        rg.read_table(write(SALES + "Total,70,4,\n"))


@pytest.mark.parametrize(
    ("text", "n_rows"),
    [
        ("0,1\n" + "0,1\n1,0\n1,1\n" * 9, 27),
        ("a,b\n" + "a,b\nb,a\na,a\n" * 9, 27),
        ("age,height,y\n" + "1,2,p\nage,height,y\n" * 9, 9),
        (f"a,b,y\n{WORDS}a,b,y\n{WORDS}", 60),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_row_that_equals_the_names_goes_only_if_they_are_no_values(write, text, n_rows):
    assert rg.read_table(write(text), header=True).n_rows == n_rows


def test_empty_rows_are_counted_in_a_note(write, pieces):  # noqa: F811
    table = rg.read_table(write(f"a,b,class\n,,\n{WORDS}\n , ,\n"))
    assert (table.n_rows, table.notes[0]) == (30, "Left out 2 rows in which every cell is empty.")


MESSY = [["shop", "n"], ["", "kg"], ["Ely", "1"], ["", ""], ["shop", "n"], ["Total", "1"]]


@pytest.mark.parametrize("separator", [*",;\t|", None])
@pytest.mark.parametrize("header", [None, False])
def test_without_guessing_every_row_stays(write, pieces, separator, header):  # noqa: F811
    content = (
        "".join(separator.join(row) + "\n" for row in MESSY)
        if separator
        else workbook({"t": MESSY})
    )
    table = rg.read_table(write(content), None, guess=False, header=header)
    rows = zip(*(decoded(table, name) for name in table.attributes), strict=True)
    assert [[cell or "" for cell in row] for row in rows] == MESSY[header is None :]
    assert (table.attributes, table.notes) == (
        ("shop", "n") if header is None else ("x0", "x1"),
        (),
    )


@pytest.mark.parametrize(
    ("content", "options", "columns"),
    [
        ("1,2\n1,3\n", {}, {"1": [1], "2": [3]}),
        (",a\n0,Yes\n1,yes\n", {}, {"Unnamed: 0": [0, 1], "a": ["Yes", "yes"]}),
        ("a\nYes\nyes\n", {"letter_case": "fold"}, {"a": ["Yes", "Yes"]}),
        ("id\n1\n\n2\n", {}, {"id": [1, None, 2]}),
        (",a.\n,b.\n", {"header": False}, {"x0": [None, None], "x1": ["a.", "b."]}),
        ("a,cD#b\ndiscrete,d\n,class\n", {}, {"a": ["discrete", None], "cD#b": ["d", "class"]}),
        ('"a,b";c\n1,5;u\n', {}, {"a,b": [1.5], "c": ["u"]}),
        ("sep=;\na,b;c\n1;2\n", {}, {"a,b": [1], "c": [2]}),
        ("a b\n1 2\n", {"separator": "space"}, {"a": [1], "b": [2]}),
        ("é,b\n1,2\n".encode("utf-16"), {}, {"é": [1], "b": [2]}),
        ("é,b\n1,2\n".encode("utf-32"), {}, {"é": [1], "b": [2]}),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_without_guessing_cells_are_taken_literally(write, content, options, columns):
    assert contents(rg.read_table(write(content), None, guess=False, **options))[2] == columns


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Survey\n" + CLEAN, "Line 2 .* has 3 cells, but the header on line 1 has 1"),
        (CLEAN + "# A remark\n", "Line 5 .* has 1 cell"),
        ("a,b;c\n1,2;3\n", "Any of ',', ';' .*--separator"),
        ("a;b;y\n1.200;0,125;p\n", "decimal="),
        ("a,y\ncrème brûlée,p\n".encode("cp1252"), "not utf-8 text.*--encoding"),
        ("a,b\n", "header but no rows"),
        ("", "is empty"),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_without_guessing_what_is_unclear_is_an_error(write, content, message):
    with pytest.raises(rg.InputError, match=message):
        rg.read_table(write(content), guess=False)


@pytest.mark.parametrize("name", ["dense.arff", "orange.tab", "no flags.tab", "rseslib.dat"])
def test_without_guessing_declarations_still_hold(write, name):
    path = write(FILES[name], name)
    assert contents(rg.read_table(path, guess=False)) == contents(rg.read_table(path))


def test_the_command_without_guessing(write):
    path = write("id,n,y\n1,1,p\n2,2,q\n3,1,p\n4,2,q\n,,\n5,1,p\n")

    def size(*options):
        facts = json.loads(run("info", str(path), "--no-decision", "--json", *options).stdout)
        return facts["table"]["rows"], facts["table"]["columns"][0]["role"]

    assert size() == (5, "identifier")
    assert size("--no-guess") == (6, "attribute")
    assert size("--no-guess", "--identifiers", "drop") == (6, "identifier")
