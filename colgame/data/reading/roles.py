"""Which column holds the users, the items, the ratings, the times and the parties."""

import re
from collections.abc import Mapping

import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.reading.log_names import log_role_of
from colgame.data.reading.names import (
    is_count,
    is_personal,
    labelled_role,
    name_key,
    role_of,
    same_name,
)
from colgame.data.reading.sheet import Sheet, as_text, listed, quoted
from colgame.data.reading.values import as_numbers, looks_like_times

Roles = dict[str, str]  # from "user", "item", "rating", "time", "party", "event" to a column
Choices = Mapping[str, str | int]

REQUIRED = ("user", "item", "rating")
WIDEST_RATING = 100  # no common scale goes further from zero

_MOST_STEPS = 21  # 0 to 10 in halves
_MOST_SPARE_NUMBERS = 4  # columns of small numbers beside the ratings; more make a matrix
_JUDGED_COLUMNS = 50
_FEWEST_JUDGED = 50


def find_roles(sheet: Sheet, choices: Choices, *, has_scale: bool, is_sure: bool) -> Roles:
    """The user's ``choices``, completed by the columns' names or, without names, their order.

    ``is_sure`` says that the user has asked for ratings.
    """
    roles = chosen_roles(sheet, choices)
    if sheet.named:
        if "user" not in roles:
            _refuse_personal_export(sheet)
        return _by_name(sheet, roles)
    roles = _by_order(sheet, roles, has_scale)
    if not (is_sure or has_scale or "rating" in choices) and _holds_amounts(sheet, roles["rating"]):
        raise ColgameError(
            f"{sheet.place}: there is no header, and column "
            f"{sheet.columns.index(roles['rating']) + 1} looks like quantities or prices. Pass "
            f"{flag('feedback', 'events')} for a log, or else {flag('feedback', 'ratings')}."
        )
    return roles


def chosen_roles(sheet: Sheet, choices: Choices) -> Roles:
    roles: Roles = {}
    for role, choice in choices.items():
        column = _chosen(sheet, choice, flag(f"{role}_column"))
        for other in (other for other, taken in roles.items() if taken == column):
            raise ColgameError(
                f"{sheet.place}: {flag(f'{other}_column')} and {flag(f'{role}_column')} both name "
                f"{quoted(column)}. Give each its own column."
            )
        roles[role] = column
    return roles


def _chosen(sheet: Sheet, choice: str | int, option: str) -> str:
    if isinstance(choice, str) and choice in sheet.columns:
        return choice
    if str(choice).isdecimal() and 1 <= int(choice) <= len(sheet.columns):
        return sheet.columns[int(choice) - 1]
    alike = [name for name in sheet.columns if same_name(name, str(choice))]
    if len(alike) != 1:
        raise ColgameError(
            f"{sheet.place}: {option} {choice!r} is not a column. Give a number from 1 to "
            f"{len(sheet.columns)}, or one of {listed(sheet.columns)}."
        )
    return alike[0]


def _refuse_personal_export(sheet: Sheet) -> None:
    """In one person's list of books, "Author" is the book's and not the rating's."""
    roles = {name: found[0] for name in sheet.columns if (found := role_of(name))}
    users = {name_key(name) for name, role in roles.items() if role == "user"}
    books = [
        name
        for name in roles
        if roles[name] == "item" and re.match("book|isbn|title", name_key(name))
    ]
    lists_books = bool(users and books) and all(sheet.sample[n].is_unique().all() for n in books)
    if users <= {"author", "authors"} and (lists_books or any(map(is_personal, sheet.columns))):
        raise ColgameError(
            f"{sheet.place}: no user column among {listed(sheet.columns)}. This looks like one "
            "person's export, and many people's ratings are needed. If a column does say who "
            f"rated, name it with {flag('user_column')}."
        )


