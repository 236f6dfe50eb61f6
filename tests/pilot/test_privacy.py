"""Attacks on the files that really cross, by a partner that knows all other users.

Each bound on the privacy loss must stay under what the ledger counts, and exceed it once the noise
is halved. A planted user has a pair, item or rating of its own, so each is a separate experiment.
"""

import hashlib
import math
import re
import zlib
from itertools import combinations

import msgspec
import numpy as np
import polars as pl
import pytest
from scipy.stats import beta, norm

import colgame
from colgame.pilot.card import read_card
from colgame.pilot.envelope import OfferFile
from colgame.pilot.part import responses_of, sums_of
from colgame.pilot.site import Site
from colgame.pilot.site_data import data_of, split_of
from colgame.privacy.accounting import gaussian_epsilon
from colgame.privacy.aggregates import MOST_ITEMS_OF_A_USER
from colgame.privacy.system_noise import SystemNoise
from tests.pilot.shops import Shop, copied, opened
from tests.privacy.tools import STARS

RISK = 1e-6


def at_most(events):
    return beta.ppf(1 - RISK, events.sum() + 1, (~events).sum())


def gaussian_loss(present, absent):
    """From the released sums to which a planted user adds 1, and those to which it adds nothing."""
    separation = norm.isf(at_most(present < 0.5)) + norm.isf(at_most(absent >= 0.5))
    return gaussian_epsilon(1 / separation, 1e-6)


def log_of(baskets):
    rows = [(user, item) for user, basket in enumerate(baskets) for item in basket]
    return pl.DataFrame(rows, ["user", "item"], orient="row")


def release_loss(home):
    """Two steps. Users with one item add no pair, and make every item worth sharing."""
    items = [f"i{number:03}" for number in range(150)]
    pairs = list(combinations(items, 2))
    baskets = [pair for number, pair in enumerate(pairs) if number % 3] + [(i,) for i in items] * 20
    ash = opened(home, "ash", log_of(baskets), catalogue=items)
    birch = opened(home, "birch", log_of(pairs[:200]), catalogue=items)
    steps = []
    for epsilon in (5, 8):
        ash.send(birch, epsilon, yes=True)
        sums = sums_of(birch.part(ash))
        table = np.zeros((len(items),) * 2)
        later, earlier = np.tril_indices(len(sums.items), -1)
        table[sums.items[later], sums.items[earlier]] = sums.pairs
        steps.append((table + table.T, sums.precision))
    released = sum(table * weight for table, weight in steps) / sum(weight for _, weight in steps)
    holdings = data_of(site := Site(ash.site))
    rows = split_of(holdings, site.secret).training
    second = np.flatnonzero(np.diff(rows.users) == 0) + 1
    is_present = np.zeros(released.shape, bool)
    is_present[rows.items[second], rows.items[second - 1]] = True
    is_absent = np.tril(~is_present, -1)
    return gaussian_loss(released[is_present], released[is_absent]), ash.status().epsilon


def card_loss(home):
    items = [f"i{number}" for number in range(5000)]
    baskets = [(item,) for item in items[:2400]] + [("x", "y")] * 2000
    ash = opened(home, "ash", log_of(baskets), catalogue=items, max_epsilon=16, card_epsilon=8)
    found = read_card(ash.card).aggregates
    counts = np.array(found.counts) + np.random.default_rng(0).uniform(-0.05, 0.05, len(items))
    is_present = np.isin(found.items, items[:2400])
    return gaussian_loss(counts[is_present], counts[~is_present]), ash.status().epsilon


def response_loss(home):
    """A response and its relaxation, together. An item's number tells the true rating."""
    users, items = np.divmod(np.arange(60_000), 100)
    table = pl.DataFrame({"user": users, "item": items, "rating": 1 + items % 5})
    options = {"protect": "value", "card_epsilon": 0.01}
    ash, birch = (
        opened(home, "ash", table, **options),
        opened(home, "birch", table[:2000], **options),
    )
    says_top = True
    for epsilon in (1, 2):
        ash.send(birch, epsilon, yes=True)
        rows, _ = responses_of(part := birch.part(ash), STARS)
        says_top &= rows.values == 5
    is_top = np.array(part.item_ids, int)[rows.items] % 5 == 4
    odds = (1 - at_most(~says_top[is_top])) / at_most(says_top[~is_top])
    return math.log(odds), ash.status().epsilon


@pytest.mark.slow
@pytest.mark.parametrize("loss", [release_loss, card_loss, response_loss])
def test_an_attack_stays_within_the_ledger(loss, tmp_path):
    found, counted = loss(tmp_path)
    assert counted / 2 < found < counted


@pytest.mark.slow
@pytest.mark.parametrize("loss", [release_loss, card_loss, response_loss])
def test_the_attack_notices_half_the_noise(loss, tmp_path, monkeypatch):
    add, coins = SystemNoise.add_gaussian, SystemNoise.coins
    monkeypatch.setattr(SystemNoise, "add_gaussian", lambda s, v, size: add(s, v, size / 2))
    monkeypatch.setattr(SystemNoise, "coins", lambda s, chance, n: coins(s, chance / 2, n))
    found, counted = loss(tmp_path)
    assert found > counted


