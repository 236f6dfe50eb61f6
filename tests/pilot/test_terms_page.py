"""What terms say to those who sign them, whoever declared money."""

from dataclasses import replace
from pathlib import Path

import pytest

from colgame.pilot.cautions import cautions
from colgame.pilot.envelope import Address
from colgame.pilot.gains import Answer, DeclaredWeights, GainAt
from colgame.pilot.results import AgreedTerms, Settlement
from colgame.pilot.terms import Signatory, terms_for
from colgame.report.pilot.terms import page

DIGEST = "0" * 64
SILENT, IN_EUROS = DeclaredWeights(), DeclaredWeights(accuracy_weight=2e6, currency="EUR")
GROWING = [GainAt(3, 1, 0.07, 0.04, 0.1), GainAt(10, 1, 0.18, 0.04, 0.46, projected=True)]
FLAT = [GainAt(1, 1, 0, -0.004, 0.003), GainAt(3, 1, 0, -0.004, 0.003)]


def agreed(ash, birch, birch_gains=FLAT):
    """Ash gains 18% if Birch goes on to its cap of epsilon 10."""
    answers = {
        "Ash": Answer(1, DIGEST, True, GROWING[0], GROWING, 10, ash),
        "Birch": Answer(1, DIGEST, birch_gains is GROWING, FLAT[1], birch_gains, 10, birch),
    }
    parties = [Signatory(Address(name, DIGEST, DIGEST), one) for name, one in answers.items()]
    terms, solution = terms_for(parties, "user", None)
    return AgreedTerms(terms, solution, Path("terms"), None, cautions(terms))


def said(result):
    return " ".join(str(result).split())


def codes(result):
    return {one.code for one in result.findings}


def test_the_payers_money_alone_makes_the_payment_a_sum():
    result = agreed(IN_EUROS, SILENT)
    for text in (said(result), page(result)):
        assert "Ash pays 180,000 EUR if the gains are as projected, and 460,000 EUR at most" in text
        assert "The least that Birch should take is not known" in text
        assert "Birch has not said what sharing costs it" in text
    assert "360,000 EUR (80,000 to 920,000)" in page(result)
    assert "--privacy-weight" in said(result)
    assert "--" not in page(result).partition("<body>")[2]
    assert page(result).count("<p>Signature</p>") == 2


def test_a_declared_cost_gives_the_payment_a_floor():
    result = agreed(IN_EUROS, DeclaredWeights(privacy_weight=11_000))
    assert "anything from 10,000 EUR to 360,000 EUR leaves both better off" in said(result)
    assert codes(result) == {"projected"}
    assert "may not cover" not in said(result)


def test_a_seller_is_told_where_the_advance_falls_short_of_its_cost():
    text = said(agreed(IN_EUROS, DeclaredWeights(privacy_weight=110_000)))
    assert "anything from 100,000 EUR" in text
    assert "an advance of 90,000 EUR" in text
    assert "it may not cover what sharing costs Birch" in text


@pytest.mark.parametrize("birch", [SILENT, IN_EUROS])
def test_without_the_payers_money_no_sum_is_shown_or_signed(birch):
    result = agreed(SILENT, birch)
    assert "Ash pays a sum that is still to be named" in said(result)
    assert "An even split has Ash pay 50% of what the deal is worth to it" in said(result)
    assert "unpriced" in codes(result)
    assert "advance" not in page(result)
    assert "Signature" not in page(result)


def test_a_gain_without_a_value_is_flagged_only_beside_money():
    assert "default-value" in codes(agreed(IN_EUROS, SILENT, GROWING))
    assert codes(agreed(SILENT, SILENT, GROWING)) == {"projected"}


def test_each_side_sees_its_own_exposure():
    text = said(agreed(IN_EUROS, SILENT))
    assert "users of Ash can guess whether one person is among them at most 62.7%" in text
    assert "users of Birch can guess whether one person is among them at most 82.3%" in text
    assert "then to epsilon 10. That uses up its cap" in text
    assert "Of the epsilon 3 that it sent, the terms count only 1." in text


@pytest.mark.parametrize(
    ("amount", "balance"), [(120_000, "Ash owes 80,000 EUR"), (10_000, "Birch refunds 30,000 EUR")]
)
def test_a_settlement_names_the_balance(amount, balance):
    result = agreed(IN_EUROS, SILENT)
    result = replace(result, settlement=Settlement(result.terms, amount))
    for text in (said(result), page(result)):
        assert f"After the advance of 40,000 EUR, {balance}." in text