def _note_swapped(sheet: Sheet, assumed: Roles) -> None:
    """Warn where the IDs themselves speak against the assumed order."""
    user, item = (assumed[role] for role in ("user", "item"))
    said = [
        labelled_role(as_text(sheet.sample[n]).drop_nulls()[:200].to_list()) for n in (user, item)
    ]
    if said[0] != said[1] and (said[0] == "item" or said[1] == "user"):
        first, second = (sheet.columns.index(name) + 1 for name in (user, item))
        sheet.notes.add(
            "orientation",
            f"Column {first} was taken for users and column {second} for items, but IDs such as "
            f"{quoted(_first_row(sheet))} suggest the reverse.",
            "warning",
            remedy=f"If so, pass {flag('user_column', second)} {flag('item_column', first)}.",
        )


def _by_name(sheet: Sheet, chosen: Roles) -> Roles:
    roles = dict(chosen)
    free = {name: role_of(name) for name in sheet.columns if name not in chosen.values()}
    for role in (role for role in (*REQUIRED, "time") if role not in chosen):
        ranks = {name: found[1] for name, found in free.items() if found and found[0] == role}
        best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
        if role == "rating":  # any column that is named and filled like ratings is a rival
            numeric = [name for name in best if sample_numbers(sheet, name) is not None]
            alike = [name for name in ranks if ranks[name] < 2 and _within_reach(sheet, name)]
            best = list(dict.fromkeys(numeric + alike)) if numeric else best
        if len(best) > 1 and role != "time":
            raise several_columns(sheet, role, best)
        if best:
            roles[role] = best[0]
        elif role != "time":
            raise _absent(sheet, role, [name for name in free if name not in roles.values()])
    unused = [name for name in sheet.columns if name not in roles.values()]
    if unused:
        sheet.notes.add("columns-unused", f"Columns that were not used: {listed(unused)}.")
    return roles


def several_columns(sheet: Sheet, role: str, columns: list[str]) -> ColgameError:
    return ColgameError(
        f"{sheet.place}: {len(columns)} columns could hold the {role}s ({listed(columns)}). Name "
        f"one with {flag(f'{role}_column')}."
    )


def _absent(sheet: Sheet, role: str, free: list[str]) -> ColgameError:
    if role != "rating":
        return ColgameError(
            f"{sheet.place}: no {role} column among {listed(sheet.columns)}. Name it with "
            f"{flag(f'{role}_column')}; for a sheet with a column for each item, pass "
            f"{flag('layout', 'wide')}."
        )
    numeric = [
        name
        for name in free
        if _within_reach(sheet, name) and not (is_count(name) or log_role_of(name))
    ]
    counts = [name for name in free if is_count(name)]
    if numeric and not counts:
        return ColgameError(
            f"{sheet.place}: no column is named as a rating. If one of {listed(numeric)} holds "
            f"the ratings, name it with {flag('rating_column')}."
        )
    counted = f" ({listed(counts)} counts events)" if counts else ""
    return ColgameError(
        f"{sheet.place}: no rating column among {listed(sheet.columns)}. This looks like a log of "
        f"plays or clicks{counted}. Leave out {flag('feedback', 'ratings')}, {flag('min_rating')} "
        f"and {flag('scale')}, or name the column of ratings with {flag('rating_column')}."
    )


def _by_order(sheet: Sheet, chosen: Roles, has_scale: bool) -> Roles:
    free = [name for name in sheet.columns if name not in chosen.values()]
    if not chosen and _has_doubled_separators(sheet):
        free = free[::2]
    wanted = [role for role in REQUIRED if role not in chosen]
    if len(free) < len(wanted):
        raise ColgameError(
            f"{sheet.place}: rows such as {quoted(_first_row(sheet))} have too few columns for a "
            "user, an item and a rating. A log of plays or clicks needs the first two, and no "
            f"{flag('feedback', 'ratings')} or {flag('min_rating')}."
        )
    assumed, spare = dict(zip(wanted, free, strict=False)), free[len(wanted) :]
    if "rating" in assumed:
        _check_assumed_rating(sheet, assumed, spare, has_scale)
    if "time" not in chosen and spare and looks_like_times(sheet.sample[spare[0]]):
        assumed["time"] = spare[0]
    if {"user", "item"} <= assumed.keys():
        _note_swapped(sheet, assumed)
    if wanted:
        role_at = {name: role for role, name in (chosen | assumed).items()}
        order = ", ".join(role_at.get(name, "ignored") for name in sheet.columns[:12])
        sheet.notes.add(
            "columns-assumed",
            f"There is no header, so the columns were assumed to be: {order}.",
            remedy=f"If not, give their numbers with {flag('user_column')}, {flag('item_column')} "
            f"and {flag('rating_column')}.",
        )
    return chosen | assumed


