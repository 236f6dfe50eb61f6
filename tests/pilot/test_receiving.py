"""What a receiver makes of releases: the verdict, the curve, the terms and the model."""

import hashlib
import json
import re

import numpy as np
import polars as pl
import pytest

import colgame
from colgame import ColgameError
from colgame.pilot.envelope import GainsFile
from colgame.pilot.packing import unpacked
from colgame.pilot.part import received_by, responses_of
from colgame.pilot.site import Site
from colgame.pilot.site_data import data_of, split_of
from colgame.pilot.statements import Statement
from colgame.pilot.training import site_training
from colgame.privacy.budget import precision_at
from colgame.privacy.co_occurrence import noisy_sums
from tests.pilot.shops import opened, with_items_shuffled
from tests.privacy.tools import STARS, Scaled


@pytest.mark.slow
def test_a_like_partner_is_useful_and_a_shuffled_one_is_not(answered, logs, catalogue):
    ash, _ = answered
    cedar = opened(ash.home, "cedar", with_items_shuffled(logs[1]), catalogue=catalogue)
    cedar.send(ash, 3, yes=True)
    assert ash.receive(cedar).useful is False
    assert [one["useful"] for one in ash.status().to_dict()["received"]] == [True, False]
    assert colgame.pilot_recommend(site=ash.site).model.used == {"birch": True, "cedar": False}


def test_the_curve_is_measured_below_the_release_and_projected_above(answered):
    [found] = answered[0].status().assessments
    curve = found.exact.curve
    assert [(one.epsilon, one.projected) for one in curve] == [
        *((1, False), (2, False), (3, False)),
        *((5, True), (7, True), (10, True)),
    ]
    assert curve[0].mean < curve[2].mean <= curve[-1].mean


def test_the_gains_file_holds_rounded_gains_and_declared_weights_only(answered):
    ash, birch = answered
    told = unpacked(birch.content(ash, "gains", GainsFile), Statement).answer
    exact = ash.status().assessments[0].exact.gain
    assert told.gain.low <= exact.low < exact.high <= told.gain.high
    assert all(round(one, 2) == one for one in (told.gain.mean, told.gain.low, told.gain.high))
    assert (told.weights.accuracy_weight, told.weights.privacy_weight) == (500_000, None)


@pytest.mark.slow
def test_two_steps_are_as_precise_as_one(answered):
    ash, birch = answered
    birch.send(ash, 4, "second")
    ash.receive(birch, "second")
    site, sender = Site(ash.site), Site(birch.site)
    own, holdings = data_of(site), data_of(sender)
    [release] = site_training(own, site.own_card(), received_by(site)).releases.values()
    both, ids = release.payload, own.item_ids.to_list()
    assert both.precision == pytest.approx(precision_at(4) - precision_at(0.8))
    rows = holdings.renumbered(split_of(holdings, sender.secret).training, ids)
    exact = noisy_sums(rows, len(ids), Scaled(0), multiplier=1, items=both.items)
    assert np.std(both.pairs - exact.pairs) == pytest.approx(both.pair_deviation, rel=0.03)


def test_a_site_serves_the_model_that_a_simulation_would(answered):
    site = Site(answered[0].site)
    training = site_training(data := data_of(site), site.own_card(), received_by(site))
    rows, trainer = split_of(data, site.secret), training.trainer
    receiver = training.receiver(training.held_out(rows.validation, rows.training))
    [simulated] = trainer.receive([(receiver, training.releases)])
    served = trainer.take(receiver, training.releases, trainer.alone(receiver)).model
    scores = (trainer.metric.scores(one, receiver.validation) for one in (simulated, served))
    np.testing.assert_array_equal(*(one.values for one in scores))


def test_a_later_batch_of_ratings_repeats_the_earlier_one(raters):
    ash, birch = raters
    birch.send(ash, 3, share=0.25)
    birch.send(ash, 3, "second")
    tables = []
    for ending in ("release", "second"):
        rows, _ = responses_of(part := ash.part(birch, ending), STARS)
        tables.append(
            list(zip(rows.users, np.take(part.item_ids, rows.items), rows.values, strict=True))
        )
    assert tables[0] == tables[1][: len(tables[0])]
    first, everyone = (len({row[0] for row in table}) for table in tables)
    assert first == np.ceil(everyone / 4)


def test_each_turn_holds_out_other_rows(raters):
    holdings, held_out = data_of(site := Site(raters[0].site)), []
    for turn in range(3):
        rows = split_of(holdings, site.secret, turn)
        for part in (rows.validation, rows.test):
            held_out += zip(part.users, part.items, strict=True)
    assert len(set(held_out)) == len(held_out) > 0.8 * len(holdings.rows)


@pytest.mark.slow
def test_a_pilot_on_ratings_ends_in_predictions(raters, halves):
    ash, birch = raters
    for own, other in (raters, raters[::-1]):
        own.send(other, 8, share=0.5)
        found = other.share(own).to_dict()
    assert (found["metric"], found["projection"][-1]["share"]) == ("rmse", 1)
    assert ash.agree(birch).terms_hash == birch.agree(ash).terms_hash
    model, own = colgame.pilot_recommend(site=ash.site).model, halves[0]
    errors = model.predict(own["user"], own["item"]) - own["rating"].to_numpy()
    assert np.sqrt(np.mean(errors**2)) < 0.85 * own["rating"].std()
    lists = model.recommend(own["user"][:1], top=3)
    assert model.predict(lists["user"], lists["item"]) == pytest.approx(lists["score"], abs=1e-5)
    with pytest.raises(ColgameError, match="'nobody' is not in the site's data"):
        model.recommend(["nobody"])


