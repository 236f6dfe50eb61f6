"""A table of features and labels, with one spelling for numbers and null for what is missing."""

from typing import Any

import polars as pl

from colgame.common.cells import MISSING, decimal_mark, read_number
from colgame.data.reading.sheet import LINE, Sheet, listed, quoted
from colgame.data.reading.sources import name_of, open_sheet
from colgame.data.reading.values import as_text, count_alike, same_spelling
from colgame.data.table import Table

_NO_NUMBER = sorted(MISSING | {"inf", "+inf", "-inf", "infinity", "-infinity"})
_TRUTHS = ["true", "false", "yes", "no"]
_NUMBER_LIKE = r"^[^\p{L}#]*\d[^\p{L}]*$|^[-+\u2212]?[\d.,]+[eE][-+]?\d+$"
_DOUBTFUL = r"^-?\d{1,3}[.,]\d{3}$"
_MOST = 0.75
_EVIDENCE = 200


def read_table(source: Any, *, header: bool | None = None, encoding: str | None = None) -> Table:
    """Read a path, a frame, a dict of columns or a 2-D array. Unnamed columns are c1, c2, ..."""
    if isinstance(source, Table):
        return source
    with open_sheet(source, header, encoding) as sheet:
        frame = _plain_columns(sheet)
    if not sheet.named:
        numbered = f"There is no header, so the columns are named c1 to c{frame.width}."
        sheet.notes.add("columns-numbered", numbered)
    return Table(name_of(source, sheet), frame, sheet.notes.findings(), sheet.form)


def _plain_columns(sheet: Sheet) -> pl.DataFrame:
    whole = pl.concat(sheet.batches)
    columns = [same_spelling(as_text(whole[name])).replace("?", None) for name in sheet.columns]
    while len(columns) > 1 and columns[-1].name == f"c{len(columns)}" and not columns[-1].count():
        columns.pop()  # what a separator at the end of each row leaves
    marks = [_mark_of(column) for column in columns]
    usual_mark = next(filter(None, marks), None) or _assumed_mark(columns, sheet)
    columns = [
        _plain(column, mark or usual_mark, whole[LINE], sheet)
        for column, mark in zip(columns, marks, strict=True)
    ]
    if alike := [column.name for column in columns if count_alike(column.unique())]:
        sheet.notes.add(
            "categories-alike",
            f"Values that differ only in letter case or width count as different: {listed(alike)}.",
        )
    gaps = [column.name for column in columns if column.has_nulls()]
    if missing := sum(column.null_count() for column in columns):
        sheet.notes.add("missing-cells", f"Missing cells: {missing:,}, in {listed(gaps)}.")
    return pl.DataFrame(columns)


def _mark_of(texts: pl.Series) -> str | None:
    """The decimal mark that a column of numbers shows."""
    if not texts.head(_EVIDENCE).str.contains(_NUMBER_LIKE).any():
        return None
    return decimal_mark(texts.filter(texts.str.contains(r"\d[.,]\d")).head(_EVIDENCE))


def _assumed_mark(columns: list[pl.Series], sheet: Sheet) -> str:
    """The decimal mark that the separator suggests, where all numbers are like 1,234."""
    for column in columns:
        for text in column.filter(column.str.contains(_DOUBTFUL)).head(1):
            if "," in text:
                return "." if sheet.separator == "," else ","
            if sheet.separator == ";":
                sheet.notes.add(
                    "decimal-mark", "The point in numbers like 1.234 was read as a decimal point."
                )
    return "."


def _plain(texts: pl.Series, mark: str, lines: pl.Series, sheet: Sheet) -> pl.Series:
    is_plain = texts.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    if mark == ",":
        is_plain &= ~texts.str.contains(".", literal=True).fill_null(False)
    if is_plain.sum() == texts.count():
        return texts
    lower = texts.str.to_lowercase()
    if lower.is_in(_TRUTHS).all():
        return lower
    filled = texts.set(lower.is_in(_NO_NUMBER).fill_null(False), None)
    odd = filled.filter(~is_plain).drop_nulls()
    if int(is_plain.sum()) + int(odd.str.contains(_NUMBER_LIKE).sum()) <= _MOST * filled.count():
        return texts
    numbers = {text: read_number(text, mark) for text in odd.unique(maintain_order=True)}
    words = [text for text, number in numbers.items() if number is None]
    if words:
        mixes_marks = read_number(words[0]) is not None
        if mixes_marks or odd.is_in(words).sum() < (1 - _MOST) * filled.count():
            line = lines.filter(texts == words[0])[0]
            sheet.notes.add(
                "numbers-as-text",
                f"Column {quoted(texts.name)} is mostly numbers but was read as text, since "
                f"{sheet.unit} {line} holds no such number. If that is a slip, mend it.",
            )
        return texts
    if not numbers:
        return filled
    spelled = {text: repr(number).removesuffix(".0") for text, number in numbers.items()}
    sheet.notes.add(
        "decimal-mark",
        f"Column {quoted(texts.name)} was read as numbers, with {mark!r} as the decimal mark.",
    )
    return filled.replace(spelled)
