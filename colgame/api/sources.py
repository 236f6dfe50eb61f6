"""Reading the data sets that a public function is given."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from colgame.common.errors import ColgameError
from colgame.data.dataset import Dataset
from colgame.data.meeting import read_together
from colgame.data.options import MeetingOptions

_NO_RATINGS = "No ratings were given. Name one file to split, or one for each party."


def listed(sources: Sequence[Any]) -> tuple[Any, ...]:
    """The sources, whether they came one by one or as a single list of files or frames."""
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        if not sources[0]:
            raise ColgameError(_NO_RATINGS)
        if all(map(_is_data_set, sources[0])):
            return tuple(sources[0])
    return tuple(sources)


def read_all(sources: Sequence[Any], options: MeetingOptions) -> list[Dataset]:
    if not sources:
        raise ColgameError(_NO_RATINGS)
    return read_together(sources, options)


def _is_data_set(source: Any) -> bool:
    """As opposed to one column, or one row, of a data set."""
    if isinstance(source, tuple):
        return all(hasattr(column, "shape") and np.ndim(column) == 1 for column in source)
    return isinstance(source, str | os.PathLike | Dataset) or len(getattr(source, "shape", ())) == 2
