from dataclasses import replace

import numpy as np
import pytest

from colgame import ColgameError, read_ratings
from colgame.data.holdout import choose_holdout
from colgame.data.parties import form_parties
from colgame.data.scale import scale_of
from colgame.data.synthetic import synthetic_ratings
from colgame.data.trial import joined


def pairs(rows):
    return set(zip(rows.users.tolist(), rows.items.tolist(), strict=True))


def catalogue(items, name="shop"):
    users, items = np.repeat(np.arange(20), len(items)), np.tile(items, 20)
    return replace(read_ratings((users, items, 1 + np.arange(len(users)) % 5)), name=name)


@pytest.mark.parametrize("by", ["users", "items"])
def test_each_rating_has_one_party_and_one_role(small_ratings, by):
    trial = form_parties([small_ratings], split="1:4", by=by).trial(0, 0)
    parts = [*trial.training, *trial.validation, *trial.test]
    assert sum(map(len, parts)) == len(set().union(*map(pairs, parts))) == len(small_ratings)
    first, second = (set(getattr(trial.training[n], by).tolist()) for n in (0, 1))
    assert not first & second
    assert len(second) / len(first) == pytest.approx(4, rel=0.05)


def test_repeats_and_seeds_deal_anew(small_ratings):
    parties = form_parties([small_ratings])
    same, again, *others = (
        pairs(parties.trial(*key).test[0]) for key in [(0, 0), (0, 0), (0, 1), (1, 0)]
    )
    assert same == again
    assert same not in others


def test_training_order_mixes_real_parties(small_ratings):
    first = small_ratings.users < 150
    parties = form_parties([small_ratings.subset(first), small_ratings.subset(~first)])
    owners = parties.trial(0, 0).setup.turns
    assert all(0.2 < quarter.mean() < 0.8 for quarter in np.array_split(owners, 4))


def test_real_parties_share_items_but_never_users():
    parties = form_parties([catalogue(list("abcd"), "a"), catalogue(list("cdef"), "b")])
    assert parties.shape == (40, 6)
    assert parties.notes[0] == "a shares 2 of its 4 items (50%) with b."


def test_no_overlap_shows_ids_from_both_sides():
    with pytest.raises(ColgameError, match=r"No item ID is common to a \('p'.* b \('x'"):
        form_parties([catalogue(list("pqr"), "a"), catalogue(list("xyz"), "b")])


def test_leading_zeros_are_named_as_the_cause():
    padded = catalogue(["007", "008", "009", "100"])
    found = form_parties([padded, catalogue(["7", "8", "100"])]).findings[0]
    assert (found.code, found.severity) == ("item-mismatch", "warning")
    assert "'007' is not '7'" in found.message
    with pytest.raises(ColgameError, match="leading zeros"):
        form_parties([padded, catalogue(["7", "8", "9"])])


def test_unequal_scales_are_warned_of(small_ratings):
    doubled = replace(small_ratings, name="b", values=2 * small_ratings.values, scale=(2, 10))
    parties = form_parties([small_ratings, doubled])
    assert parties.findings[-1].code == "scale-mismatch"
    assert parties.notes[-1].endswith("--scale 1:5,2:10.")


@pytest.mark.parametrize(
    ("values", "low", "high", "steps"),
    [([1, 2, 5], 1, 5, 5), ([0.5, 3, 5], 0.5, 5, 10), ([0, 1], 0, 1, 2), ([0.137, 1], 0, 1, None)],
)
def test_scale_finds_its_steps(values, low, high, steps):
    assert scale_of(np.array(values, np.float32), low, high).steps == steps


def test_synthetic_ratings_look_real():
    ratings = synthetic_ratings()
    assert len(pairs(ratings)) == len(ratings) == 60_000
    for numbers in (ratings.users, ratings.items):
        counts = np.sort(np.bincount(numbers))
        assert counts[-len(counts) // 10 :].sum() > 0.25 * len(ratings)


def test_a_few_stray_values_do_not_change_the_steps(small_ratings):
    values = small_ratings.values.copy()
    values[:2] = 3.5, 3.7
    assert scale_of(values, 1, 5).steps == 5


@pytest.mark.parametrize("holdout", ["random", "baskets"])
def test_a_rating_at_both_parties_is_never_tested_and_trained_on(small_ratings, holdout):
    timed = replace(small_ratings, times=small_ratings.items.astype(np.int64))
    data = [timed.subset(timed.users < 200), timed.subset(timed.users >= 100)]
    parties = form_parties(data, holdout=choose_holdout(data, holdout))
    assert "duplicate-users" in [found.code for found in parties.findings if found.is_warning]
    trial = parties.trial(0, 0)
    # The second party's users are numbered from 200, and its first is user 100.
    trained = {(u - 100 * (u >= 200), i) for u, i in pairs(joined(trial.training))}
    for rows in (*trial.test, *trial.validation):
        assert not trained & {(u - 100 * (u >= 200), i) for u, i in pairs(rows)}


def test_user_ids_that_coincide_by_chance_are_no_twins(small_ratings):
    other = synthetic_ratings(users=300, items=250, ratings=12_000, seed=1)
    assert form_parties([small_ratings, other]).twins is None


def test_nearly_constant_ratings_are_refused(small_ratings):
    values = np.where(np.arange(len(small_ratings)) < 1, np.float32(1), np.float32(5))
    with pytest.raises(ColgameError, match="all alike"):
        form_parties([replace(small_ratings, values=values)]).trial(0, 0)
