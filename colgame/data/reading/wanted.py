"""The reader's options, checked."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.common.options import declared, number_list
from colgame.data.options import EventWeights, Meanings, ReaderOptions
from colgame.data.reading.values import Spellings, as_words

ScaleEnds = tuple[float, float]

_WEIGHTS = (1e-3, 1e3)


@dataclass(frozen=True)
class Wanted:
    """The options of the same names; None leaves a thing to the source.

    Attributes:
        choices: For a role, such as "user", the column that was named or numbered for it.
        weights: For each event type that counts, in lower case, its weight. Empty for all types.
        has_times: False where the times are to be left out.
    """

    choices: Mapping[str, str | int]
    feedback: str | None
    weights: Mapping[str, float]
    spellings: Spellings
    min_rating: float | None
    scale: ScaleEnds | None
    zeros: str | None
    layout: str | None
    date_order: str | None
    has_times: bool

    @property
    def insists_on_ratings(self) -> bool:
        is_implied = self.scale is not None or "rating" in self.choices
        return self.feedback == "ratings" or (self.feedback is None and is_implied)

    def is_log(self, *, has_ratings: bool, has_types: bool) -> bool:
        """Whether rows are read as events at once, and not as ratings that may become events."""
        if self.feedback == "events":
            return self.min_rating is None or has_types
        return not (self.insists_on_ratings or has_ratings)


def wanted_by(options: ReaderOptions) -> Wanted:
    given: dict[str, Any] = {name: one for name, one in options.items() if one is not None}
    for name, option in declared(ReaderOptions).items():
        if option.choices and given.get(name, option.choices[0]) not in option.choices:
            raise unknown_choice(flag(name), given[name], option.choices)
    lowest = given.get("min_rating")
    if lowest is not None and not (isinstance(lowest, numbers.Real) and math.isfinite(lowest)):
        raise ColgameError(
            f"{flag('min_rating')}: cannot use {lowest!r}. Give a number, such as 4."
        )
    for name in sorted(given.keys() & {"events", "event_column", "min_rating"}):
        if given.setdefault("feedback", "events") == "ratings":
            raise ColgameError(
                f"{flag(name)} reads events, and {flag('feedback', 'ratings')} does not. "
                "Leave one of them out."
            )
    if not (has_times := given.get("time_column") != "none"):
        del given["time_column"]
    return Wanted(
        choices={n.removesuffix("_column"): c for n, c in given.items() if n.endswith("_column")},
        feedback=given.get("feedback"),
        weights=_weights(given["events"]) if "events" in given else {},
        spellings=_spellings(given["values"]) if "values" in given else {},
        min_rating=given.get("min_rating"),
        scale=parse_scale(given["scale"]) if "scale" in given else None,
        zeros=given.get("zeros"),
        layout=given.get("layout"),
        date_order=given.get("date_order"),
        has_times=has_times,
    )


def parse_scale(scale: Any) -> ScaleEnds:
    try:
        low, high = number_list(flag("scale"), scale, separator=":")
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise ColgameError(
            f"{flag('scale')}: cannot use {scale!r}. Give the lowest and then the highest "
            "possible rating, as in 1:5 or -10:10."
        )
    return low, high


def _numbers_by_word(given: Any, default: str) -> dict[str, float | None]:
    """From a dict, a list or "a=1,b=2"; empty unless each word has one finite number or none."""
    try:
        if isinstance(given, Mapping):
            pairs: list[Any] = list(given.items())
        else:
            parts = given.split(",") if isinstance(given, str) else map(str, given)
            pairs = [part.rsplit("=", 1) if "=" in part else (part, default) for part in parts]
        words = as_words(pl.Series([str(word) for word, _ in pairs], dtype=pl.String))
        found = {
            word: None if str(one).strip().lower() in ("unrated", "none", "") else float(one)
            for word, (_, one) in zip(words, pairs, strict=True)
        }
    except (TypeError, ValueError):
        return {}
    is_sound = all(word and math.isfinite(number or 0) for word, number in found.items())
    return found if is_sound and len(found) == len(pairs) else {}


def _weights(events: EventWeights) -> dict[str, float]:
    found = _numbers_by_word(events, "1")
    weights, (low, high) = {n: w for n, w in found.items() if w is not None}, _WEIGHTS
    in_range = all(weight == 0 or low <= weight <= high for weight in weights.values())
    if not (in_range and any(weights.values()) and weights == found):
        raise ColgameError(
            f"{flag('events')}: cannot use {events!r}. Name the event types that count, each with "
            f"a weight from {low:g} to {high:g} if you wish, as in purchase or view=1,purchase=5."
        )
    return weights


def _spellings(values: Meanings) -> Spellings:
    if found := _numbers_by_word(values, "nan"):
        return found
    raise ColgameError(
        f"{flag('values')}: cannot use {values!r}. Say once what each cell stands for, as in "
        "up=1,down=0 or 99=unrated."
    )


def no_event_types(place: str) -> ColgameError:
    return ColgameError(
        f"{place}: {flag('events')} picks among event types, but no column holds them. Name it "
        f"with {flag('event_column')}, or leave {flag('events')} out."
    )
