"""The exceptions that colgame raises on purpose."""

import difflib
from collections.abc import Iterable

from colgame.common.flags import flag


class ColgameError(ValueError):
    """Bad input, or a run that cannot finish. The message names the place, value and remedy."""


class TooLarge(ColgameError):
    """A job that cannot fit in memory."""


class WrongFeedback(ColgameError):
    """An option that is for ratings where the data holds events, or the other way round."""

    def __init__(self, option: str, feedback: str, others: Iterable[str] = ()) -> None:
        remedy = f"Choose from {names}" if (names := ", ".join(others)) else "Leave it out"
        if feedback == "ratings":
            ways = f"{flag('feedback', 'events')} or {flag('min_rating')}"
            remedy += f", or read the ratings as events with {ways}"
        super().__init__(f"{option} is not for {feedback}, which the data holds. {remedy}.")


def unknown_choice(option: str, value: object, choices: Iterable[str]) -> ColgameError:
    """The error for a name that is not among ``choices``, with the nearest one suggested."""
    names = list(choices)
    close = difflib.get_close_matches(str(value), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return ColgameError(f"{option}: {value!r} is not known.{hint} Choose from {', '.join(names)}.")
