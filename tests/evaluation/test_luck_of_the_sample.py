"""Intervals include the luck of the sample: in planted populations, the game and the commands."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.common.errors import ColgameError
from colgame.common.intervals import (
    SamplingError,
    clustered_interval,
    mean_interval,
    replicates,
    sampling_error,
)
from colgame.common.streams import stream
from colgame.evaluation.metrics import Scores
from colgame.evaluation.user_groups import with_variants
from colgame.report.numbers import chance, share
from experiments.planted import bowl, curves_of, noisy

USERS = np.repeat(np.arange(100), 10)
LEVELS = ([0, 0.5],) * 2
QUICK = {"tune": False, "jobs": 1, "repeats": 1}


def split_again(sample, repeats, folds):
    """[repeat, variant] of a mean whose true value is 0. Users differ, and so do their rows."""
    random = stream(sample, "population")
    values = random.normal(size=100)[USERS] / 2 + random.normal(size=len(USERS))
    fifths = random.permuted(np.tile(np.arange(len(USERS)) % 5, (repeats, 1)), axis=1)
    tested = (fifths[n // 5] == n % 5 if folds else fifths[n] == 0 for n in range(repeats))
    return np.array([with_variants(Scores(values[rows], USERS[rows])) for rows in tested])


@pytest.mark.slow
@pytest.mark.parametrize("folds", [False, True])
def test_intervals_cover_a_population_at_any_number_of_repeats(folds):
    samples = [split_again(sample, 20, folds) for sample in range(60)]
    for repeats in (1, 2, 5, 20):
        found = [clustered_interval(one[:repeats], folds=folds) for one in samples]
        needed = 1.96 * np.sqrt(np.mean([one.mean**2 for one in found]))
        assert np.mean([one.within_noise for one in found]) >= 0.88
        assert (
            np.mean([one.high - one.mean for one in found])
            <= (1.5 if repeats > 2 else 2.5) * needed
        )
    assert np.mean([mean_interval(one[:, 0]).within_noise for one in samples]) < 0.7


def test_fewer_components_leave_each_margin_as_it_was():
    error = sampling_error(stream(0, "figures").normal(size=(3, 33, 7)))
    assert len(error.shortened(2).components) == 2
    assert error.shortened(2).margins == pytest.approx(error.margins)


def lucky(gains, deviation, lasting=1.0):
    """Curves in which the sample's luck moves each party's cells apart from one another."""
    components = deviation * np.eye(8).reshape(8, 2, 2, 2)
    return curves_of(gains, LEVELS, sampling_error=SamplingError(components, 32, lasting))


def test_replicates_have_the_mean_and_the_margin_of_the_curves():
    curves = lucky(noisy(bowl(LEVELS), stream(0, "repeats")), 0.002)
    found = mean_interval(replicates(curves.repeat_gains, curves.sampling_error)[:, 1, 0, 1])
    gain = curves.gain(1, 0, 1)
    assert (found.mean, found.high) == pytest.approx((gain.mean, gain.high))


def test_the_luck_reaches_confidence_break_even_and_the_price():
    gains = noisy(bowl(LEVELS), stream(0, "repeats"), spread=1e-5)
    sure, unsure = (colgame.solve(lucky(gains, one), privacy_weight=1.2) for one in (1e-5, 3e-3))
    assert sure.confidence > 0.99 > 0.9 > unsure.confidence
    for figure in (lambda one: one.shared_break_even.highest, lambda one: one.price_interval):
        narrow, wide = figure(sure), figure(unsure)
        assert wide.low < narrow.low - 0.1
        assert wide.high >= narrow.high
    assert "100%" not in str(sure)
    assert "5 new splits of the same data" in " ".join(str(sure).split())


def test_more_repeats_are_suggested_only_where_they_would_help():
    gains = [bowl(LEVELS, top=0.005, own=0.2, partner=0.05)] * 2
    of_splits, of_users = (colgame.solve(lucky(gains, 0.004, lasting)) for lasting in (0.05, 1.0))
    assert of_splits.decision.verdict == "unsure"
    assert f"--repeats {of_splits.stability.suggested_repeats}) should" in str(of_splits)
    assert of_users.decision.verdict == "unsure"
    assert of_users.stability.suggested_repeats is None
    assert "--repeats" not in str(of_users)


@pytest.mark.parametrize("fraction", [0.995, 0.9996, 1 - 1e-9])
def test_no_doubt_is_rounded_up_to_the_whole(fraction):
    shown = share(fraction), chance(fraction), chance(1)
    assert "100" not in "".join(shown)


@pytest.fixture(scope="module")
def timed(small_ratings):
    columns = {"user": small_ratings.users, "item": small_ratings.items}
    times = stream(0, "times").permutation(len(small_ratings))
    return pl.DataFrame(columns | {"rating": small_ratings.values, "timestamp": times})


@pytest.mark.slow
def test_testing_the_same_rows_again_does_not_narrow_the_interval(timed):
    parties = timed.filter(pl.col("user") % 2 == 0), timed.filter(pl.col("user") % 2 == 1)
    few, many = (
        colgame.measure(*parties, holdout="baskets", levels=[0], **QUICK | {"repeats": repeats})
        for repeats in (2, 10)
    )
    assert "10 new splits of the same data" in " ".join(str(many).split())
    assert (many.gain_margins > 0.7 * few.gain_margins).all()
    assert (many.gain_margins > 2 * replace(many, sampling_error=None).gain_margins).all()


@pytest.mark.slow
def test_curves_and_coalitions_agree_from_one_repeat_and_keep_their_intervals(timed, tmp_path):
    curves = colgame.measure(timed, levels=[0], **QUICK)
    groups = colgame.coalitions(timed, split="1:1", protect="none", **QUICK)
    stored = colgame.load_curves(curves.save(tmp_path / "curves.json")).gain(0, 0, 0)
    shared = colgame.coalitions(groups.save(tmp_path / "groups.json")).coalitions[-1].gains[0]
    assert stored == curves.gain(0, 0, 0)
    assert 0 < stored.high - stored.low < 0.2
    assert (shared.low, shared.high) == pytest.approx((stored.low, stored.high))
    assert "one repeat cannot" not in str(groups)


@pytest.mark.parametrize(
    "damage", [{"groups": 1}, {"lasting": 2}, {"components": [[0.1]]}, {"components": []}]
)
def test_a_damaged_sampling_error_is_named(damage, tmp_path):
    content = lucky(bowl(LEVELS), 0.002).to_dict()
    content["sampling_error"] |= damage
    (tmp_path / "curves.json").write_text(json.dumps(content))
    with pytest.raises(ColgameError, match="sampling_error"):
        colgame.load_curves(tmp_path / "curves.json")


@pytest.mark.slow
def test_multitask_counts_a_persons_rows_as_one_piece_of_evidence():
    x, noise = stream(0, "table").normal(size=(2, 60))
    once = pl.DataFrame({"site": ["a", "b"] * 30, "who": range(60), "x": x, "label": x + noise})
    options = {"party_column": "site", "group": "who", "repeats": 1, "jobs": 1, "levels": [0]}
    single, copied = (colgame.multitask(pl.concat([once] * n), **options) for n in (1, 4))
    narrow, wide = (one.alone.error.high - one.alone.error.mean for one in (copied, single))
    assert narrow == pytest.approx(wide, rel=0.3)
    assert np.isfinite(single.curves.gain_margins).all()
