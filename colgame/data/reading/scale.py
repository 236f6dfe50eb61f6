"""The rating scale: as given, or as the values show it."""

import math
from typing import Any

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.options import number_list
from colgame.data.checks.values import value_findings
from colgame.data.reading.roles import WIDEST_RATING
from colgame.data.reading.sheet import Notes

ScaleEnds = tuple[float, float]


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


def outside_scale(found: str, value: float, scale: ScaleEnds) -> ColgameError:
    skipped, ends = f"{value:.7g}=unrated", f"{scale[0]:g}:{scale[1]:g}"
    remedy = (
        f"pass {flag('zeros', 'unrated')} if 0 means that"
        if value == 0
        else f"mend the value ({flag('values', skipped)} skips it)"
    )
    return ColgameError(
        f"{found}: the rating {value:.7g} is outside {flag('scale', ends)}. Widen the scale, or "
        f"{remedy}."
    )


def infer_scale(values: Floats, place: str, notes: Notes) -> ScaleEnds:
    """From the lowest to the highest value, with a note where those look wrong."""
    # By way of text, a single-precision 9.95 stays 9.95.
    low, high = float(str(values.min())), float(str(values.max()))
    if low == high:
        raise ColgameError(
            f"{place}: every rating is {low:g}, as in a log of plays or clicks. Pass "
            f"{flag('feedback', 'events')}, or name the column of ratings with "
            f"{flag('rating_column')}."
        )
    suspect = value_findings(values)
    for one in suspect:
        notes.add(one.code, one.message, one.severity, one.remedy)
    if not suspect and max(-low, high) > WIDEST_RATING:
        notes.add(
            "unusual-scale",
            f"The ratings run from {low:g} to {high:g}, which is unusual. Check that they are "
            "not counts, prices or IDs.",
        )
    return low, high
