"""Keeping linear algebra on one thread."""

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def one_blas_thread() -> AbstractContextManager[object]:
    """Tasks fill the cores already, and on a busy machine BLAS threads only wait for each other."""
    import scipy.linalg  # noqa: F401  (a limit reaches only the libraries that are loaded)

    return threadpool_limits(1)
