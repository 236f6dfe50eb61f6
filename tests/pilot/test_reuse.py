"""One release, many partners."""

import polars as pl
import pytest

from colgame import ColgameError
from colgame.pilot.part import received_by
from colgame.pilot.site import Site
from colgame.pilot.site_data import data_of
from colgame.pilot.training import site_training
from colgame.privacy.budget import precision_at
from tests.pilot.shops import codes, opened, said


@pytest.fixture
def three(sent, logs, catalogue):
    return *sent, opened(sent[0].home, "cedar", logs[0], catalogue=catalogue)


def test_a_spent_cap_still_serves_further_partners_the_same_sums(three):
    ash, birch, cedar = three
    birch.send(ash, 10, "second")
    with pytest.raises(ColgameError, match="Give just --epsilon 3 or --epsilon 10 to send sums"):
        birch.send(cedar, 5, "other")
    found = birch.send(cedar, 10, "other")
    assert (found.total.epsilon, found.reused) == (10, ["ash", "ash"])
    drawn = [ash.part(birch, ending).sums for ending in ("release", "second")]
    assert [one.sums for one in cedar.part(birch, "other").draws] == drawn
    assert [one["epsilon"] for one in birch.status().to_dict()["partners"]] == [10, 10]


@pytest.mark.slow
def test_a_larger_total_draws_only_the_rest_which_the_first_partner_gets_free(three):
    ash, birch, cedar = three
    assert birch.send(cedar, 4, "other").total.epsilon == 4
    assert birch.send(ash, 4, "second").total.epsilon == 4
    assert ash.part(birch, "second").draws == cedar.part(birch, "other").draws[1:]
    assert cedar.receive(birch, "other").useful
    site = Site(cedar.site)
    [release] = site_training(data_of(site), site.own_card(), received_by(site)).releases.values()
    assert release.payload.precision == pytest.approx(precision_at(4) - precision_at(0.8))


def test_a_smaller_total_gets_none_of_the_finer_sums(three):
    _, birch, cedar = three
    found = birch.send(cedar, 2, "other")
    assert (found.reused, "new-noise" in codes(found)) == ([], True)
    assert found.total.epsilon > 3


@pytest.mark.slow
def test_another_catalogue_is_told_what_its_own_release_costs(logs, catalogue, tmp_path):
    birch = opened(tmp_path, "birch", logs[1], catalogue=catalogue)
    ash = opened(tmp_path, "ash", logs[0], catalogue=catalogue[:100])
    cedar = opened(tmp_path, "cedar", logs[0], catalogue=catalogue)
    birch.send(ash, 3)
    preview = said(birch.send(cedar, 3, "other", dry_run=True))
    total = birch.send(cedar, 3, "other", fresh=True).total.epsilon
    assert f"would bring what you have spent to epsilon {total:.3g}" in preview


@pytest.mark.slow
def test_terms_ask_only_for_totals_that_the_cap_allows(three):
    ash, birch, cedar = three
    birch.send(ash, 10, "second")
    birch.send(cedar, 3, "other")
    cedar.receive(birch, "other")
    with pytest.raises(ColgameError, match="It can end on 3 or 10"):
        birch.offer(cedar, ask=1, epsilon=7)
    birch.offer(cedar, ask=1, epsilon=10)
    cedar.offer(birch, pay=2, epsilon=7)
    with pytest.raises(ColgameError, match="past this site's cap"):
        birch.agree(cedar, "offer")
    cedar.offer(birch, pay=2, epsilon=10)
    assert "birch brings its total to epsilon 10." in said(birch.agree(cedar, "offer"))


@pytest.mark.slow
def test_a_receiver_sees_that_a_second_copy_adds_less(received, logs, catalogue):
    ash, _ = received
    twin = logs[1].with_columns(user="x" + pl.col("user"))
    (cedar := opened(ash.home, "cedar", twin, catalogue=catalogue)).send(ash, 3)
    found = ash.receive(cedar, value_per_percent=100)
    new, old = found.assessment.partners
    assert (new.partner, old.partner) == ("cedar", "birch")
    assert new.added.mean < new.gain.mean / 2
    assert found.assessment.price <= max(0, 10_000 * new.added.low)
