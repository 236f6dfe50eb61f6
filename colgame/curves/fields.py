"""The parts of a stored result, each checked as it is read. ``part`` names it in messages."""

import math
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.guarantee import Guarantee


class Damage(Exception):
    """A part of the file that breaks a rule; the loader adds the place and the remedy."""

    def __init__(self, part: str, value: object, rule: str) -> None:
        shown = "absent or null" if value is None else repr(value)
        super().__init__(f"{part} is {shown[:60]}{'...' * (len(shown) > 60)}, but must be {rule}")


def list_of(value: Any, part: str, length: int | None, each: str) -> list[Any]:
    if not isinstance(value, list) or not value or length not in (None, len(value)):
        count = "" if length is None else f", {length} in all"
        raise Damage(part, value, f"a list with one entry for each {each}{count}")
    return value


def name_in(value: Any, part: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Damage(part, value, "a name")
    return value


def number_in(value: Any, part: str) -> float:
    """A finite number, or NaN for null."""
    if value is None:
        return math.nan
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise Damage(part, value, "a finite number")
    return float(value)


def array_in(value: Any, part: str, axes: dict[str, int]) -> Floats:
    """Nested lists of the given lengths. A null in place of a list stands for a list of nulls."""
    if not axes:
        return np.array(number_in(value, part))
    (each, length), *inner = axes.items()
    entries = list_of(value, part, length, each)
    if each == "party" and inner:
        blank = np.full([size for _, size in inner], None).tolist()
        entries = [blank if entry is None else entry for entry in entries]
    return np.array(
        [array_in(entry, f"{part}[{n}]", dict(inner)) for n, entry in enumerate(entries)]
    )


def require(holds: Any, values: Floats, part: str, rule: str) -> None:
    for index in np.argwhere(~holds)[:1]:
        value = float(values[tuple(index)])
        place = part + "".join(f"[{n}]" for n in index)
        raise Damage(place, None if math.isnan(value) else value, rule)


def levels_in(value: Any, part: str) -> Floats:
    levels = array_in(value, part, {"level": len(list_of(value, part, None, "level"))})
    require((levels >= 0) & (levels < 1), levels, part, "a level within [0, 1)")
    require(np.diff(levels, prepend=-1) > 0, levels, part, "above the level before it")
    return levels


def guarantee_in(value: Any, part: str) -> Guarantee:
    if value is None:
        return Guarantee()
    if not isinstance(value, dict):
        raise Damage(part, value, "an object")
    epsilon = number_in(value.get("epsilon"), f"{part}.epsilon")
    delta = number_in(value.get("delta") or 0, f"{part}.delta")
    if epsilon < 0:
        raise Damage(f"{part}.epsilon", epsilon, "at least 0, or null for no guarantee")
    if not 0 <= delta <= 1:
        raise Damage(f"{part}.delta", delta, "within [0, 1]")
    texts = {key: value[key] for key in ("unit", "shares", "leaks") if value.get(key) is not None}
    for key, text in texts.items():
        if not isinstance(text, str):
            raise Damage(f"{part}.{key}", text, "text")
    return Guarantee(math.inf if math.isnan(epsilon) else epsilon, delta, **texts)


def provenance_in(value: Any) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Damage('"provenance"', value, "an object")
    notes = value.get("notes", [])
    if not isinstance(notes, list) or not all(isinstance(line, str) for line in notes):
        raise Damage('"provenance".notes', notes, "a list of sentences")
    return value
