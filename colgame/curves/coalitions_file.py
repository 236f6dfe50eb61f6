"""Reading a coalitions file, trusting none of it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.stored import read_stored
from colgame.curves.coalitions import (
    FORMAT,
    KIND,
    LEAVE,
    MOST_PARTIES,
    MOST_PROFILES,
    CoalitionErrors,
    needed_profiles,
)
from colgame.curves.fields import (
    Damage,
    array_in,
    guarantee_in,
    levels_in,
    list_of,
    name_in,
    number_in,
    provenance_in,
    require,
)

_NAME_IN_FOLDER = "coalitions.json"
_GLANCE = 4096
_TELLING_KEYS = (("format", "parties"), ("alone",), ("verdict", "parties"))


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
            f"{path}: this is what --json printed, which holds the answer but not the "
            "measurement. Pass the file that --out writes."
        )
    content = read_stored(file_in(path), kind=KIND, newest_format=FORMAT)
    try:
        return _errors(content)
    except Damage as damage:
        raise ColgameError(f"{file_in(path)}: {damage}. Mend the file, or measure again.") from None


def _opens_with(path: PathLike, *keys: str) -> bool:
    with suppress(OSError):
        if (place := file_in(path)).is_file():  # a pipe can be read only once
            with place.open("rb") as file:
                start = file.read(_GLANCE).lstrip()
            found = (re.search(rb'"%b"\s*:' % key.encode(), start) for key in keys)
            return start.startswith(b"{") and all(found)
    return False


def _errors(content: dict[str, Any]) -> CoalitionErrors:
    parties = _parties(content.get("parties"))
    level, levels = number_in(content.get("level"), '"level"'), _grid(content, len(parties))
    if not 0 <= level < 1:
        raise Damage('"level"', content.get("level"), "a level within [0, 1)")
    profiles = _profiles(content.get("profiles"), len(parties), level, levels)
    repeats = {"repeat": len(list_of(content.get("alone"), '"alone"', None, "repeat"))}
    alone = array_in(content["alone"], '"alone"', {**repeats, "party": len(parties)})
    axes = {**repeats, "profile": len(profiles), "party": len(parties)}
    together = array_in(content.get("together"), '"together"', axes)
    require(alone > 0, alone, '"alone"', "a positive error")
    require((together >= 0) | (profiles == LEAVE), together, '"together"', "an error of at least 0")
    guarantees = list_of(content.get("guarantees"), '"guarantees"', 1 + len(levels), "level")
    return CoalitionErrors(
        parties=parties,
        mechanism=name_in(content.get("mechanism"), '"mechanism"'),
        protocol=name_in(content.get("protocol"), '"protocol"'),
        metric=name_in(content.get("metric"), '"metric"'),
        level=level,
        levels=levels,
        guarantees=tuple(
            guarantee_in(one, f'"guarantees"[{n}]') for n, one in enumerate(guarantees)
        ),
        profiles=profiles,
        alone=alone,
        together=together,
        provenance=provenance_in(content.get("provenance")),
    )


def _parties(value: Any) -> tuple[str, ...]:
    entries = list_of(value, '"parties"', None, "party")
    names = tuple(name_in(name, f'"parties"[{n}]') for n, name in enumerate(entries))
    if not 2 <= len(set(names)) == len(names) <= MOST_PARTIES:
        raise Damage('"parties"', value, f"2 to {MOST_PARTIES} different names")
    return names


def _grid(content: dict[str, Any], party_count: int) -> tuple[float, ...]:
    if (value := content.get("levels")) == []:
        return ()
    levels = levels_in(value, '"levels"')
    if levels[0] != 0 or (len(levels) + 1) ** party_count > MOST_PROFILES:
        raise Damage(
            '"levels"', value, f"levels from 0 that make at most {MOST_PROFILES:,} profiles"
        )
    return tuple(levels.tolist())


def _profiles(value: Any, party_count: int, level: float, levels: tuple[float, ...]) -> Floats:
    needed = needed_profiles(party_count, level, levels)
    profiles = array_in(value, '"profiles"', {"profile": len(needed), "party": party_count})
    for missing in sorted(set(needed) - set(map(tuple, profiles.tolist())))[:1]:
        raise Damage('"profiles"', value, f"complete, which takes {list(missing)} too")
    return profiles
