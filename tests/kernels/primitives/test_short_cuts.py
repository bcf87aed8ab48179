"""The short cuts that ``cpu`` takes on long tables, forced on short ones, against ``numpy``."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from roughgpu_kernels.cpu import refining
from roughgpu_kernels.cpu.backend import CpuBackend
from roughgpu_kernels.cpu.passes import Passes, Tuning
from roughgpu_kernels.cpu.repeats import merge_repeats
from roughgpu_kernels.reference import NumpyBackend
from tests.helpers.samples import Case, Sample

FORCED = Tuning(part_rows=200, merged_rows=0, merged_fraction=1, one_hot_start=0, word_time=0)
assert_equal = np.testing.assert_equal


@pytest.mark.parametrize(
    "case",
    [
        Case(3000, (2, 3, 4, 3) * 8, 3),
        Case(3000, (2, 2, 70, 5, *(3,) * 20, 130, *(2,) * 20), 40, skew=3),
        Case(3000, (3, 2, 2, 5) * 5, 2, max_weight=3),
        Case(900, (2, 3) * 10, 4, max_weight=2_000_000),
    ],
    ids=["plain", "values across words", "weights", "counts past the table of logarithms"],
)
def test_one_hot_rows_measure_every_step_of_a_search(case):
    table = Sample(case).table
    ours, plain = CpuBackend(table, 2, FORCED).partition([]), NumpyBackend(table).partition([])
    candidates = list(range(len(case.sizes)))
    for _ in range(9):
        a = candidates.pop(0)
        ours, plain = ours.refine(a), plain.refine(a)
        assert ours.measure_splits(candidates) == plain.measure_splits(candidates)
    assert ours.one_hot
    assert ours.measure_splits([0, 12]) == plain.measure_splits([0, 12])


@pytest.mark.parametrize(("bytes_a_row", "is_made"), [(16, True), (15, False)])
def test_one_hot_rows_are_made_only_if_they_have_room(bytes_a_row, is_made):
    table, candidates = Sample(Case(3000, (2, 3, 4, 3) * 8, 3)).table, list(range(1, 32))
    tuning = replace(FORCED, spare_bytes=0, spare_bytes_a_row=bytes_a_row)
    ours = CpuBackend(table, 2, tuning).partition([]).refine(0)
    plain = NumpyBackend(table).partition([0])
    assert ours.measure_splits(candidates) == plain.measure_splits(candidates)
    assert bool(ours.one_hot) == is_made


@pytest.fixture(params=[(4, 4, 4, 4), (200,) * 12], ids=["one key", "two keys"])
def repeating(request):
    return Sample(Case(2000, request.param, 3, skew=40 * max(request.param) // 16)).table


@pytest.mark.parametrize("tuning", [FORCED, replace(FORCED, hash_factor=0)])
def test_each_row_is_merged_with_an_earlier_copy(repeating, tuning):
    table, rows, places = merge_repeats(Passes(repeating, 2, tuning))
    assert table.n_rows < repeating.n_rows
    assert_equal(table.codes[:, places], repeating.codes)
    assert_equal(table.classes[places], repeating.classes)
    assert_equal(table.host_weights(), np.bincount(places))
    assert_equal(rows, np.unique(places, return_index=True)[1])


def test_rows_that_seldom_repeat_are_not_merged():
    assert merge_repeats(Passes(Sample(Case(5000, (4,) * 12, 2)).table, 2, Tuning())) is None


def test_repeats_are_merged_only_if_the_copy_has_room(repeating):
    n_bytes = merge_repeats(Passes(repeating, 2, FORCED)).table.nbytes
    for spare in n_bytes, n_bytes - 1:
        tuning = replace(FORCED, spare_bytes=spare, spare_bytes_a_row=0)
        assert (merge_repeats(Passes(repeating, 2, tuning)) is None) == (spare < n_bytes)


def answers(backend):
    everything = list(backend.all_attributes)
    backend.expect_many_passes()
    yield backend.class_counts(everything)
    views, find_twin = backend.labelled("entropy")
    yield [find_twin(row) for row in range(0, backend.n_rows, 50)]
    for view in backend, *views:
        yield view.host_classes(), view.suffice(~np.eye(len(everything), dtype=bool))
        for subset in [], everything[:1], everything[1:], everything:
            collapsed = view.collapse(subset).table
            yield astuple(view.counts(subset)), collapsed.codes, collapsed.weights
            yield [tuple(view.witnesses(subset, n_rows, 30)) for n_rows in (1, 333, view.n_rows)]


def test_a_merged_table_answers_for_the_whole(repeating):
    backend = CpuBackend(repeating, 2, FORCED)
    assert_equal(list(answers(backend)), list(answers(NumpyBackend(repeating))))
    assert backend._merged


@pytest.mark.parametrize("skew", [2, 9, 14])
def test_subsets_that_lack_one_attribute_each(skew):
    table, members = Sample(Case(200, (2,) * 30, 2, skew=skew)).table, ~np.eye(30, dtype=bool)
    assert refining._runs_to_hash(members)
    assert_equal(
        CpuBackend(table, 2, FORCED).suffice(members), NumpyBackend(table).suffice(members)
    )
