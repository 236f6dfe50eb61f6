"""Array types."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NO_ITEM = -1


class ItemLists(NamedTuple):
    """List n is ``items[starts[n] : starts[n + 1]]``. Compiled code takes it as it is."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]
