"""The usual names of a log's columns and event types, as shops and their tools export them."""

import re

from colgame.data.reading.names import name_key

# Matched against whole names, without their letter case and punctuation.
_OF = "(line|lineitem|items?|itemsitem|product|order|ordered|purchase|total|event|num|n|is)?"
_COLUMNS = {
    "event": "(event|action|behaviou?r|interaction|activity)(type|name|kind)?|ereignis|evento",
    "count": f"{_OF}(quantity|qty|units|menge|anzahl|cantidad|quantite|quantidade|cnt|count"
    "|frequency|weight|hours|playtime|(play|click|view|listen|purchase|visit)(s|d|ed|count)?"
    "|bought)(ordered|sold|purchased)?",
    "price": "(?!.*discount).*(price|preis|precio|prix|amount|revenue|cost|spen[dt]).*"
    "|(sub|line)?total|sales(value)?",
    "basket": "(basket|invoice|order|transaction|receipt|cart|bill|ticket)(id|no|nr|number|num)?",
}
_TIMES = (".*timestamp.*|tdat", ".*time", ".*date|(created|ordered|purchased|occurred|paid)at")
_OTHER_TIMES = re.compile("birth|ship|deliver|sign|regist|first|previous|updat|expir|release")
_TRAIT = re.compile(
    "(id|no|nr|number|code|index|type)$|categor|brand|store|shop|channel|device|country|region"
    "|^(age|gender|sex|hour|day|weekday|dow|week|month|year|position|rank|page|step|c1)$"
)

# Found in event types, in lower case.
DOING = (
    r"view|click|purchase|cart|checkout|transaction"
    r"|^(pv|buy|bought|order|sale|fav|play|listen|watch|download)$"
)
UNDOING = r"remove|refund|return|cancel|dislike|unlike|delete|^impression$"

# What stands in for the ID of someone who is not signed in. Not 0, where many numberings start.
NOBODY = (
    *("guest", "anonymous", "anon", "unknown", "undefined", "(not set)", "(none)"),
    *("-1", "-1.0", "00000000-0000-0000-0000-000000000000"),
)


def log_role_of(name: str) -> str | None:
    """What a column that only logs have is named as: "event", "count", "price" or "basket"."""
    key = name_key(name)
    return next((role for role, names in _COLUMNS.items() if re.fullmatch(names, key)), None)


def time_rank(name: str) -> int | None:
    """How weakly a name suggests the time of an event: 0 is the strongest."""
    key = name_key(name)
    if _OTHER_TIMES.search(key):
        return None
    return next((rank for rank, names in enumerate(_TIMES) if re.fullmatch(names, key)), None)


def is_trait(name: str) -> bool:
    """Whether a column's numbers describe the user, the item or the visit, and rate nothing."""
    return bool(_TRAIT.search(name_key(name)))


def is_visit(name: str) -> bool:
    return "session" in name_key(name) or log_role_of(name) == "basket"
