"""Significant reducts: against their twin, on known causes, on noise, and on edge tables."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.reducts.significant import evidence, leaves, trees, values
from roughgpu.utils import progress
from tests.helpers import tunings
from tests.helpers.causes import assorted, two_causes
from tests.helpers.generate import named, table_of
from tests.oracles import basics
from tests.oracles import significant as oracle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def reduced(X, y, **options):
    return rg.reduce(table_of(X, y), "significant", **options)


def reduced_frame(frame, weights=None, **options):
    table = rg.DecisionTable.from_frame(frame, "y", weights=weights, identifiers="keep")
    return rg.reduce(table, "significant", **options)


def essence(reduct):
    """A result without what names rows, values or the backend."""
    return replace(reduct, proof=dict.fromkeys(reduct.proof), rows=0, backend="", notes=())


def check_alike(reduct, other):
    """The same answer, though the sums of its figures may have been taken in another order."""
    assert (list(reduct), reduct.scanned) == (list(other), other.scanned)
    assert reduct.left_out.items() >= other.left_out.items()
    for row, other_row in zip(reduct.evidence, other.evidence, strict=True):
        for figure in "evidence", "threshold", "gain":
            assert getattr(row, figure) == pytest.approx(getattr(other_row, figure), 1e-6)


def coded(frame):
    """The codes of the attributes, with a missing value last, and which of them are ordered."""
    columns = [frame[name] for name in frame if name != "y"]
    codes = [pd.factorize(column, sort=True, use_na_sentinel=False)[0] for column in columns]
    return np.transpose(codes), [pd.api.types.is_numeric_dtype(column) for column in columns]


@pytest.mark.parametrize("seed", range(4))
def test_counting_on_the_groups_of_the_kept_attributes_changes_nothing(backend, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (1500, 8))
    X[:, 3] = (X[:, 0] + X[:, 1] + (rng.random(1500) < 0.2)) // 2
    y = (X[:, 0] + X[:, 1] > 3) ^ (X[:, 2] == seed) ^ (rng.random(1500) < 0.05)
    expected = reduced(X, y)
    monkeypatch.setattr(evidence, "NARROWED_ROWS", 0)
    assert len(expected) > 1
    assert reduced(X, y) == expected


@pytest.mark.parametrize("seed", [*range(32), 70, 76, 111, 279, 292, 303, 373])
def test_against_the_twin(backend, seed):
    frame, weights = assorted(seed)
    level, keep = [0.05, 0.5, 0.001][seed % 3], {3: [2], 6: [3, 0]}.get(seed % 7, [])
    repeated = frame.loc[frame.index.repeat(weights)]
    (X, ordered), y = coded(repeated), pd.factorize(repeated.y)[0]
    rows, left_out, scanned = oracle.significant(X, y, ordered, level, keep)

    reduct = reduced_frame(frame, weights, level=level, keep=named(keep))
    assert list(reduct) == [f"x{a}" for a, *_ in rows]
    for row, (_, *figures, partners) in zip(reduct.evidence, rows, strict=True):
        assert [row.evidence, row.threshold, row.gain] == pytest.approx(figures, 1e-5, 1e-6)
        assert list(row.partners) == [f"x{a}" for a in partners]
    assert reduct.left_out == {f"x{a}": reason for a, reason in left_out.items()}
    assert reduct.scanned == scanned


@pytest.mark.parametrize("name", tunings.NAMES[1:])
def test_tunings_and_forced_collisions(name, request, monkeypatch):
    make, samples = tunings.maker(name, request), [assorted(seed, 130) for seed in (0, 2)]
    expected = [reduced_frame(*sample, backend="numpy") for sample in samples]
    assert all(map(len, expected))
    monkeypatch.setattr(dispatch, "load", lambda _, table, config: make(table))
    assert [reduced_frame(*sample, backend="numpy") for sample in samples] == expected


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (leaves, "MAX_STORED"),
        (evidence, "MAX_ADJUSTED"),
        (trees, "BATCH_COUNTERS"),
        (values, "MAX_STEPPED"),
    ],
)
def test_limits_on_memory_change_no_answer(module, limit, monkeypatch):
    samples = [assorted(seed, 260) for seed in range(6)]
    expected = [reduced_frame(*sample) for sample in samples]
    monkeypatch.setattr(module, limit, 1)
    for sample, reduct in zip(samples, expected, strict=True):
        check_alike(reduced_frame(*sample), reduct)


def test_thread_counts():
    table = rg.DecisionTable.from_frame(two_causes(0.3, rows=150_000))
    expected = essence(rg.reduce(table, "significant", backend="numpy"))
    for threads in 1, 2, 7:
        with rg.config_context(backend="cpu", threads=threads):
            assert essence(rg.reduce(table, "significant")) == expected


@pytest.mark.parametrize("seed", range(6))
def test_shuffled_rows_and_weights_as_repeated_rows(backend, seed):
    (frame, _), rng = assorted(seed, 200), np.random.default_rng(seed)
    frame.insert(0, "measured", rng.normal(size=200) + (frame.y == "c0"))
    weights = rng.integers(0, 4, 200)
    repeated = frame.loc[rng.permutation(frame.index.repeat(weights))]
    expected = reduced_frame(frame, weights, backend="numpy")
    assert essence(reduced_frame(repeated)) == essence(reduced_frame(frame, weights))
    assert essence(reduced_frame(repeated)) == essence(expected)


@pytest.mark.parametrize("seed", range(6))
def test_renamed_values_and_constant_attributes(backend, seed):
    frame, weights = assorted(seed, 200)
    words = {f"{kind}{i}": f"w{9 - i}" for kind in "vc" for i in range(10)}
    renamed = frame.replace(words).apply(lambda x: x**3 - 5 if x.dtype.kind in "if" else x)
    renamed = renamed.assign(**{f"constant{i}": 1 for i in range(9)})
    check_alike(reduced_frame(renamed, weights), reduced_frame(frame, weights))


def planted(kind, seed, rows=3000):
    """Attributes, classes, and the positions of the causes."""
    rng = np.random.default_rng(seed)
    X, noise = rng.normal(size=(rows, 16)), rng.normal(size=rows)
    if kind.startswith("xor"):
        causes, X = [3, 8, 14][: int(kind[-1])], (X > 0).astype(int)
        return X, (X[:, causes].sum(axis=1) + (noise > 1.3)) % 2, causes
    if kind == "blurred copies":
        X[:, :3] += 1.5 * X[:, [3, 8, 14]]
    score = X[:, 3] + (X[:, 8] * X[:, 14] if kind == "product" else X[:, 8] + X[:, 14])
    return X, score + 0.3 * noise > (3.5 if kind == "rare class" else 0), [3, 8, 14]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["sum", "xor2", "xor3", "product", "blurred copies", "rare class"])
def test_known_causes(kind, seed):
    X, y, causes = planted(kind, seed)
    reduct = reduced(X, y, level=0.01, backend="cpu")
    assert set(reduct) == set(named(causes))
    redundant = {name for name, reason in reduct.left_out.items() if reason == "redundant"}
    assert redundant == set(named(range(3) if kind == "blurred copies" else ()))
    assert bool(reduct.evidence[0].partners) == kind.startswith("xor")


@pytest.mark.parametrize("fractions", [(0.5, 0.5), (0.25,) * 4, (0.96, 0.03, 0.01)])
def test_random_classes_mostly_give_nothing(fractions):
    rng, n_empty = np.random.default_rng(len(fractions)), 0
    for _ in range(100):
        rows, sizes = rng.choice([50, 200, 600]), rng.integers(2, 9, rng.integers(3, 10))
        X = (rng.random((rows, len(sizes))) ** rng.choice([1, 4]) * sizes).astype(int)
        y = rng.choice(len(fractions), rows, p=fractions)
        n_empty += not len(reduced(X, y, backend="cpu"))
    assert n_empty >= 95


def test_the_level_sets_the_strict_threshold():
    table = rg.DecisionTable.from_frame(two_causes(0.3))
    for level in 1, 0.05, 1e-6:
        first = rg.reduce(table, "significant", level=level).evidence[0]
        assert (first.attribute, first.threshold) == ("x7", pytest.approx(np.log10(60 / level)))
    reduct = rg.reduce(table, "significant", level=1e-299)
    assert (reduct.attributes, set(reduct.left_out.values())) == ((), {"no effect"})


def test_kept_attributes_come_first_and_make_their_copies_redundant(backend):
    frame = two_causes(0.1).assign(copy=lambda frame: frame.x7)
    assert reduced_frame(frame).left_out["copy"] == "redundant"
    reduct = reduced_frame(frame, keep=["copy", "x0", "copy"])
    assert (reduct.attributes, reduct.left_out["x7"]) == (("x0", "copy", "x2"), "redundant")


def test_max_attributes_cuts_the_full_list(backend):
    X, y, _ = planted("product", 0)
    full = reduced(X, y, keep="x0")
    for count in 1, 3, 9:
        cut = reduced(X, y, keep="x0", max_attributes=count)
        assert (cut.attributes, cut.evidence) == (full.attributes[:count], full.evidence[:count])
        over = dict.fromkeys(full.attributes[count:], "over the limit")
        assert cut.left_out == full.left_out | over


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"level": level}, "level must be") for level in (0, -1, 5, np.nan, True, "low")),
        *(({"max_attributes": count}, "max_attributes must be") for count in (0, 1.5)),
        ({"keep": ["x0", "x1"], "max_attributes": 1}, "keep names 2 attributes"),
        ({"keep": "absent"}, "absent"),
        ({"tolerance": 0.1}, "tolerance"),
    ],
)
def test_errors(options, message):
    with pytest.raises(rg.InputError, match=message):
        reduced([[0, 1], [1, 1]], [0, 1], **options)


def test_a_true_reduct_has_a_proof(backend):
    frame = two_causes(0)
    X, y, reduct = frame.drop(columns="y").to_numpy(), frame.y.tolist(), reduced_frame(frame)
    assert (reduct.exact, set(reduct.proof), reduct.evidence[-1].gain) == (True, {"x2", "x7"}, 1)
    assert not basics.conflicts(X.tolist(), y, [2, 7])
    for name, witness in reduct.proof.items():
        first, second = (frame.iloc[row] for row in witness.rows)
        assert [key for key in (*reduct, "y") if first[key] != second[key]] == [name, "y"]
    for inexact in reduced_frame(frame, max_attributes=1), reduced_frame(two_causes(0.1)):
        assert (inexact.exact, inexact.proof) == (False, {})


@pytest.mark.parametrize("edge", ["no attributes", "constant", "one class", "one row", "two rows"])
def test_tables_with_nothing_to_show(backend, edge):
    X, y = np.arange(120).reshape(40, 3) % 2, np.arange(40) % 2
    X, y = {
        "no attributes": (X[:, :0], y),
        "constant": (0 * X, y),
        "one class": (X, 0 * y),
        "one row": (X[:1], y[:1]),
        "two rows": (X[:2], y[:2]),
    }[edge]
    reduct = reduced(X, y)
    assert (reduct.attributes, len(reduct.left_out)) == ((), X.shape[1])
    if X.size:
        (row,) = reduced(X, y, keep="x1").evidence
        assert (row.attribute, row.evidence) == ("x1", 0)


@pytest.mark.parametrize("weight", [7, 1001, (2**31 - 1) // 600])
def test_large_pure_leaves(backend, weight):
    X = np.random.default_rng(0).integers(0, 3, (600, 5))
    table = table_of(X, X[:, 0] + X[:, 1] > 2, weights=np.full(600, weight))
    reduct = rg.reduce(table, "significant")
    assert (set(reduct), reduct.evidence[-1].gain) == ({"x0", "x1"}, 1)


def test_two_thousand_classes():
    X = np.random.default_rng(0).integers(0, [45, 3, 45, 45], (20_000, 4))
    table = table_of(X, 45 * X[:, 0] + X[:, 2], nominal="y")
    assert set(rg.reduce(table, "significant")) == {"x0", "x2"}


def test_attributes_that_are_too_wide_for_trees(backend):
    X = np.random.default_rng(0).integers(0, 50_000, (100_000, 3))
    reduct = rg.reduce(table_of(X, X[:, 1] % 2, discretize="none"), "significant")
    assert reduct.attributes == ("x1",)


def test_many_wide_attributes_take_little_memory():
    X = np.random.default_rng(0).integers(0, [8] * 3 + [20_000] * 24, (30_000, 27))
    table = table_of(X, X[:, :3].sum(axis=1) > 10, discretize="none")
    tracemalloc.start()
    reduct = rg.reduce(table, "significant", backend="numpy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(reduct) == {"x0", "x1", "x2"}
    assert peak < 128 << 20


def test_a_table_on_the_device(cupy):
    X, y, _ = planted("xor2", 0, rows=300)
    on_device = reduced(cupy.asarray(X), cupy.asarray(y))
    assert essence(on_device) == essence(reduced(X, y, backend="numpy"))
    assert (on_device.backend, set(on_device)) == ("cuda", {"x3", "x8"})


def test_every_stage_reports_its_progress():
    stages = []
    with progress.listening(lambda doing, *_: stages.append(doing)):
        reduced_frame(two_causes(0.1))
    for words in "alone", "given 1", "Scanning sets of 2", "given the rest", "Ranking":
        assert any(words in stage for stage in stages)
