"""Reading a curves file, trusting none of it."""

import math
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.decoding import decode
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file
from colgame.common.progress import note
from colgame.common.stored import read_stored
from colgame.curves.gains_csv import read_gains
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import FORMAT, Curves

_LARGEST_FILE = 64 * 2**20


class _Damage(Exception):
    """A part of the file that breaks a rule; ``load_curves`` adds the place and the remedy."""

    def __init__(self, part: str, value: object, rule: str) -> None:
        shown = "absent or null" if value is None else repr(value)
        super().__init__(f"{part} is {shown[:60]}{'...' * (len(shown) > 60)}, but must be {rule}")


def load_curves(path: PathLike) -> Curves:
    """The curves that ``Curves.save`` wrote, or those in a CSV of gains measured elsewhere."""
    text = "".join(decode([read_small_file(path, limit=_LARGEST_FILE)], str(path), note))
    if not text.lstrip().startswith(("{", "[")) and not str(path).lower().endswith(".json"):
        return read_gains(text, str(path))
    content = read_stored(path, kind="curves", newest_format=FORMAT)
    try:
        return _curves(content)
    except _Damage as damage:
        raise ColgameError(f"{path}: {damage}. Mend the file, or measure again.") from None


def _curves(content: dict[str, Any]) -> Curves:
    first, second = (
        _levels(levels, f'"levels"[{party}]')
        for party, levels in enumerate(_list(content.get("levels"), '"levels"', 2, "party"))
    )
    repeats = len(_list(content.get("alone"), '"alone"', None, "repeat"))
    grid = {"party": 2, "level of party 1": len(first), "level of party 2": len(second)}
    alone = _array(content["alone"], '"alone"', {"repeat": repeats, "party": 2})
    together = _array(content.get("together"), '"together"', {"repeat": repeats, **grid})
    _check_errors(alone, together)
    return Curves(
        parties=_two_names(content, "parties"),
        mechanisms=_two_names(content, "mechanisms"),
        protocol=_name(content.get("protocol"), '"protocol"'),
        metric=_name(content.get("metric"), '"metric"'),
        levels=(first, second),
        alone=alone,
        together=together,
        guarantees=_guarantees(content.get("guarantees"), (len(first), len(second))),
        estimator_error=_estimator_error(content.get("estimator_error"), grid),
        provenance=_provenance(content.get("provenance")),
    )


def _list(value: Any, part: str, length: int | None, each: str) -> list[Any]:
    if not isinstance(value, list) or not value or length not in (None, len(value)):
        count = "" if length is None else f", {length} in all"
        raise _Damage(part, value, f"a list with one entry for each {each}{count}")
    return value


def _name(value: Any, part: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise _Damage(part, value, "a name")
    return value


def _two_names(content: dict[str, Any], key: str) -> tuple[str, str]:
    first, second = _list(content.get(key), f'"{key}"', 2, "party")
    return _name(first, f'"{key}"[0]'), _name(second, f'"{key}"[1]')


def _number(value: Any, part: str) -> float:
    """A finite number, or NaN for null."""
    if value is None:
        return math.nan
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise _Damage(part, value, "a finite number")
    return float(value)


def _array(value: Any, part: str, axes: dict[str, int]) -> Floats:
    """Nested lists of the given lengths. A null in place of a list stands for a list of nulls."""
    if not axes:
        return np.array(_number(value, part))
    (each, length), *inner = axes.items()
    entries = _list(value, part, length, each)
    if each == "party" and inner:
        blank = np.full([size for _, size in inner], None).tolist()
        entries = [blank if entry is None else entry for entry in entries]
    return np.array([_array(entry, f"{part}[{n}]", dict(inner)) for n, entry in enumerate(entries)])


def _require(holds: Any, values: Floats, part: str, rule: str) -> None:
    for index in np.argwhere(~holds)[:1]:
        value = float(values[tuple(index)])
        place = part + "".join(f"[{n}]" for n in index)
        raise _Damage(place, None if math.isnan(value) else value, rule)


def _levels(value: Any, part: str) -> Floats:
    levels = _array(value, part, {"level": len(_list(value, part, None, "level"))})
    _require((levels >= 0) & (levels < 1), levels, part, "a level within [0, 1)")
    _require(np.diff(levels, prepend=-1) > 0, levels, part, "above the level before it")
    return levels


def _check_errors(alone: Floats, together: Floats) -> None:
    has_task = ~np.isnan(alone).all(axis=0)
    if not has_task.any():
        raise _Damage('"alone"', alone.tolist(), "positive errors for at least one party")
    _require((alone > 0) | ~has_task, alone, '"alone"', "a positive error")
    has_task = np.reshape(has_task, (2, 1, 1))
    # A perfect model has no error, and only the error alone is divided by.
    _require((together >= 0) | ~has_task, together, '"together"', "an error of at least 0")
    _require(np.isnan(together) | has_task, together, '"together"', 'null, as in "alone"')


def _estimator_error(value: Any, grid: dict[str, int]) -> Floats | None:
    if value is None:
        return None
    errors = _array(value, '"estimator_error"', grid)
    _require(errors >= 0, errors, '"estimator_error"', "a standard deviation of at least 0")
    return errors


def _guarantees(value: Any, sizes: tuple[int, int]) -> tuple[tuple[Guarantee, ...], ...] | None:
    if value is None:
        return None
    return tuple(
        tuple(
            _guarantee(entry, f'"guarantees"[{party}][{level}]')
            for level, entry in enumerate(
                _list(own, f'"guarantees"[{party}]', sizes[party], "level")
            )
        )
        for party, own in enumerate(_list(value, '"guarantees"', 2, "party"))
    )


def _guarantee(value: Any, part: str) -> Guarantee:
    if value is None:
        return Guarantee()
    if not isinstance(value, dict):
        raise _Damage(part, value, "an object")
    epsilon = _number(value.get("epsilon"), f"{part}.epsilon")
    delta = _number(value.get("delta") or 0, f"{part}.delta")
    if epsilon < 0:
        raise _Damage(f"{part}.epsilon", epsilon, "at least 0, or null for no guarantee")
    if not 0 <= delta <= 1:
        raise _Damage(f"{part}.delta", delta, "within [0, 1]")
    texts = {key: value[key] for key in ("unit", "shares", "leaks") if value.get(key) is not None}
    for key, text in texts.items():
        if not isinstance(text, str):
            raise _Damage(f"{part}.{key}", text, "text")
    return Guarantee(math.inf if math.isnan(epsilon) else epsilon, delta, **texts)


def _provenance(value: Any) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise _Damage('"provenance"', value, "an object")
    notes = value.get("notes", [])
    if not isinstance(notes, list) or not all(isinstance(line, str) for line in notes):
        raise _Damage('"provenance".notes', notes, "a list of sentences")
    return value
