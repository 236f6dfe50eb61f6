"""The command line that repeats a call of a public function."""

import os
import shlex
from collections.abc import Mapping, Sequence

import numpy as np

from colgame.data.meeting import party_scales
from colgame.planning.statements import source_word
from colgame.privacy.levels import is_by_party

_RATIOS = ("split", "scale")
_NOT_REPEATED = ("jobs", "scheduler", "cache", "out", "force", "audience")
_INNER = {":": ",", ",": ":"}
_SWITCHES = ("tune", "header", "privacy")


def command_line(
    sources: Sequence[object], options: Mapping[str, object], command: str = "plan"
) -> str:
    """Data and objects that came from Python appear as placeholders in capitals."""
    words = ["colgame", command, *map(source_word, sources)]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if value is None or name in _NOT_REPEATED:
            continue
        if name == "item_map":
            words += [
                f"--{flag}",
                source_word(value) if isinstance(value, str | os.PathLike) else "MAP",
            ]
        elif not isinstance(value, bool):
            words += [f"--{flag}", shlex.quote(_text(value, _separator(name, value)))]
        elif value or name in _SWITCHES:
            words.append(f"--{flag}" if value else f"--no-{flag}")
    return " ".join(words)


def _text(value: object, separator: str) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}={'unrated' if one is None else one}" for key, one in value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return separator.join(_text(part, _INNER[separator]) for part in value)
    if isinstance(value, str | int | float | np.number | os.PathLike):
        return str(value)
    return "" if value is None else "YOUR_OBJECT"


def _separator(name: str, value: object) -> str:
    by_party = name in ("levels", "epsilons") and is_by_party(value)
    if name == "scale" and party_scales(value):
        return ","
    return ":" if name in _RATIOS or by_party else ","
