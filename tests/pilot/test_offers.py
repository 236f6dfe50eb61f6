"""From two offers to terms that both sign, and that anyone can check."""

import json
import shutil

import pytest

import colgame
from colgame import ColgameError
from tests.pilot.shops import codes, opened, said


def page_of(shop):
    return (shop.file("terms") / "terms.html").read_text()


def test_a_bid_and_an_ask_meet_halfway_and_tell_no_gain(offered):
    ash, birch = offered
    ours, theirs = (own.agree(other, "offer").to_dict() for own, other in (offered, offered[::-1]))
    decision = ours["decision"]
    assert (ours["terms_hash"], decision) == (theirs["terms_hash"], theirs["decision"])
    assert (decision["payment"]["payer"], decision["payment"]["amount"]) == (0, 100_000)
    assert [(one["epsilon"], one["gain"]) for one in decision["parties"]] == [
        (None, None),
        (3, None),
    ]
    assert "ash pays birch 100,000 EUR in all" in page_of(ash)
    assert page_of(birch).count("at most 63 times in 100") == 2


@pytest.mark.parametrize("bid", [{"pay": 79_999}, {"pay": "120k", "epsilon": 4}, {"ask": 1}])
def test_offers_that_do_not_meet_give_no_deal(offered, bid):
    ash, birch = offered
    ash.offer(birch, **bid)
    decision = birch.agree(ash, "offer").decision
    assert (decision.verdict, decision.payment) == ("alone", None)


def test_a_buyer_needs_to_send_only_its_card_and_an_offer(sent, logs, catalogue):
    _, birch = sent
    cedar = opened(birch.home, "cedar", logs[0], catalogue=catalogue)
    cedar.offer(birch, pay=1250.5, epsilon=5)
    birch.offer(cedar, ask=1250.5, epsilon=7)
    ours, theirs = cedar.agree(birch, "offer"), birch.agree(cedar, "offer")
    assert ours.terms == theirs.terms
    assert "cedar pays birch 1,250.50 in all" in said(ours)
    assert "birch brings its total to epsilon 5." in said(ours)


def test_who_has_ever_shared_gains_is_promised_no_odds(offered):
    ash, birch = offered
    low = ash.share(birch, value_per_percent="1M").assessment.answer.gain.low
    shared = birch.agree(ash)
    assert shared.terms == ash.agree(birch, "offer").terms
    assert shared.decision.payment.amount == pytest.approx((1e8 * low + 80_000) / 2)
    ash.offer(birch, pay="120k")
    for text in (said(shared), said(birch.agree(ash, "offer"))):
        assert "ash has shared its gains" in text
        assert "except in shared gains" in text
        assert "users of ash can guess" not in text
        assert "users of birch can guess" in text


def test_one_hash_is_one_sum_whatever_terms_came_before(offered):
    ash, birch = offered
    ash.agree(birch, "offer")  # which Birch never works out
    ash.offer(birch, pay="340k", currency="EUR")
    ours, theirs = ash.agree(birch, "offer").to_dict(), birch.agree(ash, "offer").to_dict()
    local = {"out", "next", "next_steps", "warnings"}
    assert all(ours[key] == theirs[key] for key in ours.keys() - local)
    assert page_of(ash) == page_of(birch)


@pytest.mark.parametrize("ending", ["offer", "gains"])
def test_a_superseded_file_is_refused_after_its_successor(offered, ending):
    ash, birch = offered

    def name(amount):
        ash.offer(birch, pay=amount) if ending == "offer" else ash.share(
            birch, value_per_percent=amount
        )

    name("2M")
    shutil.copy(ash.file(ending), ash.file("old"))
    name("200k")
    birch.agree(ash, ending)
    with pytest.raises(ColgameError, match="rest on a newer file from ash"):
        birch.agree(ash, "old")


def test_terms_leave_out_no_step_but_can_be_written_again(offered):
    ash, birch = offered
    first = birch.agree(ash, "offer")
    birch.send(ash, 4, "second")
    assert birch.agree(ash, "offer").terms == first.terms
    ash.offer(birch, pay="90k")
    with pytest.raises(ColgameError, match="leave out the last step"):
        birch.agree(ash, "offer")


def test_nobody_pays_for_a_step_that_never_came(offered):
    ash, birch = offered
    birch.send(ash, 8, "withheld")
    birch.offer(ash, ask="80k")
    with pytest.raises(ColgameError, match="other steps from birch than you have received"):
        ash.agree(birch, "offer")


