"""Equal item IDs that mean different items, and scales that run the other way."""

from dataclasses import replace

import numpy as np
import pytest

from colgame.data.checks.agreement import Tallies, agreement, mismatch_findings, tally

ITEMS = 300


def tallies(seed, rows=6000, *, events=False, spread=0.5):
    world, rng = np.random.default_rng(0), np.random.default_rng(seed)
    shares, quality = world.lognormal(size=ITEMS), spread * world.normal(size=ITEMS)
    items = rng.choice(ITEMS, rows, p=shares / shares.sum())
    return tally(items, None if events else 3 + quality[items] + rng.normal(size=rows), ITEMS)


def shuffled(one):
    return one.take(np.random.default_rng(9).permutation(ITEMS))


def found(first, second, **options):
    return mismatch_findings(agreement(first, second), ("a", "b"), **options)


def test_sampling_noise_does_not_lower_the_estimate():
    assert agreement(tallies(1, 3000), tallies(2, 3000)).means.value == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("events", [False, True])
def test_other_items_under_equal_ids(events):
    ours, theirs = tallies(1, events=events), tallies(2, events=events)
    assert not found(ours, theirs)
    [finding] = found(ours, shuffled(theirs))
    assert (finding.code, finding.severity) == ("item-mismatch", "serious")
    assert "--item-map" in finding.remedy
    assert found(ours, shuffled(theirs), remedy="Ask.")[0].remedy == "Ask."


@pytest.mark.parametrize("events", [False, True])
def test_ids_off_by_one_in_a_catalogue_with_a_trend(events):
    rng, trend = np.random.default_rng(5), np.linspace(-1.5, 1.5, ITEMS)
    shares, quality = np.exp(trend + rng.normal(0, 0.5, ITEMS)), trend + rng.normal(0, 0.5, ITEMS)
    ours, theirs = (
        tally(items, None if events else quality[items] + rng.normal(size=len(items)), ITEMS)
        for items in rng.choice(ITEMS, (2, 20_000), p=shares / shares.sum())
    )
    assert not found(ours, theirs)
    [finding] = found(ours, theirs.take(np.roll(np.arange(ITEMS), 1)))
    assert finding.severity == "serious"


def test_a_catalogue_that_is_mostly_mismatched_gets_a_warning():
    rng, counts = np.random.default_rng(6), np.full(2000, 50.0)
    ours, others = rng.normal(size=(2, 2000))
    theirs = np.where(rng.random(2000) < 0.6, others, ours)
    [finding] = found(*(Tallies(counts, counts * means, 1.0) for means in (ours, theirs)))
    assert (finding.severity, finding.message[:14]) == ("warning", "some equal IDs")


def test_a_reversed_scale():
    theirs = tallies(2)
    [finding] = found(tallies(1), replace(theirs, sums=-theirs.sums))
    assert finding.severity == "serious"
    assert "reversed" in finding.message


def test_equal_popularity_with_unrelated_means_is_only_a_warning():
    theirs = tallies(2)
    means = np.random.default_rng(3).normal(size=ITEMS)
    [finding] = found(tallies(1), replace(theirs, sums=means * theirs.counts))
    assert finding.severity == "warning"


@pytest.mark.slow
@pytest.mark.parametrize("rows", [1, 60, 200, 600, 2000])
@pytest.mark.parametrize("spread", [0, 0.1, 0.5])
def test_honest_samples_of_any_size_raise_nothing(rows, spread):
    for seed in range(20):
        assert not found(tallies(seed, rows, spread=spread), tallies(99 + seed, spread=spread))


@pytest.mark.parametrize(("noise", "is_seen"), [(3, True), (3000, False)])
def test_noisy_figures(noise, is_seen):
    ours, theirs, rng = tallies(1, 30_000), tallies(2, 30_000), np.random.default_rng(4)
    counts, sums = np.array([theirs.counts, theirs.sums]) + rng.normal(0, noise, (2, ITEMS))
    theirs = replace(theirs, counts=counts, sums=sums, count_noise=noise, sum_noise=noise)
    assert not found(ours, theirs)
    assert bool(found(ours, shuffled(theirs))) == is_seen
