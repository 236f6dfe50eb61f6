"""The luck of the sample in a stored measurement: how figures move together, nothing per user."""

from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

import numpy as np
from msgspec import Meta

from colgame.common.arrays import Floats
from colgame.common.intervals import SamplingError, sampling_error
from colgame.common.schema import checked, nested
from colgame.curves.gain import Better, repeat_gains

_MOST_GROUPS = 1000
# Among many coalitions, fewer components keep the file small and the analysis quick.
_MOST_NUMBERS, _FEWEST_COMPONENTS = 300_000, 4
_Share = Annotated[float, Meta(ge=0, le=1, description="within [0, 1]")]
_Component = Annotated[float, Meta(gt=-1e100, lt=1e100, description="a finite number")]


class CoalitionScores(TypedDict):
    alone: Floats
    together: Floats
    sampling_error: SamplingError


class CurvesScores(CoalitionScores):
    sampling_error_alone: SamplingError


@dataclass(frozen=True)
class StoredSamplingError:
    groups: Annotated[
        int, Meta(ge=2, le=_MOST_GROUPS, description=f"a whole number from 2 to {_MOST_GROUPS}")
    ]
    lasting: _Share
    components: Annotated[
        list[Any], Meta(max_length=_MOST_GROUPS, description=f"a list of up to {_MOST_GROUPS}")
    ]
    counted: _Share = 0.0


def curves_scores(
    alone: Floats,
    together: Floats,
    better: Better = "lower",
    *,
    folds: bool = False,
    forward: bool = False,
) -> CurvesScores:
    """Fields of ``Curves``, from scores that have the axis of variants after that of repeats."""
    return {
        "alone": alone[:, 0].copy(),
        "together": together[:, 0].copy(),
        "sampling_error": sampling_error(
            repeat_gains(alone[..., None, None], together, better, forward=forward),
            folds=folds or forward,
        ),
        "sampling_error_alone": sampling_error(alone, folds=folds or forward),
    }


def coalition_scores(
    alone: Floats,
    together: Floats,
    better: Better = "lower",
    *,
    folds: bool = False,
    forward: bool = False,
) -> CoalitionScores:
    """Likewise for ``CoalitionErrors``."""
    error = sampling_error(
        repeat_gains(alone[:, :, None], together, better, forward=forward), folds=folds or forward
    )
    count = max(_FEWEST_COMPONENTS, _MOST_NUMBERS // together[0, 0].size)
    return {
        "alone": alone[:, 0].copy(),
        "together": together[:, 0].copy(),
        "sampling_error": error.shortened(count),
    }


def sampling_error_in(stored: Any, axes: dict[str, int], key: str) -> SamplingError | None:
    """What a file holds under ``key``, for figures with these axes."""
    if stored is None:
        return None
    error = checked(stored, StoredSamplingError, f'"{key}"')
    schema = nested({"component": None, **axes}, _Component)
    components = checked(error.components, schema, f'"{key}".components')
    return SamplingError(np.array(components), error.groups, error.lasting, error.counted)
