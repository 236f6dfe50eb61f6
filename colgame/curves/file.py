"""Reading a curves file, trusting none of it."""

from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.decoding import decode
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file
from colgame.common.progress import note
from colgame.common.stored import read_stored
from colgame.curves.fields import (
    Damage,
    array_in,
    guarantee_in,
    levels_in,
    list_of,
    name_in,
    provenance_in,
    require,
)
from colgame.curves.gains_csv import read_gains
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import FORMAT, Curves

_LARGEST_FILE = 64 * 2**20


def load_curves(path: PathLike) -> Curves:
    """The curves that ``Curves.save`` wrote, or those in a CSV of gains measured elsewhere."""
    text = "".join(decode([read_small_file(path, limit=_LARGEST_FILE)], str(path), note))
    if not text.lstrip().startswith(("{", "[")) and not str(path).lower().endswith(".json"):
        return read_gains(text, str(path))
    content = read_stored(path, kind="curves", newest_format=FORMAT)
    try:
        return _curves(content)
    except Damage as damage:
        raise ColgameError(f"{path}: {damage}. Mend the file, or measure again.") from None


def _curves(content: dict[str, Any]) -> Curves:
    first, second = (
        levels_in(levels, f'"levels"[{party}]')
        for party, levels in enumerate(list_of(content.get("levels"), '"levels"', 2, "party"))
    )
    repeats = len(list_of(content.get("alone"), '"alone"', None, "repeat"))
    grid = {"party": 2, "level of party 1": len(first), "level of party 2": len(second)}
    alone = array_in(content["alone"], '"alone"', {"repeat": repeats, "party": 2})
    together = array_in(content.get("together"), '"together"', {"repeat": repeats, **grid})
    _check_errors(alone, together)
    return Curves(
        parties=_two_names(content, "parties"),
        mechanisms=_two_names(content, "mechanisms"),
        protocol=name_in(content.get("protocol"), '"protocol"'),
        metric=name_in(content.get("metric"), '"metric"'),
        levels=(first, second),
        alone=alone,
        together=together,
        guarantees=_guarantees(content.get("guarantees"), (len(first), len(second))),
        estimator_error=_estimator_error(content.get("estimator_error"), grid),
        provenance=provenance_in(content.get("provenance")),
    )


def _two_names(content: dict[str, Any], key: str) -> tuple[str, str]:
    first, second = list_of(content.get(key), f'"{key}"', 2, "party")
    return name_in(first, f'"{key}"[0]'), name_in(second, f'"{key}"[1]')


def _check_errors(alone: Floats, together: Floats) -> None:
    has_task = ~np.isnan(alone).all(axis=0)
    if not has_task.any():
        raise Damage('"alone"', alone.tolist(), "positive errors for at least one party")
    require((alone > 0) | ~has_task, alone, '"alone"', "a positive error")
    has_task = np.reshape(has_task, (2, 1, 1))
    # A perfect model has no error, and only the error alone is divided by.
    require((together >= 0) | ~has_task, together, '"together"', "an error of at least 0")
    require(np.isnan(together) | has_task, together, '"together"', 'null, as in "alone"')


def _estimator_error(value: Any, grid: dict[str, int]) -> Floats | None:
    if value is None:
        return None
    errors = array_in(value, '"estimator_error"', grid)
    require(errors >= 0, errors, '"estimator_error"', "a standard deviation of at least 0")
    return errors


def _guarantees(value: Any, sizes: tuple[int, int]) -> tuple[tuple[Guarantee, ...], ...] | None:
    if value is None:
        return None
    return tuple(
        tuple(
            guarantee_in(entry, f'"guarantees"[{party}][{level}]')
            for level, entry in enumerate(
                list_of(own, f'"guarantees"[{party}]', sizes[party], "level")
            )
        )
        for party, own in enumerate(list_of(value, '"guarantees"', 2, "party"))
    )
