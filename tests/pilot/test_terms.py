"""What terms ask, and what they say to those who sign them."""

from dataclasses import astuple, replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from colgame.pilot.agreeing import cautions
from colgame.pilot.envelope import Address
from colgame.pilot.gains import Answer, DeclaredWeights, GainAt
from colgame.pilot.results import AgreedTerms
from colgame.pilot.terms import Signatory, terms_for
from colgame.report.pilot.terms import page

DIGEST = "0" * 64
SILENT, IN_EUROS = DeclaredWeights(), DeclaredWeights(accuracy_weight=2e6, currency="EUR")
GROWING = [GainAt(3, 1, 0.07, 0.04, 0.1), GainAt(10, 1, 0.18, 0.06, 0.46, projected=True)]
FLAT = [GainAt(3, 1, 0, -0.004, 0.003)]


def agreed(ash, birch, birch_gains=FLAT, ash_gains=GROWING, reach=10):
    """Both have sent epsilon 3. Ash gains 18% if Birch goes on to its cap of epsilon 10."""
    parties = []
    for name, curve, weights in (("Ash", ash_gains, ash), ("Birch", birch_gains, birch)):
        [gain] = (one for one in curve if one.epsilon == 3)
        answer = Answer(1, DIGEST, gain.low > 0, gain, curve, reach, weights)
        parties.append(Signatory(Address(name, DIGEST, DIGEST), answer))
    terms, decision = terms_for(parties, "user", None)
    return AgreedTerms(terms, decision, Path("terms"), None, cautions(terms))


def said(result):
    return " ".join(str(result).split())


def codes(result):
    return {one.code for one in result.findings}


def random_curve(rng):
    curve = []
    for epsilon in (1, 3, 5, 10):
        mean, below, above = rng.normal(0.04, 0.05), *rng.uniform(0.01, 0.06, 2).tolist()
        curve.append(GainAt(epsilon, 1, mean, mean - below, mean + above, projected=epsilon > 3))
    return curve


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
        assert terms.headline in unescape(page(result))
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
                assert sender.epsilon >= sender.sent.epsilon
            else:
                assert (sender.steps, receiver.gain) == ([], None)
        kinds.add((terms.verdict, sum(one["sends"] for one in decision["parties"])))
    assert kinds == {("collaborate", 2), ("collaborate", 1), ("unsure", 0), ("alone", 0)}


def test_the_payment_rests_on_the_low_end_alone():
    hopeful = [GROWING[0], replace(GROWING[1], mean=0.4, high=0.9)]
    for curve in (GROWING, hopeful):
        assert agreed(IN_EUROS, SILENT, ash_gains=curve).terms.payment.amount == 2e6 * 0.06 / 2


def test_a_lucky_row_of_added_noise_is_not_priced():
    lucky = [GainAt(2, 1, 0.2, 0.15, 0.25), GROWING[0]]
    assert agreed(IN_EUROS, SILENT, ash_gains=lucky).terms.commitments[0].gain == GROWING[0]


def test_nobody_is_asked_for_more_than_its_cap_leaves():
    assert agreed(IN_EUROS, SILENT, reach=9).terms.commitments[1].epsilon == 3


def test_the_payers_money_alone_makes_the_payment_a_sum():
    result = agreed(IN_EUROS, SILENT)
    for text in (said(result), page(result)):
        assert "Ash pays Birch 60,000 EUR in all" in text
        assert "Birch has not said what sharing costs it" in text
    assert "360,000 EUR (120,000 to 920,000)" in page(result)
    assert "--privacy-weight" in said(result)
    assert "--" not in page(result).partition("<body>")[2]
    assert page(result).count("<p>Signature</p>") == 2


def test_a_declared_cost_gives_the_payment_a_floor():
    result = agreed(IN_EUROS, DeclaredWeights(privacy_weight=11_000))
    assert "up to 120,000 EUR, and Birch is better off from 10,000 EUR on" in said(result)
    assert codes(result) == {"projected"}


@pytest.mark.parametrize("birch", [SILENT, IN_EUROS])
def test_without_the_payers_money_no_sum_is_shown_or_signed(birch):
    result = agreed(SILENT, birch)
    assert "The sum is still to be named" in said(result)
    assert result.to_dict()["decision"]["payment"]["amount"] is None
    assert "unpriced" in codes(result)
    assert "Signature" not in page(result)


def test_a_gain_without_a_value_is_flagged_only_beside_money():
    assert "default-value" in codes(agreed(IN_EUROS, SILENT, GROWING))
    assert codes(agreed(SILENT, SILENT, GROWING)) == {"projected"}


def test_each_side_sees_its_own_exposure():
    text = said(agreed(IN_EUROS, SILENT))
    assert "users of Ash can guess whether one person is among them at most 62.7%" in text
    assert "users of Birch can guess whether one person is among them at most 82.3%" in text
    assert "then to epsilon 10. That uses up its cap" in text
