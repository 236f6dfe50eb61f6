"""Whether a table is a log of events, and which of its columns say what."""

from dataclasses import dataclass

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.reading.feedback import Wanted, no_event_types
from colgame.data.reading.log_names import DOING, is_trait, is_visit, log_role_of, time_rank
from colgame.data.reading.names import is_vague, role_of
from colgame.data.reading.roles import (
    Choices,
    Roles,
    chosen_roles,
    is_on_a_scale,
    may_be_ratings,
    sample_numbers,
    several_columns,
)
from colgame.data.reading.sheet import Sheet, as_text, listed, quoted
from colgame.data.reading.values import as_identifiers, looks_like_times

_MOST_EVENT_TYPES = 60
_JUDGED_COLUMNS = 200


@dataclass(frozen=True)
class LogColumns:
    """The columns of a log.

    Attributes:
        roles: The user, the item and, where they are there, the time, basket, party, event
            and rating.
        counts: Quantities, and the like of "clicked": they say whether a row happened.
        price: Where there is no count, a negative price marks a refund.
    """

    roles: Roles
    counts: tuple[str, ...] = ()
    price: str | None = None


def find_log(
    sheet: Sheet, choices: Choices, wanted: Wanted, *, has_scale: bool
) -> LogColumns | None:
    """The columns of ``sheet`` as a log, or None if it is to be read as ratings."""
    if wanted.feedback != "events" and (wanted.feedback or has_scale or "rating" in choices):
        return None
    roles = chosen_roles(sheet, choices)
    if not sheet.named:
        roles |= zip(
            (r for r in ("user", "item") if r not in roles), _free(sheet, roles), strict=False
        )
    if "event" not in roles and (event := _event_column(sheet, _free(sheet, roles))):
        roles["event"] = event
    if wanted.weights and "event" not in roles:
        raise no_event_types(sheet.place)
    if wanted.min_rating is not None and "event" not in roles:
        return None
    return (_by_name if sheet.named else _by_order)(sheet, roles, wanted)


def _free(sheet: Sheet, roles: Roles) -> list[str]:
    return [name for name in sheet.columns if name not in roles.values()]


def _event_column(sheet: Sheet, free: list[str]) -> str | None:
    """One that is named so, or else one that is filled with words such as "view" and "buy"."""
    named, worded = [], []
    for name in free[:_JUDGED_COLUMNS]:
        types = as_text(sheet.sample[name]).drop_nulls().str.to_lowercase()
        if 0 < types.n_unique() <= _MOST_EVENT_TYPES:
            if log_role_of(name) == "event":
                named.append(name)
            is_other = (found := role_of(name)) and found[0] != "rating"
            if not is_other and types.str.contains(DOING).sum() > len(types) / 2:
                worded.append(name)
    return next(iter([name for name in named if name in worded] + named + worded), None)


def _by_name(sheet: Sheet, roles: Roles, wanted: Wanted) -> LogColumns | None:
    free = _free(sheet, roles)
    kinds = {name: kind for name in free if (kind := log_role_of(name))}
    is_plainly_log = "event" in roles or bool(kinds)
    rated = [name for name in free if _holds_ratings(sheet, name, is_plainly_log)]
    if wanted.feedback is None and rated:
        return None
    if wanted.min_rating is not None and "rating" not in roles and len(rated) != 1:
        raise ColgameError(
            f"{sheet.place}: {flag('min_rating')} needs one column of ratings among "
            f"{listed(sheet.columns)}. Name it with {flag('rating_column')}, or leave "
            f"{flag('min_rating')} out."
        )
    if rated:
        roles.setdefault("rating", rated[0])
    for role in ("user", "item"):
        if role not in roles:
            roles[role] = _id_column(sheet, role, _free(sheet, roles))
    if "time" not in roles and (time := _time_column(sheet, _free(sheet, roles))):
        roles["time"] = time
    if basket := next(filter(is_visit, _free(sheet, roles)), None):
        roles["basket"] = basket
    if wanted.feedback is None and not is_plainly_log:
        _refuse_unnamed_ratings(sheet, _free(sheet, roles))
    free = _free(sheet, roles)
    counts = [n for n in free if kinds.get(n) == "count" and sample_numbers(sheet, n) is not None]
    price = None if counts else next((name for name in free if kinds.get(name) == "price"), None)
    if unused := [name for name in free if name not in (*counts, price)]:
        sheet.notes.add("columns-unused", f"Columns that were not used: {listed(unused)}.")
    return LogColumns(roles, tuple(counts), price)


