"""Ratings or events from a file, a frame, arrays, a sparse matrix or Surprise."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.data.checks.values import OUTLIERS, zeros_stand_apart
from colgame.data.dataset import Dataset, Origin
from colgame.data.options import ReaderOptions
from colgame.data.reading import downloads
from colgame.data.reading.canonical import canonical, only
from colgame.data.reading.dates import on_calendar
from colgame.data.reading.events import read_log
from colgame.data.reading.feedback import Wanted, as_wanted, wanted_by
from colgame.data.reading.gathering import EMPTY_RATINGS, gather
from colgame.data.reading.jester import bare_matrix, is_jester
from colgame.data.reading.log_roles import find_log
from colgame.data.reading.nested import unnested
from colgame.data.reading.objects import declared_scale
from colgame.data.reading.roles import REQUIRED, Choices, find_roles
from colgame.data.reading.scale import ScaleEnds, infer_scale, outside_scale, parse_scale
from colgame.data.reading.sheet import LARGE_SHARE, Notes, Sheet
from colgame.data.reading.sources import name_of, open_sheet
from colgame.data.reading.spelled import (
    Spellings,
    read_spellings,
    spelled_out,
    worded_columns,
    words_of,
)
from colgame.data.reading.wide import check_items, looks_wide, melted, without_margins

_LAYOUTS = ("long", "wide", "wide-items")
_WIDE = _LAYOUTS[1:]
_ZEROS = ("rating", "unrated")
_FEW_RATINGS = 100
_FEW_ROWS = 10


def read_ratings(source: Any, **options: Unpack[ReaderOptions]) -> Dataset:
    scale, layout, zeros = options.get("scale"), options.get("layout"), options.get("zeros")
    bounds = None if scale is None else parse_scale(scale)
    for option, value, known in (
        (flag("layout"), layout, _LAYOUTS),
        (flag("zeros"), zeros, _ZEROS),
    ):
        if value is not None and value not in known:
            raise unknown_choice(option, value, known)
    wanted = wanted_by(options)
    if isinstance(source, Dataset):
        is_rated = source.feedback == "ratings"
        return as_wanted(_on_scale(source, bounds) if bounds and is_rated else source, wanted)
    header = options.get("header")
    if layout in _WIDE and header is None:
        header = True
    if bounds is None and (declared := declared_scale(source)):
        bounds = parse_scale(declared)
    is_download = (
        isinstance(source, str) and source in downloads.NAMES and not Path(source).is_file()
    )
    content = downloads.fetch(source) if is_download else source
    with open_sheet(content, header, options.get("encoding")) as sheet:
        data = _read_sheet(sheet if layout in _WIDE else unnested(sheet), options, bounds, wanted)
    return replace(on_calendar(data), name=source if is_download else name_of(source, sheet))


def _read_sheet(
    sheet: Sheet, options: ReaderOptions, bounds: ScaleEnds | None, wanted: Wanted
) -> Dataset:
    layout, zeros, choices = options.get("layout"), options.get("zeros"), _choices(options)
    spellings = read_spellings(options.get("values"))
    if worded := worded_columns(sheet, spellings):
        sheet = spelled_out(sheet, worded, spellings)
        if layout not in _WIDE and len(worded) == 1 and not looks_wide(sheet):
            choices = {"rating": worded[0], **choices}
        spellings = words_of(spellings)
    if layout in (None, "wide") and not choices and is_jester(sheet):
        ratings = _read_wide(bare_matrix(sheet), choices, bounds, zeros, spellings, "wide")
    elif layout in _WIDE or (layout is None and not choices and looks_wide(sheet)):
        ratings = _read_wide(sheet, choices, bounds, zeros, spellings, layout)
    elif log := find_log(sheet, choices, wanted, has_scale=bounds is not None):
        events = read_log(
            sheet, log, wanted, drop_zeros=zeros == "unrated", needs_times="time" in choices
        )
        return replace(events, findings=sheet.notes.findings())
    else:
        ratings = _read_long(
            sheet, choices, bounds, zeros, spellings, is_sure=wanted.feedback is not None
        )
    if wanted.feedback is None and bounds is None and (ratings.values == 1).all():
        wanted = replace(wanted, feedback="events")
    ratings = canonical(ratings, sheet.notes)
    if wanted.feedback != "events":
        _note_oddities(ratings, zeros, sheet.notes, has_scale=bounds is not None)
        ratings = replace(
            ratings, scale=bounds or infer_scale(ratings.values, sheet.place, sheet.notes)
        )
    return as_wanted(replace(ratings, findings=sheet.notes.findings()), wanted)


def _choices(options: ReaderOptions) -> Choices:
    given = {
        "user": options.get("user_column"),
        "item": options.get("item_column"),
        "rating": options.get("rating_column"),
        "time": options.get("time_column"),
        "party": options.get("party_column"),
        "event": options.get("event_column"),
    }
    return {role: column for role, column in given.items() if column is not None}


def _note_oddities(ratings: Dataset, zeros: str | None, notes: Notes, *, has_scale: bool) -> None:
    if zeros is None:
        _note_zeros(ratings, notes, has_scale=has_scale)
    for role, ids in (("user", ratings.user_ids), ("item", ratings.item_ids)):
        if len(ids) == len(ratings) > _FEW_RATINGS:
            notes.add(
                "ids-unique",
                f"No {role} has two ratings.",
                remedy=f"Is {flag(f'{role}_column')} another column?",
            )


def _read_long(
    sheet: Sheet,
    choices: Choices,
    scale: ScaleEnds | None,
    zeros: str | None,
    spellings: Spellings,
    *,
    is_sure: bool,
) -> Dataset:
    roles = find_roles(sheet, choices, has_scale=scale is not None, is_sure=is_sure)
    sheet = spelled_out(sheet, [roles["rating"]], spellings)
    ratings = gather(
        sheet, roles, scale, drop_zeros=zeros == "unrated", needs_times="time" in choices
    )
    unrated = sheet.notes.total(EMPTY_RATINGS)
    rows = unrated + len(ratings)
    if unrated >= max(_FEW_ROWS, LARGE_SHARE * rows):
        sheet.notes.add(
            "rows-dropped",
            f"{unrated:,} of {rows:,} rows ({unrated / rows:.0%}) have no rating and were "
            "dropped. Only the ratings were used.",
            "warning",
            remedy=f"Pass {flag('feedback', 'events')} to use every row as an event.",
        )
    if ratings.times is None:
        roles.pop("time", None)
    return replace(ratings, origin=Origin(sheet.form, roles))


def _read_wide(
    sheet: Sheet,
    choices: Choices,
    scale: ScaleEnds | None,
    zeros: str | None,
    spellings: Spellings,
    layout: str | None,
) -> Dataset:
    for role in choices:
        raise ColgameError(
            f"{flag(f'{role}_column')} does not go with {flag('layout', 'wide')}, where the first "
            "column holds the users and each other one an item. Leave one of them out."
        )
    sheet = without_margins(sheet)
    check_items(sheet, has_scale=scale is not None)
    sheet = spelled_out(melted(sheet, layout), ["rating"], spellings)
    zero_is_off_scale = scale is not None and not scale[0] <= 0 <= scale[1]
    drop_zeros = zeros == "unrated" or (zeros is None and zero_is_off_scale)
    roles = {role: role for role in REQUIRED}
    ratings = gather(sheet, roles, scale, drop_zeros=drop_zeros, needs_times=False)
    values = ratings.values
    is_full = not sheet.notes.has(EMPTY_RATINGS)
    if zeros is None and scale is None and is_full and values.min() == 0 < values.max():
        sheet.notes.count(
            "zeros-unrated",
            "Zeros skipped as unrated, since no cell is empty: {}.",
            int(np.sum(values == 0)),
            remedy=f"If they are ratings, pass {flag('zeros', 'rating')}.",
        )
        ratings = only(ratings, values != 0)
    return replace(ratings, origin=Origin(sheet.form, {}))


def _note_zeros(ratings: Dataset, notes: Notes, *, has_scale: bool) -> None:
    """Zeros amid a scale such as -10 to 10 are plainly ratings; at its low end they may not be."""
    if ratings.values.min() == 0:
        count = int(np.sum(ratings.values == 0))
        notes.count(
            "zeros-kept",
            f"Zeros kept as ratings: {{}} ({100 * count / len(ratings):.2g}% of all).",
            count,
            remedy=f"If 0 means unrated, pass {flag('zeros', 'unrated')}.",
        )
        if not has_scale and zeros_stand_apart(ratings.values):
            message = (
                "0 is far commoner than the other low ratings, as where it stands for no rating."
            )
            remedy = f"If so, pass {flag('zeros', 'unrated')}; if not, {flag('zeros', 'rating')}."
            notes.add(OUTLIERS, message, "serious", remedy)


def _on_scale(ratings: Dataset, scale: ScaleEnds) -> Dataset:
    for value in (ratings.values.min(), ratings.values.max()):
        if not scale[0] <= value <= scale[1]:
            raise outside_scale(ratings.name, float(value), scale)
    findings = tuple(one for one in ratings.findings if one.code != OUTLIERS)
    return replace(ratings, scale=scale, findings=findings)
