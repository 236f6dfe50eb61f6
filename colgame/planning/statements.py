"""What a plan says about itself: its setting, its assumptions and the command that repeats it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from colgame.curves.result import Curves
from colgame.data.holdout import TEST_SHARE, VALIDATION_SHARE

_RATIOS = ("split", "scale")
_NOT_REPEATED = ("jobs", "scheduler", "cache")
_SWITCHES = ("tune", "header")


def preface(
    sources: Sequence[Any],
    name: str,
    *,
    in_halves: bool,
    sizes: Sequence[float],
    size: float | None,
) -> str:
    """What a reader must know before the verdict."""
    sentences = []
    if not sources:
        sentences.append(
            "This is a synthetic example, not real ratings. For your own, run: colgame plan RATINGS"
        )
    elif in_halves:
        sentences.append(
            f"Two halves of {name} are simulated as the two parties. For an unseen partner, run: "
            f"colgame plan {_source(sources[0])} --partner-size 1"
        )
    if size is not None:
        among = ", the middle of the sizes given" if len(sizes) > 1 else ""
        times = "of" if size == 1 else f"{size:g} times"
        sentences.insert(
            0,
            f"The partner is unseen: this is an estimate from {name} for a partner {times} your "
            f"size{among}.",
        )
    return " ".join(sentences)


def assumptions(
    curves: Sequence[Curves], holdout: str, implied_limit: float | None
) -> tuple[str, ...]:
    provenance = curves[0].provenance
    sizes, (low, high), learner = provenance["sizes"], provenance["scale"], provenance["learner"]
    details = "".join(
        f", {learner[size]} {size}" for size in ("factors", "epochs") if size in learner
    )
    steps = provenance["scale_steps"]
    tested = "each user's latest" if holdout == "time" else "a random"
    limit = []
    if implied_limit is not None:
        limit.append(
            f"--protect asks for a guarantee, so --max-epsilon {implied_limit:g} was taken."
        )
    notes = dict.fromkeys(note for one in curves for note in one.provenance["notes"])
    return (
        f"{sizes['ratings']:,} ratings by {sizes['users']:,} users of {sizes['items']:,} items, "
        f"on a scale of {low:g} to {high:g}{f' with {steps} values' if steps else ', continuous'}.",
        f"Error is RMSE on {tested} {TEST_SHARE:.0%} of the ratings; another "
        f"{VALIDATION_SHARE:.0%} are kept for tuning. Learner: {learner['name']}{details}. "
        f"Repeats: {curves[0].repeats}, seed {provenance['seed']}.",
        *limit,
        *notes,
    )


def command_line(sources: Sequence[Any], options: Mapping[str, Any]) -> str:
    """Data and objects that came from Python appear as placeholders in capitals."""
    words = ["colgame", "plan", *map(_source, sources)]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if value is None or name in _NOT_REPEATED:
            continue
        if not isinstance(value, bool):
            words += [f"--{flag}", shlex.quote(_text(value, ":" if name in _RATIOS else ","))]
        elif value or name in _SWITCHES:
            words.append(f"--{flag}" if value else f"--no-{flag}")
    return " ".join(words)


def _source(source: Any) -> str:
    return shlex.quote(os.fspath(source)) if isinstance(source, str | os.PathLike) else "RATINGS"


def _text(value: Any, separator: str) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return separator.join(_text(part, separator) for part in value)
    if isinstance(value, str | int | float | np.number | os.PathLike):
        return str(value)
    return "YOUR_OBJECT"
