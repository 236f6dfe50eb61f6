"""A row for each item of a basket: from numbered columns, from JSON, or from a list in a cell."""

import json
import re
from collections import defaultdict
from functools import partial
from itertools import pairwise
from typing import Any

import polars as pl

from colgame.data.reading.json_text import frame_of
from colgame.data.reading.names import is_plural, meaning_of, named_as
from colgame.data.reading.roles import USUAL_RATING, reaches
from colgame.data.reading.sheet import BASKET, LINE, SPILL, Sheet, column_names, quoted
from colgame.data.reading.values import as_text
from colgame.data.reading.wanted import Wanted

_JSON = r"""(?s)^(\[\s*([\d{"].*)?\]|\{\s*(["'].*)?\})$"""  # not "[REC]", nor a GUID in braces
_WHOLE = "\0whole"  # the key of a list's entry that is no object
_MARKS = (SPILL, "|", ";", "\n", ",", " / ", " + ", " ")
_KEYS = (r"(?i)\bproduct[_ ]id: ?", r"(?i)\bsku: ?")  # as in "name:Mug|product_id:5|quantity:2"
_WRAPPING = r"""^[\[{(]?\s*['"]|['"]\s*,?[\]})]?$|^[\[{]|[\]}]$"""  # by Python, or SQL
_TIMES = r"\d+ ?[x\u00d7] "
_QUANTITY = rf"^{_TIMES}|\s[x\u00d7] ?\d+$|\s\(\d\d?\)$"
_JUDGED_COLUMNS = 200
_FREE_SHARE = 0.3


def one_item_a_row(sheet: Sheet, wanted: Wanted) -> Sheet:
    """The sheet as it is, unless its rows hold baskets. Those get the column ``BASKET``."""
    is_rated = wanted.insists_on_ratings or named_as(sheet.columns, "rating", "plain", "score")
    if not is_rated:
        sheet = _from_columns(sheet)
    for role in ("item", "user") if sheet.named else ():
        named = named_as(sheet.columns, role)
        # A rating is of one item by one user, however their IDs are spelled.
        if not named or (not is_rated and all(_is_json(sheet, name) for name in named)):
            sheet = _from_json(sheet, named or sheet.columns[:_JUDGED_COLUMNS], role)
    if is_rated:
        return sheet
    chosen = [name for name in sheet.columns if name == wanted.choices.get("item")]
    named = named_as(sheet.columns, "item") or list(filter(is_plural, sheet.columns))
    for column in chosen or (named[:1] if sheet.named else sheet.columns[1:3]):
        cells = as_text(sheet.sample[column]).drop_nulls()
        mark = next((key for key in _KEYS if cells.str.contains(key).all()), None)
        if mark is None and BASKET not in sheet.columns:
            mark = _mark_between(cells, is_plural(column))
        if mark and len(cells):
            return _from_cells(sheet, column, mark, is_chosen=bool(chosen))
    return sheet


def _from_columns(sheet: Sheet) -> Sheet:
    """The columns item_1 to item_n, with their like, such as qty_1 to qty_n."""
    groups: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in sheet.columns if sheet.named else ():
        if found := re.fullmatch(r"(\D+?)[\W_]*(\d+)\)?(\D*)", name):
            groups[found[1] + found[3]][found[2]] = name
    stems = [stem for stem in named_as(groups, "item") if "2" in groups[stem]]
    numbered = list(groups[stems[0]].values()) if stems else []
    if len(numbered) < 2 or _holds_ratings(sheet, numbered):
        return sheet
    alike = {s: group for s, group in groups.items() if group.keys() == groups[stems[0]].keys()}
    old = [name for group in alike.values() for name in group.values()]
    old += named_as(sheet.columns, "item", "name")  # such as "Item(s)", which counts them

    def stacked(batch: pl.DataFrame) -> pl.DataFrame:
        others = batch.drop(set(old)).with_columns(batch[LINE].alias(BASKET))
        parts = (
            others.with_columns(as_text(batch[one[number]]).alias(s) for s, one in alike.items())
            for number in groups[stems[0]]
        )
        filled = pl.any_horizontal(pl.col(stems[0], *alike.keys() & stems[1:]).is_not_null())
        return pl.concat(part.filter(filled) for part in parts).sort(LINE, maintain_order=True)

    sheet.notes.add("layout", f"Each row is a basket, with its items from {quoted(numbered[0])}.")
    return sheet.mapped(stacked)


def _holds_ratings(sheet: Sheet, names: list[str]) -> bool:
    """Ratings are small numbers, or leave gaps. A basket fills its columns from the left."""
    if any(sheet.numbers(name) is None and sheet.head(name).count() for name in names[:2]):
        return False
    blank = [as_text(sheet.head(name)).is_null() for name in names[:_JUDGED_COLUMNS]]
    has_gaps = any((left & ~right).any() for left, right in pairwise(blank))
    return has_gaps or reaches(sheet, names[0], USUAL_RATING)


