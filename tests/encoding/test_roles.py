"""Which column is the decision, and which are identifiers."""

import uuid

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg

ROWS = 60
rng = np.random.default_rng(0)
SCATTERED = rng.choice(10**6, ROWS, replace=False)

COLUMNS = [
    (True, "who", [f"person {n}" for n in SCATTERED]),
    (True, "who", [f"n{n}" for n in range(ROWS - 2)] + ["n1", None]),
    (True, "mail", [f"a.long.start.{n}@a.long.end" for n in SCATTERED]),
    (True, "token", [uuid.UUID(int=int(n)) for n in SCATTERED]),
    (True, "code", [f"{n:04}" for n in range(ROWS)]),
    (True, "order_id", [f"A{n // 2}" for n in range(ROWS)]),
    (True, "day", [f"D{n}" for n in range(1, 9)]),
    (True, "who", ["P01", "P02", "P04", "P05"]),
    (True, "Person", ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]),
    (True, "Lp.", [1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12]),
    (True, "U", range(1, 6)),
    (True, "SUBJID", SCATTERED),
    (False, "Platelet number", SCATTERED),
    (False, "acid", SCATTERED),
    (True, "Name", ["Ann", "Bo", "Cy", "Di", "Ed"]),
    (True, "n", range(ROWS)),
    (True, "n", rng.permutation(ROWS) + 1001),
    (True, "n", np.arange(1.0, 9)),
    (True, "n", np.delete(np.arange(5555, 5855), [3, 50])),
    (True, "ID", np.arange(ROWS) // 2),
    (True, "mail", [f"{n % 850}@example.org" for n in range(1000)]),
    (True, "mail", [f"{n}@example.org" if n % 3 else None for n in range(ROWS)]),
    (True, "x", range(1, 25)),
    (True, "x", range(5555, 6100)),
    (True, "No", range(1, 9)),
    (True, "Patient", range(1, 7)),
    (True, "Invoice No", SCATTERED),
    (True, "transactionid", SCATTERED),
    (False, "ID", np.arange(ROWS) // 10),
    (False, "ID", np.arange(ROWS) % 2),
    (False, "diagnosis_id", np.arange(100_000) % 25),
    (False, "id", [f"ward {n % 25}" for n in range(1000)]),
    (False, "year", range(2000, 2024)),
    (False, "year", range(1801, 2024)),
    (False, "dose", range(1, 9)),
    (False, "month", range(1, 13)),
    (False, "NO", SCATTERED % 5000),
    (False, "triglycerid", SCATTERED % 5000),
    (False, "price index", SCATTERED),
    (False, "town", [f"town {n % 40}" for n in range(ROWS)]),
    (False, "colour", ["red", "green", "blue", "pink", "grey", "teal", "red", "blue"]),
    (True, "PassengerId", SCATTERED),
    (True, "patient_id", SCATTERED // 2 * 2 % 50),
    (True, "Sample code number", SCATTERED),
    (True, "id", [10**30 + int(n) for n in SCATTERED]),
    (False, "income", SCATTERED),
    (False, "paid", SCATTERED),
    (False, "age", range(20, 60)),
    (False, "even", range(0, 2 * ROWS, 2)),
    (False, "level", [1, 2, 3, 4]),
    (False, "region_id", np.arange(ROWS) % 4),
    (False, "ring number", np.arange(ROWS) % 25),
    (False, "id_ratio", SCATTERED / 7),
    (False, "town", [f"town {n % 25}" for n in range(ROWS)]),
    (False, "colour", ["red", "green", "blue", "pink"]),
    (False, "remark", [f"see {n}" for n in range(12)] + [None] * 48),
    (False, "when", pd.date_range("2024-01-01", periods=ROWS)),
]


@pytest.mark.parametrize(("is_identifier", "name", "values"), COLUMNS, ids=lambda v: str(v)[:12])
@pytest.mark.parametrize("origin", ["frame", "file"])
def test_identifiers(write, origin, is_identifier, name, values):
    frame = pd.DataFrame({name: list(values), "a": "x", "class": "p"})

    def read(**options):
        if origin == "frame":
            return rg.DecisionTable.from_frame(frame, **options)
        return rg.read_table(write(frame.to_csv(index=False)), **options)

    table = read()
    assert table.attributes == (("a",) if is_identifier else (name, "a"))
    assert table.encoded.sizes[-1] == 1
    assert (
        any(f"{name!r} was set aside" in n and "nominal=" in n for n in table.notes)
        == is_identifier
    )
    assert read(nominal=name).attributes == read(identifiers="keep").attributes == (name, "a")


@pytest.mark.parametrize("cells", [[*range(50, 64), "unknown"], [f"{n} kg" for n in range(50, 64)]])
def test_a_few_measurements_are_no_identifier(write, cells):
    path = write("weight,class\n" + "".join(f"{cell},p\n" for cell in cells))
    assert rg.read_table(path).attributes == ("weight",)


@pytest.mark.parametrize("origin", ["frame", "file"])
def test_identifiers_go_by_weight(write, origin):
    def attributes(frame):
        if origin == "frame":
            return rg.DecisionTable.from_frame(frame, weights="n").attributes
        return rg.read_table(write(frame.to_csv(index=False)), weights="n").attributes

    cities = ["Ely", "Rye", "Deal", "Bath", "York", "Hull", "Looe", "Ware"]
    assert attributes(pd.DataFrame({"city": cities, "n": 500, "y": "p"})) == ("city",)
    rows = np.arange(100)
    people = {"mail": [f"{n}@example.org" for n in rows], "a": 1, "n": (rows < 40) * 1, "y": "p"}
    assert attributes(pd.DataFrame(people)) == ("a",)


def test_fractions_of_a_row_are_no_copies_of_it():
    X = pd.DataFrame({"who": list(map(str, SCATTERED)), "a": np.arange(ROWS) % 2})
    fitted = rg.ReductSelector().fit(X, X.a, sample_weight=rng.random(ROWS) * (SCATTERED % 3))
    assert fitted.reduct_.attributes_before == 1


def test_arrays_have_no_identifiers():
    frame = pd.DataFrame({"id": range(ROWS), "who": list(map(str, SCATTERED))})
    for X in (frame, frame.to_numpy()):
        assert len(rg.DecisionTable.from_arrays(X, frame.id % 2).attributes) == 2


def test_an_identifier_is_not_guessed_to_be_the_decision():
    frame = pd.DataFrame({"sick": SCATTERED % 2, "who": list(map(str, SCATTERED))})
    with pytest.raises(rg.InputError, match="'who', does not look like a decision"):
        rg.DecisionTable.from_frame(frame)
    assert len(rg.DecisionTable.from_frame(frame, "who").classes) == ROWS


@pytest.mark.parametrize(
    ("names", "options", "decision", "note"),
    [
        ("a b c", {}, "c", "Using the column 'c' as the decision, because it is the last."),
        ("a Target c", {}, "Target", "because of its name. It is not the last column, 'c'"),
        ("a subclass class_a", {}, "class_a", "it is the last"),
        ("label b class", {"ignore": "first"}, "class", "because of its name."),
        ("a b c", {"decision": "first"}, "a", "the first column"),
        ("a b c", {"decision": "last", "weights": 2}, "b", "the last column"),
        ("a b c", {"decision": 1}, "b", "column 1, counting from 0"),
        ("a b c", {"decision": "1"}, "b", "column 1, counting from 0"),
        ("a first c", {"decision": "first"}, "first", ""),
        ("2 b c", {"decision": 2}, "2", ""),
    ],
)
def test_the_decision(names, options, decision, note):
    table = rg.DecisionTable.from_frame(pd.DataFrame([[1, 1, 1]], columns=names.split()), **options)
    assert table.decision == decision
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Any of 'Class', 'label' could be the decision"),
        ({"decision": 3}, "Unknown column '3'"),
        ({"decision": -1}, "Unknown column '-1'"),
        ({"decision": "a", "ignore": 0}, "is the decision"),
    ],
)
def test_no_clear_decision(options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.DecisionTable.from_frame(pd.DataFrame({"a": [0], "Class": 1, "label": 2}), **options)


def test_a_reduct_or_an_iterator_stands_for_its_names():
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "c": 0, "y": [0, 1, 0, 1]})
    table = rg.DecisionTable.from_frame(frame)
    reduct = rg.reduce(table, keep=iter(["b"]))
    assert reduct.attributes == rg.reduce(table, keep=reduct).attributes == ("a", "b")
    assert rg.ReductSelector(keep=reduct).fit(frame[["a", "b", "c"]], frame.y).support_.sum() == 2
    assert rg.DecisionTable.from_frame(frame, ignore=reduct).attributes == ("c",)
