"""The encoder that a table keeps, and the help on the options with which it is fitted."""

import doctest
import importlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.columns.options import TableOptions
from roughgpu.readers.options import ReadOptions


@pytest.mark.parametrize("on_missing", ["keep", "fill"])
def test_transform_gives_the_fitted_rows_their_codes(write, on_missing):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=60), "b": rng.choice(["on", "On", "off"], 60)})
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(label=rng.integers(0, 2, 60))
    path = write(frame.to_csv(index=False))
    table = rg.read_table(path, on_missing=on_missing, letter_case="fold")
    for rows in path, frame[["b", "a"]]:
        transformed = table.encoder.transform(rows)
        for a, name in enumerate(table.attributes):
            assert transformed.codes(name).tolist() == table.encoded.host_column(a).tolist()


def test_help_shows_every_option():
    makers = rg.DecisionTable.from_frame, rg.DecisionTable.from_arrays, rg.DecisionTable.from_dask
    for function, options in (rg.read_table, ReadOptions), *((m, TableOptions) for m in makers):
        assert all(f"\n{name} : " in function.__doc__ for name in options.__annotations__)


def test_a_table_is_made_without_docstrings():
    code = "import roughgpu as rg; assert rg.read_table; print(rg.DecisionTable.from_arrays([[1]]))"
    assert b"1 row" in subprocess.check_output([sys.executable, "-OO", "-c", code])


@pytest.mark.parametrize(
    "name",
    [
        "columns.domain",
        "encoding.table_encoder",
        "tables.decision_table",
        "estimators.classifier",
        "estimators.discretizer",
        "estimators.selectors",
    ],
)
def test_the_examples_run(name):
    module = importlib.import_module(f"roughgpu.{name}")
    public = [value for key, value in vars(module).items() if key in rg.__all__ or key[0] in "_T"]
    members = [m for value in public for m in getattr(value, "__dict__", {}).values()]
    docstrings = {getattr(value, "__doc__", None) or "" for value in public + members}
    runner, parser = doctest.DocTestRunner(), doctest.DocTestParser()
    for text in docstrings:
        if ">>> import roughgpu" in text:
            runner.run(parser.get_doctest(text, {}, name, None, 0))
    assert runner.tries
    assert not runner.failures


def test_new_rows_name_an_unknown_attribute():
    rows = rg.DecisionTable.from_arrays([[1], [2]]).encoder.transform([[2]])
    with pytest.raises(rg.InputError, match=r"Unknown attribute 'x00'.* Did you mean 'x0'"):
        rows.codes("x00")
