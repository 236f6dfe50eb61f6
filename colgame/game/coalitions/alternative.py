"""Saying so where another arrangement, at the same epsilon, beats the one that was assumed."""

from dataclasses import replace

from colgame.game.coalitions.result import Coalitions


def with_alternative(assumed: Coalitions, other: Coalitions) -> Coalitions:
    """``assumed``, and beside it ``other`` if that is clearly worth more to the parties."""
    theirs, ours = other.most_valuable.value, assumed.most_valuable.value
    is_better = theirs.mean > ours.mean and not theirs.low <= ours.mean  # one repeat has no low
    changes_verdict = assumed.verdict == "alone" and other.verdict in ("all", "groups")
    return replace(assumed, alternative=other) if is_better or changes_verdict else assumed
