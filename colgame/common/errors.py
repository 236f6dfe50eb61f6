"""The one exception that colgame raises on purpose."""

import difflib
from collections.abc import Iterable


class ColgameError(ValueError):
    """Bad input, or a run that cannot finish. The message names the place, value and remedy."""


def unknown_choice(option: str, value: object, choices: Iterable[str]) -> ColgameError:
    """The error for a name that is not among ``choices``, with the nearest one suggested."""
    names = list(choices)
    close = difflib.get_close_matches(str(value), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return ColgameError(f"{option}: {value!r} is not known.{hint} Choose from {', '.join(names)}.")
