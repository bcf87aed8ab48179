"""Where the tasks of these tests run."""

import pytest


@pytest.fixture(scope="module")
def cluster():
    from roughgpu.distributed import dask_cluster

    with dask_cluster.asked_for(2, False, None) as client:
        yield client


@pytest.fixture
def here():
    """Dask's tasks run in this process, which is quicker and sees what a test patches."""
    with pytest.importorskip("dask").config.set(scheduler="sync"):
        yield
