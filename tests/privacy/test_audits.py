"""Attacks on neighbouring inputs, each giving a lower confidence bound on the privacy loss.

The bound must stay under the stated epsilon, and must exceed it once the noise is halved. The
attacks on training see every message, and try thousands of planted records in one real run: each
has rows of its own, so each is a separate pair of neighbours.
"""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import beta, norm

from colgame.curves.guarantee import level_of
from colgame.data.trial import Calendar
from colgame.privacy.accounting import DELTA, gaussian_delta
from colgame.privacy.co_occurrence import noisy_sums
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys.private import dp_als_sender, dp_sgd
from colgame.recsys.private.dp_sgd_kernel import BIAS_FEATURE
from colgame.recsys.private.item_table import Contribution
from colgame.recsys.private.protocols import TRAININGS
from tests.privacy.tools import STARS, Scaled, overhear, public, rows_of

RISK = 0.001
RATINGS = 200_000
PLANTED = 6000
IS_PRESENT = np.arange(PLANTED) % 4 < 2


def at_most(events):
    """Clopper and Pearson's upper bound on the probability of an event."""
    return beta.ppf(1 - RISK, events.sum() + 1, (~events).sum())


def value_loss(name, epsilon, source):
    """How much likelier the top value is released for a top rating than for a bottom one."""
    top, bottom = (
        MECHANISMS[name].protect(np.full(RATINGS, value, "f"), level_of(epsilon), STARS, source)
        for value in (5, 1)
    )
    top, bottom = top == top.max(), bottom == top.max()
    return math.log((1 - at_most(~top)) / at_most(bottom))


def bounded_dp_loss(epsilon, noise):
    return value_loss("bounded-dp", epsilon, Scaled(noise))


def randomized_response_loss(epsilon, noise, name="randomized-response"):
    source = Scaled(1)
    coins = source.coins
    source.coins = lambda chance, count: coins(chance * noise, count)  # replaces less often
    return value_loss(name, epsilon, source)


def binned_response_loss(epsilon, noise):
    return randomized_response_loss(epsilon, noise, "binned-response")


def gaussian_loss(says_present, delta=DELTA):
    """The epsilon of the Gaussian mechanism that allows this attack's error rates."""
    missed, invented = at_most(~says_present[IS_PRESENT]), at_most(says_present[~IS_PRESENT])
    separation = norm.isf(missed) + norm.isf(invented)
    return brentq(lambda epsilon: gaussian_delta(epsilon, 1 / separation) - delta, 0, 1000)


def dp_sgd_loss(epsilon, noise):
    """Each planted rating is extreme, by a user of its own and on an item of its own."""
    mechanism, numbers = MECHANISMS["dp-sgd"], np.arange(PLANTED)
    planted, setup = rows_of(numbers, numbers, 1 + 4 * (numbers % 2)), public(PLANTED, PLANTED)
    party = Contribution(planted.take(IS_PRESENT), mechanism.multiplier(epsilon), Scaled(noise))
    clip = dp_sgd.SgdSender(party, setup.catalogue).clip
    with pytest.MonkeyPatch.context() as patch:
        heard = overhear(patch, dp_sgd.SgdSender, "count", "gradient")
        TRAININGS[mechanism.name]([party], setup, 2)
    scores = np.zeros(PLANTED)
    for name, arguments, message in heard:
        if name == "count":
            scores += message[:-1].reshape(2, PLANTED).sum(axis=0) / math.sqrt(2)
            continue
        features = arguments[0].reshape(2, PLANTED, -1)[::-1].copy()
        features[:, :, 0] = BIAS_FEATURE
        along = np.einsum("spf,spf->p", message.reshape(features.shape), features)
        lengths = np.sqrt(np.einsum("spf,spf->p", features, features))
        scores += np.sign(3 - planted.values) * along / (lengths * clip)
    return gaussian_loss(scores > dp_sgd.SAMPLING.rate * len(heard) / 2)


