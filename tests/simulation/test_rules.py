"""The rules of measurement."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from colgame import ColgameError, measure
from colgame.data.parties import form_parties
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys import trainer
from colgame.recsys.sgd import Sgd
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.simulator import Request, Simulator, read_procedure

QUICK = {"repeats": 2, "cache": False}
VALUE_MECHANISMS = ["suppression", "bounded-dp", "randomized-response"]


def model_itself(metric, model, test):
    return model.predict(np.arange(200, dtype=np.int32), np.arange(200, dtype=np.int32)).tolist()


@dataclass
class Tampered:
    """A scenario whose trials pass through ``change``."""

    parties: object
    change: object

    def __getattr__(self, name):
        return getattr(self.parties, name)

    def trial(self, seed, repeat):
        return self.change(self.parties.trial(seed, repeat))


def trained(ratings, lineups, change=lambda trial: trial):
    with Simulator(Tampered(form_parties([ratings]), change), read_procedure(**QUICK)) as simulator:
        request = Request(lineups, (MECHANISMS["randomized-response"],) * 2)
        return simulator.scores([request], range(2), model_itself)[0]


def reversed_values(rows):
    return replace(rows, values=6 - rows.values)


@pytest.mark.slow
def test_changing_held_out_ratings_changes_no_trained_model(small_ratings):
    lineups = ((OWN, ABSENT), (0.0, 0.0), (0.2, 0.1), (OWN, 0.2))
    original = trained(small_ratings, lineups)

    def other_test_rows(trial):
        return replace(trial, test=tuple(map(reversed_values, trial.test)))

    def other_validation_rows(trial):
        return replace(trial, validation=tuple(map(reversed_values, trial.validation)))

    np.testing.assert_array_equal(original, trained(small_ratings, lineups, other_test_rows))
    control = trained(small_ratings, lineups, other_validation_rows)
    assert not np.array_equal(original, control, equal_nan=True)


@pytest.mark.slow
def test_the_strongest_penalties_are_spared_only_where_they_would_lose(small_ratings, monkeypatch):
    fitted = []
    fit_many = Sgd.fit_many

    def counting(self, recipes, setup):
        fitted.extend(recipes)
        return fit_many(self, recipes, setup)

    monkeypatch.setattr(Sgd, "fit_many", counting)
    lineups, found = ((0.0, 0.0), (0.1, 0.1), (0.3, 0.3), (0.4, 0.4)), {}
    for worth in (-np.inf, trainer._WORTH_GOING_ON, np.inf):  # always, as it is, never
        monkeypatch.setattr(trainer, "_WORTH_GOING_ON", worth)
        fitted.clear()
        found[worth] = trained(small_ratings, lineups), len(fitted)
    (always, most), (ours, count), (never, _) = found.values()
    np.testing.assert_array_equal(ours, always)
    assert count < most
    assert not np.array_equal(never, always)


@pytest.mark.slow
def test_nothing_of_the_partner_reaches_alone(small_ratings):
    def other_partner(trial):
        own, other = trial.training
        training = own, replace(other, values=np.ones_like(other.values))
        validation = (trial.validation[0], reversed_values(trial.validation[1]))
        return replace(trial, training=training, validation=validation)

    lineups = ((OWN, ABSENT), (0.0, 0.0))
    original, changed = (
        trained(small_ratings, lineups),
        trained(small_ratings, lineups, other_partner),
    )
    np.testing.assert_array_equal(original[:, 0], changed[:, 0])
    assert not np.array_equal(original[:, 1], changed[:, 1])


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["joint", "exchange"])
@pytest.mark.parametrize("mechanism", VALUE_MECHANISMS)
def test_curves_depend_on_neither_workers_nor_other_lineups(small_ratings, mechanism, protocol):
    options = {"mechanism": mechanism, "protocol": protocol, **QUICK}
    many = measure(small_ratings, levels=[0.05, 0.1, 0.2, 0.3, 0.5], jobs=2, **options)
    few = measure(small_ratings, levels=[0.2], jobs=1, **options)
    np.testing.assert_array_equal(few.alone, many.alone)
    np.testing.assert_array_equal(few.together, many.together[:, :, ::3, ::3])


@pytest.mark.slow
@pytest.mark.parametrize("factors", [8, 50])
def test_more_levels_than_lanes_change_nothing(small_ratings, factors):
    options = {"factors": factors, "protocol": "exchange", "repeats": 1, "cache": False}
    many = measure(small_ratings, levels=np.arange(20) / 40, **options)
    few = measure(small_ratings, levels=[15 / 40], **options)
    np.testing.assert_array_equal(few.together, many.together[:, :, ::15, ::15])


@pytest.mark.slow
def test_the_seed_matters(small_ratings):
    first, second = (measure(small_ratings, levels=0, seed=seed, **QUICK) for seed in (0, 1))
    assert (first.alone != second.alone).all()


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "shift"), [(1000, 50_000), (0.01, 0), (5, -15)])
def test_gains_are_alike_on_any_scale(small_ratings, factor, shift):
    values = small_ratings.values * factor + shift
    moved = replace(small_ratings, values=values, scale=(float(values.min()), float(values.max())))
    for mechanism in VALUE_MECHANISMS[1:]:
        options = {"mechanism": mechanism, "protocol": "exchange", "epsilons": 5, **QUICK}
        expected, curves = measure(small_ratings, **options), measure(moved, **options)
        np.testing.assert_allclose(curves.alone, factor * expected.alone, rtol=1e-4)
        np.testing.assert_allclose(curves.gains, expected.gains, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("mechanism", VALUE_MECHANISMS)
def test_protection_costs_accuracy_but_exchange_never_harms(small_ratings, mechanism):
    options = {"mechanism": mechanism, "levels": [0.3, 0.7, 0.95], "cache": False}
    joint = measure(small_ratings, **options).gains
    assert joint[:, 0, 0].min() > 0.01
    assert joint[:, -1, -1].max() < 0
    exchange = measure(small_ratings, protocol="exchange", **options)
    # So few rows can mislead a receiver once; the fixed bound is tested on MovieLens.
    assert (exchange.gains + exchange.gain_margins).min() >= 0
    assert exchange.gains.min() > joint[:, -1, -1].max() / 10
    assert (exchange.gains[0] == exchange.gains[0, 0]).all(), "its own level costs a party nothing"


def test_a_diverged_fit_is_an_error(small_ratings):
    class Diverging:
        def fit(self, data, rng):
            self.broken = data.values.std() > 1.3
            return self

        def predict(self, users, items):
            return np.full(len(users), np.nan if self.broken else 3.0)

    with pytest.raises(ColgameError, match="Diverging diverged at levels"):
        measure(small_ratings, learner=Diverging(), epsilons=0.1, jobs=1, **QUICK)


def test_curves_hold_no_id(small_ratings, tmp_path):
    measure(small_ratings, levels=0.2, out=tmp_path / "curves.json", **QUICK)
    text = (tmp_path / "curves.json").read_text()
    assert not any(one in text for one in [*small_ratings.user_ids, *small_ratings.item_ids])
