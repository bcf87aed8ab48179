"""The limit on the threads of matrix products."""

from threadpoolctl import threadpool_info, threadpool_limits

from roughgpu.utils.blas import one_blas_thread


def threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_the_limit_is_lifted_by_the_last_of_overlapping_callers():
    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert not before or 1 in threads()
        second.__exit__(None, None, None)
        assert threads() == before
