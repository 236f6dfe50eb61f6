"""Ratings or events from a file, a frame, arrays, a sparse matrix or Surprise."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.checks.values import OUTLIERS
from colgame.data.dataset import Dataset
from colgame.data.options import ReaderOptions
from colgame.data.reading import downloads
from colgame.data.reading.baskets import one_item_a_row
from colgame.data.reading.dates import with_whole_dates
from colgame.data.reading.events import read_log
from colgame.data.reading.feedback import as_events
from colgame.data.reading.objects import declared_scale
from colgame.data.reading.ratings import outside_scale, read_rated, with_scale
from colgame.data.reading.roles import Roles, find_roles
from colgame.data.reading.sheet import Sheet
from colgame.data.reading.sources import name_of, open_sheet
from colgame.data.reading.values import is_ascii
from colgame.data.reading.wanted import Wanted, no_event_types, parse_scale, wanted_by
from colgame.data.reading.wide import melted_if_wide


def read_ratings(source: Any, **options: Unpack[ReaderOptions]) -> Dataset:
    wanted, header = wanted_by(options), options.get("header")
    if isinstance(source, Dataset):
        return _again(source, wanted)
    if wanted.layout in ("wide", "wide-items") and header is None:
        header = True
    if wanted.scale is None and (declared := declared_scale(source)):
        wanted = replace(wanted, scale=parse_scale(declared))
    is_download = (
        isinstance(source, str) and source in downloads.NAMES and not Path(source).is_file()
    )
    content = downloads.fetch(source) if is_download else source
    with open_sheet(content, header, options.get("encoding"), wanted.layout) as sheet:
        data = _read_sheet(replace(sheet, spellings=wanted.spellings), wanted)
    name, findings = source if is_download else name_of(source, sheet), data.findings
    if not is_ascii(data.item_ids):  # then the encoding decides which of a partner's items match
        findings = tuple(
            replace(one, severity="warning") if one.code == "encoding" else one for one in findings
        )
    return replace(data, name=name, findings=findings)


def _read_sheet(sheet: Sheet, wanted: Wanted) -> Dataset:
    # Columns that were given by number get their names before any reshaping moves them.
    names = {str(number): name for number, name in enumerate(sheet.columns, 1)}
    choices = {
        role: one if one in sheet.columns else names.get(str(one), one)
        for role, one in wanted.choices.items()
    }
    wanted = replace(wanted, choices=choices)
    if wanted.layout not in ("wide", "wide-items"):
        sheet = one_item_a_row(with_whole_dates(sheet), wanted)
    if wide := melted_if_wide(sheet, wanted):
        roles = Roles({role: role for role in ("user", "item", "rating")})
    elif (roles := find_roles(sheet, wanted)).is_log:
        return replace(read_log(sheet, roles, wanted), findings=sheet.notes.findings())
    ratings = read_rated(wide or sheet, roles, wanted, is_wide=bool(wide))
    if wanted.feedback is None and wanted.scale is None and (ratings.values == 1).all():
        wanted = replace(wanted, feedback="events")
    if wanted.feedback != "events":
        ratings = with_scale(ratings, wanted, sheet.notes)
    return _as_wanted(replace(ratings, findings=sheet.notes.findings()), wanted)


def _again(data: Dataset, wanted: Wanted) -> Dataset:
    """Data that is already read, under other options."""
    if wanted.scale and data.feedback == "ratings":
        for value in (data.values.min(), data.values.max()):
            if not wanted.scale[0] <= value <= wanted.scale[1]:
                raise ColgameError(f"{data.name}: {outside_scale(float(value), wanted.scale)}")
        findings = tuple(one for one in data.findings if one.code != OUTLIERS)
        data = replace(data, scale=wanted.scale, findings=findings)
    return _as_wanted(data, wanted)


def _as_wanted(data: Dataset, wanted: Wanted) -> Dataset:
    if wanted.weights:
        raise no_event_types(data.name)
    if data.feedback == "ratings":
        return as_events(data, wanted.min_rating) if wanted.feedback == "events" else data
    if wanted.feedback == "ratings" or wanted.min_rating is not None:
        raise ColgameError(
            f"{data.name} holds events, not ratings. Leave out {flag('feedback', 'ratings')} and "
            f"{flag('min_rating')}."
        )
    return data
