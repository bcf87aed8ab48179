"""The formats that declare types and roles, and those that are not text."""

import gzip
import re
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughgpu as rg
from tests.helpers.format_files import (
    ARFF,
    BINARY,
    C45_NAMES,
    FILES,
    FRAME,
    READ,
    SHEET,
    SHEET_READ,
    workbook,
)
from tests.helpers.generate import contents, decoded, zipped


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
def test_declared_types_roles_and_missing_marks(write, name, saved):
    assert contents(rg.read_table(write(saved(FILES[name]), name))) == (
        ("code", "size"),
        "kind",
        READ,
    )


def test_options_overrule_declarations(write):
    path = write(FILES["orange.tab"], "t.tab")
    table = rg.read_table(path, "code", numeric="code", nominal=["note", "size"], on_missing="drop")
    assert contents(table)[2] == {"kind": ["a"], "note": ["x"], "size": ["7"], "code": [1]}
    assert rg.read_table(path, letter_case="fold").classes == ("B", "a")


def test_several_declared_decisions(write):
    path = write(FILES["keel.dat"].replace("@outputs kind", "@outputs kind, spare"))
    with pytest.raises(rg.InputError, match="Any of 'kind', 'spare'"):
        rg.read_table(path)
    assert rg.read_table(path, "kind").attributes == ("code", "size")


def test_keel_takes_what_is_no_input_for_outputs(write):
    path = write(FILES["keel.dat"].replace("@outputs kind\n", ""))
    with pytest.raises(rg.InputError, match="Any of 'kind', 'spare'"):
        rg.read_table(path)


def test_unquoted_spaces_and_per_cent_signs_that_the_header_allows(write):
    header = (
        "@relation r\n@attribute s string\n@attribute n real\n@attribute k {5%, 5, a b}\n@data\n"
    )
    for end in "", ",{1}":
        table = rg.read_table(write(header + f"New York,,5%{end}\n50%,1.200,a b\n"), None)
        assert contents(table)[2] == {
            "s": ["New York", "50%"],
            "n": [None, 1.2],
            "k": ["5%", "a b"],
        }


SEPARATORS = st.sampled_from([",", " ", "\t", ",,", " , ", ", ,"])
CELLS = st.sampled_from(["1", "234", "?"]), st.sampled_from(["u", "'a b'", '"x,y"', "'5%'", "?"])
ENDS = st.sampled_from(["", ",", "%so", " % a,b", "%it's", "%{x}", " {1}", ",{ 1 },"])


@given(st.lists(st.tuples(CELLS[0], SEPARATORS, CELLS[0], SEPARATORS, CELLS[1], ENDS), min_size=1))
def test_rows_as_weka_splits_them(write, rows):
    header = "@relation r\n@attribute a real\n@attribute b real\n@attribute k {u,'a b','x,y','5%'}"
    table = rg.read_table(write("\n".join([header, "@data", *map("".join, rows)])), None)
    for name, j, value in ("a", 0, int), ("b", 2, int), ("k", 4, lambda cell: cell.strip("'\"")):
        assert decoded(table, name) == [None if row[j] == "?" else value(row[j]) for row in rows]


def test_escapes_as_java_reads_them(write):
    path = write("@relation r\n@attribute s string\n@data\n" + r"'\101\b\%\\7'")
    assert decoded(rg.read_table(path, None), "s") == ["A\b%\\7"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("D#2nd,x", ("2nd", "x")),
        ("C#1,cD#2", ("1", "2")),
        ("C#Developer,x", ("C#Developer", "x")),
        ("C#4,D#4", ("C#4", "D#4")),
        ("C#m,D#m", ("C#m", "D#m")),
    ],
)
def test_which_names_have_orange_prefixes(write, header, names):
    assert rg.read_table(write(header + "\n1,2\n3,4\n"), None).attributes == names


