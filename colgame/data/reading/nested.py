"""Users and items inside a cell, as in an event's "properties" or an order's list of lines."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from colgame.common.errors import ColgameError
from colgame.data.reading.json_text import texts_of
from colgame.data.reading.names import role_of
from colgame.data.reading.sheet import LINE, Sheet, as_text, column_names, new_sheet, quoted

# Not "[REC]", nor a GUID in braces.
_NESTED = r"""(?s)^(\[\s*([\d{"'].*)?\]|\{\s*(["'].*)?\})$"""
_WHOLE = "\0whole"  # the key of a list's entry that is no object
_JUDGED_COLUMNS = 200


def unnested(sheet: Sheet) -> Sheet:
    """Where only a nested column holds the items or users: a row for each entry of its lists,
    and a column for each key of its objects. Any other sheet is left as it is.
    """
    is_rated = any(role_of(name) == ("rating", 0) for name in sheet.columns)
    for role in ("item", "user") if sheet.named else ():
        named = [name for name in sheet.columns if _is_named(name, role)]
        # A rating is of one item by one user, however their IDs are spelled.
        if named and (is_rated or not all(_is_nested(sheet, name) for name in named)):
            continue
        for column in named or sheet.columns[:_JUDGED_COLUMNS]:
            names = _new_names(sheet, column) if _is_nested(sheet, column) else {}
            if any(_is_named(name, role) for name in names.values()):
                sheet = _opened(sheet, column, names)
                break
    return sheet


def _is_named(name: str, role: str) -> bool:
    return (found := role_of(name)) is not None and found[0] == role


def _is_nested(sheet: Sheet, column: str) -> bool:
    texts = as_text(sheet.sample[column]).drop_nulls()
    return texts.str.contains("[,:]").any() and texts.str.contains(_NESTED).all()


def _new_names(sheet: Sheet, column: str) -> dict[str, str]:
    """For each key in the first rows, its column: "id" in "customer" becomes "customer.id"."""
    cells = (_entries(cell) or [] for cell in _cells(sheet.sample[column]))
    keys = list(dict.fromkeys(key for entry in chain.from_iterable(cells) for key in entry))
    others = [name for name in sheet.columns if name != column]
    names = [
        column if key == _WHOLE else f"{column}.{key}" if key in ("id", *others) else key
        for key in keys or [_WHOLE]
    ]
    return dict(zip(keys or [_WHOLE], column_names(others + names)[len(others) :], strict=True))


def _opened(sheet: Sheet, column: str, names: dict[str, str]) -> Sheet:
    def batches() -> Iterator[pl.DataFrame]:
        for batch in sheet.batches:
            rows, entries = [], []
            for row, cell in enumerate(_cells(batch[column])):
                if (found := _entries(cell)) is None:
                    raise ColgameError(
                        f"{sheet.at(batch[LINE][row])}: {quoted(cell)} in column {quoted(column)} "
                        "is not valid JSON. Mend it, or give each item a row of its own."
                    )
                rows += [row] * len(found)
                entries += found
            yield batch.drop(column)[rows].with_columns(
                pl.Series(name, texts_of(entry.get(key) for entry in entries), pl.String)
                for key, name in names.items()
            )

    sheet.notes.add("column-opened", f"Column {quoted(column)} was opened: a row for each entry.")
    opened = new_sheet(batches(), place=sheet.place, form=sheet.form, notes=sheet.notes)
    return replace(opened, unit=sheet.unit)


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
