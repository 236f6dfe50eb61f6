"""Reading a coalitions file, trusting none of it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.flags import flag
from colgame.common.schema import Damage, Finite, Name, checked, nested
from colgame.common.stored import opened
from colgame.curves.coalitions import (
    KIND,
    LEAVE,
    MOST_PARTIES,
    MOST_PROFILES,
    CoalitionErrors,
    needed_profiles,
)
from colgame.curves.risk import risk_in
from colgame.curves.sampling import sampling_error_in
from colgame.curves.schemas import (
    Level,
    MeasurementFile,
    StoredGuarantee,
    alone_in,
    ascending,
    better_in,
    guarantee_in,
    provenance_in,
    require,
)

_NAME_IN_FOLDER = "coalitions.json"
_GLANCE = 4096
_TELLING_KEYS = (("format", "parties"), ("alone",), ("verdict", "parties"))


@dataclass(frozen=True, kw_only=True)
class CoalitionsFile(MeasurementFile):
    kind: ClassVar[str] = KIND

    parties: list[Name]
    mechanism: Name
    level: Level
    levels: list[Level]
    guarantees: Any = None
    profiles: Any = None
    pooling: Any = None
    apart: Any = None


def file_in(path: PathLike) -> Path:
    """Where a measurement is kept: ``path`` if that is a file or ends in .json, else under it."""
    place = Path(path)
    is_file = place.is_file() or (place.suffix.lower() == ".json" and not place.is_dir())
    return place if is_file else place / _NAME_IN_FOLDER


def is_stored(path: PathLike) -> bool:
    """Whether ``path`` looks like a result of colgame's rather than like ratings."""
    return any(_opens_with(path, *keys) for keys in _TELLING_KEYS)


def load_coalition_errors(path: PathLike) -> CoalitionErrors:
    if _opens_with(path, "verdict", "recommended"):
        raise ColgameError(
            f"{path}: this is a printed answer, which does not hold the measurement. Pass the "
            f"file that {flag('out')} writes."
        )
    with opened(file_in(path), CoalitionsFile) as stored:
        measured = _errors(stored)
        if stored.pooling != "summed" and stored.apart is None:
            return measured
        checked(stored.pooling, Literal["summed"], '"pooling"')
        apart = _errors(checked(stored.apart, CoalitionsFile, '"apart"'))
        if (apart.parties, apart.all_levels) != (measured.parties, measured.all_levels):
            raise Damage('"apart"', stored.apart, "of the same parties and level")
        return replace(measured, apart=apart)


def _opens_with(path: PathLike, *keys: str) -> bool:
    with suppress(OSError):
        if (place := file_in(path)).is_file():  # a pipe can be read only once
            with place.open("rb") as file:
                start = file.read(_GLANCE).lstrip()
            found = (re.search(rb'"%b"\s*:' % key.encode(), start) for key in keys)
            return start.startswith(b"{") and all(found)
    return False


def _errors(stored: CoalitionsFile) -> CoalitionErrors:
    count = len(stored.parties)
    if not 2 <= len(set(stored.parties)) == count <= MOST_PARTIES:
        raise Damage('"parties"', stored.parties, f"2 to {MOST_PARTIES} different names")
    levels = tuple(ascending(stored.levels, '"levels"').tolist())
    if levels and (levels[0] != 0 or (len(levels) + 1) ** count > MOST_PROFILES):
        rule = f"levels from 0 that make at most {MOST_PROFILES:,} profiles"
        raise Damage('"levels"', stored.levels, rule)
    profiles = _profiles(stored)
    alone = alone_in(stored, count)
    axes = {"profile": len(profiles), "party": count}
    schema = nested({"repeat": len(alone), **axes}, Finite | None)
    scores = checked(stored.together, schema, '"together"')
    together = np.array(scores, dtype=float)
    rule = "at least 0 for a party that stays"
    require((together >= 0) | (profiles == LEAVE), together, '"together"', rule)
    promises = nested({"level": 1 + len(levels)}, StoredGuarantee | None)
    return CoalitionErrors(
        parties=tuple(stored.parties),
        mechanism=stored.mechanism,
        protocol=stored.protocol,
        metric=stored.metric,
        better=better_in(stored),
        level=stored.level,
        levels=levels,
        guarantees=tuple(map(guarantee_in, checked(stored.guarantees, promises, '"guarantees"'))),
        profiles=profiles,
        alone=alone,
        together=together,
        provenance=provenance_in(stored),
        sampling_error=sampling_error_in(stored.sampling_error, axes, "sampling_error"),
        risk=risk_in(stored, [1 + len(levels)] * count),
    )


def _profiles(stored: CoalitionsFile) -> Floats:
    needed = needed_profiles(len(stored.parties), stored.level, tuple(stored.levels))
    axes = {"profile": len(needed), "party": len(stored.parties)}
    profiles = checked(stored.profiles, nested(axes, Finite), '"profiles"')
    for missing in sorted(set(needed) - set(map(tuple, profiles)))[:1]:
        raise Damage('"profiles"', stored.profiles, f"complete, which takes {list(missing)} too")
    return np.array(profiles)
