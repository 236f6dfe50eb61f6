"""Which column holds what. Names propose the candidates, and their values decide among them."""

import re
from dataclasses import dataclass, field

import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.reading.dates import holds_dates, holds_times
from colgame.data.reading.names import (
    CALLED_OFF,
    DOING,
    is_identifier,
    is_visit,
    labelled_role,
    meaning_of,
    name_key,
    named_as,
)
from colgame.data.reading.sheet import BASKET, Sheet, listed, quoted
from colgame.data.reading.values import as_ids, as_text, as_words, names_nobody
from colgame.data.reading.wanted import Wanted, no_event_types

WIDEST_RATING = 100  # no common scale goes further from zero
USUAL_RATING = 10

_MOST_STEPS = 21  # 0 to 10 in halves
_MOST_SPARE_NUMBERS = 4  # columns of small numbers beside the ratings; more make a matrix
_MOST_EVENT_TYPES = 60
_ALIASES = 3  # the most names or emails that one person has
_JUDGED_COLUMNS = 100
_FEW_ROWS, _ENOUGH_ROWS = 10, 50
_STRAY_SHARE, _FEWEST_PEOPLE = 0.05, 0.1
_OF_A_SHOP = re.compile("order|purchase|invoice|sale|sku|bestell|commande|pedido")
_DAYS = ("day", "tag", "jour", "dia")
_OCCASION = "\0occasion"


@dataclass(frozen=True)
class Roles:
    """The columns of ratings or of a log.

    Attributes:
        columns: For "user", "item" and any of "rating", "time", "basket", "party" and "event".
        signs: A log's columns that say whether a row happened, under "count", "undone" (a count
            that was taken back), "price" and "status".
    """

    columns: dict[str, str]
    is_log: bool = False
    signs: dict[str, list[str]] = field(default_factory=dict)


def find_roles(sheet: Sheet, wanted: Wanted) -> Roles:
    """The user's choices, completed by the columns' names or, without names, by their order."""
    roles = _chosen(sheet, wanted)
    _take(roles, "rating", _worded(sheet, _free(sheet, roles)[0 if sheet.named else 2 :]))
    if not wanted.insists_on_ratings:
        _take(roles, "event", _events(sheet, _free(sheet, roles)[0 if sheet.named else 2 :]))
    if wanted.weights and "event" not in roles:
        raise no_event_types(sheet.place)
    return (_by_name if sheet.named else _by_order)(sheet, roles, wanted)


def _chosen(sheet: Sheet, wanted: Wanted) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, choice in wanted.choices.items():
        option, text = flag(f"{role}_column"), str(choice)
        alike = [name for name in sheet.columns if name_key(name) == name_key(text) != ""]
        if text not in sheet.columns and len(alike) != 1:
            raise sheet.error(
                f"{option} {choice!r} is not a column. Give a number from 1 to "
                f"{len(sheet.columns)}, or one of {listed(sheet.columns)}."
            )
        column = text if text in sheet.columns else alike[0]
        for other in (other for other, taken in roles.items() if taken == column):
            raise sheet.error(
                f"{flag(f'{other}_column')} and {option} both name "
                f"{quoted(column)}. Give each its own column."
            )
        roles[role] = column
    return roles


def _free(sheet: Sheet, roles: dict[str, str]) -> list[str]:
    return [name for name in sheet.columns if name not in (BASKET, *roles.values())]


def _take(roles: dict[str, str], role: str, candidates: list[str]) -> None:
    """Give an open role to the first candidate, if there is one."""
    if candidates:
        roles.setdefault(role, candidates[0])


def _events(sheet: Sheet, free: list[str]) -> list[str]:
    """Those that are named so, then those that hold words such as "view" and "buy"."""
    named, worded = [], []
    for name in free[:_JUDGED_COLUMNS]:
        role = meaning_of(name).role
        if role in ("", "event", "rating") or name_key(name).endswith("type"):
            types = as_words(sheet.head(name)).drop_nulls()
            if 0 < types.n_unique() <= _MOST_EVENT_TYPES:
                named += [name] * (role == "event")
                worded += [name] * (2 * types.str.contains(DOING).sum() > len(types))
    return [name for name in named if name in worded] + named + worded


