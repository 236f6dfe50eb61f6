"""Reading the ratings of a run, and sorting its options by who takes them."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from colgame.common.errors import ColgameError, unknown_choice
from colgame.data.ratings import Ratings
from colgame.data.read_ratings import read_ratings
from colgame.simulation.simulator import read_run

_NO_RATINGS = "No ratings were given. Name one file to split, or one for each party."
RUN_OPTIONS = frozenset(read_run.__kwdefaults__ or ())


def sort_options(options: Mapping[str, Any], *groups: Collection[str]) -> list[dict[str, Any]]:
    """For each group of names, the options in it that are set. Any other name is an error."""
    known = sorted(name for group in groups for name in group)
    for name in options:
        if name not in known:
            raise unknown_choice("Option", name, known)
    given = {name: value for name, value in options.items() if value is not None}
    return [{name: value for name, value in given.items() if name in group} for group in groups]


def listed(sources: Sequence[Any]) -> tuple[Any, ...]:
    """The sources, whether they came one by one or as a single list of files or frames."""
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        if not sources[0]:
            raise ColgameError(_NO_RATINGS)
        if all(map(_is_data_set, sources[0])):
            return tuple(sources[0])
    return tuple(sources)


def read_all(sources: Sequence[Any], reading: Mapping[str, Any]) -> list[Ratings]:
    if not sources:
        raise ColgameError(_NO_RATINGS)
    return [read_ratings(source, **reading) for source in sources]


def _is_data_set(source: Any) -> bool:
    """As opposed to one column, or one row, of a data set."""
    if isinstance(source, tuple):
        return all(hasattr(column, "shape") and np.ndim(column) == 1 for column in source)
    return isinstance(source, str | os.PathLike | Ratings) or len(getattr(source, "shape", ())) == 2
