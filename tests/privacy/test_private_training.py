"""What the two protocols make of a private item table."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.evaluation.metrics import RMSE, predicted
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys.private.dp_als import train_dp_als
from colgame.recsys.private.item_table import Contribution
from colgame.recsys.private.prior import informed_models
from colgame.recsys.sgd import Sgd
from colgame.recsys.trainer import Trainer
from colgame.simulation.lineups import ABSENT, OWN, alone_lineup
from colgame.simulation.serving import serve, tune
from experiments.private_training import scrambled
from tests.privacy.tools import Scaled

pytestmark = pytest.mark.slow

BOTH = pytest.mark.parametrize("name", ["dp-sgd", "dp-als"])
MILD, STRICT = level_of(1e6), level_of(0.05)


@cache
def tuned(split="1:1", by="users", thumbs=False):
    ratings = synthetic_ratings(users=600, items=300, ratings=30_000)
    if thumbs:
        ratings = replace(ratings, values=np.float32(ratings.values > 3), scale=(0.0, 1.0))
    trial = form_parties([ratings], split=split, by=by).trial(0, 0)
    trainer = Trainer(Sgd(factors=4), RMSE, trial.setup)
    tuners = [*range(trial.setup.party_count), None]
    return trainer, trial, {party: tune(trainer, trial, party) for party in tuners}


def predictions(mechanism, cells, trainer, trial, tunings):
    models = serve(trainer, trial, tunings, (mechanism,) * trial.setup.party_count, cells)
    return [predicted(model, trial.test_of(0)) for model in models]


def gains(mechanism, cells, **setting):
    """The first party's, in percent."""
    trainer, trial, tunings = tuned(**setting)
    cells = [alone_lineup(0, trial.setup.party_count), *cells]
    found = predictions(mechanism, cells, trainer, trial, tunings)
    alone, *together = (RMSE(trial.test[0].values, one) for one in found)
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
    trainer, trial, tunings = tuned()
    rows = trial.test[0]
    [alone] = serve(trainer, trial, tunings, (), [alone_lineup(0, 2)])
    table = train_dp_als([Contribution(trial.training[1], 0.1, Scaled(1))], trial.setup, 4)
    ignoring, using = informed_models(alone, trial.training[0], [table], [0.0, 1.0])
    expected = alone.predict(rows.users, rows.items)
    assert np.array_equal(ignoring.predict(rows.users, rows.items), expected)
    assert not np.array_equal(using.predict(rows.users, rows.items), expected)


@BOTH
def test_a_cell_depends_neither_on_other_cells_nor_on_absent_parties(name):
    trainer, trial, tunings = tuned(split="1:1:1")
    cells = [(0.0, MILD, ABSENT), (OWN, MILD, ABSENT)]
    among = predictions(
        MECHANISMS[name], [(MILD, STRICT, 0.0), *cells[::-1]], trainer, trial, tunings
    )
    *others, third = trial.training
    changed = replace(trial, training=(*others, replace(third, values=np.ones_like(third.values))))
    apart = predictions(MECHANISMS[name], cells, trainer, changed, tunings)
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
    trainer, trial, tunings = tuned()
    seeing = predictions(MECHANISMS[name], [(0.1, 0.2)], trainer, trial, tunings)
    blind = replace(trial, validation=(None, None))
    assert np.array_equal(seeing, predictions(MECHANISMS[name], [(0.1, 0.2)], trainer, blind, {}))
