"""A search that resumes gives what a fresh one does, and a reduct names the rows that break it."""

import json
import pickle

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.reducts.criteria import PRESERVED
from roughgpu.reducts.incremental import resuming, sums
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers.commands import run
from tests.helpers.generate import random_arrays, table_of
from tests.oracles import new_rows


@pytest.fixture
def always_resuming(monkeypatch):
    monkeypatch.setattr(resuming, "MIN_ROWS", 0)
    monkeypatch.setattr(resuming, "SUMS_A_BYTE", 1000)
    monkeypatch.setattr(sums, "ROWS_A_COUNTER", 1)


def in_two_parts(X, y, n_old, weights=None):
    """The table of the first rows, and that with the others appended."""
    parts = [
        (X[rows], None if y is None else y[rows], None if weights is None else weights[rows])
        for rows in (slice(n_old), slice(n_old, None))
    ]
    table = table_of(*parts[0][:2], weights=parts[0][2])
    return table, table.append(*parts[1][:2], weights=parts[1][2])


def noisy(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (n_rows, 7))
    return X, ((X[:, 1] + X[:, 4]) % 4 < 2) ^ (X[:, 2] == 0) ^ (rng.random(n_rows) < 0.05)


def weights_for(seed, n_rows):
    return (np.arange(n_rows) * seed + 1) % 4 if seed % 2 else None


def check_resumed(table, start, **options):
    resumed, fresh = rg.reduce(table, start=start, **options), rg.reduce(table, **options)
    assert resumed.to_dict() | {"proof": None} == fresh.to_dict() | {"proof": None}
    assert resumed.proof.keys() == fresh.proof.keys()
    frame = table.to_frame()
    for name, witness in resumed.proof.items():
        first, second = (frame.loc[row] for row in witness.rows)
        assert [a for a in resumed if first[a] != second[a]] == [name]
        assert table.decision is None or first.y != second.y
    return resumed


@pytest.mark.parametrize("seed", range(8))
def test_exact_reducts_resume_to_the_fresh_result(seed, backend, always_resuming):
    X, y = random_arrays(seed, rows=40)
    table, longer = in_two_parts(X, y, 30, weights_for(seed, 40))
    for options in (
        {"method": "resemblance", "preserve": PRESERVED[seed % 4]},
        {"method": ["entropy", "positive", "discernibility", "rrcb"][seed % 4]},
        {"tolerance": 0.1, "keep": "x0"},
    ):
        earlier = rg.reduce(table, **options)
        check_resumed(longer, earlier if seed < 5 else earlier.to_dict(), **options)


@pytest.mark.parametrize("seed", range(2))
def test_significant_reducts_resume_day_after_day(seed, backend, always_resuming):
    X, y = noisy(seed, 900)
    weights = weights_for(seed, 900)
    table, longer = in_two_parts(X[:850], y[:850], 800, None if weights is None else weights[:850])
    reduct = check_resumed(longer, rg.reduce(table))
    assert reduct.method == "significant"
    assert {"x1", "x2", "x4"} <= {*reduct}
    check_resumed(longer.append(X[850:], y[850:]), reduct)


@pytest.mark.parametrize("seed", range(3))
def test_a_start_from_anywhere_changes_nothing(seed, always_resuming):
    X, y = noisy(seed, 400)
    table = table_of(X, y)
    others = [
        table_of(*noisy(seed + 1, 300)).append(X[:100], y[:100]),
        table_of(X[:, :2], None),
        table.take(slice(None, None, -1)),
        table.append(X, ~y),
        table.append([[-1] * 7], [True]),
    ]
    for method in "significant", "resemblance":
        for other in others:
            start = rg.reduce(other, "auto" if other.decision is None else method)
            check_resumed(table, start, method=method)
        check_resumed(others[-1], rg.reduce(table, method), method=method)  # all codes have moved


@pytest.mark.parametrize("method", ["resemblance", "significant"])
def test_a_start_without_new_rows(method, backend, always_resuming):
    table = table_of(*noisy(0, 400))
    check_resumed(table, rg.reduce(table, method), method=method)


def test_keys_resume(always_resuming):
    table, longer = in_two_parts(random_arrays(3, rows=60, attributes=7)[0], None, 20)
    check_resumed(longer, rg.reduce(table))


def test_only_the_new_rows_are_counted_again(always_resuming, monkeypatch):
    X, y = noisy(0, 600)
    table, counted = table_of(X, y), []
    earlier, longer = rg.reduce(table, "resemblance", backend="numpy"), table.append(X[:9], y[:9])
    for name in "class_counts", "witnesses":

        def spy(self, *arguments, name=name, primitive=getattr(NumpyBackend, name)):  # noqa: B008
            counted.append((name, self.n_rows))
            return primitive(self, *arguments)

        monkeypatch.setattr(NumpyBackend, name, spy)
    assert rg.reduce(longer, "resemblance", start=earlier, backend="numpy").proof == earlier.proof
    assert counted == [("class_counts", 9)]