def _by_name(sheet: Sheet, roles: dict[str, str], wanted: Wanted) -> Roles:
    orders = named_as(sheet.columns, "basket") + named_as(sheet.columns, "user", "visit")
    if "Name" in sheet.columns and "Lineitem name" in sheet.columns:  # Shopify's order
        orders.insert(0, "Name")
    orders = [name for name in orders if sheet.head(name).count()]
    orders += [BASKET] * (BASKET in sheet.columns)
    if wanted.has_times:
        _take(roles, "time", _times(sheet, _free(sheet, roles)))
    occasion = next(iter(orders), roles.get("time"))
    if "user" not in roles:
        roles["user"] = _user(sheet, _free(sheet, roles), occasion, orders)
    if "item" not in roles:
        roles["item"] = _item(sheet, _free(sheet, roles), occasion)
    free = _free(sheet, roles)
    counts = [name for name in named_as(free, "count") if sheet.numbers(name) is not None]
    is_orders = "event" in roles or counts or BASKET in orders or named_as(sheet.columns, "basket")
    if "rating" not in roles:
        _take(roles, "rating", _ratings(sheet, free, wanted, is_orders=bool(is_orders)))
    is_log = wanted.is_log(has_ratings="rating" in roles, has_types="event" in roles)
    if "rating" not in roles and (not is_log or wanted.min_rating is not None):
        raise sheet.error(
            f"no rating column among {listed(sheet.columns)}, and each of "
            f"{flag('feedback', 'ratings')}, {flag('scale')} and {flag('min_rating')} needs one "
            f"column of ratings. Name it with {flag('rating_column')}; for a log, leave them out."
        )
    signs = {}
    if is_log:
        _take(roles, "basket", [name for name in orders if name not in roles.values()])
        signs = _signs(sheet, _free(sheet, roles), counts)
    else:
        roles.pop("event", None)
    signed = [name for names in signs.values() for name in names]
    if unused := [name for name in _free(sheet, roles) if name not in signed]:
        sheet.notes.add("columns-unused", f"Columns that were not used: {listed(unused)}.")
    return Roles(roles, is_log, signs)


def _signs(sheet: Sheet, free: list[str], counts: list[str]) -> dict[str, list[str]]:
    amounts = named_as(free, "rating", "amount")
    weights = named_as(counts, "count", "quantity")[:1] or named_as(counts, "count", "weight")
    prices = named_as(free, "price", "each")[:1] + named_as(free, "price", "total")[:1]
    texts = sheet.sample.select(free[:_JUDGED_COLUMNS]).select(pl.col(pl.String))
    called_off = [one.name for one in texts if one.str.contains(CALLED_OFF).any()]
    return {
        "count": weights or amounts[:1],
        "undone": named_as(counts, "count", "undone"),
        "price": prices or amounts[:1],
        "status": named_as(free, "status") + [n for n in called_off if _is_open(n)],
    }


def _is_open(name: str) -> bool:
    """Whether a name leaves it to the values what its column holds."""
    return meaning_of(name).role in ("", "trait", "count") and meaning_of(name).kind != "other"


def _times(sheet: Sheet, free: list[str]) -> list[str]:
    """Those named as times, first if they hold any; or else any that hold dates."""
    named = named_as(free, "time")
    timed = [name for name in named if holds_times(sheet.sample[name], is_named=True)]
    filled = [name for name in named_as(named, "time", "plain") if sheet.head(name).count()]
    unknown = [n for n in free if meaning_of(n).role in ("", "count") or name_key(n) in _DAYS]
    return timed + filled or [n for n in unknown[:_JUDGED_COLUMNS] if holds_dates(sheet.head(n))]


def _item(sheet: Sheet, free: list[str], occasion: str | None) -> str:
    """The best named of those that are mostly filled, and belong neither to a line nor an order."""
    unknown = [name for name in free[:_JUDGED_COLUMNS] if not meaning_of(name).role]
    codes = list(filter(is_identifier, unknown))
    if not (named := named_as(free, "item") or codes * (len(codes) == 1)):
        raise _absent(sheet, "item")
    if len(named) == 1 and not unknown:
        return named[0]
    ids = _ids(sheet, named, occasion)
    usable = _mostly_filled(ids, named)
    usable = [name for name in usable if not _numbers_lines(ids, name)] or usable
    usable = [name for name in usable if _several(ids, name, _OCCASION)] or usable
    unclear = _ties(ids, usable)
    if ids.height >= _ENOUGH_ROWS and ids[usable[0]].is_unique().all():
        cells = [sheet.sample[name] for name in unknown if sheet.numbers(name) is None]
        rivals = [one.name for one in cells if _FEW_ROWS <= one.n_unique() < len(one) / 2]
        unclear = unclear or [usable[0], *rivals]
    if len(unclear) > 1:
        raise _several_columns(sheet, "item", unclear)
    return usable[0]


