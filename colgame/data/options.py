"""The options that settle how a source is read. A description ends with the default."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypedDict

from colgame.common.options import Numbers

Column = str | int | None
EventWeights = str | Mapping[str, float] | Iterable[str]
Meanings = str | Mapping[Any, float | None]


class TextOptions(TypedDict, total=False):
    header: Annotated[bool | None, "Whether the first row holds column names; detected."]
    encoding: Annotated[str | None, 'That of a text file, such as "cp1250"; detected.']


class ReaderOptions(TextOptions, total=False):
    scale: Annotated[
        Numbers | Iterable[Numbers] | None,
        'The lowest and highest rating, as "1:5", or each party\'s, as "1:5,0:1"; as in the data.',
    ]
    values: Annotated[
        Meanings | None,
        'What cells stand for, as "up=1,down=0,99=unrated" or a dict with None for unrated; none.',
    ]
    user_column: Annotated[Column, "A column's name, or its number counted from 1; detected."]
    item_column: Annotated[Column, "Likewise."]
    rating_column: Annotated[Column, "Likewise."]
    time_column: Annotated[Column, "Likewise."]
    party_column: Annotated[Column, "The column that says which party holds a row; none."]
    feedback: Annotated[
        str | None, '"ratings" or "events"; events where the source has no rating column.'
    ]
    events: Annotated[
        EventWeights | None,
        'The event types that count and their weights, as "view=1,purchase=5" or a dict; all but '
        "removals and refunds, at 1.",
    ]
    event_column: Annotated[Column, "The column of event types; detected."]
    min_rating: Annotated[float | None, "Read ratings of at least this as events; none."]
    layout: Annotated[
        str | None,
        '"long" has a row for each rating, "wide" for each user, "wide-items" for each item; '
        "detected.",
    ]
    zeros: Annotated[
        str | None,
        'Whether a 0 is a "rating" or means "unrated"; a rating, except in a wide sheet with no '
        "empty cell and no negative one.",
    ]


class MeetingOptions(ReaderOptions, total=False):
    names: Annotated[
        str | Iterable[str] | None, 'What to call the parties, as "A,B"; by their files.'
    ]
    item_map: Annotated[
        Any, "A file, frame or dict that pairs the first party's item IDs with the others'; none."
    ]
