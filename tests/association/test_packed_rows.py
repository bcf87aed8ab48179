"""A matrix of truth values is held as bits, and gives what the same baskets give as lists."""

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg

LAYOUTS = [np.array, np.asfortranarray, pd.DataFrame, lambda cells: cells.repeat(2, 1)[:, ::2]]


def counts(itemsets):
    return [(itemset.items, itemset.rows) for itemset in itemsets]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("n_rows", "density"), [(1, 1), (64, 0.5), (131, 0.5), (1003, 0.01)])
def test_a_matrix_gives_the_itemsets_of_its_lists(backend, layout, n_rows, density):
    cells = np.random.default_rng(n_rows).random((n_rows, 6)) < density
    lists = [np.flatnonzero(row).tolist() for row in cells]
    itemsets = rg.frequent_itemsets(layout(cells), min_count=1)
    assert counts(itemsets) == counts(rg.frequent_itemsets(lists, min_count=1)) != []


def test_itemsets_do_not_follow_later_changes_to_their_matrix():
    cells = np.random.default_rng(0).random((100, 5)) < 0.7
    expected = rg.association_rules(rg.frequent_itemsets(cells.copy(), min_count=9, kind="maximal"))
    itemsets = rg.frequent_itemsets(cells, min_count=9, kind="maximal")
    cells[:] = False
    assert list(rg.association_rules(itemsets)) == list(expected)