def _user(sheet: Sheet, free: list[str], occasion: str | None, orders: list[str]) -> str:
    """The column that lasts as long as the person does, since a guarantee covers one value."""
    named = [name for name in named_as(free, "user") if not orders or _is_filled(sheet, name)]
    unknown = [name for name in free[:_JUDGED_COLUMNS] if not meaning_of(name).role]
    emails = [n for n in free[:_JUDGED_COLUMNS] if _is_open(n) and _labelled(sheet, n) == "user"]
    if not named:
        return _basket_as_user(sheet, unknown, emails, orders)
    books = (sheet.head(name).is_unique().all() for name in named_as(free, "item"))
    if named == named_as(named, "user", "author") and any(books):
        raise sheet.error(
            f"no user column among {listed(sheet.columns)}. This looks like one "
            "person's export, and many people's ratings are needed. If a column does say who "
            f"rated, name it with {flag('user_column')}."
        )
    strangers = list(dict.fromkeys([*filter(is_identifier, unknown), *emails]))
    if len(named + strangers) == 1:
        return named[0]
    written = _ids(sheet, named + strangers, occasion)
    ids = written.with_columns(pl.col(named).replace("0", None))  # a guest
    named = [name for name in named if ids[name].drop_nulls().n_unique() > 1] or named
    people = [n for n in named_as(named, "user", "person") if not _holds_names(ids[n])]
    usable = _mostly_filled(ids, named)
    lasting = [name for name in people if name in usable]
    passing = [name for name in named + emails if not _several(ids, _OCCASION, name)]
    outlasted = [name for name in passing if any(_joins(ids, one, name) for one in lasting)]
    usable = [name for name in lasting or usable if name not in outlasted] or usable
    if lasting:  # a guest has an email, but no account
        usable = _mostly_filled(ids, usable, 1 - _STRAY_SHARE)
    best = usable[0]
    doubted, is_device = people, meaning_of(best).kind in ("device", "visit")
    if is_device or (best in passing and ids.height >= _FEW_ROWS):
        fewest = _FEWEST_PEOPLE * ids[best].n_unique()  # fewer are shops or regions
        doubted = people + [n for n in named + strangers if ids[n].n_unique() > fewest]
    rivals = [name for name in doubted if _joins(ids, name, best)]
    others = [n for n in named_as(named, "user", "person", "name") + emails if n not in passing]
    guests = ids.filter(written[best] == "0")
    rivals += [n for n in others if _is_coarser(ids, best, n) or guests[n].n_unique() > _ALIASES]
    if len(unclear := _ties(ids, usable) or list(dict.fromkeys([best, *rivals]))) > 1:
        raise _several_columns(sheet, "user", unclear)
    if people and not lasting:
        sheet.notes.add(
            "users-are-visits",
            f"The users were taken from {quoted(best)}, since {quoted(people[0])} is mostly empty "
            "in the first rows. One person may then count as several.",
            "warning",
            remedy=f"To use that one, name it with {flag('user_column')}.",
        )
    return best


def _basket_as_user(sheet: Sheet, unknown: list[str], emails: list[str], orders: list[str]) -> str:
    """The order, unless a column that holds for whole orders might name their customers."""
    if (order := next(filter(is_visit, orders), None)) is None:
        raise _absent(sheet, "user")
    ids = _ids(sheet, [order, *unknown], order)
    varied = [n for n in unknown if ids[n].n_unique() >= (2 if is_identifier(n) else _FEW_ROWS)]
    steady = [n for n in varied if _several(ids, n, _OCCASION) <= _STRAY_SHARE]
    if doubted := list(dict.fromkeys(emails + [n for n in steady if _several(ids, _OCCASION, n)])):
        raise _several_columns(sheet, "user", [*doubted, order])
    return order


