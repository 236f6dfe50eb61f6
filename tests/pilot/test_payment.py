"""A payment for a projected gain follows the gain that is measured in the end."""

import pytest

from colgame.pilot.envelope import Address
from colgame.pilot.gains import Answer, DeclaredWeights, GainAt
from colgame.pilot.payment import settled
from colgame.pilot.terms import Signatory, terms_for

DIGEST = "0" * 64
FIRST = GainAt(3, 1, 0.01, 0.005, 0.015)
ASH = DeclaredWeights(privacy_weight=1000, accuracy_weight=1e6, rivalry=1e4)
BIRCH = DeclaredWeights(privacy_weight=40_000, accuracy_weight=4e4, rivalry=1e5)


def terms_at(ash, birch, *, projected):
    """Each gain is that at epsilon 10. A projection's interval runs from 0.4 to 1.5 times it."""
    parties = []
    for name, gain, weights in (("ash", ash, ASH), ("birch", birch, BIRCH)):
        full = GainAt(10, 1, gain, 0.4 * gain, 1.5 * gain, projected)
        answer = Answer(1, DIGEST, True, FIRST if projected else full, [FIRST, full], 10, weights)
        parties.append(Signatory(Address(name, DIGEST, DIGEST), answer))
    return terms_for(parties, "user", None)[0]


def settled_on(signed, later):
    return settled(signed.payment, signed.adjustment, [one.answer for one in later.parties])


@pytest.fixture(scope="module")
def signed():
    return terms_at(0.7, 0.2, projected=True)


@pytest.mark.parametrize("gains", [(0.36, 0.2), (0.7, 0.1), (0.9, 0.25), (0.1, 0.1)])
def test_it_settles_at_what_the_true_gains_would_have_cost(signed, gains):
    known = terms_at(*gains, projected=False)
    assert known.adjustment is None
    assert settled_on(signed, known) == pytest.approx(known.payment.amount, abs=1000)


def test_the_advance_and_the_cap_are_the_ends_of_the_projections(signed):
    cautious, hopeful = terms_at(0.28, 0.3, projected=False), terms_at(1.05, 0.08, projected=False)
    assert signed.due_with_steps == pytest.approx(cautious.payment.amount, abs=1000)
    assert signed.adjustment.most == pytest.approx(hopeful.payment.amount, abs=1000)
    assert settled_on(signed, terms_at(3, 0.2, projected=False)) == signed.adjustment.most


def test_a_projection_settles_nothing(signed):
    assert settled_on(signed, terms_at(0.5, 0.2, projected=True)) is None
