"""The Cholesky inverse, called so that other threads run meanwhile.

``scipy.linalg.lapack`` holds the GIL. The same routines through ``ctypes`` release it.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from colgame.recsys.ease.gram_kernel import mirror

_NUMBER = ctypes.POINTER(ctypes.c_int)
_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_char_p, _NUMBER, ctypes.c_void_p, _NUMBER, _NUMBER)
_STEPS = [
    _ROUTINE(get_cython_function_address("scipy.linalg.cython_lapack", name))
    for name in ("spotrf", "spotri")
]


def invert(matrix: NDArray[np.float32]) -> bool:
    """In place, from the lower triangle. False, and spoilt, unless it is positive definite."""
    assert matrix.flags.c_contiguous
    assert matrix.dtype == np.float32
    size, failure = ctypes.c_int(len(matrix)), ctypes.c_int(0)
    for step in _STEPS:
        step(b"U", size, matrix.ctypes.data, size, failure)  # Fortran's upper is our lower
        if failure.value:
            return False
    mirror(matrix)
    return True