def test_every_noisy_sum_is_in_the_ledger(logs, tmp_path, monkeypatch):
    """One user moves each sum by at most 1, so their 1 / deviation^2 must add up to its total."""
    ash, add, drawn = opened(tmp_path, "ash", logs[0]), SystemNoise.add_gaussian, []

    def watched(noise, values, deviation):
        drawn.append((deviation, values.size))
        return add(noise, values, deviation)

    monkeypatch.setattr(SystemNoise, "add_gaussian", watched)
    birch = opened(tmp_path, "birch", logs[1])
    birch.send(ash, 10)
    sums = sums_of(ash.part(birch))
    blocks = [size for deviation, size in drawn if deviation == sums.pair_deviation]
    assert len(blocks) > 1
    assert sum(blocks) == len(sums.pairs)  # each pair once, so the blocks are one sum
    others = [deviation**-2 for deviation, _ in drawn if deviation != sums.pair_deviation]
    counted = birch.status().ledger.total.precision
    assert sum(others) + sums.pair_deviation**-2 == pytest.approx(counted)


def test_the_same_site_and_data_never_give_the_same_noise(sent, tmp_path_factory, monkeypatch):
    def no_generator(*_):
        pytest.fail("A seeded generator was made on the way to a release.")

    twins = copied(sent, tmp_path_factory.mktemp("twins"))
    monkeypatch.setattr("colgame.privacy.noise.SeededNoise.__init__", no_generator)
    for name in ("default_rng", "Generator", "SeedSequence"):
        monkeypatch.setattr(np.random, name, no_generator)
    pairs = []
    for ash, birch in (sent, twins):
        birch.send(ash, 4)
        pairs.append(sums_of(ash.part(birch)).pairs)
    assert np.mean(pairs[0] == pairs[1]) < 0.1


@pytest.mark.slow
def test_an_item_with_one_user_is_never_named(logs, tmp_path):
    hoard = [f"secret-{number}" for number in range(MOST_ITEMS_OF_A_USER + 1)]
    rare = pl.DataFrame({"user": ["hoarder"] * len(hoard) + ["shy"], "item": [*hoard, "secret"]})
    ash = opened(tmp_path, "ash", logs[0])
    birch = opened(tmp_path, "birch", pl.concat([logs[1], rare]))
    birch.send(ash, 10)
    named = [*read_card(birch.card).items, *ash.part(birch).item_ids]
    assert len(set(named)) > 300
    assert all(one.startswith("sku-") for one in named)


def test_one_persons_half_stars_do_not_show_in_the_scale(halves, tmp_path):
    odd = halves[0].unique("item").with_columns(user=pl.lit("odd"), rating=pl.lit(3.5, pl.Float32))
    ash = Shop(tmp_path, "ash")
    assert ash.open(pl.concat([halves[0], odd]), protect="value").card.scale.steps == 5
    with pytest.raises(colgame.ColgameError, match="very few users"):
        ash.open(pl.concat([halves[0], odd.with_columns(pl.col("rating") * 2)]), protect="value")


@pytest.mark.slow
@pytest.mark.parametrize("protect", ["user", "value"])
def test_no_user_time_or_hash_of_the_data_crosses(protect, halves, tmp_path):
    shops, secrets = [Shop(tmp_path, name) for name in ("ash", "birch")], []
    for shop, half in zip(shops, halves, strict=True):
        half = half.with_columns(user="person-" + pl.col("user"), timestamp=1_712_345_678)
        half.write_csv(shop.file("csv"))
        shop.open(shop.file("csv"), protect=protect, catalogue=half["item"].unique())
        secrets += [hashlib.sha256(shop.file("csv").read_bytes()).hexdigest()]
    ash, birch = shops
    for own, other in (shops, shops[::-1]):
        own.send(other, 8)
        other.receive(own)
    ash.offer(birch, pay=2)
    birch.offer(ash, ask=1)
    ledger, agreed = ash.status().ledger, ash.agree(birch, "offer")
    inside = [birch.content(ash), birch.content(ash, "offer", OfferFile)]
    files = [ash.card, ash.file("release"), ash.file("offer"), *agreed.out.iterdir()]
    texts = [re.sub(r'"sealed": ".*"', "", path.read_text()) for path in files]
    texts += [repr(msgspec.msgpack.decode(zlib.decompress(one))) for one in inside]
    crossing = " ".join(texts)
    today = ledger.editions[0].time[:10]
    for secret in ("person-", "1712345678", today, str(tmp_path), "ash.csv", *secrets):
        assert secret not in crossing
    # Every hash is of something that crossed itself.
    known = {agreed.terms_hash, read_card(ash.card).signature}
    for step in (ledger.sent[0].step, ledger.received[0].step):
        known |= {step.sender.key, step.sender.card}
    assert set(re.findall(r"[0-9a-f]{64,}", crossing)) == known