@pytest.mark.parametrize("rows", ["d,d\nm,c\nx,y", "c,d\nm,c\nx,y", "u v,x y\nq=1,q=2\nu w,x z"])
def test_rows_that_only_resemble_an_orange_header(write, rows):
    assert rg.read_table(write("a,b\n" + rows), None, header=True).n_rows == 3


def test_a_declared_number_has_a_decimal_point(write):
    path = write("a\ty\nc\td\n\tclass\n1.200\tp\n5.100\tq\n", "t.tab")
    assert decoded(rg.read_table(path), "a") == [1.2, 5.1]


def test_a_packed_table_whose_name_starts_as_a_documents(write):
    packed = zipped({"licences.csv": "a,class\nu,p\nv,q\n", "LICENSE.txt": "", "README": ""})
    assert rg.read_table(write(packed, "t.zip")).n_rows == 2


def test_declared_weights(write):
    arff = rg.read_table(write(ARFF + "1,7,a,{3}\n{2 b}, {2}\n2,7,a\n"))
    orange = rg.read_table(write("a\tkind\tw\nd\td\tc\n\t\tweight\nx\ta\t3\nx\tb\t2\ny\ta\t1\n"))
    for table in arff, orange:
        assert (table.decision, table.encoded.weights[:3].tolist()) == ("kind", [3, 2, 1])


def test_arff_dates_and_what_an_omitted_cell_is(write):
    header = "@relation r\n@attribute s string\n@attribute d date 'dd/MM/yy'\n@attribute t date\n"
    rows = "@data\n'?',01/02/24,2024-01-02T03:04:05\n{}\n"
    assert contents(rg.read_table(write(header + rows), None))[2] == {
        "s": ["?", ""],
        "d": [date(2024, 2, 1), date(1970, 1, 1)],
        "t": [datetime(2024, 1, 2, 3, 4, 5), datetime(1970, 1, 1)],
    }


def test_c45_names(write):
    rows = "|A comment\n1, 007, a.\n2, ?, B\n| Another\n?, .5, b.\n"
    path = write(rows, "set-part1.test")
    with pytest.raises(rg.InputError, match="no column names"):
        rg.read_table(write(rows.replace("| Another\n", ""), "set.data"))
    other = write(C45_NAMES, "other.names")
    packed = write(zipped({"set.data": rows, "set.names": C45_NAMES, "Index": ""}), "set.zip")
    tables = [rg.read_table(path, names=other), rg.read_table(packed)]
    write(C45_NAMES, "set.names")
    for table in (*tables, rg.read_table(path)):
        assert list(contents(table)[2].values()) == list(READ.values())
        assert (table.attributes, table.decision) == (("code", "size"), "class")


