"""Which cells are missing: marks by column, question marks and bytes in frames, and classes."""

import io
import itertools
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.io import arff

import roughgpu as rg
from roughgpu.columns.missing_marks import CommandMark
from tests.helpers.generate import contents, decoded

LOANS = pd.DataFrame(
    {"debt": [-99, 5, 7], "gain": [-99, 0, 1], "job": ["none", "n=0", "cook"], "y": [0, 1, 1]}
)


@pytest.fixture(params=["frame", "file", "parquet"])
def read(request, write):
    numbers = itertools.count()

    def read(frame, **options):
        if request.param == "frame":
            return rg.DecisionTable.from_frame(frame, **options)
        content = frame.to_csv(index=False) if request.param == "file" else frame.to_parquet()
        return rg.read_table(write(content, f"{next(numbers)}.data"), **options)

    return read


def gaps(table):
    """The rows of each attribute's missing cells."""
    cells = {name: decoded(table, name) for name in table.attributes}
    rows = {name: [i for i, v in enumerate(cells[name]) if v is None] for name in cells}
    return {name: found for name, found in rows.items() if found}


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ({"debt": -99}, {"debt": [0]}),
        ({"debt": ["-99", 7.0], "job": "none"}, {"debt": [0, 2], "job": [0]}),
        ({0: -99, "debt": 5}, {"debt": [0, 1]}),
        (["cook", {"gain": -99}, {"gain": 1}], {"gain": [0, 2], "job": [2]}),
        ("debt=-99", {}),
        (CommandMark("debt=-99"), {"debt": [0]}),
        (CommandMark("n=0"), {"job": [1]}),
        (CommandMark("job=n=0"), {"job": [1]}),
        (CommandMark("<=0"), {}),
    ],
)
def test_marks_by_column(read, missing, expected):
    assert gaps(read(LOANS, missing=missing)) == expected


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        ({"dept": -99}, "Unknown column 'dept'. Did you mean 'debt'"),
        (CommandMark("dept=-99"), "(?s)text of no cell.*Did you mean 'debt'"),
        ({"debt": {-99: 1}}, "one value"),
        ([[-99]], "one value"),
    ],
)
def test_bad_marks(read, missing, message):
    with pytest.raises(rg.InputError, match=message):
        read(LOANS, missing=missing)


def test_a_column_may_have_an_equals_sign_in_its_name(read):
    table = read(LOANS.rename(columns={"debt": "a=b"}), missing=CommandMark("a=b=-99"))
    assert gaps(table) == {"a=b": [0]}


def test_each_fold_is_binned_without_a_columns_marks(read):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(-5, 60, (200, 2)).clip(-1), columns=["debt", "gain"])
    frame["y"] = (frame.debt + frame.gain > 50).astype(int)
    frame.loc[::9, "y"] = -1
    clean = frame[frame.y >= 0].assign(debt=lambda rows: rows.debt.where(rows.debt >= 0))
    marked = read(frame, missing={"debt": -1, "y": -1}, missing_class="drop")
    found, expected = (rg.evaluate(table, classifiers=["tree"]) for table in (marked, read(clean)))
    assert found.notes == expected.notes
    assert found.to_frame().accuracy.tolist() == expected.to_frame().accuracy.tolist()