def _holds_ratings(sheet: Sheet, name: str, is_plainly_log: bool) -> bool:
    """In a log, "value" and "rate" are more often money, and "notes" text."""
    found = role_of(name)
    if not found or found[0] != "rating":
        return False
    return not (is_plainly_log and is_vague(name)) or is_on_a_scale(sheet, name)


def _id_column(sheet: Sheet, role: str, free: list[str]) -> str:
    """The best named of those that are mostly filled: a visitor often has no account."""
    ranks = {name: found[1] for name in free if (found := role_of(name)) and found[0] == role}
    if not ranks:
        raise _absent(sheet, role, free)
    sample = sheet.sample
    fills = {name: as_identifiers(sample[name]).count() for name in ranks}
    filled = [name for name in ranks if 2 * fills[name] >= max(fills.values())]
    best = [name for name in filled if ranks[name] == min(map(ranks.__getitem__, filled))]
    if len(best) > 1:
        raise several_columns(sheet, role, best)
    for name in (name for name in ranks if ranks[name] < ranks[best[0]]):
        sheet.notes.add(
            "columns-assumed",
            f"The {role}s were taken from {quoted(best[0])}, since {quoted(name)} is mostly empty "
            "in the first rows.",
            remedy=f"To use that one, name it with {flag(f'{role}_column')}.",
        )
    return best[0]


def _absent(sheet: Sheet, role: str, free: list[str]) -> ColgameError:
    remedy = f"for a sheet with a column for each item, pass {flag('layout', 'wide')}"
    if not any(role_of(name) for name in sheet.columns):
        remedy = f"if the first row is data, pass {flag('header', False)}; {remedy}"
    for name in free:
        if role == "user" and log_role_of(name) == "basket":
            remedy = f"not {quoted(name)}, which would make each basket a user"
    return ColgameError(
        f"{sheet.place}: no {role} column among {listed(sheet.columns)}. Name it with "
        f"{flag(f'{role}_column')}; {remedy}."
    )


def _time_column(sheet: Sheet, free: list[str]) -> str | None:
    ranks = {name: found[1] for name in free if (found := role_of(name)) and found[0] == "time"}
    for name in free:
        rank = time_rank(name)
        if rank is not None and looks_like_times(sheet.sample[name]):
            ranks[name] = rank - 10  # its cells speak for it too
    return min(ranks, key=ranks.__getitem__, default=None)


def _refuse_unnamed_ratings(sheet: Sheet, free: list[str]) -> None:
    if rated := [name for name in free if not is_trait(name) and is_on_a_scale(sheet, name)]:
        raise ColgameError(
            f"{sheet.place}: no column is named as a rating. If one of {listed(rated)} holds the "
            f"ratings, name it with {flag('rating_column')}; if this is a log, pass "
            f"{flag('feedback', 'events')}."
        )


def _by_order(sheet: Sheet, roles: Roles, wanted: Wanted) -> LogColumns | None:
    if "item" not in roles or "user" not in roles:
        return None
    times = [name for name in _free(sheet, roles) if looks_like_times(sheet.sample[name])]
    if times:
        roles.setdefault("time", times[0])
    numeric = [name for name in _free(sheet, roles) if sample_numbers(sheet, name) is not None]
    if wanted.feedback is None:
        others = [name for name in _free(sheet, roles) if as_text(sheet.sample[name]).count()]
        may_be_rated = any(is_on_a_scale(sheet, name) for name in numeric)
        if others and ("event" not in roles or may_be_rated):
            return None
    if wanted.min_rating is not None and "rating" not in roles:
        return None
    counts = tuple(name for name in numeric if name == sheet.columns[2] and "event" not in roles)
    if counts and "rating" not in roles and may_be_ratings(sheet, counts[0]):
        roles["rating"], counts = counts[0], ()
    role_at = {name: role for role, name in roles.items()} | dict.fromkeys(counts, "quantity")
    order = ", ".join(role_at.get(name, "ignored") for name in sheet.columns[:12])
    sheet.notes.add(
        "columns-assumed",
        f"There is no header, so the columns were assumed to be: {order}.",
        remedy=f"If not, give their numbers with {flag('user_column')}, {flag('item_column')} and "
        f"{flag('event_column')}.",
    )
    return LogColumns(roles, counts)