def _is_filled(sheet: Sheet, name: str) -> bool:
    return not names_nobody(sheet.sample[name].unique()).all()


def _is_coarser(ids: pl.DataFrame, name: str, people: str) -> bool:
    """Whether each value stands for several ``people``, as a clerk or a ledger account does."""
    return ids[people].n_unique() > ids[name].n_unique() and _several(ids, people, name) > 0.5


def _ids(sheet: Sheet, names: list[str], occasion: str | None) -> pl.DataFrame:
    """The sample's IDs, beside each row's order or time, or else its number."""
    cells = (sheet.sample[name] for name in names)
    ids = pl.DataFrame([as_ids(one).set(names_nobody(one), None) for one in cells])
    if occasion is None:
        return ids.with_row_index(_OCCASION)
    return ids.with_columns(as_text(sheet.sample[occasion]).forward_fill().alias(_OCCASION))


def _mostly_filled(ids: pl.DataFrame, names: list[str], share: float = 0.5) -> list[str]:
    most = max(ids[name].count() for name in names)
    return [name for name in names if ids[name].count() >= share * most]


def _several(ids: pl.DataFrame, name: str, within: str) -> float:
    """The share of the values of ``within`` that go with more than one value of ``name``."""
    counts = ids.select(a=pl.col(within), b=pl.col(name)).drop_nulls().unique()["a"].unique_counts()
    return int((counts > 1).sum()) / max(len(counts), 1)


def _joins(ids: pl.DataFrame, name: str, other: str) -> bool:
    """Whether values of ``name`` gather several of ``other``, as a person does devices."""
    return _several(ids, other, name) > _STRAY_SHARE and _several(ids, name, other) < 0.5


def _ties(ids: pl.DataFrame, names: list[str]) -> list[str]:
    """The first and those named as well, unless they plainly tell the same things apart."""
    best = names[0]
    equals = [name for name in names[1:] if meaning_of(name) == meaning_of(best)]
    differ = (_several(ids, name, best) + _several(ids, best, name) for name in equals)
    is_unclear = ids[best].is_unique().all() or any(share > _STRAY_SHARE for share in differ)
    return [best, *equals] if equals and is_unclear else []


def _holds_names(ids: pl.Series) -> bool:
    return 2 * ids.str.contains(r"\p{L},? \p{L}").sum() > ids.count()


def _numbers_lines(ids: pl.DataFrame, name: str) -> bool:
    """Whether a column is new on each line, or starts again from the same number in each order."""
    filled = ids.drop_nulls(name)
    lowest = filled.group_by(_OCCASION).agg(pl.col(name).cast(pl.Int64, strict=False).min())[name]
    restarts = len(lowest) >= _FEW_ROWS and not lowest.has_nulls() and lowest.n_unique() == 1
    return restarts or filled[name].n_unique() == filled.height >= _FEW_ROWS


def _ratings(sheet: Sheet, free: list[str], wanted: Wanted, *, is_orders: bool) -> list[str]:
    """A column that is plainly named so; outside a log of orders, also one that looks so."""
    is_asked = wanted.insists_on_ratings or wanted.min_rating is not None
    named = named_as(free, "rating", "plain")
    if is_asked or not is_orders:
        named += named_as(free, "rating", "score", "aspect")
    numeric = [name for name in named if sheet.numbers(name) is not None]
    found = [name for name in numeric if reaches(sheet, name, WIDEST_RATING)] or numeric
    names = " ".join(sheet.columns).lower()
    is_orders = is_orders or bool(_OF_A_SHOP.search(names) and "review" not in names)
    if not found and (is_asked or not is_orders):
        vague = named_as(free, "rating", "vague", "amount")
        found = [name for name in vague if is_asked or _is_rated(sheet, name)]
    found = found or named_as(named, "rating", "plain", "score")
    if len(found) > 1 and wanted.feedback != "events":
        raise _several_columns(sheet, "rating", found)
    if not (found or is_orders or wanted.feedback == "events" or named_as(free, "price")):
        unknown = [n for n in free if not meaning_of(n).role and not is_identifier(n)]
        if rated := [name for name in unknown[:_JUDGED_COLUMNS] if _has_steps(sheet, name)]:
            raise sheet.error(
                f"no column is named as a rating. If one of {listed(rated)} holds "
                f"the ratings, name it with {flag('rating_column')}; if this is a log, pass "
                f"{flag('feedback', 'events')}."
            )
    return found


