"""What the files of curves and of coalitions have in common."""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.common.schema import Damage, Name, checked, nested
from colgame.common.stored import StoredFile, plain
from colgame.curves.baselines import is_forward
from colgame.curves.gain import Better
from colgame.curves.guarantee import Guarantee
from colgame.curves.risk import RISK_KEYS

_FORMAT_OF = {"lower": 1, "higher": 2}
# A reader of earlier formats would take windows for splits and sums for releases sent apart.
WINDOWS_OR_SUMS = 3

Level = Annotated[float, Meta(ge=0, lt=1, description="a level within [0, 1)")]
_ScoreAlone = Annotated[float, Meta(gt=0, lt=1e300, description="a finite number above 0")]
# A perfect model has no error, and only the score alone is divided by.
ScoreTogether = Annotated[float, Meta(ge=0, lt=1e300, description="a finite number of at least 0")]
_Sentences = Annotated[list[str], Meta(description="a list of sentences")]
_Epsilon = Annotated[
    float, Meta(ge=0, lt=1e300, description="at least 0, or null for no guarantee")
]


@dataclass(frozen=True)
class StoredGuarantee:
    epsilon: _Epsilon | None = None
    delta: Annotated[float, Meta(ge=0, le=1, description="within [0, 1]")] | None = None
    unit: str | None = None
    shares: str | None = None
    leaks: str | None = None


@dataclass(frozen=True, kw_only=True)
class MeasurementFile(StoredFile):
    """``alone`` and ``together`` are checked once their sizes are known."""

    newest_format: ClassVar[int] = WINDOWS_OR_SUMS
    remedy: ClassVar[str] = "Mend the file, or measure again."

    protocol: Name
    metric: Name
    better: Any = None  # format 1 does not know this key, so there it may hold anything
    alone: Any = None
    together: Any = None
    provenance: dict[str, Any] | None = None
    sampling_error: Any = None
    risk: Any = None
    risk_bounds: Any = None
    risk_baselines: Any = None


def file_content(kind: str, measured: object, *, is_summed: bool = False) -> dict[str, Any]:
    """A measurement in the oldest format that can express it."""
    content = plain(measured)
    better = content.pop("better")
    for key in ("sampling_error", "sampling_error_alone"):
        if content.get(key) is None:
            content.pop(key, None)
    if risk := content.pop("risk", None):
        content |= {RISK_KEYS[part]: figures for part, figures in risk.items() if figures}
    is_newest = is_summed or is_forward(content["provenance"])
    version = WINDOWS_OR_SUMS if is_newest else _FORMAT_OF[better]
    direction = {} if version == _FORMAT_OF["lower"] else {"better": better}
    return {"format": version, "kind": kind, **direction, **content}


def better_in(stored: MeasurementFile) -> Better:
    if stored.format >= _FORMAT_OF["higher"]:
        return checked(stored.better, Better, '"better"')
    if stored.better == "higher":  # ignoring it would turn every gain's sign
        raise Damage('"format"', stored.format, '2 where "better" is "higher"')
    return "lower"


def alone_in(stored: MeasurementFile, parties: int, *, may_lack_task: bool = False) -> Floats:
    """The scores alone. Of windows in time, only the mean is divided by, so one may be 0."""
    score: Any = ScoreTogether if is_forward(stored.provenance or {}) else _ScoreAlone
    schema = nested({"repeat": None, "party": parties}, score | None if may_lack_task else score)
    alone = np.array(checked(stored.alone, schema, '"alone"'), dtype=float)
    require(alone.any(axis=0) | (alone != 0), alone, '"alone"', "above 0 in some repeat")
    return alone


def provenance_in(stored: MeasurementFile) -> dict[str, Any]:
    provenance = stored.provenance or {}
    checked(provenance.get("notes", []), _Sentences, '"provenance".notes')
    match provenance:  # a file from elsewhere may use this key for something without codes
        case {"findings": [{"code": _}, *_] as findings}:
            checked(findings, list[Finding], '"provenance".findings')
    return provenance


def guarantee_in(stored: StoredGuarantee | None) -> Guarantee:
    given = asdict(stored or StoredGuarantee())
    return Guarantee(**{key: value for key, value in given.items() if value is not None})


def ascending(levels: list[float], place: str) -> Floats:
    array = np.array(levels)
    require(np.diff(array, prepend=-1) > 0, array, place, "above the level before it")
    return array


def require(holds: Any, values: Floats, place: str, rule: str) -> None:
    """For a rule that ties several parts of a file together, which no schema can state."""
    for index in np.argwhere(~holds)[:1]:
        value = float(values[tuple(index)])
        at = place + "".join(f"[{n}]" for n in index)
        raise Damage(at, None if math.isnan(value) else value, rule)
