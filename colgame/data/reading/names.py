"""The usual names of the columns in a file of ratings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

# For each role, the names that settle it, then those that do where none of the first is there.
# Letter case, punctuation, a unit in brackets and an ending such as "ID" are ignored.
_NAMES = {
    "user": (
        "user u uid usr customer cust reviewer rater member client visitor account person reader "
        "viewer listener subscriber benutzer nutzer kunde utilisateur usuario cliente utente",
        "username reviewername customername profile profilename author student respondent row",
        "userpseudo fullvisitor customerunique buyer shopper household householdkey distinct "
        "anonymous email customeremail buyeremail surveyresponse kundennummer "
        "loyaltycard loyaltyid loyaltynumber "
        "consumer guest diner patron player participant learner traveler traveller critic voter",
        "session usersession",
    ),
    "item": (
        "item i iid movie mid film book isbn asin product prod sku business article joke song "
        "track anime game app recipe beer show video artikel produkt produit producto articulo",
        "parentasin title movietitle booktitle itemname moviename productname artist album "
        "restaurant hotel place course content offering col column",
        "stock lineitemsku productsku itemsku variantsku itemsitem variant upc ean gtin asinisbn",
        "lineitemname lineitem producttitle itemdescription",
    ),
    "rating": (
        "rating r rate overall star starrating bookrating movierating userrating itemrating "
        "productrating overallrating reviewrating ratingvalue reviewoverall score reviewscore "
        "bewertung valoracion calificacion",
        "value vote grade preference pref label note nota",
    ),
    "time": (
        "timestamp ts unixreviewtime unixtime ratedat ratingtimestamp tstamp zeitstempel",
        "time date datetime createdat reviewtime reviewdate ratingdate datum fecha",
    ),
}
_RANKS = {
    name: (role, rank)
    for role, tiers in _NAMES.items()
    for rank, names in enumerate(tiers)
    for name in names.split()
}
_ENDINGS = ("", "s", "id", "ids", "idx", "index", "no", "nr", "number", "key", "code")
_ASPECT = re.compile(r"^(rating|score|stars)|(rating|score|stars)$")  # food_rating, rating_2
_STATISTIC = re.compile(r"avg|average|mean|std|count|^num|total|time|date")
_COUNT = re.compile(r"cnt|count(?!r|y)|plays|clicks|views|listens|weight|quantity|qty|hours", re.I)
_CATALOGUE_ID = re.compile(r"B0[0-9A-Z]{8}|0\d{8}[\dX]|97[89]\d{10}|tt\d{7,8}")  # ASIN, ISBN, IMDb
_JUDGED_LABELS = 200


def role_of(name: str) -> tuple[str, int] | None:
    """The role that a column's name suggests, and how weakly: rank 0 is the strongest."""
    key = name_key(name)
    for stem in (key.removeprefix("id"), *(key.removesuffix(ending) for ending in _ENDINGS)):
        if stem in _RANKS:
            role, rank = _RANKS[stem]
            is_identifier = key not in (stem, f"{stem}s")
            if role in ("user", "item"):
                return role, 2 * rank + (not is_identifier)
            return None if is_identifier else (role, 2 * rank)
    return ("rating", 1) if _ASPECT.search(key) and not _STATISTIC.search(key) else None


def side_role(corner: str) -> str | None:
    """What runs down the side of a wide sheet, by its corner: "movie", "user/item", ..."""
    found = role_of(re.split(r"[/\\]", corner)[0])
    return found[0] if found and found[0] in ("user", "item") else None


def is_personal(name: str) -> bool:
    """Whether a column is named as in one person's export: "My Rating"."""
    return name_key(name) in ("myrating", "yourrating", "myscore", "yourscore", "yourated")


def labelled_role(labels: Sequence[str]) -> str | None:
    """Whether most of these IDs say themselves that they are a "user" or an "item"."""

    def role(label: str) -> str | None:
        if _CATALOGUE_ID.fullmatch(label):
            return "item"
        numbered = re.fullmatch(r"([^\W\d_]{1,20})[ _#:.-]{,2}\d+", label)
        return side_role(numbered[1]) if numbered else None

    judged = labels[:_JUDGED_LABELS]
    found = Counter(map(role, judged)).most_common(1)
    return next((name for name, count in found if count > 0.8 * len(judged)), None)


def is_vague(name: str) -> bool:
    """Whether a name that may stand for ratings is as likely to stand for something else."""
    return name_key(name) in ("r", "rate") or role_of(name) == ("rating", 2)


def is_count(name: str) -> bool:
    return bool(_COUNT.search(name))


def same_name(first: str, second: str) -> bool:
    return name_key(first) == name_key(second) != ""


def name_key(name: str) -> str:
    bare = re.sub(r":(token|float)$|[(\[].*[)\]]$", "", name.strip())  # RecBole's types, units
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", bare).lower()))