def _worded(sheet: Sheet, free: list[str]) -> list[str]:
    """The columns that hold words to which the user has given numbers."""
    words = [word for word in sheet.spellings if not word[-1].isdigit()]
    free = [name for name in free if meaning_of(name).role not in ("user", "item")]
    return [name for name in free if words and as_words(sheet.head(name)).is_in(words).any()]


def _is_rated(sheet: Sheet, name: str) -> bool:
    """Whether a column such as "value" or "note" behaves like ratings, and not like money."""
    if meaning_of(name).kind == "vague" or _has_steps(sheet, name):
        return reaches(sheet, name, WIDEST_RATING)
    is_shop = named_as(sheet.columns, "price") or any("cust" in n.lower() for n in sheet.columns)
    return not is_shop and reaches(sheet, name, USUAL_RATING) and not _holds_amounts(sheet, name)


def reaches(sheet: Sheet, name: str, limit: float) -> bool:
    """Whether a column holds numbers, none further from zero than ``limit``."""
    numbers = sheet.numbers(name)
    return numbers is not None and bool((numbers.abs() <= limit).all())


def _has_steps(sheet: Sheet, name: str) -> bool:
    """Whether a column holds small whole numbers or halves, as a usual scale of ratings does."""
    numbers = sheet.numbers(name)
    return numbers is not None and reaches(sheet, name, USUAL_RATING) and (numbers % 0.5 == 0).all()


def _holds_amounts(sheet: Sheet, name: str) -> bool:
    """Mostly ones with a long tail, as quantities are, or mostly with the endings of prices."""
    numbers = sheet.numbers(name)
    if numbers is None or len(numbers) < _ENOUGH_ROWS:
        return False
    ones = 0 if reaches(sheet, name, USUAL_RATING) else (numbers == 1).sum()
    priced = ((100 * numbers).round() % 100).is_in([49.0, 95.0, 99.0]).sum()
    return 3 * max(ones, priced) > len(numbers)


def _by_order(sheet: Sheet, chosen: dict[str, str], wanted: Wanted) -> Roles:
    """User, item, then a rating or a quantity; a time is known by its values."""
    roles = dict(chosen)
    free = [name for name in _free(sheet, roles) if as_text(sheet.head(name)).count()]
    sides = [role for role in ("user", "item") if role not in roles]
    dated = [name for name in free[:_JUDGED_COLUMNS] if holds_dates(sheet.head(name))][:1]
    if len(free) > len(sides):
        free = [name for name in free if name not in dated] + dated
    if len(sides) == 2:
        free = _labelled_first(sheet, free)
    roles |= zip(sides, free, strict=False)
    spare = free[len(sides) :]
    times = [name for name in spare[:_JUDGED_COLUMNS] if holds_times(sheet.head(name))][:1]
    if wanted.has_times:
        _take(roles, "time", times)
    others = [name for name in spare if name not in times]
    rated = [name for name in others if "event" not in roles or _has_steps(sheet, name)]
    is_rated = "rating" in roles or bool(rated)
    is_log = wanted.is_log(has_ratings=is_rated, has_types="event" in roles)
    needs_rating = "rating" not in roles and (not is_log or wanted.min_rating is not None)
    if len(free) < len(sides) + needs_rating:
        raise _unordered(sheet, "too few columns are filled for a user, an item and a rating")
    counts = []
    if needs_rating:
        roles["rating"] = _assumed_rating(sheet, spare, wanted)
    elif others and not roles.keys() & {"event", "rating"}:
        if reaches(sheet, others[0], WIDEST_RATING) and not _holds_amounts(sheet, others[0]):
            roles["rating"] = others[0]
        elif sheet.numbers(others[0]) is not None:
            counts = others[:1]
    if roles != chosen:
        role_at = {name: role for role, name in roles.items()} | dict.fromkeys(counts, "quantity")
        order = ", ".join(role_at.get(name, "ignored") for name in _free(sheet, {})[:12])
        sheet.notes.add(
            "columns-assumed",
            f"There is no header, so the columns were assumed to be: {order}.",
            remedy=f"If not, give their numbers with {flag('user_column')}, {flag('item_column')} "
            f"and {flag('event_column' if is_log else 'rating_column')}.",
        )
    return Roles(roles, is_log, {"count": counts})


