import numpy as np
import pytest

from colgame import read_ratings

DAYS = [1_704_067_200 + 86_400 * day for day in (0, 40, 3)]


def log(**columns):
    return read_ratings({"user": [1, 1, 2], "item": ["a", "b", "a"], **columns})


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        [day * 1000 for day in DAYS],
        [day * 10**9 for day in DAYS],
        [day // 86_400 for day in DAYS],
        [45292, 45332, 45295],
        [20240101, 20240210, 20240104],
        [20240101000000, 20240210000000, 20240104000000],
        ["2024-01-01", "2024-02-10", "2024-01-04"],
    ],
)
def test_times_in_any_unit_become_seconds(times):
    assert log(time=times).times.tolist() == DAYS


def test_equal_times_are_no_dates():
    assert log(time=["2024-01-01"] * 3).times is None


@pytest.mark.parametrize(
    "columns", [{"time": [1, 2, 1]}, {"basket": [9, 10, 9]}, {"invoice": ["A9", "A10", "A3"]}]
)
def test_numbered_baskets_are_no_dates(columns):
    events = log(**columns)
    assert events.times is None
    assert events.baskets[0] < events.baskets[1]


def test_a_repeat_keeps_its_own_time_and_weight():
    rows = {"user": [2, 1, 2], "item": ["a"] * 3, "event": ["view", "view", "buy"], "time": DAYS}
    events = read_ratings(rows, events="view=1,buy=5")
    assert (events.values.tolist(), events.times.tolist()) == ([1, 5], [DAYS[1], DAYS[0]])
    history = events.subset(np.array([False, True])).events()
    found = sorted(zip(history.times, history.values, history.rows, strict=True))
    assert found == [(DAYS[0], 1, 0), (DAYS[2], 5, 0)]
