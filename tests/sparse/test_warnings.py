"""A search that may take hours on a sparse table says so before it begins."""

import warnings

import pytest

import roughgpu as rg
from roughgpu.reducts import sparse_tables
from roughgpu.utils import progress
from tests.sparse.conftest import random_cells, twins

pytest.importorskip("scipy.sparse")


@pytest.mark.parametrize(
    "options",
    [{"method": "entropy"}, {"method": "positive"}, {"method": "rrcb"}, {"tolerance": 0.1}],
)
def test_a_slow_search_warns_before_any_work(options, monkeypatch):
    table, dense = twins(*random_cells(0, "flags", rows=40))
    monkeypatch.setattr(sparse_tables, "MANY_CELLS", 40 * 14)
    reports = []
    with warnings.catch_warnings():
        warnings.simplefilter("error", rg.SlowWarning)
        assert rg.reduce(table).attributes == rg.reduce(dense).attributes
        assert rg.reduce(dense, **options).attributes
        with (
            progress.listening(lambda *report: reports.append(report)),
            pytest.raises(rg.SlowWarning, match="sparse table of 14 attributes"),
        ):
            rg.reduce(table, **options)
    assert not reports
