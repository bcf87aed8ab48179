"""Writes results with chosen figures into a folder, as a batch stores them."""

import json
import tempfile
from pathlib import Path

import numpy as np

import roughgpu as rg

MARKED_UP = [
    "a_b 50% R&D #1",
    r"$\nocommand{x}$ ~^",
    "=1+1",
    "_hidden_ | *x* `y`",
    "[1](z) <script>window.hit=1</script>",
    '*Łódź* -- "名前" λ 😀',
]


def store(out, table, method, size=1, accuracy=None, seed=0, checksum=None, file=None, **options):
    """Without an accuracy, which is a number or a dict by classifier, it is of version 1."""
    out.mkdir(exist_ok=True)
    number = len(list(out.iterdir()))
    result = {
        "format": "roughgpu batch result",
        "format_version": 1,
        "table": table,
        "input": f"/data/{table}.csv",
        "checksum": f"sha256:{checksum or table}",
        "finished": f"2025-01-01T00:{number // 60:02}:{number % 60:02}+00:00",
        "roughgpu_version": options.pop("version", "1.0"),
        "backend": "numpy",
        "method": method,
        "options": {"method": method, "discretize": "auto", **options},
        "rows": 100,
        "attributes_before": 20,
        "attributes": [f"attribute {n}" for n in range(size)],
        "dependency": 1.0,
        "seconds": {"read": 0.5, "reduce": size / 100},
    }
    if accuracy is not None:
        scores = accuracy if isinstance(accuracy, dict) else {"tree": accuracy}
        result["format_version"], result["seconds"]["evaluate"] = 2, 1.0
        result["options"]["evaluate"] = {"classifiers": [*scores], "folds": 5, "seed": seed}
        result["evaluation"] = {
            "selection": _figures(scores, size + 0.5),
            "baseline": _figures(dict.fromkeys(scores, 0.75), 20),
            "majority": 0.5,
        }
    (out / (file or f"{number}.json")).write_text(json.dumps(result))


def study(out, tables, methods, seed=0):
    """Each method is larger and less accurate than the one before, apart from noise."""
    rng = np.random.default_rng(seed)
    for table in tables:
        for place, method in enumerate(methods):
            accuracy = 0.9 - place / 50 - rng.integers(5) / 100
            store(out, table, method, int(place + rng.integers(1, 4)), accuracy)
    return out


def comparison_of(names):
    with tempfile.TemporaryDirectory() as out:
        return rg.compare(study(Path(out), names, names))


def _figures(scores, n_attributes):
    return {
        "accuracy": scores,
        "balanced_accuracy": {name: score / 2 for name, score in scores.items()},
        "n_attributes": n_attributes,
        "stability": 1 / n_attributes,
        "seconds": 0.25,
    }
