"""What the two protocols make of a private item table."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.recsys.private.item_table import Contribution
from colgame.recsys.private.prior import informed_models
from colgame.recsys.sgd import Sgd
from colgame.simulation.cells import ABSENT, OWN, alone_cell
from colgame.simulation.mechanisms import MECHANISMS
from colgame.simulation.serving import models
from colgame.simulation.workshop import Workshop, predict, tune
from experiments.private_training import scrambled

pytestmark = pytest.mark.slow

BOTH = pytest.mark.parametrize("name", ["dp-sgd", "dp-als"])
MILD, STRICT = level_of(1e6), level_of(0.05)


@cache
def bench(split="1:1", by="users", thumbs=False):
    ratings = synthetic_ratings(users=600, items=300, ratings=30_000)
    if thumbs:
        ratings = replace(ratings, values=np.float32(ratings.values > 3), scale=(0.0, 1.0))
    trial = form_parties([ratings], split=split, by=by).trial(0, 0)
    workshop = Workshop(trial.training, trial.validation, Sgd(factors=4), {})
    tuners = [*range(trial.training.party_count), None]
    return replace(workshop, tuned={party: tune(workshop, party) for party in tuners}), trial.test


def predictions(mechanism, cells, workshop, test):
    return [
        predict(one, test[0], workshop.training.scale) for one in models(workshop, mechanism, cells)
    ]


def gains(mechanism, cells, **setting):
    """The first party's, in percent."""
    workshop, test = bench(**setting)
    cells = [alone_cell(0, len(test)), *cells]
    alone, *together = map(test[0].rmse, predictions(mechanism, cells, workshop, test))
    return 100 * (1 - np.array(together) / alone)


@pytest.mark.parametrize(
    ("name", "by"), [("dp-sgd", "users"), ("dp-sgd", "items"), ("dp-als", "users")]
)
def test_little_noise_keeps_much_of_the_gain_and_much_noise_loses_it(name, by):
    cells = [(OWN, 0.0), (OWN, MILD), (MILD, MILD), (OWN, STRICT), (STRICT, STRICT)]
    unprotected, received, joint, ignored, drowned = gains(MECHANISMS[name], cells, by=by)
    [without_partner] = gains(MECHANISMS[name], [(MILD, ABSENT)], by=by)
    assert min(received, joint - without_partner) > 0.5 * unprotected > 0.5
    assert abs(ignored) < 0.05
    assert drowned < -3


@BOTH
def test_a_release_about_the_wrong_items_gains_nothing(name):
    assert gains(scrambled(MECHANISMS[name]), [(OWN, MILD)]) == 0


@BOTH
def test_private_training_on_ones_own_rows_is_no_better_than_alone(name):
    assert gains(MECHANISMS[name], [(MILD, ABSENT)]) < 0.1


@BOTH
def test_a_partners_noise_does_not_drown_an_unprotected_party(name):
    beside_noise, by_itself = gains(MECHANISMS[name], [(0.0, STRICT), (MILD, ABSENT)])
    assert beside_noise > by_itself - 0.5


@BOTH
def test_thumbs_up_and_down_do_not_make_an_unprotected_party_overfit(name):
    unprotected, protected = gains(MECHANISMS[name], [(0.0, MILD), (MILD, MILD)], thumbs=True)
    assert unprotected > max(0, protected - 0.5)


def test_a_prior_of_strength_zero_is_the_alone_model_exactly():
    workshop, test = bench()
    training, rows = workshop.training, test[0]
    [alone] = models(workshop, None, [alone_cell(0, 2)])
    partner = Contribution(training.rows_of(1), 0.1, np.random.default_rng(0))
    release = MECHANISMS["dp-als"].train([partner], training, 4)
    ignoring, using = informed_models(alone, training.rows_of(0), [release], [0.0, 1.0])
    expected = alone.predict(rows.users, rows.items)
    assert np.array_equal(ignoring.predict(rows.users, rows.items), expected)
    assert not np.array_equal(using.predict(rows.users, rows.items), expected)


@BOTH
def test_a_cell_depends_neither_on_other_cells_nor_on_absent_parties(name):
    workshop, test = bench(split="1:1:1")
    cells = [(0.0, MILD, ABSENT), (OWN, MILD, ABSENT)]
    among = predictions(MECHANISMS[name], [(MILD, STRICT, 0.0), *cells[::-1]], workshop, test)
    training = workshop.training
    values = np.where(training.owners == 2, np.float32(1), training.rows.values)
    changed = replace(training, rows=replace(training.rows, values=values))
    apart = predictions(MECHANISMS[name], cells, replace(workshop, training=changed), test)
    assert np.array_equal(apart, among[:0:-1])


@BOTH
def test_a_receiver_gains_more_from_two_partners_than_from_one(name):
    one, two = gains(MECHANISMS[name], [(OWN, MILD, ABSENT), (OWN, MILD, MILD)], split="1:1:1")
    assert two > one > 0


@BOTH
def test_ignoring_one_partner_keeps_the_raw_rows_of_another(name):
    cells = [(OWN, 0.0, ABSENT), (OWN, 0.0, STRICT)]
    raw, raw_and_noise = gains(MECHANISMS[name], cells, split="1:1:1")
    assert raw_and_noise == raw > 0


@BOTH
def test_no_tuned_setting_and_no_validation_row_reaches_the_joint_model(name):
    workshop, test = bench()
    blind = replace(workshop, validation=(), tuned={})
    seeing, unseeing = (
        next(MECHANISMS[name].models(one, [(0.1, 0.2)])).predict(test[0].users, test[0].items)
        for one in (workshop, blind)
    )
    assert np.array_equal(seeing, unseeing)
