"""The labels of the criteria, on every backend and tuning, against plain Python."""

from fractions import Fraction

import numpy as np
import pytest

from roughgpu_kernels.common import labels
from roughgpu_kernels.table import EncodedTable, pad
from tests.helpers import tunings

SIGNATURES = {
    "positive": lambda votes: None,
    "decision": frozenset,
    "entropy": lambda votes: frozenset((q, Fraction(n, votes.total())) for q, n in votes.items()),
}


def labels_of(views):
    digits = [view.host_classes().astype(int) for view in views]
    assert all(digit.max() < view.n_classes for digit, view in zip(digits, views, strict=True))
    return sum(digit * labels.LABELS_A_VIEW**place for place, digit in enumerate(digits)).tolist()


def test_labels_and_twins(backend, sample, monkeypatch):
    monkeypatch.setattr(labels, "LABELS_A_VIEW", 7)
    blocks = sorted(sample.blocks(sample.everything))
    for preserve, signature in SIGNATURES.items():
        expected, numbers = list(sample.y), {}
        for block in blocks:
            if len(votes := sample.votes(block)) > 1:
                number = numbers.setdefault(signature(votes), len(numbers))
                for row in block:
                    expected[row] = backend.n_classes + number
        views, find_twin = backend.labelled(preserve)
        assert labels_of(views) == expected
    for block in blocks[:2] + blocks[-1:]:
        twins = (row for row in block if sample.y[row] != sample.y[block[-1]])
        assert find_twin(block[-1]) == next(twins, None)


@pytest.mark.parametrize("name", tunings.NAMES)
def test_long_signatures_that_differ_in_one_term(name, request):
    """Five blocks have 40 classes each. The second is the first with its weights doubled."""
    weights = np.tile(1_000_003 + np.arange(40), (5, 1))
    weights[1] *= 2
    weights[2, 0] += 1
    weights[3, -1] += 1
    weights[4, -1] = 0
    codes, classes = (
        pad(np.arange(5).repeat(40), np.uint8)[None],
        pad(np.arange(200) % 40, np.uint16),
    )
    table = EncodedTable(200, codes, (5,), classes, 40, pad(weights.ravel(), np.uint32))
    backend = tunings.maker(name, request)(table)
    assert labels_of(backend.labelled("entropy")[0])[::40] == [40, 40, 41, 42, 43]
    assert labels_of(backend.labelled("decision")[0])[::40] == [40, 40, 40, 40, 41]
