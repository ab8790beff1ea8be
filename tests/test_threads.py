import numpy  # noqa: F401 - loads BLAS
from threadpoolctl import threadpool_info, threadpool_limits

from synth_gate.threads import one_blas_thread


def test_blas_gets_its_threads_back_when_the_last_of_two_overlapping_blocks_ends():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