def test_the_terms_can_be_checked_without_colgame(answered):
    ash, birch = answered
    agreed = ash.agree(birch)
    terms = json.loads((agreed.out / "terms.json").read_text())
    stated, _ = terms.pop("terms_hash"), terms.pop("kind")
    text = json.dumps(terms, sort_keys=True, separators=(",", ":"))
    assert hashlib.sha256(text.encode()).hexdigest() == stated == birch.agree(ash).terms_hash
    payment, gain = terms["payment"], terms["commitments"][0]["gain"]["low"]
    assert payment["payer"] == 0
    assert 0 < payment["low"] < payment["amount"] < payment["high"] <= 500_000 * gain
    page = (agreed.out / "terms.html").read_text()
    assert stated in page
    assert f"ash pays birch {payment['amount']:,.0f} EUR" in page
    assert {"Steps", "Payment", "What each side reveals", "What is not enforced"} <= set(
        re.findall(r"<h\d>(.*?)</h", page)
    )


def test_weights_can_be_declared_afterwards_and_rule_a_deal_out(answered):
    ash, birch = answered
    birch.share(ash, privacy_weight=1e9)
    assert not ash.agree(birch).terms.is_deal


def test_weights_are_ones_own_and_in_one_currency(answered):
    ash, birch = answered
    with pytest.raises(ColgameError, match="one amount, your own"):
        birch.share(ash, privacy_weight="1,500")
    birch.share(ash, value_per_percent=10, currency="USD")
    with pytest.raises(ColgameError, match="in USD, and you in EUR"):
        ash.agree(birch)


@pytest.mark.slow
def test_recommendations_are_new_items_from_the_right_shelf(answered, logs, cli):
    ash, _ = answered
    for ending in ("csv", "parquet", "parquet"):
        cli.text("pilot", "recommend", "--site", ash.site, "--out", ash.file(ending), "--top", 2)
    lists = pl.read_csv(ash.file("csv"), schema_overrides={"score": pl.Float32})
    assert lists.rows() == pl.read_parquet(ash.file("parquet")).rows()
    assert lists.height == 2 * logs[0]["user"].n_unique()
    assert lists.join(logs[0], on=["user", "item"]).is_empty()
    shelf = pl.col("item").str.strip_prefix("sku-").cast(int) // 5
    favourites = logs[0].group_by("user").agg(favourite=shelf.first())
    assert (
        lists.join(favourites, on="user").select(shelf == pl.col("favourite")).mean().item() > 0.6
    )


def test_ids_stay_text_in_the_lists(logs, tmp_path):
    formulas = {"sku-1": "=1+1", "sku-2": "@SUM(A1)", "ash-customer-1": "-2+3"}
    ash = opened(tmp_path, "ash", logs[0].with_columns(pl.all().replace(formulas)))
    found = colgame.pilot_recommend(site=ash.site, out=ash.file("csv"))
    expected = found.lists.select(pl.col("user", "item").str.replace("^([=@-])", "'$1"))
    assert expected.equals(pl.read_csv(ash.file("csv")).select("user", "item"))
    assert {"'=1+1", "'@SUM(A1)", "'-2+3"} <= {*expected["user"], *expected["item"]}


@pytest.mark.slow
def test_an_item_map_leads_there_and_back(sent, logs, catalogue):
    _, birch = sent
    own_ids = {one: f"art/{number}" for number, one in enumerate(catalogue)}
    log = logs[0].with_columns(pl.col("item").replace(own_ids))
    with pytest.raises(ColgameError, match="go in a map's first column"):
        opened(birch.home, "cedar", log, item_map=own_ids)
    item_map = {own: theirs for theirs, own in own_ids.items()}
    cedar = opened(birch.home, "cedar", log, item_map=item_map, catalogue=list(item_map))
    assert "art/" not in cedar.card.read_text()
    birch.send(cedar, 3, "other")
    assert cedar.receive(birch, "other").useful
    assert set(colgame.pilot_recommend(site=cedar.site).lists["item"]) <= set(own_ids.values())


@pytest.mark.slow
def test_a_pilot_goes_on_after_both_sites_open_again(logs, catalogue, tmp_path):
    """The first cards had no catalogue, and the data has since changed."""
    ash, birch = opened(tmp_path, "ash", logs[0][4:]), opened(tmp_path, "birch", logs[1][4:])
    birch.send(ash, 5)
    ash.receive(birch)
    for shop, log in zip((ash, birch), logs, strict=True):
        shop.open(log, catalogue=catalogue)
    birch.send(ash, 8, "second")
    ash.send(birch, 3)
    assert ash.share(birch, "second").useful
    birch.share(ash)
    assert ash.agree(birch).terms_hash == birch.agree(ash).terms_hash
    assert (ash.status().epsilon, birch.status().epsilon) == (3, 8)
