"""The numbers of a time column as dates, or as baskets where they are no calendar."""

from dataclasses import replace

import numpy as np
import polars as pl

from colgame.common.arrays import Ints
from colgame.common.findings import Finding
from colgame.data.dataset import DAY, Dataset
from colgame.data.reading.log_names import is_visit

_MOST_DAYS, _FIRST_SERIAL_DAY, _SERIAL_OF_1970 = 60_000, 30_000, 25_569
_MOST_SECONDS = 10**11  # the year 5138, or 1973 in milliseconds
_DIGITS = {8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
_SAME_START = 0.9


def on_calendar(data: Dataset) -> Dataset:
    """``data`` with its times in seconds since 1970, or without them if they are no dates."""
    if data.times is None:
        return data
    history, column = data.events(), data.origin.columns.get("time", "")
    if is_visit(column) or _counts_visits(data.users, data.times):
        message = "The time column numbers baskets, not dates."
        return _undated(replace(data, baskets=data.times), message)
    if len(data) > 1 and history.times.min() == history.times.max():
        return _undated(data, "All times are equal, so the data counts as undated.")
    if data.history is None:
        return replace(data, times=_in_seconds(data.times))
    seconds = _in_seconds(np.concatenate([data.times, history.times]))
    history = replace(history, times=seconds[len(data) :])
    return replace(data, times=seconds[: len(data)], history=history)


def _undated(data: Dataset, message: str) -> Dataset:
    findings = (*data.findings, Finding("times-unused", message))
    return replace(data, times=None, history=None, findings=findings)


def _counts_visits(users: Ints, times: Ints) -> bool:
    """Whether nearly every user starts at the same 0 or 1, as nobody does on a calendar."""
    if times.min() not in (0, 1) or times.max() > _MOST_DAYS:
        return False
    starters = np.unique(users[times == times.min()])
    return len(starters) > _SAME_START * len(np.unique(users))


def _in_seconds(times: Ints) -> Ints:
    """From days, dates such as 20240131, seconds or their thousandths. An empty cell stays 0."""
    filled = times[times != 0]
    usual = int(np.median(filled)) if len(filled) else 0
    if times.max() <= _MOST_DAYS:
        first = _SERIAL_OF_1970 if usual > _FIRST_SERIAL_DAY else 0
        return np.where(times == 0, 0, (times - first) * DAY)
    if (form := _DIGITS.get(len(str(usual)))) and str(usual).startswith(("19", "20")):
        dates = pl.Series(times).cast(pl.String).str.to_datetime(form, strict=False)
        if dates.count() == len(filled):
            return dates.dt.epoch("s").fill_null(0).to_numpy()
    unit = 1
    while usual // unit > _MOST_SECONDS:
        unit *= 1000
    return times if unit == 1 else times // unit