def _has_doubled_separators(sheet: Sheet) -> bool:
    gaps = sheet.columns[1::2]
    return len(gaps) > 1 and not any(as_text(sheet.sample[name]).count() for name in gaps)


def _check_assumed_rating(sheet: Sheet, assumed: Roles, spare: list[str], has_scale: bool) -> None:
    """Refuse to go by order where the values speak against it."""
    if sum(_within_reach(sheet, name) for name in spare[:_JUDGED_COLUMNS]) > _MOST_SPARE_NUMBERS:
        raise ColgameError(
            f"{sheet.place}: there is no header, and many of the {len(sheet.columns):,} columns "
            f"could hold ratings. If all do, one for each item, pass {flag('layout', 'wide')} "
            f"{flag('header', False)}; or else give the number of the right one with "
            f"{flag('rating_column')}."
        )
    column = assumed["rating"]
    numbers = sample_numbers(sheet, column)
    if numbers is None or not (has_scale or _within_reach(sheet, column)):
        raise ColgameError(
            f"{sheet.place}: there is no header, and column {sheet.columns.index(column) + 1} of "
            f"rows such as {quoted(_first_row(sheet))} does not look like ratings. Give the "
            f"columns' numbers with {flag('user_column')}, {flag('item_column')} and "
            f"{flag('rating_column')}, or pass {flag('layout', 'wide')} for a column for each "
            f"item. For a log, pass {flag('feedback', 'events')}."
        )
    # IDs rival the assumed column only where it has too many whole values for a usual scale.
    like_ids = numbers.n_unique() > _MOST_STEPS and (numbers == numbers.round()).all()
    others = [*spare, *(assumed.values() if like_ids and not has_scale else ())]
    rivals = {name for name in others if _has_few_steps(sheet, name)} - {column}
    if rivals:
        raise several_columns(
            sheet, "rating", [name for name in sheet.columns if name in {column, *rivals}]
        )


def sample_numbers(sheet: Sheet, name: str) -> pl.Series | None:
    """The sample's numbers, if most filled cells are; a few bad ones are reported later."""
    numbers, unreadable = as_numbers(sheet.sample[name])
    return numbers.drop_nulls() if numbers.count() > unreadable.sum() else None


def _within_reach(sheet: Sheet, name: str) -> bool:
    numbers = sample_numbers(sheet, name)
    return numbers is not None and bool((numbers.abs() <= WIDEST_RATING).all())


def is_on_a_scale(sheet: Sheet, name: str) -> bool:
    """Whether the sample's numbers take a few values, as on a usual scale of ratings."""
    numbers = sample_numbers(sheet, name)
    if numbers is None or numbers.n_unique() > _MOST_STEPS:
        return False
    return bool((numbers.abs() <= 10).all() and (2 * numbers == (2 * numbers).round()).all())


def may_be_ratings(sheet: Sheet, name: str) -> bool:
    return _within_reach(sheet, name) and not _holds_amounts(sheet, name)


def _holds_amounts(sheet: Sheet, name: str) -> bool:
    """Mostly ones with a long tail, as quantities are, or mostly with the endings of prices."""
    numbers = sample_numbers(sheet, name)
    if numbers is None or len(numbers) < _FEWEST_JUDGED or (numbers.abs() <= 10).all():
        return False
    priced = ((100 * numbers).round() % 100).is_in([49.0, 95.0, 99.0])
    return bool((numbers == 1).sum() > len(numbers) / 3 or priced.sum() > len(numbers) / 3)


def _has_few_steps(sheet: Sheet, name: str) -> bool:
    numbers = sample_numbers(sheet, name)
    if numbers is None or numbers.is_sorted():
        return False
    is_varied = 1 < numbers.n_unique() <= _MOST_STEPS and (numbers > 1).any()
    return is_varied and bool(numbers.is_between(0, 10).all())


def _first_row(sheet: Sheet) -> str:
    return ", ".join(as_text(column.head(1))[0] or "" for column in sheet.sample[:, :12])
