"""Saying what a run of coalitions will cost, while it can still be called off."""

from colgame.common import progress
from colgame.common.flags import flag

_LONG_SECONDS = 5


def announce_models(party_count: int, joint_models: int, repeats: int) -> None:
    models = joint_models + party_count
    progress.note(
        f"{party_count} parties: {models:,} models a repeat, {models * repeats:,} in all."
    )


def announce_time(seconds: float) -> None:
    if seconds >= _LONG_SECONDS:
        progress.note(
            f"Expect about {_duration(seconds)} more, in proportion to {flag('repeats')}."
        )


def _duration(seconds: float) -> str:
    for unit, size in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
