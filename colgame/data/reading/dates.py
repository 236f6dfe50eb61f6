"""Times as people write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial

import numpy as np
import polars as pl

from colgame.common.cells import MISSING
from colgame.common.flags import flag
from colgame.data.dataset import DAY
from colgame.data.reading.names import name_key, named_as
from colgame.data.reading.sheet import Sheet, quoted
from colgame.data.reading.values import as_numbers, as_text

DATE_ORDERS = ("dmy", "mdy", "ymd")

# Polars reads these at once. Other forms are cut into a day and an hour, of which there are few.
_ISO = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S UTC", "%Y%m%dT%H%M%SZ"]
_ISO += [f"%Y-%m-%d{mark}%H:%M:%S%.f{zone}" for mark in " T" for zone in ("", "%#z")]
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_DAYS = {  # likewise; those under an order once the dates have shown it
    "": ["%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%Y/%m/%d", "%Y-%m-%d"],
    "mdy": ["%m/%d/%Y"],
    "dmy": ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"],
}
_ZONES = {
    zone: hours
    for hours, zones in (
        *((-8, "pst"), (-7, "pdt mst"), (-6, "mdt cst"), (-5, "cdt est"), (-4, "edt")),
        *((0, "utc gmt z"), (1, "cet mez bst west"), (2, "cest mesz eet"), (3, "eest msk")),
        *((8, "sgt"), (9, "jst"), (10, "aest"), (11, "aedt")),
    )
    for zone in zones.split()
}
_HOUR = (
    r"(?i)(?:\b|t)(\d\d?)[:h](\d\d)(?::(\d\d))?(?:[.,]\d+)?\s?(?:([ap])\.?\s?m\b\.?)?\s?"
    rf"(?:({'|'.join(_ZONES)})\b)?\s?(?:([-+])(\d\d?):?(\d\d)?\b)?"
)
_MONTH = re.compile(  # in English, German, French, Spanish and Italian
    "(jan|ene|gen)|(fe[bv])|(mae?r|mrz)|(a[pvb]r)|(ma[yig])|(jui?n|giu)|(jui?l|lug)|(aug|aou|ago)"
    "|(se[pt])|(o[ckt]t)|(nov)|(de[cz]|dic)"
)
_NO_TIME = [*MISSING, "0000-00-00", "0000-00-00 00:00:00", "nat"]
_SERIAL_DAYS, _SERIAL_OF_1970 = (30_000, 60_000), 25_569  # a spreadsheet counts days from 1900
_EARLIEST_TIMESTAMP = 1e7  # smaller numbers are more likely something else
_MOST_SECONDS = 10**11  # the year 5138, or 1973 in milliseconds
_DIGITS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_PACKED = r"^(?:(\d\d?)(\d\d)((?:19|20)\d\d)|(\d\d)(\d\d)(\d\d))$"  # 31012024, 240131
_SERIAL = r"^[3-5]\d{4}([.,]\d+)?$"
_PARTS = (("year", "month", "day"), ("jahr", "monat", "tag"), ("annee", "mois", "jour"))
_JUDGED = 50
_MANY_YEARS = 5


def holds_dates(cells: pl.Series) -> bool:
    """Whether most of the first filled cells are dates in words or with separators."""
    days = _split(as_text(cells.drop_nulls().head(_JUDGED)).drop_nulls())[0]
    return 2 * sum(bool(_readings(day)) for day in days) > len(days)


def holds_times(cells: pl.Series, *, is_named: bool = False) -> bool:
    """Dates, or numbers such as timestamps are. Whole days pass only under a time's name."""
    numbers = as_numbers(cells.drop_nulls().head(_JUDGED))[0].drop_nulls()
    if cells.dtype.is_temporal() or not len(numbers):
        return holds_dates(cells)
    is_serial = numbers.is_between(*_SERIAL_DAYS).all() and (is_named or (numbers % 1 > 0).any())
    return bool(is_serial or (numbers > _EARLIEST_TIMESTAMP).all())


def with_whole_dates(sheet: Sheet) -> Sheet:
    """A sheet whose only dates are a year, a month and a day gets a column that joins them."""
    names = {name_key(name): name for name in sheet.columns}
    for keys in _PARTS:
        if names.keys() >= set(keys) and not named_as(sheet.columns, "time"):
            whole = pl.concat_str([names[key] for key in keys], separator="-")
            if holds_dates(sheet.sample.select(whole).to_series()):
                return sheet.mapped(partial(pl.DataFrame.with_columns, date=whole))
    return sheet