def test_a_pickle_holds_none_of_the_work(always_resuming, monkeypatch):
    table = table_of(*noisy(0, 400))
    with_work = pickle.dumps(rg.reduce(table))
    monkeypatch.setattr(resuming, "MIN_ROWS", 1000)
    assert len(with_work) == len(pickle.dumps(rg.reduce(table)))


@pytest.mark.parametrize("start", ["x0", ["x0"], {}, {"attributes": ["x0"]}, 3])
def test_a_start_that_is_no_reduct_is_refused(start):
    with pytest.raises(rg.InputError, match="result of reduce"):
        rg.reduce(table_of([[0], [1]], [0, 1]), start=start)


@pytest.mark.parametrize("seed", range(12))
def test_the_rows_that_break_a_reduct(seed, backend):
    X, y = random_arrays(seed, rows=36)
    criterion, weights = PRESERVED[seed // 2 % 4], weights_for(seed, 36)
    table, longer = in_two_parts(X, y, 12, weights)
    rows = X.tolist(), y.tolist(), [1] * 36 if weights is None else weights.tolist(), 12
    for reduct in rg.reduce(table, preserve=criterion), rg.reduce(table, tolerance=0.3):
        check, kept = reduct.check(longer), [int(name[1:]) for name in reduct]
        if reduct.exact:
            expected = new_rows.conflicting(*rows, kept, reduct.preserve)
            verdict = rg.is_reduct(longer, reduct, preserve=reduct.preserve)
            assert bool(check) == (verdict.rows is None)
        else:
            expected = new_rows.outvoted(*rows, kept)
        assert check.to_frame().to_numpy().tolist() == [
            [row, y[row], other, y[other]] for row, other in expected.items()
        ]


def test_the_rows_that_break_a_key():
    table = table_of([[0, "a"], [1, "a"]], None)
    check = rg.reduce(table).check(table.append([[1, "a"], [0, "b"], [2, "a"]]))
    assert check.to_dict()["breaking"] == [{"row": 3, "other_row": 0}]
    assert (check.n_new, check.n_unseen) == (3, 1)


def test_rows_are_named_as_in_the_input():
    table = table_of([[None, 0], [0, 0], [1, 0]], [0, 0, 1], on_missing="drop")
    check = rg.reduce(table).check(table.append([[None, 1], [1, 1]], [0, 0]))
    assert check.pairs.tolist() == [[4, 2]]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ([[0, 1]], r"table.append\(rows\)"),
        (table_of([[0, 0]], [0]), "fewer rows"),
        (table_of([[0, 0], [1, 0]], None), "decision 'y', but the table has no decision"),
        (table_of([[0, 0], [0, 1], [1, 1]], [0, 1, 1]), "first 2 rows are not those"),
    ],
)
def test_another_table_is_not_checked(other, message):
    with pytest.raises(rg.InputError, match=message):
        rg.reduce(table_of([[0, 0], [1, 0]], [0, 1])).check(other)


def test_the_commands(write):
    earlier = write(run("reduce", write("a,b,y\n0,0,n\n1,0,y\n"), "--json").stdout, "reduct.json")
    longer = write("a,b,y\n0,0,n\n1,0,y\n1,1,y\n0,1,y\n", "longer.csv")
    assert "1 of 2 new rows breaks the reduct" in run("check", earlier, longer).stdout
    (row,) = json.loads(run("check", earlier, longer, "--json").stdout)["breaking"]
    assert row == {"row": 3, "class": "y", "other_row": 0, "other_class": "n"}
    assert run("reduce", longer, "--start", earlier).stdout == run("reduce", longer).stdout
    for wrong, message in (longer, "is not what"), (f"{earlier}.gone", "Cannot read"):
        result = run("reduce", longer, "--start", wrong)
        assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("options", [["--no-decision"], ["--decision", "b"]])
def test_the_check_takes_its_decision_from_the_reduct(write, options):
    text = "a,b,y\n0,u,n\n1,v,n\n"
    earlier = write(run("reduce", write(text), "--json", *options).stdout, "reduct.json")
    longer = write(text + "1,u,m\n0,v,m\n", "longer.csv")
    answer = json.loads(run("check", earlier, longer, "--json").stdout)
    assert [pair["row"] for pair in answer["breaking"]] == [2, 3]