def test_c50_names_with_the_class_among_the_attributes(write):
    write("kind.\nkind: a, b.\nwho: label.\nsize\\: cm: continuous.\n", "t.names")
    table = rg.read_table(write("a,x,1\nb,x,2\na,y,N/A\n", "t.data"))
    assert contents(table)[2] == {"size: cm": [1, 2, None], "kind": ["a", "b", "a"]}


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ("1. Title: Mushrooms\n\n2. Sources: a book\n", "not in the format|does not list"),
        (C45_NAMES + "more: continuous.\n", "describes 4 columns, not 3"),
        ("p, q.\ncode: 1, 2.\nsize: continuous.\n", "does not list the classes"),
    ],
)
def test_names_that_do_not_fit_are_not_used(write, names, reason):
    given, path = write(names, "t.names"), write("1,7,a.\n2,8,a.\n", "t.data")
    table = rg.read_table(path, "last")
    assert (table.attributes, table.classes) == (("x0", "x1"), ("a",))
    assert re.search(reason, table.notes[0])
    with pytest.raises(rg.InputError, match=reason):
        rg.read_table(path, names=given)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,7,c\n", "'kind' has 'c' in line 6, which the header does not declare"),
        (ARFF + "1,7,a\n1,big,a\n", "holds numbers, but line 7 has 'big'"),
        (ARFF + "1,7\n", "Line 6 .* has 2 cells, but the header has 3"),
        (ARFF + "1,7,'a\n", "Line 6 .* quotes that do not pair up"),
        (ARFF + "{0 1, 3 a}\n", "Line 6 .* index 3"),
        (ARFF + "{0 1, 0 2}\n", "Line 6 .* index 0"),
        (ARFF + "{0 1, 2\n", "Line 6 .* does not close it"),
        (ARFF + "{0 1, 2}\n", "Line 6 .* an index and a value"),
        (ARFF, "no rows"),
        ("% Notes\nthat go on\n" + ARFF + "1,7,a\n", "Line 2 .* header of an ARFF file"),
        (ARFF.strip() + " 1,7,a\n2,7,a\n", "Line 5 .* after @data"),
        (ARFF.replace(" real", "") + "1,7,a\n", "Line 3 .* without a type"),
        (ARFF + "1,7,a,9\n", "Line 6 .* has 4 cells"),
        (ARFF + "1,7,a,{0.5}\n", "line 6 is fractional"),
        ('TABLE "t"\nATTRIBUTES 1\n a symbolic\nOBJECTS 1\nx\n', "RSES format"),
        ("<html><body><table>\n<tr><td>1</td></tr>\n</table>", "is HTML"),
        ('\n<meta charset="utf-8">\n<TABLE border=1>\n<tr><td>1</td></tr>', "is HTML"),
        ('<?xml version="1.0"?>\n<Workbook>\n</Workbook>', "is XML"),
        ('{"a":1,"y":"p"}\n{"a":2,"y":"q"}\n', "is JSON"),
        (ARFF.replace("@data", ""), "needs @data"),
        (ARFF.replace("real", "relational"), "Line 3 .* type 'relational'"),
        (ARFF.replace("@data", "@outputs sort\n@data"), "Line 5 .* names 'sort'"),
        ("a\tb\ty\nd\treal\td\n\t\tclass\nx\t1\tp\n", "line 2 has the type 'real'"),
        ("\\beginheader\na n\n\\endheader\n1\n", "Line 2 .* has 'n', which is none of"),
        ("\\beginheader\na decision\n\\endheader\n1\n", "Line 2 .* numeric or nominal"),
        ("\\beginheader\na numeric\n", "needs .endheader"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_bad_declared_files(write, content, message):
    with pytest.raises(rg.InputError, match=message):
        rg.read_table(write(content))


@pytest.mark.parametrize("kind", BINARY)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"table": data})])
def test_parquet_and_feather_keep_their_types(write, kind, pack):
    table = rg.read_table(write(pack(BINARY[kind]), "any name"), "kind")
    assert contents(table) == contents(rg.DecisionTable.from_frame(FRAME, "kind"))
    assert decoded(table, "code") == READ["code"]


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": SHEET},
        {"data": [[], [None, "Survey"], [], *([None, *row] for row in SHEET)]},
        {
            "read me": [["Made today"], ["By the shop"]],
            "data": SHEET,
            "codes": [["a", 1], ["b", 2]],
        },
    ],
)
def test_workbooks(write, sheets):
    assert contents(rg.read_table(write(workbook(sheets), "t.xlsx")))[2] == SHEET_READ


def test_true_numbers_keep_their_points(write):
    rows = [["v", "w", "class"], [1.125, "1,2", "a"], [3, "2,3", "b"]]
    assert decoded(rg.read_table(write(workbook({"data": rows}))), "v") == [1.125, 3]


def test_orange_headers_with_a_blank_row(write):
    lists, untyped = "a\ty\nx z\tp q\n\t\nx\tp\nz\tq\n", "y\ta\n\t\nclass\t\np\tx\nq\tz\n"
    for text in lists, untyped:
        assert contents(rg.read_table(write(text, "t.tab"))) == (
            ("a",),
            "y",
            {"a": [*"xz"], "y": [*"pq"]},
        )