@pytest.mark.parametrize("on_missing", ["keep", "drop", "fill"])
@pytest.mark.parametrize("seed", range(5))
def test_dropping_rows_without_a_class_equals_never_having_them(read, on_missing, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": rng.random(90), "word": rng.choice(list("abc"), 90)})
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    frame["y"] = pd.Series(rng.choice(["p", "q"], 90)).mask(rng.random(90) < 0.4)
    frame.insert(0, "who", pd.Series([f"n{i}" for i in range(90)]).where(frame.y.notna(), "-"))
    with pytest.raises(rg.InputError, match="missing_class='drop'"):
        read(frame)
    table = read(frame, missing_class="drop", on_missing=on_missing)
    classed = frame.dropna(subset="y")
    assert contents(table) == contents(read(classed, on_missing=on_missing))
    left = classed.dropna() if on_missing == "drop" else classed
    assert table.input_rows.tolist() == left.index.tolist()
    note = f"Dropped {90 - len(classed)} rows without a class, which leaves {len(classed)}."
    assert note in table.notes


def test_nothing_or_everything_to_drop(read):
    assert read(LOANS, missing_class="drop").input_rows is None
    assert read(LOANS, decision=None, missing_class="drop").n_rows == 3
    with pytest.raises(rg.InputError, match="No row has a class"):
        read(LOANS, missing={"y": [0, 1]}, missing_class="drop")


TYPED = "size,few,word,y\n" + "".join(
    f"{'?' if n % 7 == 0 else n / 4},{'?' if n == 3 else n % 3},{'uv'[n % 2]},{'pq'[n > 20]}\n"
    for n in range(40)
)


def frames():
    def polars():
        return pytest.importorskip("polars").read_csv(io.StringIO(TYPED))

    def pandas(**options):
        return pd.read_csv(io.StringIO(TYPED), **options)

    def mixed():
        cells = pandas(na_values="?").astype(object)
        return cells.where(cells.notna(), "?")

    yield from (pandas, polars, mixed)
    yield lambda: pa.table(pandas())
    yield lambda: pandas(dtype_backend="pyarrow")
    yield lambda: pandas().replace("?", " ?")


@pytest.mark.parametrize("on_missing", ["keep", "drop", "fill"])
@pytest.mark.parametrize("make", list(frames()))
def test_a_question_mark_among_numbers_is_missing_as_in_a_file(write, make, on_missing):
    found = rg.DecisionTable.from_frame(make(), on_missing=on_missing)
    expected = rg.read_table(write(TYPED), on_missing=on_missing)
    assert contents(found) == contents(expected)
    assert (found.cuts, found.notes) == (expected.cuts, expected.notes)
    assert list(found.cuts) == ["size"]


def test_question_marks_in_arrays_folds_and_estimators():
    raw, clean = (pd.read_csv(io.StringIO(TYPED), na_values=marks) for marks in (None, "?"))
    X, y = raw.drop(columns="y"), raw.y
    expected = rg.DecisionTable.from_frame(clean)
    for rows in X.to_numpy(), X.to_numpy(str), X.to_numpy().tolist():
        assert rg.DecisionTable.from_arrays(rows, y).cuts == {"x0": expected.cuts["size"]}
    binned = rg.Discretizer().fit_transform(X)["size"]
    assert binned.equals(rg.Discretizer().fit_transform(clean)["size"])
    classifier = pickle.loads(pickle.dumps(rg.RuleClassifier().fit(X, y)))
    assert classifier.predict(X).tolist() == rg.induce_rules(expected).predict(clean).tolist()
    for on_missing in "keep", "drop":
        tables = (rg.DecisionTable.from_frame(rows, on_missing=on_missing) for rows in (raw, clean))
        found, wanted = (rg.evaluate(table, folds=2, classifiers=["tree"]) for table in tables)
        assert found.notes == wanted.notes
        assert found.to_frame().accuracy.tolist() == wanted.to_frame().accuracy.tolist()


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1", "?", "NA", "", None, ".5"], {}, [1, None, None, None, None, 0.5]),
        (["1", "n.a.", "2"], {"missing": {"a": "n.a."}}, [1, None, 2]),
        ([str(2**60 + 1), "?", 2**60], {}, [2**60 + 1, None, 2**60]),
        (["1", "2"], {}, ["1", "2"]),
        (["1", "nan", ""], {}, ["1", "nan", ""]),
        (["1", "-9"], {"missing": -9}, ["1", None]),
        (["1", "?"], {"nominal": "a"}, ["1", "?"]),
        (["007", "7", "?"], {}, ["007", "7", "?"]),
        (["1", "many", "?"], {}, ["1", "many", "?"]),
        (pd.Categorical(["1", "?"]), {}, ["1", "?"]),
        (pd.arrays.ArrowExtensionArray(pa.array(["1", "?"]).dictionary_encode()), {}, ["1", "?"]),
        ([b"caf\xc3\xa9", b"?", b"1"], {}, ["café", None, "1"]),
        ([b"u", b"v"], {"missing": b"v"}, ["u", None]),
        ([b"\xff", b"u"], {}, [b"\xff", b"u"]),
    ],
)
def test_what_stays_text_in_a_frame(cells, options, values):
    table = rg.DecisionTable.from_frame(pd.DataFrame({"a": cells}), None, **options)
    assert decoded(table, "a") == values
    assert any("missing='?'" in note for note in table.notes) == ("?" in values)


def test_a_frame_from_scipy_equals_its_arff_file(write):
    header = "@relation r\n@attribute a {hi,lo}\n@attribute b {1,2}\n@attribute y {p,q}\n@data\n"
    path = write(header + "hi,1,p\nlo,?,q\n?,2,p\nlo,2,q\n", "rows.arff")
    frame = pd.DataFrame(arff.loadarff(path)[0])
    table = rg.DecisionTable.from_frame(frame)
    assert contents(table) == contents(rg.read_table(path))
    for rules in map(rg.induce_rules, (table, rg.read_table(path))):
        assert "".join(rules.predict(path)) == "".join(rules.predict(frame)) == "pqpq"
    assert decoded(rg.DecisionTable.from_arrays(np.array([[b"u"], [b"v"]])), "x0") == ["u", "v"]


@pytest.mark.parametrize("name", ["hepatitis", "dermatology", "breast-w", "heart-c", "vote"])
def test_real_tables_are_the_same_through_pandas(shared, name):
    path = shared / f"data/uci/{name}.csv"
    frame, expected = pd.read_csv(path), rg.read_table(path, "last")
    table = rg.DecisionTable.from_frame(frame, "last")
    assert (table.cuts, table.encoded.sizes) == (expected.cuts, expected.encoded.sizes)
    assert rg.reduce(table).attributes == rg.reduce(expected).attributes
    assert contents(rg.DecisionTable.from_frame(frame, "last", missing="?")) == contents(expected)


@pytest.mark.parametrize("word", ["-", "n.a.", ""])
def test_a_word_among_the_numbers_of_a_frame_gets_a_note(word):
    frame = pd.DataFrame({"a": [word, *map(str, range(29))] * 2, "y": [0, 1] * 30})

    def is_noted(**options):
        notes = rg.DecisionTable.from_frame(frame, **options).notes
        return any("among its numbers" in note for note in notes)

    assert (is_noted(), is_noted(missing=word), is_noted(nominal="a")) == (True, False, False)


def test_a_question_mark_among_bytes_that_are_no_text_is_missing():
    frame = pd.DataFrame({"a": [b"?", b"h\xe9"], "y": [0, 1]})
    assert rg.DecisionTable.from_frame(frame).domains["a"].values == (b"h\xe9", None)