class Clock:
    """Collects a column of times. Which of day and month comes first is settled at the end."""

    def __init__(self, sheet: Sheet, column: str, order: str | None, *, is_needed: bool) -> None:
        self._sheet, self._column, self._is_needed = sheet, column, is_needed
        self._orders = [order] if order else list(DATE_ORDERS)
        self._days: dict[str, dict[str, date]] = {}
        self._parts: list[pl.DataFrame] = []
        self._day_type = pl.Categorical(pl.Categories.random())
        self._has_failed = False
        first = as_text(sheet.head(column)).drop_nulls()
        numbers, is_text = as_numbers(first)
        has_hours = numbers.is_between(*_SERIAL_DAYS).all() and (numbers % 1 > 0).any()
        self._is_packed = first.str.contains(_PACKED).all() and all(
            map(_readings, _unpacked(first))
        )
        is_dated = has_hours or self._is_packed or holds_dates(first.filter(is_text))
        self._is_number = numbers.count() and not is_dated

    def add(self, cells: pl.Series, lines: pl.Series) -> None:
        seconds = self._at_once(cells).alias("seconds")
        if seconds.null_count() == cells.null_count() or self._has_failed:
            self._parts.append(seconds.to_frame())
            return
        rest = cells.cast(pl.String).set(seconds.is_not_null(), None)
        distinct = rest.unique(maintain_order=True)
        texts = _unpacked(as_text(distinct)) if self._is_packed else as_text(distinct)
        serial = as_numbers(texts.set(~texts.str.contains(_SERIAL).fill_null(False), None))[0]
        is_done = serial.is_not_null() | texts.str.to_lowercase().is_in(_NO_TIME).fill_null(True)
        days, hours = _split(texts.set(is_done, None))
        for day in days.drop_nulls().unique(maintain_order=True):
            if day not in self._days and not self._fits(day) and not self._has_failed:
                cell = distinct.filter(days == day)[0]
                where = f"{self._sheet.unit} {lines.filter(rest == cell)[0]} holds no time like"
                self._fail(f"{where} the others", "Write it like 2024-01-31", f": {quoted(cell)}")
        hours = hours.fill_null(((serial - _SERIAL_OF_1970) * DAY).round().cast(pl.Int64))
        known = pl.DataFrame({"text": distinct, "hour": hours, "day": days.cast(self._day_type)})
        found = rest.to_frame("text").join(known, "text", "left", maintain_order="left")
        self._parts.append(pl.DataFrame([seconds.fill_null(found["hour"]), found["day"]]))

    def finish(self) -> pl.Series | None:
        """Seconds since 1970 for dates, and other numbers as they are; null for a blank cell."""
        readings = [] if self._has_failed else self._likely_readings()
        if any(reading != readings[0] for reading in readings):
            ways = " or ".join(flag("date_order", order) for order in self._orders)
            self._fail("the dates may have the day, the year or the month first", f"Pass {ways}")
        if self._has_failed:
            return None
        whole = pl.concat(self._parts, how="diagonal", rechunk=False)
        self._parts.clear()
        if not self._days:
            return whole["seconds"]
        starts = {text: (day - date(1970, 1, 1)).days * DAY for text, day in readings[0].items()}
        days = whole["day"].replace_strict(starts, default=0, return_dtype=pl.Int64)
        return whole["seconds"] + days

    def _at_once(self, cells: pl.Series) -> pl.Series:
        if cells.dtype in (pl.Date, pl.Datetime):
            return cells.dt.epoch("s")
        if self._is_number:
            whole = (cells if cells.dtype.is_numeric() else cells.cast(pl.String)).cast(
                pl.Int64, strict=False
            )
            if whole.null_count() == cells.null_count():
                return whole
            return as_numbers(cells)[0].cast(pl.Int64, strict=False)
        first = cells.drop_nulls().head(1).cast(pl.String)
        days = _DAYS[""] + _DAYS.get("".join(self._orders), [])
        for form in [*_ISO, *(f"{day} {clock}" for day in days for clock in _CLOCKS)]:
            if _iso(first, form).count():
                return _iso(cells.cast(pl.String), form)
        return pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)

    def _fits(self, text: str) -> bool:
        self._days[text] = {} if self._is_number else _readings(text)
        self._orders = [order for order in self._orders if order in self._days[text]]
        return bool(self._orders)

    def _likely_readings(self) -> list[dict[str, date]]:
        """A year stands first only if that gives fewer years, and points put the day first."""
        found = {one: {text: day[one] for text, day in self._days.items()} for one in self._orders}
        years = {order: len({day.year for day in days.values()}) for order, days in found.items()}
        if "ymd" in years and (others := [years[one] for one in years if one != "ymd"]):
            if years["ymd"] >= min(others):
                self._orders.remove("ymd")
            elif min(others) > _MANY_YEARS:
                self._orders = ["ymd"]
        if self._orders[:2] == ["dmy", "mdy"] and any(re.search(r"\d\.\d", t) for t in self._days):
            self._orders.remove("mdy")
        return [found[order] for order in self._orders]

    def _fail(self, problem: str, remedy: str, shown: str = "") -> None:
        """Notes quote no cell, so ``shown`` stands only in an error."""
        self._has_failed, column = True, quoted(self._column)
        if self._is_needed:
            without = f"do without dates: {flag('time_column', 'none')}"
            raise self._sheet.error(
                f"in column {column}, {problem}{shown}. {remedy}, or {without}."
            )
        message = f"Column {column} was not used: {problem}."
        self._sheet.notes.add("times-unused", message, "warning", f"{remedy}.")


