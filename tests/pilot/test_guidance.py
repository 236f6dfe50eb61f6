"""What each step tells a shop to do next, and that no terms are lost on the way."""

import shlex
import shutil

import numpy as np
import polars as pl
import pytest

from colgame import ColgameError
from colgame.pilot.gains import DeclaredWeights
from tests.pilot.shops import codes, opened, said, with_items_shuffled


@pytest.mark.slow
def test_the_hints_lead_through_signing_paying_and_the_steps(received):
    ash, birch = received
    assert " --pay AMOUNT " in ash.status().next[0].command
    assert ash.offer(birch, pay=9, epsilon=8).next[0].action == "agree"
    birch.offer(ash, ask=5, epsilon=10)
    assert [one.action for one in ash.agree(birch, "offer").next] == [
        "sign",
        "receive",
        "recommend",
    ]
    birch.agree(ash, "offer")
    assert "--epsilon 6 --out birch-for-ash-2.release" in birch.sign().next[0].command
    assert birch.send(ash, 6, "second").next[0].action == "send when paid"
    assert "pay birch for its last step" in said(ash.receive(birch, "second"))


def test_the_released_commands_write_no_gains_and_say_what_to_type(sent):
    ash, birch = sent
    found = ash.receive(birch, out=ash.file("gains"), value_per_percent="5k", currency="EUR")
    assert not ash.file("gains").exists()
    assert "--share-gains" in said(found)
    worth, price = 500_000 * found.gain.low, found.to_dict()["suggested_price"]
    assert 0.9 * worth < price <= worth
    assert f"worth up to {price:,.0f} EUR" in said(found)
    with pytest.raises(ColgameError, match=r"pilot offer, with --pay or --ask.*--share-gains"):
        ash.agree(birch)
    assert ash.share(birch).assessment.answer.weights == DeclaredWeights()


@pytest.mark.slow
@pytest.mark.parametrize("sender", [0, 1])
def test_a_serious_finding_stops_a_send_unless_it_is_overruled(logs, catalogue, tmp_path, sender):
    ash = opened(tmp_path, "ash", logs[sender], catalogue=catalogue)
    birch = opened(
        tmp_path, "birch", with_items_shuffled(logs[1]), catalogue=catalogue, card_epsilon=3
    )
    before = ash.snapshot()
    with pytest.raises(ColgameError, match=r"Nothing was spent.*mean different items.*--yes"):
        ash.send(birch, 10)
    assert ash.snapshot() == before
    assert ash.send(birch, 10, yes=True).total.epsilon == 10


@pytest.mark.slow
def test_items_that_are_all_as_popular_stop_no_send(logs, tmp_path):
    """Each site tests on a secret sample, so many are opened."""
    items = [f"sku-{number}" for number in range(30)]
    flat = [log.with_columns(item=np.random.default_rng(0).choice(items, len(log))) for log in logs]
    birch = opened(tmp_path, "birch", flat[1].tail(20_000), catalogue=items, card_epsilon=5)
    for number in range(20):
        ash = opened(tmp_path, f"ash{number}", flat[0], catalogue=items)
        assert "item-mismatch" not in codes(ash.send(birch, 6, dry_run=True))


@pytest.mark.slow
def test_real_markets_with_other_bestsellers_stop_no_send(real_data, tmp_path):
    uk, ca = (pl.read_csv(real_data(f"markets/{name}.csv.gz")) for name in ("uk", "ca"))
    uk, ca, junk = (
        opened(tmp_path, name, log, catalogue=log["item"].unique())
        for name, log in {"uk": uk, "ca": ca, "junk": with_items_shuffled(ca)}.items()
    )
    assert "item-mismatch" not in codes(uk.send(ca, 3, dry_run=True))
    assert "item-mismatch" in codes(uk.send(junk, 3, dry_run=True))


def test_after_no_deal_the_hint_is_to_delete_the_trial(received, cli):
    ash, birch = received
    ash.offer(birch, pay=1)
    birch.offer(ash, ask=2)
    hint = ash.agree(birch, "offer").next[0]
    assert hint.action == "forget"
    assert cli.json(*shlex.split(hint.command)[1:])["next_steps"][0]["action"] == "recommend"


def test_send_asks_whenever_its_input_is_a_terminal(sent, cli, monkeypatch):
    ash, birch = sent
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda one: one.mode == "r")
    words = "--site", birch.site, "--partner", ash.card, "--epsilon", 4, "--out", birch.file("next")
    assert "Spend this" in cli.run("pilot", "send", *words).stderr
    assert birch.status().epsilon == 3
    assert cli.json("pilot", "send", *words, "--yes")["epsilon"] == 4


def test_other_weights_lead_to_new_terms_and_keep_the_old(answered):
    ash, birch = answered
    first = birch.agree(ash)
    page = (first.out / "terms.html").read_bytes()
    assert birch.share(ash).next[0].action != "agree"
    assert birch.share(ash, privacy_weight=3000).next[0].action == "agree"
    second = birch.agree(ash)
    assert second.next[0].action != "agree"
    kept = first.out / f"terms-{first.terms_hash[:16]}.html"
    assert kept.read_bytes() == page
    assert kept.name in second.findings[0].message
    assert second.terms_hash in (first.out / "terms.html").read_text()
    birch.agree(ash)
    assert len(list(first.out.iterdir())) == 4


def test_terms_without_a_sum_are_to_be_priced_before_they_are_signed(received):
    ash, birch = received
    ash.share(birch)
    birch.share(ash, accuracy_weight=0)  # it gains nothing, so Ash must pay
    assert birch.agree(ash).next[0].action == "offer"
    with pytest.raises(ColgameError, match="nothing to sign"):
        birch.sign()


def test_commands_name_the_mailed_card_only_while_it_is_the_partners(sent, monkeypatch):
    ash, birch = sent
    monkeypatch.chdir(ash.home)
    assert "--partner birch.card" in ash.status().next[0].command
    shutil.copy(ash.card, birch.card)
    assert f"{ash.site / 'card-'}" in ash.status().next[0].command


def test_a_cost_can_be_declared_in_money_without_a_value(received):
    ash, birch = received
    weights = birch.receive(ash, privacy_weight="50k", currency="EUR").assessment.answer.weights
    assert weights == DeclaredWeights(privacy_weight=50_000, currency="EUR")


def test_a_catalogue_is_advised_only_while_a_new_card_fits_the_cap(tmp_path):
    """Five items are everyone's, and each user has ten more alone."""
    rows = [(u, f"{u}-{i}" if i > 4 else f"{i}") for u in range(600) for i in range(15)]
    log = pl.DataFrame(rows, schema=["user", "item"], orient="row")
    ash, birch = (opened(tmp_path, name, log) for name in ("ash", "birch"))
    assert "Open the site again" in said(ash.send(birch, 10, dry_run=True))
    last = said(ash.send(birch, 10))
    assert "have users enough to be named" in last
    assert "Open the site again" not in last
    assert "Nothing is left for newer data" in last