def _is_json(sheet: Sheet, column: str) -> bool:
    texts = as_text(sheet.head(column)).drop_nulls()
    is_nested = sheet.sample[column].dtype.is_nested()
    return is_nested or (texts.str.contains("[,:]").any() and texts.str.contains(_JSON).all())


def _from_json(sheet: Sheet, columns: list[str], role: str) -> Sheet:
    """The first column that holds ``role``, with a row for each entry and a column for each key."""
    for column in filter(partial(_is_json, sheet), columns):
        entries = (_entries(cell) or [] for cell in _cells(sheet.head(column)))
        keys = list(dict.fromkeys(key for some in entries for one in some for key in one))
        others = [name for name in sheet.columns if name != column]
        whole = "item" if is_plural(column) and meaning_of(column).role != role else column
        names = [
            whole if key == _WHOLE else f"{column}.{key}" if key in ("id", *others) else key
            for key in keys or [_WHOLE]
        ]
        if named_as(names, role):
            names = column_names(others + names)[len(others) :]
            sheet.notes.add("layout", f"Column {quoted(column)} was opened: a row for each entry.")
            opened = dict(zip(names, keys or [_WHOLE], strict=True))
            return sheet.mapped(partial(_opened, sheet, column, opened))
    return sheet


def _opened(sheet: Sheet, column: str, keys: dict[str, str], batch: pl.DataFrame) -> pl.DataFrame:
    rows, entries = [], []
    for row, cell in enumerate(_cells(batch[column])):
        if (found := _entries(cell)) is None:
            problem = f"{quoted(cell)} in column {quoted(column)} is not valid JSON."
            remedy = "Mend it, or give each item a row of its own."
            raise sheet.error(f"{problem} {remedy}", batch[LINE][row])
        rows += [row] * len(found)
        entries += found
    if as_text(sheet.head(column)).str.starts_with("[").any():
        batch = batch.with_columns(batch[LINE].alias(BASKET))
    return batch.drop(column)[rows].hstack(frame_of(entries, keys))


def _cells(cells: pl.Series) -> list[Any]:
    return (cells if cells.dtype.is_nested() else as_text(cells)).to_list()


def _entries(cell: Any) -> list[dict[str, Any]] | None:
    """None if it cannot be read. An empty list keeps its row, to be counted as dropped."""
    try:
        content = json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        return None
    entries = content if isinstance(content, list) else [content] * (content is not None)
    return [one if isinstance(one, dict) else {_WHOLE: one} for one in entries] or [{}]


def _mark_between(cells: pl.Series, is_list: bool) -> str | None:
    """What sets a cell's items apart. Unlike the parts of a name, items come in any position."""
    for mark in (mark for mark in _MARKS if cells.str.contains(mark, literal=True).any()):
        parts = _parts(cells, mark)
        later = parts.list.slice(1).explode().drop_nulls()
        moved = later.is_in(parts.list.first().implode()).sum()
        if mark == " ":  # only between codes
            is_between = is_list and parts.explode().str.contains(r"\d").all()
        elif is_list:
            is_between = bool(moved) or mark in "|;\n" or not later.str.contains(r"^\D*$").any()
        else:
            is_usual = mark in "|;" or len(later) > 0.05 * len(cells)
            is_between = is_usual and moved > _FREE_SHARE * len(later)
        if is_between or mark == SPILL:
            return mark
    return None


def _parts(cells: pl.Series, mark: str) -> pl.Series:
    part = pl.element().str.strip_chars()
    if mark in _KEYS:
        return cells.str.extract_all(f"{mark}[^|;,]*").list.eval(part.str.replace(mark, ""))
    if mark != " " and cells.str.contains(f"^{_TIMES}").all():  # so a name may hold the mark
        cells = cells.str.replace_all(rf"{pl.escape_regex(mark)}\s*({_TIMES})", f"{SPILL}$1")
        mark = SPILL
    if cells.str.contains(r"""^([\[{]|\(['"])""").all():
        part = part.str.replace_all(_WRAPPING, "")
    return cells.str.split(mark).list.eval(part.filter(part != ""))


def _from_cells(sheet: Sheet, column: str, mark: str, *, is_chosen: bool) -> Sheet:
    first = _parts(as_text(sheet.head(column)), mark).explode().drop_nulls()
    bare = first.filter(first.str.contains(_QUANTITY)).str.replace(_QUANTITY, "")
    has_quantities = len(bare) == len(first) or bare.is_in(first.implode()).sum() > len(bare) / 2
    is_known = is_chosen or not sheet.named or meaning_of(column).role == "item"

    def exploded(batch: pl.DataFrame) -> pl.DataFrame:
        parts = _parts(as_text(batch[column]), mark)
        rows = batch.with_columns(parts, batch[LINE].alias(BASKET)).explode(column)
        if has_quantities:
            rows = rows.with_columns(pl.col(column).str.replace(_QUANTITY, ""))
        return rows if is_known else rows.rename({column: "item"})

    between = "" if mark in (SPILL, *_KEYS) else f", set apart by {mark!r} in {quoted(column)}"
    sheet.notes.add("layout", f"Each row is a basket of items{between}.")
    return sheet.mapped(exploded)
