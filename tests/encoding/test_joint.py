"""The steps that look at all attributes together, on a GPU, in shards and from the command."""

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.helpers.everything import everything

STEPS = [
    {"discretize": "discernibility"},
    {"on_missing": "fill_by_class"},
    {"on_missing": "fill_closest"},
    {"discretize": "discernibility", "on_missing": "fill"},
]


def arrays():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, n, 200) for n in (3, 900, 50)]).astype(np.float32)
    return np.where(rng.random(X.shape) < 0.1, np.nan, X), rng.integers(0, 3, len(X))


@pytest.mark.parametrize("options", STEPS, ids=str)
def test_a_table_on_a_gpu_is_that_of_the_host(cupy, options):
    (X, y), weights = arrays(), np.arange(200) % 3
    host = rg.DecisionTable.from_arrays(X, y, weights=weights, **options)
    table = rg.DecisionTable.from_arrays(*map(cupy.asarray, (X, y)), weights=weights, **options)
    assert table.encoded.on_device
    assert everything(table) == everything(host)
    scores = [
        rg.evaluate(t, "entropy", classifiers="tree", folds=2)["entropy"].scores["tree"].accuracy
        for t in (table, host)
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("options", STEPS[:3], ids=str)
def test_shards_refuse_them(options):
    pytest.importorskip("distributed")
    frame = pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame({"a": [1], "y": [1]}))
    with pytest.raises(rg.InputError, match="need the table in one piece"):
        rg.DecisionTable.from_dask(frame, **options)


def test_the_command_says_how_cells_were_filled(write):
    pytest.importorskip("typer")
    from tests.helpers.commands import run

    path = write("legs,class\n4,cat\n4,cat\n2,hen\n?,hen\n")
    printed = " ".join(run("info", path, "--on-missing", "fill_by_class", "--json").stdout.split())
    assert "filled by class, and in new rows as legs = 4" in printed
