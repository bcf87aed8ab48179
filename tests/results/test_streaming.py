"""JSON that is written a piece at a time equals that of the standard library."""

import itertools
import json
import tracemalloc

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.results import streaming

SCALARS = [None, True, 0, -7, 2**70, 0.1, 1e300, np.float64(2.5), "", "a\nb", 'ż "%s" [,]']
KEYS = ["a", "%s", "{}", "\n", 1, True, None, 1.5]


def random_value(rng, depth):
    size, shape = rng.integers(0, 5), rng.integers(0, 5) if depth else 0
    if shape < 1:
        return SCALARS[rng.integers(len(SCALARS))]
    if shape < 3:
        return [list, tuple][shape - 1](random_value(rng, depth - 1) for _ in range(size))
    keys = [KEYS[k] for k in rng.integers(0, len(KEYS), rng.integers(0, 3))]
    records = [{key: random_value(rng, depth - 1) for key in keys} for _ in range(size + 1)]
    return records if shape == 3 else records[0]


@pytest.mark.parametrize("batch", [2, 1000])
def test_the_text_is_that_of_json(monkeypatch, batch):
    monkeypatch.setattr(streaming, "BATCH", batch)
    rng = np.random.default_rng(batch)
    for value in [[{1: 0}, {True: 0}], *(random_value(rng, 4) for _ in range(500))]:
        plain = {"value": value, "list": [value, value, value], "empty": []}
        lazy = plain | {"list": itertools.repeat(value, 3), "empty": iter([])}
        assert "".join(streaming.json_pieces(lazy)) == json.dumps(plain, indent=2)


def test_nan_is_refused():
    for value in float("nan"), [float("inf")], [{"a": [float("nan")]}]:
        with pytest.raises(ValueError, match="not JSON compliant"):
            list(streaming.json_pieces(value))


def test_long_results_are_never_whole_in_memory(monkeypatch):
    monkeypatch.setattr("roughgpu.association.collection.BATCH", 100)
    monkeypatch.setattr(streaming, "BATCH", 100)
    itemsets = rg.frequent_itemsets([range(13)], backend="numpy")
    text = json.dumps(itemsets.to_dict(), indent=2)
    assert "".join(streaming.json_pieces(itemsets._lazy_dict())) == text
    tracemalloc.start()
    assert sum(map(len, streaming.json_pieces(itemsets._lazy_dict()))) == len(text)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < len(text) / 4