def _assumed_rating(sheet: Sheet, spare: list[str], wanted: Wanted) -> str:
    """The first of the ``spare`` columns, unless the values speak against it."""
    column, *others = spare[:_JUDGED_COLUMNS]
    numbers, position = sheet.numbers(column), sheet.columns.index(column) + 1
    if sum(reaches(sheet, name, WIDEST_RATING) for name in others) > _MOST_SPARE_NUMBERS:
        raise _unordered(sheet, "many columns could hold ratings")
    if numbers is None or not (wanted.scale or reaches(sheet, column, WIDEST_RATING)):
        raise _unordered(sheet, f"column {position} does not look like ratings")
    # IDs rival the assumed column only where it has too many whole values for a usual scale.
    if numbers.n_unique() > _MOST_STEPS and (numbers % 1 == 0).all() and not wanted.scale:
        others += sheet.columns[: position - 1]
    if rivals := [name for name in others if _varies_in_steps(sheet, name)]:
        raise _unordered(sheet, f"{len(rivals) + 1} columns could hold the ratings")
    if not (wanted.feedback or wanted.scale) and _holds_amounts(sheet, column):
        raise _unordered(sheet, f"column {position} looks like quantities or prices")
    return column


def _unordered(sheet: Sheet, doubt: str) -> ColgameError:
    row = ", ".join(as_text(column.head(1))[0] or "" for column in sheet.sample[:, :12])
    return sheet.error(
        f"there is no header, and in rows such as {quoted(row)} {doubt}. Give the columns' numbers "
        f"with {flag('user_column')}, {flag('item_column')} and {flag('rating_column')}. For a "
        f"log, pass {flag('feedback', 'events')}; for a basket on each line, "
        f"{flag('layout', 'baskets')}; for a column for each item, "
        f"{flag('layout', 'wide')} {flag('header', False)}."
    )


def _varies_in_steps(sheet: Sheet, name: str) -> bool:
    numbers = sheet.numbers(name)
    if numbers is None or numbers.is_sorted() or numbers.n_unique() > _MOST_STEPS:
        return False
    return bool(numbers.is_between(0, USUAL_RATING).all() and (numbers > 1).any())


def _labelled(sheet: Sheet, name: str) -> str | None:
    return labelled_role(as_text(sheet.head(name)).drop_nulls().to_list())


def _labelled_first(sheet: Sheet, free: list[str]) -> list[str]:
    """The users, the items and then the rest, where IDs such as "item_1" or an ASIN tell."""
    said = [_labelled(sheet, name) for name in free[:3]]
    if is_sure := said.count("user") == said.count("item") == 1:
        sides = [free[said.index("user")], free[said.index("item")]]
    else:
        sides = free[1::-1] if said[:2] in (["item", None], [None, "user"]) else free[:2]
    if sides != free[:2]:
        sheet.notes.add(
            "orientation",
            "The IDs suggest that the users are not first, and were read so.",
            "note" if is_sure else "warning",
            remedy=f"If not, pass {flag('user_column', 1)} {flag('item_column', 2)}.",
        )
    return list(dict.fromkeys(sides + free))


def _several_columns(sheet: Sheet, role: str, columns: list[str]) -> ColgameError:
    why = ", and that decides whom a guarantee protects" * (role == "user")
    return sheet.error(
        f"{len(columns)} columns could hold the {role}s ({listed(columns)}){why}. "
        f"Name one with {flag(f'{role}_column')}."
    )


def _absent(sheet: Sheet, role: str) -> ColgameError:
    remedy = f"for a sheet with a column for each item, pass {flag('layout', 'wide')}"
    if not named_as(sheet.columns, "user") + named_as(sheet.columns, "item"):
        remedy = f"if the first row is data, pass {flag('header', False)}; {remedy}"
    return sheet.error(
        f"no {role} column among {listed(sheet.columns)}. Name it with "
        f"{flag(f'{role}_column')}; {remedy}."
    )
