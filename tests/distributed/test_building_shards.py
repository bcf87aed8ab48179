"""A table in shards is read and encoded as it is in one piece."""

import json

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.cli.test_commands import run
from tests.helpers.rare_classes import with_rare_classes

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")


from roughgpu.distributed import (  # noqa: E402
    build,
    identifiers,
    parquet,
    ranges,
)
from tests.helpers.shards import sample, split  # noqa: E402


def labelled(seed):
    """Columns of labels that recur about as often as an identifier's may, and weights."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([8, 25, 60, 150]))

    def drawn():
        return rng.permutation(np.arange(n) % max(int(n * rng.choice([0.2, 0.6, 0.8, 1, 1])), 1))

    def gapped(values):
        return pd.Series(values).mask(rng.random(n) < rng.choice([0, 0, 0.3, 0.55]))

    def texts(stem):
        return [f"{stem}{k}" for k in drawn()]

    return pd.DataFrame(
        {
            "mail": gapped(texts("a")),
            "order_id": gapped(texts("A-")),
            "user_id": gapped(drawn() * 977),
            "long_id": gapped(pd.array(drawn() + 2**60, "Int64")),
            "code": gapped(drawn() * 31),
            "x": gapped(drawn() + 1),
            "No": np.arange(n),
            "size": gapped(drawn() / 7),
            "written": gapped(texts("")).fillna("?"),
            "written_id": gapped(texts("")).fillna("?"),
            "n": rng.choice([[1], [0, 1], [0, 0, 1], [1, 1, 1, 2], [0, 1, 9]][seed % 5], n)
            | (np.arange(n) == 0),
            "y": rng.integers(0, 2, n),
        }
    )


@pytest.mark.parametrize("seed", range(40))
def test_weights_their_expansion_and_shards_have_the_same_identifiers(
    here, write, seed, monkeypatch
):
    def read(make, rows, **options):
        table = make(rows, **options)
        return [c[:2] if c.role != "identifier" else c for c in table.columns if c.name != "n"]

    monkeypatch.setattr(identifiers, "BUCKET_VALUES", 30)
    frame, tables = labelled(seed), rg.DecisionTable
    frame.loc[frame.n == 0, ["written", "written_id"]] = (
        "7"  # a ? shows the type whatever its weight
    )
    expanded = frame.loc[frame.index.repeat(frame.n)]
    expected = read(tables.from_frame, expanded, ignore="n")
    assert read(tables.from_frame, frame, weights="n") == expected
    for sent in 10**6, 0:
        monkeypatch.setattr(build, "SENT_VALUES", sent)
        assert read(tables.from_dask, split(frame, seed % 4 + 1), weights="n") == expected
    counts, copies = (
        write(f.to_csv(index=False), f"{k}.csv") for k, f in enumerate([frame, expanded])
    )
    assert read(rg.read_table, counts, weights="n") == read(rg.read_table, copies, ignore="n")


@pytest.mark.parametrize("values", [np.arange(100) * 7, [f"user {n}" for n in range(100)]])
def test_values_that_recur_only_across_shards_are_counted_on_the_workers(here, values, monkeypatch):
    monkeypatch.setattr(build, "SENT_VALUES", 50)
    monkeypatch.setattr(identifiers, "BUCKET_VALUES", 64)
    monkeypatch.setattr(identifiers, "summaries", None)
    frame = pd.DataFrame({"user_id": np.tile(values, 6), "y": 0})
    assert rg.DecisionTable.from_dask(split(frame, 6)).attributes == ("user_id",)
    assert rg.DecisionTable.from_dask(split(frame[:200], 2)).attributes == ()


@pytest.mark.parametrize("sent", [10**6, 10])
def test_a_question_mark_in_one_shard_shows_the_numbers_of_all(here, sent, monkeypatch):
    monkeypatch.setattr(build, "SENT_VALUES", sent)
    cells = [*map(str, np.arange(59) / 4), "?"]
    frame = pd.DataFrame(
        {"a": cells, "b": pd.Categorical(cells[:30] + cells[30:][-1:] * 30), "y": 0}
    )
    sharded = rg.DecisionTable.from_dask(split(frame, 3))
    assert sharded.domains == rg.DecisionTable.from_frame(frame).domains
    assert (list(sharded.cuts), sharded.domains["a"].has_missing) == (["a"], True)


@pytest.mark.parametrize("on_missing", ["keep", "drop", "fill"])
def test_rows_without_a_class_are_dropped_as_in_one_piece(here, on_missing):
    frame = everyday(0).assign(y=lambda rows: rows.word.where(rows.few > 4))
    options = {"missing_class": "drop", "on_missing": on_missing, "weights": "n"}
    sharded = rg.DecisionTable.from_dask(split(frame, 3), **options)
    whole = rg.DecisionTable.from_frame(frame, **options)
    assert (sharded.domains, sharded.n_rows, sharded.total_weight) == (
        whole.domains,
        whole.n_rows,
        whole.total_weight,
    )
    assert {note for note in whole.notes if note.startswith("Dropped")} <= {*sharded.notes}
    assert rg.reduce(sharded).attributes == rg.reduce(whole).attributes
    with pytest.raises(rg.InputError, match="No row has a class"):
        rg.DecisionTable.from_dask(split(frame.assign(y=None), 2), **options)


def test_a_guessed_decision_is_checked(here):
    frame = pd.DataFrame({"a": [0, 1] * 20, "z": [f"n{j}" for j in range(40)]})
    with pytest.raises(rg.InputError, match="does not look like a decision"):
        rg.DecisionTable.from_dask(split(frame, 2))


@pytest.mark.parametrize("count", [1, 3])
def test_dropped_rows_do_not_count(here, count):
    frame = pd.DataFrame(
        {"a": [None] * 6 + [1, 1, 2], "b": [0] * 7 + [1, 1], "y": [0] * 7 + [1, 0]}
    )
    reduct = rg.reduce(rg.DecisionTable.from_dask(split(frame, count), on_missing="drop"))
    assert (reduct.rows, reduct.attributes) == (3, ("a", "b"))


def test_leftovers_in_a_parquet_folder_are_no_data(tmp_path):
    for name in "_temporary", "_year=2024":
        (tmp_path / name).mkdir()
        pd.DataFrame({"a": [0, 1], "y": [0, 1]}).to_parquet(tmp_path / name / "part.parquet")
    assert rg.read_table(tmp_path, "y").n_rows == 2


def everyday(seed):
    rng, n = np.random.default_rng(seed), 900
    frame = pd.DataFrame(
        {
            "even": np.sort(rng.random(n)),
            "zeros": rng.normal(size=n).round(3) * (rng.random(n) < 0.3),
            "large": pd.array(rng.integers(0, 500, n) + 2**60, "Int64"),
            "ends": rng.choice([-np.inf, np.inf, -999, *rng.random(200)], n),
            "day": pd.Timestamp("2024-01-01", tz="Europe/Paris")
            + pd.to_timedelta(rng.integers(0, 999, n), "h"),
            "word": np.sort(rng.choice(["p", "q", "-999", "r"], n)),
            "kind": pd.Categorical(rng.integers(0, 30, n)),
            "few": rng.integers(0, 15, n) + 4 * (np.arange(n) > 800),
            "flag": rng.random(n) < 0.5,
        }
    )
    gapped = ["even", "large", "day", "word"]
    frame[gapped] = frame[gapped].mask(rng.random((n, 4)) < 0.03)
    frame.loc[:200, "zeros"] = np.nan
    names = [f"N{i}" for i in range(n)]
    return frame.assign(
        row=range(n), name=names, n=rng.integers(0, 3, n), y=frame.even.fillna(0) > 0.6
    )


@pytest.mark.parametrize("sent", [10**6, 50])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "n", "missing": [-999], "bins": 37},
        {"discretize": "width", "nominal": "zeros"},
        {"discretize": "mdl", "weights": "n"},
        {"discretize": "none", "cuts": {"even": [0.25, 0.7]}, "identifiers": "keep"},
        {"on_missing": "drop", "missing": [-999]},
        {"on_missing": "fill"},
        {"missing": {"ends": -999, "few": [0, 1], "word": "p"}},
        {"missing": 0, "discretize": "mdl", "decision": "word", "missing_class": "drop"},
        {"decision": "ends", "numeric": "ends", "bins": 3},
        {"decision": None},
    ],
    ids=str,
)
def test_codes_and_cuts_are_agreed_exactly(here, options, sent, monkeypatch):
    monkeypatch.setattr(build, "SENT_VALUES", sent)
    monkeypatch.setattr(ranges, "PIECES", 21)
    frame = everyday(len(options))
    sharded, whole = (
        rg.DecisionTable.from_dask(split(frame, 5), **options),
        rg.DecisionTable.from_frame(frame, **options),
    )
    assert (sharded.domains, sharded.total_weight) == (whole.domains, whole.total_weight)
    assert [column[:2] for column in sharded.columns] == [column[:2] for column in whole.columns]
    encoded, places = whole.encoded, np.arange(len(frame))
    if whole.input_rows is not None:
        places[whole.input_rows] = np.arange(whole.n_rows)
    for shard in dask.compute(*sharded.encoded.shards):
        present = (
            np.arange(shard.n_rows) if shard.weights is None else np.flatnonzero(shard.weights)
        )
        rows = places[shard.numbers[present]]
        np.testing.assert_array_equal(shard.codes[:, present], encoded.codes[:, rows])
        np.testing.assert_array_equal(shard.classes[present], encoded.classes[rows])


@pytest.mark.parametrize("sent", [10**6, 50])
@pytest.mark.parametrize("seed", range(12))
def test_further_cuts_are_agreed_exactly(here, seed, sent, monkeypatch):
    monkeypatch.setattr(build, "SENT_VALUES", sent)
    monkeypatch.setattr(ranges, "PIECES", 21)
    frame = with_rare_classes(seed, 6000).assign(n=np.random.default_rng(seed).integers(0, 3, 6000))
    frame = frame.assign(day=pd.to_datetime((frame.x * 1e9).round(), unit="us"))
    options = {"decision": "y", "bins": [10, 4][seed % 2], "ignore": "n"}
    options |= {} if seed % 3 else {"weights": "n", "ignore": None}
    sharded = rg.DecisionTable.from_dask(split(frame, 3), **options)
    whole = rg.DecisionTable.from_frame(frame, **options)
    assert whole.domains["x"].further_cuts
    assert sharded.domains == whole.domains
    assert sharded.domains["day"].further_cuts == whole.domains["day"].further_cuts
    for shard in dask.compute(*sharded.encoded.shards):
        present = np.arange(shard.n_rows) if seed % 3 else np.flatnonzero(shard.weights)
        expected = whole.encoded.codes[:, shard.numbers[present]]
        np.testing.assert_array_equal(shard.codes[:, present], expected)


def test_the_client_gets_few_of_a_long_columns_values(here, monkeypatch):
    monkeypatch.setattr(build, "SENT_VALUES", 1000)
    sizes, make = [], ranges.summary_encoder
    monkeypatch.setattr(ranges, "summary_encoder", lambda *a: sizes.append(len(a[2])) or make(*a))
    frame = pd.DataFrame({"a": np.random.default_rng(0).random(300_000), "y": 0})
    frame.loc[frame.a.between(0.42, 0.43), "y"] = 1
    assert (
        rg.DecisionTable.from_dask(split(frame, 3)).cuts == rg.DecisionTable.from_frame(frame).cuts
    )
    assert max(sizes) < 60_000


def test_a_parquet_folder_from_the_command(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SHARD_ROWS", 20)
    monkeypatch.setattr(distributed.client, "Security", lambda: cluster.security)
    frame, _ = sample(4, rows=90)
    frame.assign(a1=frame.a1 % 2).to_parquet(
        tmp_path / "rows", partition_cols=["a1"], row_group_size=15
    )
    asked = "reduce", tmp_path / "rows", "--decision", "y", "--json"
    whole, sharded = (
        json.loads(run(*asked, *more).stdout)
        for more in ([], ["--scheduler", cluster.scheduler.address])
    )
    assert (sharded["backend"], sharded["rows"], sharded["attributes_before"]) == (
        "dask",
        90,
        frame.shape[1] - 1,
    )
    assert [sharded[key] for key in ("attributes", "steps")] == [
        whole[key] for key in ("attributes", "steps")
    ]


def test_a_sharded_table_has_an_encoder_but_no_parts(here):
    frame = pd.DataFrame({"a": range(40), "class": [0, 1] * 20})
    table = rg.DecisionTable.from_dask(split(frame, 2), identifiers="keep")
    assert table.encoder == rg.DecisionTable.from_frame(frame, identifiers="keep").encoder
    for call in (lambda: table.select("a")), (lambda: table.take([0])), table.to_frame:
        with pytest.raises(rg.InputError, match="in one piece"):
            call()