def dp_als_loss(epsilon, noise):
    """Each planted user loves one item and hates another, which nobody else rates."""
    mechanism, numbers = MECHANISMS["dp-als"], np.arange(2 * PLANTED)
    planted = rows_of(numbers // 2, numbers, 1 + 4 * (numbers % 2))
    setup, multiplier = public(PLANTED, 2 * PLANTED), mechanism.multiplier(epsilon)
    party = Contribution(planted.take(IS_PRESENT[planted.users]), multiplier, Scaled(noise))
    with pytest.MonkeyPatch.context() as patch:
        heard = overhear(patch, dp_als_sender.AlsSender, "counts", "equations")
        TRAININGS[mechanism.name]([party], setup, 2)
    attacker = dp_als_sender.AlsSender(
        Contribution(planted, multiplier, Scaled(0)), setup.catalogue
    )
    evidence = [("counts", heard[0][2], attacker.counts())]
    for _, arguments, message in heard[1:]:
        expected = attacker.equations(*arguments)
        evidence += zip(("matrices", "vectors"), message, expected, strict=True)
    log_ratios = sum(
        (expected * (sent - expected / 2)).reshape(PLANTED, -1).sum(axis=1)
        / attacker.deviation(name) ** 2
        for name, sent, expected in evidence
    )
    return gaussian_loss(log_ratios > 0)


def co_occurrence_loss(epsilon, noise):
    """Each planted user has a pair of items to themselves. The attacker knows the other users."""
    size, mechanism = 111, MECHANISMS["co-occurrence"]
    pairs = np.column_stack(np.tril_indices(size, -1))[:PLANTED]
    planted = rows_of(np.arange(2 * PLANTED) // 2, pairs.ravel(), np.ones(2 * PLANTED))
    own, catalogue = planted.take(IS_PRESENT[planted.users]), public(PLANTED, size).catalogue
    release = mechanism.release(own, catalogue, level_of(epsilon), Scaled(noise))
    sums, sent = release.payload, np.zeros((size, size))
    first, second = (sums.items[places] for places in np.tril_indices(len(sums.items), -1))
    sent[first, second] = sent[second, first] = sums.pairs
    return gaussian_loss(sent[pairs[:, 0], pairs[:, 1]] > 0.5, release.guarantee.delta)


def dated_loss(epsilon, noise):
    """The same with dates. The attacker weighs each user's pair, counts and recent sales."""
    size, calendar = 2 * PLANTED, Calendar(cut=1000, span=100)
    planted = rows_of(np.arange(size) // 2, np.arange(size), np.ones(size))
    planted = replace(planted, times=np.tile([999, 899], PLANTED))
    multiplier = MECHANISMS["co-occurrence"].multiplier(epsilon)
    log_ratios = []
    for first in range(0, PLANTED, 50):  # in small catalogues, which have few pairs to noise
        some = planted.take(slice(2 * first, 2 * first + 100))
        some = replace(some, items=some.items - np.int32(2 * first))
        expected, sent = (
            noisy_sums(
                rows, 100, source, multiplier=multiplier, items=np.arange(100), calendar=calendar
            )
            for rows, source in (
                (some, Scaled(0)),
                (some.take(IS_PRESENT[some.users]), Scaled(noise, first)),
            )
        )
        counts, recent, pairs = (
            getattr(expected, part) * (getattr(sent, part) - getattr(expected, part) / 2) / sd**2
            for part, sd in (
                ("counts", sent.count_deviation),
                ("recent", sent.recent_deviation),
                ("pairs", sent.pair_deviation),
            )
        )
        by_item, later = counts + recent.sum(axis=0), np.arange(1, 100, 2)
        log_ratios.append(by_item.reshape(-1, 2).sum(axis=1) + pairs[later * (later + 1) // 2 - 1])
    return gaussian_loss(np.concatenate(log_ratios) > 0, 1e-6)


AUDITS = [
    (dated_loss, 4),
    (dated_loss, 10),
    (co_occurrence_loss, 4),
    (co_occurrence_loss, 10),
    (bounded_dp_loss, 0.5),
    (bounded_dp_loss, 3),
    (randomized_response_loss, 0.5),
    (randomized_response_loss, 3),
    (binned_response_loss, 0.5),
    (binned_response_loss, 3),
    *(
        pytest.param(loss, epsilon, marks=pytest.mark.slow)
        for loss in (dp_sgd_loss, dp_als_loss)
        for epsilon in (4, 10)
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "epsilon"), AUDITS)
def test_the_attack_finds_much_of_epsilon_and_no_more(loss, epsilon):
    assert epsilon / 2 < loss(epsilon, noise=1) <= epsilon


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "epsilon"), AUDITS)
def test_the_attack_catches_halved_noise(loss, epsilon):
    assert loss(epsilon, noise=0.5) > epsilon
