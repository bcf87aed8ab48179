"""Tables that a ``.names`` file describes, as C4.5 and C5.0 read them."""

import pytest

import roughgpu as rg
from tests.helpers.generate import contents, decoded
from tests.readers.test_delimited import pieces  # noqa: F401

C45 = "neg, pos. | classes\n\nage: continuous.\nsex: M, F.\n"
C50 = "d.\nage: continuous.\nsex: M, F.\nd: neg, pos.\n"
ROWS = "41,F,neg\n23,M,pos\n46,M,neg\n"
AGE, SEX, CLASSES = [41, 23, 46], ["F", "M", "M"], ["neg", "pos", "neg"]

pytestmark = pytest.mark.usefixtures("pieces")


@pytest.fixture
def read(write):
    def read(description, rows, name="t.data", **options):
        write(description, "t.names")
        return rg.read_table(write(rows, name), **options)

    return read


@pytest.mark.parametrize(
    "rows",
    [
        "41,F,neg.|3733\n23,M,pos.|1442\n46,M,neg.|2965\n",
        "41, F, neg. | one, two\r\n23, M, pos.\r\n46, M, neg | a | b\r\n",
        '| 3 rows\n41,F,neg|5" tall\n  | a, b, c\n23,M,pos|x\n46,M,neg|y',
        ROWS.replace(",", "|"),
    ],
)
def test_comments_in_rows(read, rows):
    table = read(C45, rows)
    assert contents(table)[2] == {"age": AGE, "sex": SEX, "class": CLASSES}


def test_comments_in_rows_without_a_names_file(write):
    table = rg.read_table(write("41,F,neg.|3733\n23,M,pos.|1442\n46,M,neg.|29\n", "t.data"), "last")
    assert contents(table)[2] == {"x0": AGE, "x1": SEX, "x2": CLASSES}


def test_escapes_in_rows(read):
    names = "etc\\., no.\nt: a\\,b, c\\|d, e\\:f, g\\\\.\n"
    table = read(names, "a\\,b,etc\\.\nc\\|d,no.\ne\\:f,etc\\..|x\ng\\\\,no\n")
    assert contents(table)[2] == {"t": ["a,b", "c|d", "e:f", "g\\"], "class": ["etc.", "no"] * 2}


WEIGHTED = C50.replace("d: ", "case weight: continuous.\nd: ")


def test_case_weights(read):
    rows = "41,F,5,neg\n23,M,1,pos\n46,M,9,neg\n"
    table = read(WEIGHTED, rows)
    assert (table.attributes, table.encoded.weights[:3].tolist()) == (("age", "sex"), [5, 1, 9])
    table = read(WEIGHTED + "attributes excluded: case weight.\n", rows)
    assert (table.attributes, table.total_weight) == (("age", "sex"), 3)


@pytest.mark.parametrize(
    "choice",
    [
        "attributes excluded: sex.",
        "attributes excluded:\n  sex, d.",
        "Attributes included: age.",
        "old := age > 30.\nattributes included: age, old.",
    ],
)
def test_excluded_attributes(read, choice):
    assert contents(read(f"{C50}{choice}\n", ROWS))[2] == {"age": AGE, "d": CLASSES}


def test_defined_attributes_are_left_out_by_name(read):
    names = C50.replace("sex:", 'double := age * 2.0.\nlate:= age > "10:30".\nsex:')
    table = read(names, ROWS)
    assert contents(table)[2] == {"age": AGE, "sex": SEX, "d": CLASSES}
    assert "formulas are not worked out: 'double', 'late'" in table.notes[1]


def test_thresholds_are_refused_with_a_cure_that_works(read):
    names = "age: 30, 45.\nage: continuous.\nsex: M, F.\nd: neg, pos.\n"
    with pytest.raises(rg.InputError, match=r"thresholds.*entry to 'age\.'.*cuts="):
        read(names, ROWS)
    table = read(names.replace("age: 30, 45.", "age."), ROWS, cuts={"age": [30, 45]})
    assert list(map(str, decoded(table, table.decision))) == ["[30, 45)", "< 30", ">= 45"]


def test_cases_without_classes(read, write):
    rules = rg.induce_rules(read(C45, ROWS))
    cases = "23,M,?\n?,?,?\n41,F,? | new\n"
    assert decoded(read(C45, cases, "t.cases", decision=None), "sex") == ["M", None, "F"]
    assert rules.predict(write(cases, "t.cases")).tolist() == ["pos", "neg", "neg"]


@pytest.mark.parametrize(
    ("names", "rows", "message"),
    [
        (C45 + "more: continuous.\n", ROWS, "no column names.*describes 4 columns, not 3"),
        (C50 + "attributes excluded: size.\n", ROWS, "no column names.*excludes 'size'"),
        ("Title: A study\n", ROWS + "1,2\n", "Line 4 .* 2 cells.*t.names was not used"),
    ],
)
def test_an_error_says_why_the_names_were_not_used(read, names, rows, message):
    with pytest.raises(rg.InputError, match=f"(?s){message}"):
        read(names, rows)


def test_prose_beside_a_table_changes_none_of_its_cells(read):
    table = read("Title: A study\n", '1,"a|b",p\n2,c\\d,q\n', decision="last")
    assert decoded(table, "x1") == ["a|b", "c\\d"]


def test_without_guessing_only_given_names_are_used(read, tmp_path):
    assert read(C45, ROWS, guess=False, header=False, decision=2).attributes == ("x0", "x1")
    table = read(C45, ROWS, guess=False, names=tmp_path / "t.names")
    assert contents(table)[2] == {"age": AGE, "sex": SEX, "class": CLASSES}
