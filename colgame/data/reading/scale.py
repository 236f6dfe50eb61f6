"""The rating scale: as given, or as the values show it."""

import math

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.options import Numbers, number_list
from colgame.data.reading.roles import WIDEST_RATING
from colgame.data.reading.sheet import Notes

ScaleEnds = tuple[float, float]


def parse_scale(scale: Numbers) -> ScaleEnds:
    try:
        low, high = number_list("--scale", scale, separator=":")
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise ColgameError(
            f"--scale: cannot use {scale!r}. Give the lowest and then the highest possible "
            "rating, as in 1:5 or -10:10."
        )
    return low, high


def outside_scale(found: str, value: float, scale: ScaleEnds) -> ColgameError:
    remedy = "pass --zeros unrated if 0 means that" if value == 0 else "mend the value"
    return ColgameError(
        f"{found}: the rating {value:.7g} is outside --scale {scale[0]:g}:{scale[1]:g}. Widen the "
        f"scale, or {remedy}."
    )


def infer_scale(values: Floats, place: str, notes: Notes) -> ScaleEnds:
    """From the lowest to the highest value, with a note where those look wrong."""
    # By way of text, a single-precision 9.95 stays 9.95.
    low, high = float(str(values.min())), float(str(values.max()))
    if low == high:
        raise ColgameError(
            f"{place}: every rating is {low:g}, as in a log of plays or clicks. Pass --feedback "
            "events, or name the column of ratings with --rating-column."
        )
    if max(-low, high) > WIDEST_RATING:
        notes.add(
            "unusual-scale",
            f"The ratings run from {low:g} to {high:g}, which is unusual. Check that they are "
            "not counts, prices or IDs.",
        )
    else:
        for end in (low, high):
            _note_outlier(values, end, notes)
    return low, high


def _note_outlier(values: Floats, end: float, notes: Notes) -> None:
    """Point out an end of the scale that lies further from the rest than the rest is wide."""
    others = values != end
    low = float(np.min(values, where=others, initial=np.inf))
    high = float(np.max(values, where=others, initial=-np.inf))
    if max(low - end, end - high) > high - low > 1 or (end == -1 and low >= 1 and high > low):
        notes.count(
            "outlier-values",
            f"Ratings of {end:g}, apart from all others ({low:g} to {high:g}): {{}}. If that is a "
            "slip or means unrated, empty those cells; --scale finds their lines.",
            len(values) - int(others.sum()),
        )
