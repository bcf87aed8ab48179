"""Frames in partitions, for the tests of shards. It needs Dask."""

import itertools
from dataclasses import replace

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

import roughgpu as rg
from tests.helpers.generate import decoded, random_arrays


def split(frame, count):
    """In so many partitions, and past one also an empty one."""
    edges = np.linspace(0, len(frame), count + 1).astype(int)
    parts = [frame.iloc[low:high] for low, high in itertools.pairwise(edges)]
    parts.insert(1, frame.iloc[:0]) if count > 1 else None
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed([*map(dask.delayed, parts)], frame.iloc[:0], verify_meta=False)


def sample(seed, rows=None):
    X, y = random_arrays(seed, rows=rows)
    frame = pd.DataFrame(X).add_prefix("a").assign(n=(np.arange(len(y)) + 1) % 4, y=y)
    frame.iloc[-1, 0] = 99  # a value that one shard alone has
    options = {"weights": "n"} if seed % 2 else {"ignore": "n"}
    return (frame.sort_values("y") if seed % 3 else frame), options


def check_reduct(sharded, whole, method, **options):
    found, expected = (rg.reduce(table, method, **options) for table in (sharded, whole))
    same = {"backend": "", "proof": found.proof.keys()}
    assert replace(found, **same) == replace(expected, **same | {"proof": expected.proof.keys()})
    cells = {name: decoded(whole, name) for name in (*found.attributes, "y")}
    for name, ((i, j), values, classes) in found.proof.items():
        assert [key for key, column in cells.items() if column[i] != column[j]] == [name, "y"]
        assert (values, classes) == tuple((cells[key][i], cells[key][j]) for key in (name, "y"))
