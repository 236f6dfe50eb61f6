"""Reading a coalitions file, trusting none of it."""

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
from colgame.curves.file import (
    _array,
    _Damage,
    _guarantee,
    _levels,
    _list,
    _name,
    _number,
    _provenance,
    _require,
)

_NAME_IN_FOLDER = "coalitions.json"
_GLANCE = 4096


def file_in(path: PathLike) -> Path:
    """Where a measurement is kept: ``path`` if that is a file or ends in .json, else under it."""
    place = Path(path)
    is_file = place.is_file() or (place.suffix.lower() == ".json" and not place.is_dir())
    return place if is_file else place / _NAME_IN_FOLDER


def is_stored(path: PathLike) -> bool:
    """Whether ``path`` looks like a result of colgame's rather than like ratings."""
    with suppress(OSError):
        if (place := file_in(path)).is_file():  # a pipe can be read only once
            with place.open("rb") as file:
                start = file.read(_GLANCE).lstrip()
            keys = (b'"format"', b'"parties"'), (b'"alone"',), (b'"verdict"',)
            return start.startswith(b"{") and any(all(k in start for k in some) for some in keys)
    return False


def load_coalition_errors(path: PathLike) -> CoalitionErrors:
    content = read_stored(file_in(path), kind=KIND, newest_format=FORMAT)
    try:
        return _errors(content)
    except _Damage as damage:
        raise ColgameError(f"{file_in(path)}: {damage}. Mend the file, or measure again.") from None


def _errors(content: dict[str, Any]) -> CoalitionErrors:
    parties = _parties(content.get("parties"))
    level, levels = _number(content.get("level"), '"level"'), _grid(content, len(parties))
    if not 0 <= level < 1:
        raise _Damage('"level"', content.get("level"), "a level within [0, 1)")
    profiles = _profiles(content.get("profiles"), len(parties), level, levels)
    repeats = {"repeat": len(_list(content.get("alone"), '"alone"', None, "repeat"))}
    alone = _array(content["alone"], '"alone"', {**repeats, "party": len(parties)})
    axes = {**repeats, "profile": len(profiles), "party": len(parties)}
    together = _array(content.get("together"), '"together"', axes)
    _require(alone > 0, alone, '"alone"', "a positive error")
    _require(
        (together >= 0) | (profiles == LEAVE), together, '"together"', "an error of at least 0"
    )
    guarantees = _list(content.get("guarantees"), '"guarantees"', 1 + len(levels), "level")
    return CoalitionErrors(
        parties=parties,
        mechanism=_name(content.get("mechanism"), '"mechanism"'),
        protocol=_name(content.get("protocol"), '"protocol"'),
        metric=_name(content.get("metric"), '"metric"'),
        level=level,
        levels=levels,
        guarantees=tuple(_guarantee(one, f'"guarantees"[{n}]') for n, one in enumerate(guarantees)),
        profiles=profiles,
        alone=alone,
        together=together,
        provenance=_provenance(content.get("provenance")),
    )


def _parties(value: Any) -> tuple[str, ...]:
    entries = _list(value, '"parties"', None, "party")
    names = tuple(_name(name, f'"parties"[{n}]') for n, name in enumerate(entries))
    if not 2 <= len(set(names)) == len(names) <= MOST_PARTIES:
        raise _Damage('"parties"', value, f"2 to {MOST_PARTIES} different names")
    return names


def _grid(content: dict[str, Any], party_count: int) -> tuple[float, ...]:
    if (value := content.get("levels")) == []:
        return ()
    levels = _levels(value, '"levels"')
    if levels[0] != 0 or (len(levels) + 1) ** party_count > MOST_PROFILES:
        raise _Damage(
            '"levels"', value, f"levels from 0 that make at most {MOST_PROFILES:,} profiles"
        )
    return tuple(levels.tolist())


def _profiles(value: Any, party_count: int, level: float, levels: tuple[float, ...]) -> Floats:
    needed = needed_profiles(party_count, level, levels)
    profiles = _array(value, '"profiles"', {"profile": len(needed), "party": party_count})
    for missing in sorted(set(needed) - set(map(tuple, profiles.tolist())))[:1]:
        raise _Damage('"profiles"', value, f"complete, which takes {list(missing)} too")
    return profiles
