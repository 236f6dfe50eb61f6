"""What each step tells a shop to do next, and that no terms are lost on the way."""

import shutil

import polars as pl

from colgame.pilot.gains import DeclaredWeights
from tests.pilot.shops import opened
from tests.pilot.test_samples import restored


def said(result):
    return " ".join(str(result).split())


def test_terms_are_to_be_signed_even_where_nothing_more_is_sent(tmp_path):
    ash, birch = restored("events", tmp_path)
    assert [(one.first, one.action) for one in birch.agree(ash).next] == [("sign", "recommend")]


def test_the_payer_is_told_to_sign_and_then_to_pay(tmp_path, monkeypatch):
    monkeypatch.setattr("colgame.pilot.terms._offer", lambda _, receiver: receiver.curve[-1:])
    ash, birch = restored("events", tmp_path)
    assert ash.agree(birch).next[0].first == birch.agree(ash).next[0].first == "sign"
    assert "sign them. Then, write a release, and mail it to ash" in said(birch.status())
    assert birch.send(ash, 8, "second").next[0].action == "send when paid"
    assert "pay birch for its last step" in said(ash.receive(birch, "second"))


def test_other_weights_lead_to_new_terms_and_keep_the_old(answered):
    ash, birch = answered
    first = birch.agree(ash)
    page = (first.out / "terms.html").read_bytes()
    assert birch.receive(ash).next[0].action != "agree anew"
    assert birch.receive(ash, privacy_weight=3000).next[0].action == "agree anew"
    second = birch.agree(ash)
    assert second.next[0].action != "agree anew"
    kept = first.out / f"terms-{first.terms_hash[:16]}.html"
    assert kept.read_bytes() == page
    assert kept.name in second.findings[0].message
    assert second.terms_hash in (first.out / "terms.html").read_text()
    birch.agree(ash)
    assert len(list(first.out.iterdir())) == 4


def test_terms_without_a_sum_are_to_be_priced_before_they_are_signed(sent):
    ash, birch = sent
    ash.receive(birch)
    birch.receive(ash, accuracy_weight=0)  # it gains nothing, so Ash must pay
    assert "get a sum into the terms with ash" in said(birch.agree(ash))


def test_commands_name_the_mailed_card_only_while_it_is_the_partners(sent, monkeypatch):
    ash, birch = sent
    monkeypatch.chdir(ash.home)
    assert "--partner birch.card " in ash.status().next[0].command
    shutil.copy(ash.card, birch.card)
    assert f"{ash.site / 'card-'}" in ash.status().next[0].command


def test_receiving_gives_the_worth_and_asks_for_what_is_missing(answered):
    ash, birch = answered
    found = ash.receive(birch)
    worth = said(found).partition("that is worth ")[2].partition(" EUR")[0]
    assert abs(float(worth.replace(",", "")) - 500_000 * found.gain.mean) <= 5000
    assert "--privacy-weight" in said(found)
    assert "--value-per-percent" not in said(found)
    assert "For terms in money" not in said(birch.receive(ash))


def test_a_cost_can_be_declared_in_money_without_a_value(sent):
    ash, birch = sent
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