def in_seconds(times: pl.Series) -> pl.Series:
    """Seconds since 1970, from days, dates such as 20240131, seconds or their thousandths."""
    usual = int(np.median(times.drop_nulls().gather_every(1 + len(times) // 10_000)))
    if times.abs().le(_SERIAL_DAYS[1]).all():
        return (times - _SERIAL_OF_1970 * (usual > _SERIAL_DAYS[0])) * DAY
    if (form := _DIGITS.get(len(str(usual)))) and str(usual).startswith(("19", "20")):
        dates = _iso(times.cast(pl.String), form)
        if dates.count() == (times != 0).sum():
            return dates
    while usual > _MOST_SECONDS:
        usual, times = usual // 1000, times // 1000
    return times


def _iso(texts: pl.Series, form: str) -> pl.Series:
    times = texts.str.to_datetime(form, strict=False, time_unit="us").dt.epoch("s")
    return times.set((times < -(2**31)).fill_null(False), None)  # %Y takes 28 for the year 28


def _unpacked(texts: pl.Series) -> pl.Series:
    return texts.str.replace(_PACKED, "$1$4-$2$5-$3$6")


def _split(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each text without its time of day; and that time, in seconds after midnight in UTC."""
    if not texts.head(_JUDGED).str.contains(":", literal=True).any():  # as in 1-OCT-24 10.30.00
        texts = texts.str.replace(r"(\d \d\d?)\.(\d\d)(?:\.(\d\d)|$)", "$1:$2:$3")
    hours = texts.str.extract(_HOUR, 0)
    seconds = {text: _seconds(text) for text in hours.drop_nulls().unique()}
    found = hours.replace_strict(seconds, default=0, return_dtype=pl.Int64)
    return texts.str.replace(_HOUR, " "), found.set(texts.is_null(), None)


@lru_cache(DAY)
def _seconds(text: str) -> int:
    found = re.match(_HOUR, text.lower())
    assert found
    hour, minute, second, half, zone, sign, ahead, more = found.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    offset = (60 * int(ahead) + int(more)) * (-1 if sign == "-" else 1) + 60 * _ZONES.get(zone, 0)
    return (60 * hours + int(minute) - offset) * 60 + int(second)


def _readings(text: str) -> dict[str, date]:
    """The day that a text names in each order that makes sense of it.

    >>> sorted(_readings("01/02/2024")), _readings("mardi 5 déc. 2023")["mdy"].isoformat()
    (['dmy', 'mdy'], '2023-12-05')
    """
    plain = re.sub(r"\(.*\)|[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:80].lower()))
    words = re.findall("[0-9]+|[a-z]+", plain)
    named = [(one.string, one.lastindex) for one in map(_MONTH.match, words) if one]
    month, number = named[-1] if named else ("", 0)  # a weekday before it may look like one
    fields = [word for word in words if word.isdigit() or word is month]
    has_century = any(len(field) == 4 and field.isdigit() for field in fields)
    if not (named or has_century) and len(fields) < len(words):
        return {}
    if len(fields) == len(words) == 2 and has_century:  # a month of a year
        fields.insert(2 * (len(fields[0]) == 4 and fields[0].isdigit()), "1")
    found = {}
    for order in DATE_ORDERS if len(fields) == 3 else ():
        day, middle, year = (fields[order.index(part)] for part in "dmy")
        if len(year) in (2, 4) and len(day) <= 2 and (middle == month or not named):
            with suppress(ValueError, OverflowError):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
                found[order] = date(century + int(year), number or int(middle), int(day))
    if found and has_century and (named or "ymd" in found):
        return dict.fromkeys(DATE_ORDERS, next(iter(found.values())))
    return found
