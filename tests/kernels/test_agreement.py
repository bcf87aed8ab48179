"""What the sums of ``agreement`` promise when the classes are shuffled within blocks."""

from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu_kernels.common import agreement
from roughgpu_kernels.table import EncodedTable, pad
from tests.oracles import agreement as naive

BLOCKS = [
    ("0011", "0011"),
    ("00112", "00011"),
    ("000111", "001122"),
    ("000012", "000111"),
    ("0011223", "0000112"),
    ("012345", "000111"),
    ("000000", "001122"),
    ("000111", "000001"),
]
"""The values and classes of each. In the last three, no shuffle changes the agreement."""


def sums_of(columns, classes, tests):
    codes = np.array([pad(np.array(list(column), int), np.uint8) for column in columns])
    y = pad(np.array(list(classes), int), np.uint16)
    table = EncodedTable(len(classes), codes, (6,) * len(codes), y, 3)
    scale, config = agreement.fixed_point_scale(len(classes)), get_config()
    return dispatch.load(config.backend, table, config).agreement(np.array(tests), scale) / scale


@pytest.mark.parametrize(("values", "classes"), BLOCKS)
def test_the_definition_has_exactly_mean_0_and_its_variance(values, classes):
    by_shuffle = [
        naive.terms([(value, q, 1) for value, q in zip(values, shuffled, strict=True)])
        for shuffled in set(permutations(classes))
    ]
    assert sum(terms.excess for terms in by_shuffle) == 0
    variance = Fraction(sum(terms.excess**2 for terms in by_shuffle), len(by_shuffle))
    assert {terms.variance for terms in by_shuffle} == {variance}
    assert (variance == 0) == ((values, classes) in BLOCKS[-3:])


@pytest.mark.parametrize(("values", "classes"), BLOCKS)
def test_the_excess_of_a_block_has_mean_0_and_its_variance(backend, values, classes):
    """To shuffle the values is the same as to shuffle the classes."""
    columns = sorted(set(permutations(values)))
    excess, variance, _ = sums_of(columns, classes, [[a] for a in range(len(columns))]).T
    assert excess.mean() == pytest.approx(0, abs=1e-13)
    assert variance == pytest.approx(np.mean(excess**2), abs=1e-13)


def test_the_variances_of_blocks_add_up(backend):
    """The third block is pure and the fourth too small, so they add nothing."""
    shuffles = product(*(sorted(set(permutations(values))) for values, _ in BLOCKS[:2]))
    columns = ["0000" + "11111" + "2222" + "333"]
    columns += [[*first, *second, *"0011", *"001"] for first, second in shuffles]
    classes = BLOCKS[0][1] + BLOCKS[1][1] + "2222" + "001"
    excess, variance, _ = sums_of(columns, classes, [[0, a] for a in range(1, len(columns))]).T
    assert excess.mean() == pytest.approx(0, abs=1e-13)
    assert variance == pytest.approx(np.mean(excess**2), abs=1e-13)
    assert variance.min() > 0.1
