"""The one rule, where a party names a price in place of its gain."""

import pytest

from colgame.common.intervals import Estimate
from colgame.curves.guarantee import Guarantee
from colgame.game.decision import Setting
from colgame.game.limits import Limits
from colgame.game.positions import Position, decide_between
from colgame.game.terms import read_terms

RELEASE = Guarantee(3, unit="user")
SETTING = Setting(("a", "b"), "ndcg@10", Limits("user"), in_money=True, has_offers=True)


def decided(*positions, **options):
    return decide_between(positions, read_terms(**options), SETTING)


@pytest.mark.parametrize(
    ("bid", "ask", "price"),
    [(120e3, 80e3, 100e3), (125e3, 80_001, 102_500.5), (90e3, 90e3, 90e3), (10, 0, 5)],
)
def test_a_bid_and_an_ask_meet_halfway(bid, ask, price):
    found = decided(Position(RELEASE, ask=ask), Position(bid=bid)).to_dict()
    assert (found["payment"]["payer"], found["payment"]["amount"]) == (1, price)
    assert [(one["epsilon"], one["gain"]) for one in found["parties"]] == [(3, None), (None, None)]
    assert found["headline"] == (
        "Collaborate one way, with a payment from b to a: a sends at epsilon 3, with each person "
        "protected."
    )


def test_no_deal_below_the_ask_or_without_a_release():
    low = decided(Position(bid=79_999), Position(RELEASE, ask=80e3))
    none = decided(Position(RELEASE, bid=1), Position(bid=1))
    assert [(one.reason, one.payment) for one in (low, none)] == [
        ("nothing-pays", None),
        ("nothing-allowed", None),
    ]


def test_a_gift_and_an_even_swap_need_no_payment():
    gift = decided(Position(bid=0), Position(RELEASE, ask=0))
    swap = decided(Position(RELEASE, bid=5), Position(RELEASE, bid=8))
    assert (gift.reason, swap.reason, swap.deal.is_one_way) == ("pays", "pays", False)


def test_a_told_gain_meets_an_ask_at_its_low_end():
    seller, options = Position(RELEASE, ask=80e3), {"value_per_percent": "20k"}
    assert decided(Position(gain=Estimate(0.1, 0.06, 0.14)), seller, **options).payment.fair == 1e5
    assert decided(Position(gain=Estimate(0.1, 0.03, 0.17)), seller, **options).verdict == "unsure"
