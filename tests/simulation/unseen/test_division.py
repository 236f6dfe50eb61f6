import numpy as np
import pytest

from colgame.data.synthetic import synthetic_ratings
from colgame.simulation.unseen.estimate import stand_in
from colgame.simulation.unseen.partner import Partner

OWN = synthetic_ratings(users=300, items=60, ratings=8000)


def trial_of(partner, by="users"):
    return stand_in(OWN, partner, by=by).trial(0, 0)


def held(trial, party, side):
    parts = trial.training[party], trial.validation[party], trial.test[party]
    return np.concatenate([getattr(rows, side) for rows in parts])


def histories(rows):
    """Each user's ratings, whatever the user's number."""
    return {
        frozenset(zip(rows.items[own].tolist(), rows.values[own].tolist(), strict=True))
        for own in (rows.users == user for user in np.unique(rows.users))
    }


def test_users_are_dealt_in_the_ratio_of_the_sizes():
    trial = trial_of(Partner(2))
    yours, theirs = (set(held(trial, party, "users")) for party in (0, 1))
    assert (len(yours), len(theirs), len(yours & theirs)) == (100, 200, 0)


def test_the_stand_in_for_a_huge_partner_leaves_you_enough_to_test_on():
    assert len(held(trial_of(Partner(100)), 0, "users")) >= 50


@pytest.mark.parametrize(("by", "side"), [("users", "items"), ("items", "users")])
def test_the_common_side_overlaps_as_far_as_asked(by, side):
    partner = Partner(1, **{f"{side[:-1]}_overlap": 0.4})
    trial = trial_of(partner, by)
    yours, theirs = (set(held(trial, party, side)) for party in (0, 1))
    assert len(yours & theirs) / len(yours) == pytest.approx(0.4, abs=0.02)
    assert max(theirs) < getattr(trial.setup.catalogue, f"{side[:-1]}_count")


@pytest.mark.parametrize("size", [0.5, 2])
def test_duplicated_users_hold_the_same_rows_on_both_sides(size):
    trial = trial_of(Partner(size, user_overlap=0.3))
    yours, theirs = (histories(trial.training[party]) for party in (0, 1))
    assert len(yours & theirs) == pytest.approx(30, abs=1)
    assert len(theirs) / len(yours) == pytest.approx(size, rel=0.02)


def test_a_shift_moves_that_share_of_the_partners_items_and_nothing_else():
    plain, shifted = trial_of(Partner(1)), trial_of(Partner(1, taste_shift=0.3))
    np.testing.assert_array_equal(plain.test[0].items, shifted.test[0].items)
    np.testing.assert_array_equal(plain.test[1].values, shifted.test[1].values)
    before, after = plain.test[1].items, shifted.test[1].items
    assert len(set(before[before != after])) == pytest.approx(0.3 * 60, abs=1)
    assert len(set(zip(before, after, strict=True))) == len(set(before)) == len(set(after))


def test_training_rows_stay_user_by_user_with_the_parties_mixed():
    trial = trial_of(Partner(1, 0.5, 0.5, 0.5))
    users = trial.setup.in_turn(dict(enumerate(trial.training)))[0].users
    assert np.count_nonzero(np.diff(users)) + 1 == len(set(users))
    assert np.count_nonzero(np.diff(trial.setup.turns)) > 100


def test_every_assumption_is_part_of_the_fingerprint():
    partners = [Partner(1), Partner(2), Partner(1, 0.5), Partner(1, 1, 0.5), Partner(1, 1, 0, 0.5)]
    assert len({stand_in(OWN, partner).fingerprint() for partner in partners}) == len(partners)
