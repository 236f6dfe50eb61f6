"""A pilot on dated logs: the cut on the cards, releases that stop there, and the test after it."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from colgame import ColgameError
from colgame.data.dataset import DAY
from colgame.data.trial import Rows
from colgame.pilot.card import read_card
from colgame.pilot.part import sums_of
from colgame.privacy.dates import noisy_dates
from colgame.privacy.noise import SeededNoise
from colgame.privacy.system_noise import SystemNoise
from tests.pilot.shops import before, codes, copied, dated_log, opened, said, with_items_shuffled


def visits(users, rng, first_day=0):
    times = (first_day + rng.integers(365, size=4 * users)) * DAY
    numbers = np.repeat(np.arange(users, dtype=np.int32), 4)
    return Rows(numbers, numbers, np.ones(len(times), np.float32), times)


@pytest.mark.parametrize("first_day", [0, 11_000, 25_000])
def test_the_cut_leaves_a_fifth_of_the_returns_whenever_the_log_ends(first_day):
    rng = np.random.default_rng(0)
    rows = visits(3000, rng, first_day)
    dates, _ = noisy_dates(rows, SeededNoise(rng), precision=0.037)
    returns = np.sort(rows.times.reshape(-1, 4))[:, 1:] // DAY
    assert np.mean(returns >= dates.cut) == pytest.approx(0.2, abs=0.03)
    assert np.mean(returns >= dates.cut - 2 * dates.span) == pytest.approx(0.43, abs=0.06)


class Replayed:
    """Notes each sum and deviation, and answers as before where it is given ``answers``."""

    def __init__(self, answers=()):
        self.sums, self.deviations, self.answers = [], [], list(answers)

    def add_gaussian(self, values, deviation):
        self.sums.append(values[0])
        self.deviations.append(deviation)
        return self.answers.pop(0)[None] if self.answers else values


def test_one_customer_moves_the_search_by_no_more_than_it_is_charged():
    rows = visits(1000, np.random.default_rng(0))
    times = np.append(rows.times, np.arange(500) * 100 * DAY)
    users = np.append(rows.users, np.full(500, 1000, np.int32))
    _, left = noisy_dates(rows, without := Replayed(), precision=1)
    noisy_dates(Rows(users, users, users, times), with_her := Replayed(without.sums), precision=1)
    moves = (np.array(with_her.sums) - without.sums) / without.deviations
    assert 0.8 * (1 - left) < moves @ moves <= 1 - left + 1e-9


@pytest.mark.slow
def test_no_customer_makes_a_log_dated(logs, catalogue, tmp_path):
    log = logs[1].with_columns(time=date(2020, 1, 1))
    hers = {"user": "she", "item": ["sku-1", "sku-2"], "time": [date(2020, 1, 1), date(2024, 5, 5)]}
    birch = opened(tmp_path, "birch", logs[0], catalogue=catalogue)
    for number, one in enumerate((log, pl.concat([log, pl.DataFrame(hers)]))):
        ash = opened(tmp_path, f"ash{number}", one, catalogue=catalogue)
        assert read_card(ash.card).aggregates.dates is None
        assert ash.send(birch, 3).step.until is None


@pytest.mark.slow
def test_every_noisy_sum_of_a_dated_site_is_in_the_ledger(dated, years, catalogue, monkeypatch):
    add, precisions = SystemNoise.add_gaussian, []

    def watched(noise, values, deviation):
        precisions.append(deviation**-2)
        return add(noise, values, deviation)

    monkeypatch.setattr(SystemNoise, "add_gaussian", watched)
    monkeypatch.setattr("colgame.privacy.co_occurrence._ROWS_AT_ONCE", 10**4)
    cedar = opened(dated[0].home, "cedar", years[1], catalogue=catalogue)
    cedar.send(dated[0], 5)
    assert sum(precisions) == pytest.approx(cedar.status().ledger.total.precision)


@pytest.mark.slow
def test_a_release_stops_at_the_receivers_cut(dated, years, tmp_path_factory, monkeypatch):
    ash, birch = dated
    until = read_card(ash.card).aggregates.dates.until
    _, twin = copied(dated, tmp_path_factory.mktemp("twin"))
    is_later = pl.col("time") > date.fromisoformat(until)
    later = with_items_shuffled(years[1].filter(is_later))
    twin.refresh(pl.concat([years[1].filter(~is_later), later]), force=True)
    birch.refresh(years[1])
    monkeypatch.setattr(SystemNoise, "add_gaussian", lambda _, values, deviation: values)
    for one in (birch, twin):
        assert one.send(ash, 10, "second").step.until == until
    ours, theirs = (ash.part(one, "second").sums for one in (birch, twin))
    assert ours == theirs
    assert sums_of(ash.part(birch, "second")).recent.sum() > 100


def test_the_gain_is_measured_after_the_cut_beside_bestsellers(dated):
    ash, birch = dated
    found = ash.receive(birch)
    keys = found.to_dict()
    assert (keys["holdout"], found.useful) == ("time", True)
    assert found.assessment.since > keys["until"]
    assert keys["bestsellers"] < keys["alone"] < keys["together"]
    assert keys["gain"]["mean"] == pytest.approx(keys["together"] / keys["alone"] - 1)
    assert f"bestsellers {keys['bestsellers']:.3f}" in said(found)


@pytest.mark.slow
def test_a_release_is_priced_as_old_as_it_is(dated, catalogue):
    """From August on, what goes together is something else, and the release knows nothing of it."""
    birch, is_late = dated[1], pl.col("time") >= date(2021, 8, 1)
    log = before(dated_log("cedar", 1200, seed=3), "2021-09-01")
    late = log.filter(is_late).with_columns(pl.col("item").shuffle(0))
    cedar = opened(
        birch.home, "cedar", pl.concat([log.filter(~is_late), late]), catalogue=catalogue
    )
    birch.send(cedar, 7, "other", until="2021-06-15", fresh=True)
    found = cedar.receive(birch, "other", value_per_percent=100)
    keys = found.to_dict()
    assert keys["suggested_price"] == 0 < keys["fresh_price"]
    assert f"up to today, which is worth up to {keys['fresh_price']:,.0f}" in said(found)


def test_a_release_to_serve_spends_again_and_is_measured_later(dated, years):
    ash, birch = dated
    assert "spends again" in said(birch.send(ash, 6))
    with pytest.raises(ColgameError, match="adds nothing"):
        birch.send(ash, 6, "second", until="2021-08-31")
    with pytest.raises(ColgameError, match="Give a day"):
        birch.send(ash, 8, "second", until="31.8.2021")
    assert birch.send(ash, 8, "second", until=date(2021, 8, 31)).total.epsilon == 8
    assert "pilot refresh measures it" in said(ash.receive(birch, "second"))
    assert ash.recommend().model.used == {"birch": True}
    assert ash.refresh(years[0]).partners[0].gain.low > 0


def test_a_day_long_after_the_log_stops_a_send(dated):
    ash, birch = dated
    with pytest.raises(ColgameError, match=r"Nothing was spent.*long after.*pilot refresh"):
        birch.send(ash, 8, "second", until="2022-08-31")


@pytest.mark.slow
def test_the_day_in_the_terms_holds_for_their_steps(dated):
    ash, birch = dated
    assert "open-period" in codes(birch.offer(ash, ask=1, epsilon=10))
    assert not codes(ash.offer(birch, pay=2, epsilon=10, until="2021-08-31"))
    trial = birch.status().ledger.sent[0].step.until
    for one, other in ((ash, birch), (birch, ash)):
        period = one.agree(other, "offer").terms.conditions["Period of the data"]
    assert f"has sent covers its records up to {trial}" in period
    assert "still to send covers its records up to 2021-08-31" in period
    assert birch.send(ash, 8, "second").step.until == "2021-08-31"
    assert "other-period" not in codes(ash.receive(birch, "second"))
    birch.send(ash, 10, "third", until="2021-07-31")
    assert "other-period" in codes(ash.receive(birch, "third"))


@pytest.mark.slow
def test_a_stray_date_far_ahead_changes_no_list_and_stops_no_review(dated, years):
    ash, _ = dated
    stray = pl.DataFrame({"user": "she", "item": "sku-1", "time": [date(2099, 1, 1)]})
    lists = ash.recommend(alone=True).lists
    assert ash.refresh(pl.concat([before(years[0], "2021-09-01"), stray])).until == "2021-08-31"
    now = ash.recommend(alone=True).lists.filter(pl.col("user") != "she")
    assert (now["item"] == lists["item"]).mean() > 0.95  # her row can move the span by a day
    ash.refresh(pl.concat([years[0], stray]))
    assert ash.review().whole.customers > 500


@pytest.mark.slow
def test_a_release_without_dates_is_flagged(dated, logs, catalogue):
    cedar = opened(dated[0].home, "cedar", logs[1], catalogue=catalogue)
    with pytest.raises(ColgameError, match="no dated events"):
        cedar.send(dated[0], 3, until="2021-05-01")
    cedar.send(dated[0], 3)
    assert "undated" in codes(dated[0].receive(cedar))


def test_a_log_with_orders_holds_out_whole_ones(sent, logs, catalogue):
    log = logs[0].with_columns(order_id=pl.int_range(pl.len()) // 2)
    cedar = opened(sent[0].home, "cedar", log, catalogue=catalogue)
    sent[1].send(cedar, 3, "other")
    assert cedar.receive(sent[1], "other").to_dict()["holdout"] == "baskets"
