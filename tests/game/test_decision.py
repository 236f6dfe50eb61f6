"""The one rule, on gains whose answer can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from colgame import ColgameError
from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.curves.gains import Gains
from colgame.curves.guarantee import Guarantee, level_of
from colgame.game.deals import with_gains
from colgame.game.negotiation import decide, negotiation_over
from colgame.game.terms import read_terms

EPSILONS = np.inf, 20, 10, 3, 1


def exchanged(first, second, *, margin=0.2, unit="user", **fields):
    """Each party's gain in percent, by the epsilon at which the other sends."""
    means = np.array(np.broadcast_arrays(np.array(first)[None], np.array(second)[:, None])) / 100
    promises = (Guarantee(), *(Guarantee(epsilon, unit=unit) for epsilon in EPSILONS[1:]))
    margins = np.where(means == 0, 0, margin / 100)
    levels = np.array([*map(level_of, EPSILONS)])
    about = {"metric": "rmse", "one_way": True, **fields}
    return Gains(
        ("a", "b"), (levels,) * 2, (promises,) * 2, means, means - margins, means + margins, **about
    )


LARGE, SMALL, NONE = [30, 25, 20, 8, 1], [3, 2.8, 2.5, 1.5, 0.1], [0] * 5


def epsilons(decision):
    return [part.epsilon for part in decision.parties]


@pytest.mark.parametrize(
    ("unit", "options", "epsilon"),
    [
        ("user", {}, 10),
        ("value", {}, 3),
        ("rating", {}, 3),
        ("label", {}, 3),
        ("value", {"max_epsilon": 10}, 10),
        ("user", {"max_epsilon": 3}, 3),
        ("user", {"protect": "none"}, None),
        ("user", {"protect": "none", "max_epsilon": 20}, 20),
    ],
)
def test_only_the_user_can_lift_the_limits(unit, options, epsilon):
    decision = decide(exchanged(SMALL, SMALL, unit=unit), read_terms(**options))
    assert (decision.verdict, decision.payment) == ("collaborate", None)
    assert epsilons(decision) == [epsilon, epsilon]
    assert ("can still be recognised" in decision.headline) == (unit != "user")
    assert ("without a guarantee" in decision.headline) == (epsilon is None)


def test_events_need_whole_people_protected():
    gains = exchanged(SMALL, SMALL, unit="value", feedback="events")
    assert decide(gains, read_terms()).reason == "nothing-allowed"
    assert decide(gains, read_terms(protect="value")).verdict == "collaborate"


def test_where_only_raw_data_pays_it_is_shown_as_the_ceiling():
    decision = decide(exchanged(*[[3, 2, 0, 0, 0]] * 2), read_terms())
    assert decision.headline == (
        "Train alone: no protected deal pays; at the ceiling, with nothing protected, a would "
        "gain 3.00% and b 3.00% in RMSE."
    )
    assert not any(part.sends for part in decision.parties)


@pytest.mark.parametrize("to_the_large", [NONE, [0.19] * 5])
def test_a_party_whose_data_does_not_clearly_help_sends_nothing_and_pays(to_the_large):
    terms = read_terms(value_per_percent="10k", privacy_weight="0,22k")
    decision = decide(exchanged(LARGE, to_the_large), terms)
    assert [part.sends for part in decision.parties] == [False, True]
    assert decision.headline == (
        "Collaborate one way, with a payment from a to b: b sends at epsilon 10, and a gains "
        "20.0% in RMSE, with each person protected."
    )
    paid = decision.payment
    assert (paid.payer, paid.amount) == (0, 109_000)
    assert (paid.low, paid.high) == pytest.approx((20_000, 198_000))
    assert [net.low for net in decision.net_values] == pytest.approx([89_000, 89_000])


def test_without_money_a_payment_has_no_amount():
    paid = decide(exchanged(LARGE, NONE), read_terms(privacy_weight=0)).payment
    assert (paid.amount, paid.share) == (None, pytest.approx(9.9 / 20))


def test_a_lopsided_deal_is_paid_for_even_if_both_gain():
    decision = decide(exchanged(LARGE, [0.5] * 5), read_terms())
    assert (epsilons(decision), decision.payment.payer) == ([1, 10], 0)


def test_under_joint_training_both_must_be_helped():
    assert decide(exchanged(LARGE, NONE, one_way=False), read_terms()).reason == "one-sided"
    supplier = exchanged(LARGE, NONE, one_way=False, has_task=(True, False))
    assert decide(supplier, read_terms()).payment.payer == 0


def test_a_deal_within_noise_is_shown_but_not_advised():
    decision = decide(exchanged(SMALL, NONE, margin=2.45), read_terms())
    assert (decision.verdict, decision.payment, decision.deal) == ("unsure", None, None)
    assert "2.50% (0.05 to 4.95)" in decision.headline
    printed = decision.to_dict()
    assert [one["sends"] for one in printed["parties"]] == [False, False]
    assert [one["epsilon"] for one in printed["nearest"]] == [None, 10]


def test_suspect_data_gets_no_deal():
    gains = exchanged(SMALL, SMALL, findings=(Finding("scales", "Scales differ.", "serious"),))
    decision = decide(gains, read_terms())
    assert (decision.verdict, decision.confidence, decision.deal) == ("unsure", None, None)


def test_a_control_that_failed_vetoes_the_deal():
    failed = Finding("no-clear-gain", "Nothing beats training alone.", "warning")
    assert decide(exchanged(SMALL, SMALL, findings=(failed,)), read_terms()).verdict == "alone"


def test_a_bare_table_cannot_meet_a_protection_that_is_asked_for():
    bare = replace(exchanged(SMALL, SMALL), guarantees=None)
    assert decide(bare, read_terms()).verdict == "collaborate"
    assert decide(bare, read_terms(protect="value")).reason == "nothing-allowed"


def test_an_infinite_limit_is_not_taken_for_the_default():
    with pytest.raises(ColgameError, match="guarantees nothing"):
        read_terms(max_epsilon=np.inf)
    assert read_terms(max_epsilon=np.inf, protect="none").max_epsilon is None


def measured_again(stage, gain):
    terms = read_terms(value_per_percent=1000, privacy_weight=1100)
    first = negotiation_over([exchanged(LARGE, NONE)], terms)
    again = [with_gains(first.decide(terms.privacy_weight).deal, [gain, gain], terms)]
    return replace(first, **{stage: again})


def test_the_price_rests_on_the_fresh_figure_and_not_on_the_luckiest():
    negotiation = measured_again("fresh", Estimate(0.1, 0.08, 0.12))
    decision = negotiation.decide((1100, 1100))
    assert (decision.parties[0].gain.mean, decision.payment.amount) == (0.1, 4500)
    assert negotiation.break_even((1100, 1100)) == pytest.approx(8800)


@pytest.mark.parametrize(
    ("stage", "gain", "reason"),
    [
        ("fresh", Estimate(0.05, 0, 0.1), "within-noise"),
        ("fresh", Estimate(0.005, 0, 0.01), "not-confirmed"),
        ("strong", Estimate(0.005, 0, 0.01), "better-model"),
        ("strong", Estimate(0.05, 0, 0.1), "pays-with-payment"),
    ],
)
def test_a_second_measurement_can_withdraw_the_deal(stage, gain, reason):
    assert measured_again(stage, gain).decide((1100, 1100)).reason == reason