@pytest.mark.slow
def test_unlike_currencies_show_before_anything_is_spent(logs, catalogue, tmp_path):
    ash, birch, cedar = (
        opened(tmp_path, name, logs[0], catalogue=catalogue, currency=currency)
        for name, currency in (("ash", "EUR"), ("birch", "USD"), ("cedar", None))
    )
    with pytest.raises(ColgameError, match="Nothing was spent, since birch deals in USD"):
        ash.send(birch, 3)
    birch.send(ash, 3, yes=True)
    assert "currencies" in codes(ash.receive(birch))
    assert "currencies" in codes(ash.offer(birch, pay=1, currency="EUR"))
    with pytest.raises(ColgameError, match="the cards name EUR"):
        cedar.offer(ash, pay=1, epsilon=3, currency="USD")
    assert cedar.offer(ash, pay=1, epsilon=3).offer.currency == "EUR"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "Give --pay"),
        ({"pay": 1, "ask": 1}, "Give --pay"),
        ({"pay": "1,500"}, "one amount"),
        ({"ask": "80.000"}, "one amount"),
        ({"ask": -1}, "one amount"),
        ({"pay": 1, "epsilon": 2}, "from 3 to 10"),
        ({"ask": 1, "epsilon": 11}, "from 3 to 10"),
        ({"pay": 1, "currency": "5"}, "no currency"),
        ({"pay": 1, "months": 0}, "whole number from 1"),
        ({"pay": 1, "purpose": "a\u202eb"}, "visible characters"),
        ({"pay": 1, "until": "2020-01-01"}, "still to be sent"),
    ],
)
def test_an_offer_that_cannot_be_made(received, options, expected):
    ash, birch = received
    before = ash.snapshot()
    with pytest.raises(ColgameError, match=expected):
        ash.offer(birch, **options)
    assert ash.snapshot() == before


def test_either_party_gives_a_condition_and_the_hash_covers_its_words(offered):
    ash, birch = offered
    usual = ash.agree(birch, "offer").terms
    assert "for 12 months" in usual.conditions["Duration"]
    ash.offer(birch, pay="120k", months=6, purpose="<b>lists</b>")
    birch.offer(ash, ask="80k", months=6, due_days=14)
    terms = ash.agree(birch, "offer").terms
    assert usual != terms == birch.agree(ash, "offer").terms
    for words in ("for 6 months", "within 14 days", "&lt;b&gt;lists", "no legal advice"):
        assert words in page_of(ash)
    birch.offer(ash, ask="80k", months=3)
    with pytest.raises(ColgameError, match="ash offers 6, and birch 3"):
        ash.agree(birch, "offer")


def test_terms_name_the_period_and_their_steps_keep_to_it(dated):
    ash, birch = dated
    birch.offer(ash, ask=1)
    ash.offer(birch, pay=2)
    until = birch.status().ledger.sent[0].step.until
    assert f"records up to {until}" in said(ash.agree(birch, "offer"))
    birch.offer(ash, ask=1, epsilon=7)
    ash.offer(birch, pay=2, epsilon=7, until="2021-08-31")
    text = said(birch.agree(ash, "offer"))
    assert "records up to 2021-08-31" in text
    assert "--epsilon 7 --until 2021-08-31" in text
    assert "epsilon 7 of at most 10" in text


def test_both_sign_and_anyone_can_check(offered, cli):
    ash, birch = offered
    for own, other in (offered, offered[::-1]):
        own.agree(other, "offer")
        own.sign()
    terms, signatures = ash.file("terms") / "terms.json", [one.file("signature") for one in offered]
    assert "ash pays birch 100,000 EUR" in cli.text("pilot", "verify", terms, *signatures)
    assert "of birch is missing" in cli.error(
        "pilot", "verify", terms, signatures[0], signatures[0]
    )
    ash.file("altered").write_text(json.dumps(json.loads(terms.read_text()) | {"rebate": 5}))
    assert "were altered" in cli.error("pilot", "verify", ash.file("altered"), *signatures)
    ash.offer(birch, pay="90k")
    ash.agree(birch, "offer")
    with pytest.raises(ColgameError, match="not a party's signature"):
        colgame.pilot_verify(terms, *signatures)
    with pytest.raises(ColgameError, match="exists"):
        ash.sign()
