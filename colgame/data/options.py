"""The options that settle how a source is read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypedDict

from colgame.common.options import Names, Numbers, Option, Topic

Column = str | int | None
EventWeights = str | Mapping[str, float] | Iterable[str]
Meanings = str | Mapping[Any, float | None]


def _column(content: str) -> Option:
    text = f"The column of {content}, by name or by number from 1."
    return Option(Topic.READING, text, "COLUMN", otherwise="detected")


class EncodingOptions(TypedDict, total=False):
    encoding: Annotated[
        str | None,
        Option(
            Topic.READING, "A text file's encoding, such as cp1250.", "NAME", otherwise="detected"
        ),
    ]


class TextOptions(EncodingOptions, total=False):
    header: Annotated[
        bool | None,
        Option(Topic.READING, "Whether the first row holds column names.", otherwise="detected"),
    ]


class ReaderOptions(TextOptions, total=False):
    user_column: Annotated[Column, _column("users")]
    item_column: Annotated[Column, _column("items")]
    rating_column: Annotated[Column, _column("ratings")]
    time_column: Annotated[Column, _column("times (none leaves them out)")]
    date_order: Annotated[
        str | None,
        Option(
            Topic.READING,
            "The order of day, month and year in dates such as 01/02/24.",
            choices=("dmy", "mdy", "ymd"),
            otherwise="as the dates show",
        ),
    ]
    event_column: Annotated[Column, _column("event types")]
    party_column: Annotated[
        Column, Option(Topic.PARTIES, "The column that says which party holds a row.", "COLUMN")
    ]
    feedback: Annotated[
        str | None,
        Option(
            Topic.READING,
            "What the rows are.",
            choices=("ratings", "events"),
            otherwise="events where no column holds ratings",
        ),
    ]
    events: Annotated[
        EventWeights | None,
        Option(
            Topic.READING,
            "The event types that count and their weights, as view=1,purchase=5.",
            "TYPE[=W],...",
            otherwise="all but removals and refunds, at 1",
            python="Or a dict.",
        ),
    ]
    min_rating: Annotated[
        float | None, Option(Topic.READING, "Read ratings of at least this as events.", "R")
    ]
    scale: Annotated[
        Numbers | Iterable[Numbers] | None,
        Option(
            Topic.READING,
            "The lowest and highest rating; 1:5,0:1 gives each party its own.",
            "LOW:HIGH",
            otherwise="as in the data",
        ),
    ]
    values: Annotated[
        Meanings | None,
        Option(
            Topic.READING,
            "What cells stand for, as up=1,down=0,99=unrated.",
            "CELL=R,...",
            python="Or a dict, with None for unrated.",
        ),
    ]
    layout: Annotated[
        str | None,
        Option(
            Topic.READING,
            "Whether there is a row for each rating, each user, each item or each basket.",
            choices=("long", "wide", "wide-items", "baskets", "user-items"),
            otherwise="detected",
        ),
    ]
    zeros: Annotated[
        str | None,
        Option(
            Topic.READING,
            "What a 0 means.",
            choices=("rating", "unrated"),
            otherwise="a rating, except in a wide sheet with no empty or negative cell",
        ),
    ]


class MeetingOptions(ReaderOptions, total=False):
    names: Annotated[
        Names | None,
        Option(Topic.PARTIES, "What to call the parties.", "A,B", otherwise="by their files"),
    ]
    item_map: Annotated[
        Any,
        Option(
            Topic.PARTIES,
            "A table that pairs the first party's item IDs with the others'.",
            "FILE",
            python="Or a frame or dict.",
        ),
    ]