def test_names_that_fit_outweigh_a_first_row_that_looks_like_names(write):
    write("bad, good.\nprice: high, low.\ndoors: 2, 3, 5more.\n", "car.names")
    rows = "high,5more,bad\nlow,3,good\nlow,2,good\n"
    assert rg.read_table(write(rows, "car.data")).n_rows == 3
    with pytest.raises(rg.InputError, match="'lwo' in line 4"):
        rg.read_table(write(rows + "lwo,2,good\n", "car.data"))


def test_choosing_a_sheet(write):
    path = write(workbook({"codes": [["a", "b"], ["c", 2]], "data": SHEET}), "t.xlsx")
    with pytest.raises(rg.InputError, match=r"Any of the sheets 'codes', 'data'.*--sheet"):
        rg.read_table(path)
    with pytest.raises(rg.InputError, match="Did you mean 'data'"):
        rg.read_table(path, sheet="Data")
    assert rg.read_table(path, sheet="data").n_rows == 3


def test_merged_cells_and_row_numbers_in_a_sheet(write):
    rows = [[], [None, "land", "class"], [None, "x", "p"], [None, None, "q"], [None, "y", None]]
    path = write(workbook({"data": rows}, ["B3:B4"]), "t.xlsx")
    assert decoded(rg.read_table(path, "land"), "land") == ["x", "x", "y"]
    with pytest.raises(rg.InputError, match="missing in 1 row, first in row 5"):
        rg.read_table(path)


texts = st.text("ab ,'\"%\\{}?\n\té", max_size=4)
rows = st.lists(st.tuples(texts | st.none(), st.sampled_from([0, -1.5, 7, None])), min_size=1)


@given(name=texts, rows=rows, sparse=st.booleans(), quote=st.sampled_from("'\""))
def test_arff_written_then_read(write, name, rows, sparse, quote):
    def cell(value):
        if not isinstance(value, str):
            return "?" if value is None else str(value)
        return quote + re.sub(r"""(['"\\])""", r"\\\1", value).replace("\n", r"\n") + quote

    def line(row):
        entries = (f"{j} {cell(value)}" for j, value in enumerate(row) if value != 0)
        return "{" + ", ".join(entries) + "}" if sparse else ",".join(map(cell, row))

    values = ",".join(map(cell, {"x", *(text for text, _ in rows if text is not None)}))
    header = f"@relation r\n@attribute {cell(name)} {{{values}}}\n@attribute n real\n@data\n"
    table = rg.read_table(write(header + "\n".join(map(line, rows))), None, identifiers="keep")
    assert list(zip(decoded(table, name), decoded(table, "n"), strict=True)) == rows


plain_rows = st.lists(
    st.tuples(st.sampled_from(["1", "01", "x", "X", None]), st.sampled_from([0, -1.5, None])),
    min_size=1,
)
HEADERS = {
    "orange": ("a\tn\tclass\nd\tc\td\n\t\tclass\n", "\t", ""),
    "rseslib": ("\\beginheader\na nom\nn num\nclass dec nom\n\\endheader\n", " ", "?"),
    "keel": (
        ARFF[:12] + "@attribute a {1,01,x,X}\n@attribute n real\n@attribute class {p}\n@data\n",
        ", ",
        "<null>",
    ),
    "c45": ("", ",", "?"),
}


@pytest.mark.parametrize("kind", HEADERS)
@given(rows=plain_rows)
def test_other_formats_written_then_read(write, kind, rows):
    header, separator, gap = HEADERS[kind]
    lines = (separator.join(gap if v is None else str(v) for v in (*row, "p")) for row in rows)
    write("p.\na: 1, 01, x, X.\nn: continuous.\n", "t.names")
    table = rg.read_table(write(header + "\n".join(lines), "t.data"))
    assert list(zip(decoded(table, "a"), decoded(table, "n"), strict=True)) == rows
