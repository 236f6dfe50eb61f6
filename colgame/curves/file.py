"""Reading a curves file, trusting none of it."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from colgame.common.arrays import Floats
from colgame.common.files import PathLike
from colgame.common.schema import Damage, Name, checked, nested, one_for_each
from colgame.common.stored import opened
from colgame.common.text import read_text
from colgame.curves.gains_csv import read_gains
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.curves.risk import risk_in
from colgame.curves.sampling import sampling_error_in
from colgame.curves.schemas import (
    Level,
    MeasurementFile,
    ScoreTogether,
    StoredGuarantee,
    alone_in,
    ascending,
    better_in,
    guarantee_in,
    provenance_in,
    require,
)

_LARGEST_FILE = 64 * 2**20
_BOTH = one_for_each("party", 2)
_Deviation = Annotated[
    float, Meta(ge=0, lt=1e300, description="a standard deviation of at least 0")
]


@dataclass(frozen=True, kw_only=True)
class CurvesFile(MeasurementFile):
    kind: ClassVar[str] = Curves.kind

    parties: Annotated[list[Name], _BOTH]
    mechanisms: Annotated[list[Name], _BOTH]
    levels: Annotated[list[Annotated[list[Level], one_for_each("level")]], _BOTH]
    guarantees: Annotated[list[Any], _BOTH] | None = None
    estimator_error: Any = None
    sampling_error_alone: Any = None


def load_curves(path: PathLike, encoding: str | None = None) -> Curves:
    """The curves that ``Curves.save`` wrote, or those in a CSV of gains measured elsewhere."""
    if not str(path).lower().endswith(".json"):
        text = read_text(path, limit=_LARGEST_FILE, encoding=encoding)
        if not text.lstrip().startswith(("{", "[")):
            return read_gains(text, str(path))
    with opened(path, CurvesFile) as stored:
        return _curves(stored)


def _curves(stored: CurvesFile) -> Curves:
    first, second = (ascending(own, f'"levels"[{n}]') for n, own in enumerate(stored.levels))
    grid = {"level of party 1": len(first), "level of party 2": len(second)}
    alone, together = _scores(stored, grid)
    deviations = nested({"party": 2, **grid}, _Deviation) | None
    estimator_error = checked(stored.estimator_error, deviations, '"estimator_error"')
    return Curves(
        parties=(stored.parties[0], stored.parties[1]),
        mechanisms=(stored.mechanisms[0], stored.mechanisms[1]),
        protocol=stored.protocol,
        metric=stored.metric,
        better=better_in(stored),
        levels=(first, second),
        alone=alone,
        together=together,
        guarantees=_guarantees(stored),
        estimator_error=None if estimator_error is None else np.array(estimator_error),
        provenance=provenance_in(stored),
        risk=risk_in(stored, list(grid.values())),
        sampling_error=sampling_error_in(
            stored.sampling_error, {"party": 2, **grid}, "sampling_error"
        ),
        sampling_error_alone=sampling_error_in(
            stored.sampling_error_alone, {"party": 2}, "sampling_error_alone"
        ),
    )


def _scores(stored: CurvesFile, grid: dict[str, int]) -> tuple[Floats, Floats]:
    """Alone and together. A party with no task has nulls, or one null for a whole grid."""
    alone = alone_in(stored, 2, may_lack_task=True)
    grids = nested({"repeat": len(alone), "party": 2}, nested(grid, ScoreTogether | None) | None)
    blank = np.full(list(grid.values()), np.nan)
    repeats = checked(stored.together, grids, '"together"')
    together = np.array([[own or blank for own in both] for both in repeats], dtype=float)

    has_task = ~np.isnan(alone).all(axis=0)
    if not has_task.any():
        raise Damage('"alone"', stored.alone, "numbers for at least one party")
    require(~np.isnan(alone) | ~has_task, alone, '"alone"', "a number, as in other repeats")
    has_task = np.reshape(has_task, (2, 1, 1))
    require(~np.isnan(together) | ~has_task, together, '"together"', 'a number, as in "alone"')
    require(np.isnan(together) | has_task, together, '"together"', 'null, as in "alone"')
    return alone, together


def _guarantees(stored: CurvesFile) -> tuple[tuple[Guarantee, ...], ...] | None:
    if stored.guarantees is None:
        return None
    schemas = (nested({"level": len(own)}, StoredGuarantee | None) for own in stored.levels)
    return tuple(
        tuple(map(guarantee_in, checked(stored.guarantees[n], schema, f'"guarantees"[{n}]')))
        for n, schema in enumerate(schemas)
    )
