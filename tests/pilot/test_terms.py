"""What terms ask, and what they say to those who sign them."""

from dataclasses import astuple
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from colgame.pilot.agreeing import cautions
from colgame.pilot.envelope import Address
from colgame.pilot.gains import Answer, DeclaredWeights, GainAt
from colgame.pilot.results import AgreedTerms
from colgame.pilot.statements import Statement
from colgame.pilot.terms import terms_for
from colgame.report.pilot.terms import page
from tests.pilot.shops import codes, said

DIGEST = "0" * 64
SILENT, IN_EUROS = DeclaredWeights(), DeclaredWeights(accuracy_weight=2e6, currency="EUR")
GROWING = [GainAt(3, 1, 0.07, 0.04, 0.1), GainAt(10, 1, 0.18, 0.06, 0.46, projected=True)]
FLAT = [GainAt(3, 1, 0, -0.004, 0.003)]


def agreed(ash, birch, birch_gains=FLAT, ash_gains=GROWING):
    """Both have sent epsilon 3. Ash gains 7%, and by projection 18% at epsilon 10."""
    parties = []
    for name, curve, weights in (("Ash", ash_gains, ash), ("Birch", birch_gains, birch)):
        [gain] = (one for one in curve if one.epsilon == 3)
        answer = Answer(1, DIGEST, gain.low > 0, gain, curve, 10, weights)
        parties.append(Statement(Address(name, DIGEST, DIGEST), answer))
    terms, decision = terms_for(parties, "user", None)
    return AgreedTerms(terms, decision, Path("terms"), cautions(terms))


def random_curve(rng):
    curve = []
    for epsilon in (1, 3, 5, 10):
        mean, below, above = rng.normal(0.04, 0.05), *rng.uniform(0.01, 0.06, 2).tolist()
        curve.append(GainAt(epsilon, 1, mean, mean - below, mean + above, projected=epsilon > 3))
    return curve


@pytest.mark.slow
def test_all_outputs_show_one_decision_with_the_measured_intervals():
    rng, kinds = np.random.default_rng(0), set()
    for _ in range(60):
        curves = random_curve(rng), random_curve(rng)
        weights = [DeclaredWeights(rng.uniform(0, 1e5), rng.uniform(0, 2e6)) for _ in curves]
        result = agreed(*weights, curves[1], curves[0])
        decision, terms = result.to_dict()["decision"], result.terms
        assert (terms.verdict, terms.headline) == (decision["verdict"], decision["headline"])
        assert terms.is_deal == (terms.verdict == "collaborate")
        assert terms.headline in said(result)
        assert terms.headline in unescape(page(result.terms, result.findings))
        paid = decision["payment"] and (decision["payment"]["payer"], decision["payment"]["amount"])
        assert paid == (terms.payment and astuple(terms.payment)[:2])
        for n in (0, 1):
            sender, receiver = terms.commitments[n], terms.commitments[1 - n]
            assert decision["parties"][n]["epsilon"] == sender.epsilon
            if decision["parties"][n]["sends"]:
                [measured] = (one for one in curves[1 - n] if one.epsilon == sender.epsilon)
                shown = decision["parties"][1 - n]["gain"]
                assert receiver.gain == measured
                assert (shown["mean"], shown["low"], shown["high"]) == astuple(measured)[2:5]
                assert measured.low > 0
                assert sender.epsilon == sender.sent.epsilon
            else:
                assert (sender.steps, receiver.gain) == ([], None)
        kinds.add((terms.verdict, sum(one["sends"] for one in decision["parties"])))
    assert kinds == {("collaborate", 2), ("collaborate", 1), ("unsure", 0), ("alone", 0)}


def test_one_sum_is_priced_on_what_was_delivered_and_on_no_luckier_row():
    lucky = [GainAt(2, 1, 0.2, 0.15, 0.25), *GROWING]
    terms = agreed(IN_EUROS, SILENT, ash_gains=lucky).terms
    assert (terms.commitments[0].gain, terms.commitments[1].steps) == (GROWING[0], [])
    assert (terms.payment.amount, terms.adjustment) == (2e6 * 0.04 / 2, None)


@pytest.mark.parametrize("low", [0.0151, 0.0799, 0.096])
def test_rounding_never_raises_the_price_or_what_is_called_good(low):
    exact = GainAt(3, 1, 0.116, low, 0.232 - low)
    payment = agreed(IN_EUROS, SILENT, ash_gains=[exact.rounded()]).terms.payment
    assert 2 * payment.amount <= payment.high <= 2e6 * low


def test_the_payers_money_alone_makes_the_payment_a_sum():
    result = agreed(IN_EUROS, SILENT)
    for text in (said(result), page(result.terms, result.findings)):
        assert "Ash pays Birch 40,000 EUR in all" in text
        assert "Birch has not said what sharing costs it" in text
    assert "140,000 EUR (80,000 to 200,000)" in page(result.terms, result.findings)
    assert "--privacy-weight" in said(result)
    assert "--" not in page(result.terms, result.findings).partition("<body>")[2]
    assert page(result.terms, result.findings).count("<p>Signature</p>") == 2


def test_a_declared_cost_gives_the_payment_a_floor():
    result = agreed(IN_EUROS, DeclaredWeights(privacy_weight=8000))
    assert "80,000 EUR is the most that Ash would pay" in said(result)
    assert "6,000 EUR is the least that Birch would take" in said(result)
    assert not codes(result)


@pytest.mark.parametrize("birch", [SILENT, IN_EUROS])
def test_without_the_payers_money_no_sum_is_shown_or_signed(birch):
    result = agreed(SILENT, birch)
    assert "The sum is still to be named" in said(result)
    assert result.to_dict()["decision"]["payment"]["amount"] is None
    assert "unpriced" in codes(result)
    assert "Signature" not in page(result.terms, result.findings)


def test_a_gain_without_a_value_is_flagged_only_beside_money():
    assert "default-value" in codes(agreed(IN_EUROS, SILENT, GROWING))
    assert not codes(agreed(SILENT, SILENT, GROWING))


def test_shared_gains_get_no_odds():
    text = said(agreed(IN_EUROS, SILENT))
    assert "can guess" not in text
    assert text.count("Nothing is promised for its users") == 2
