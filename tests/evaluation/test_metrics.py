"""What every metric does, and that tuning, scoring and labels all follow the one chosen."""

from dataclasses import dataclass

import numpy as np
import pytest

from colgame import measure
from colgame.data.parties import form_parties
from colgame.evaluation.metrics import MAE, METRICS, RMSE, RowMetric
from colgame.evaluation.tuner import loss
from colgame.recsys.receiver import trusted

ROW_METRICS = [metric for metric in METRICS.values() if isinstance(metric, RowMetric)]


@dataclass
class Constant:
    value: object

    def fit(self, data, rng):
        return self

    def predict(self, users, items):
        return np.broadcast_to(self.value, len(users))


class Closeness(RowMetric):
    better = "higher"


@pytest.fixture(scope="module")
def validation(small_ratings):
    return form_parties([small_ratings]).trial(0, 0).validation_of(0)


@pytest.mark.parametrize(
    "metric",
    [*ROW_METRICS, Closeness("near", "near", lambda truth, guess: 4.0 - abs(truth - guess))],
    ids=lambda metric: metric.name,
)
def test_choices_follow_the_metrics_direction(metric, validation):
    right, wrong, diverged = Constant(validation.rows.values), Constant(1.0), Constant(np.nan)
    assert metric.scores(diverged, validation) is None
    assert len(metric.scores(wrong, validation).values) == len(validation.rows)
    losses = [loss(metric, model, [validation]) for model in (right, wrong, diverged)]
    assert losses[0] < losses[1] < losses[2] == np.inf
    assert trusted(metric, [diverged, right], wrong, validation) is right
    assert trusted(metric, [wrong], right, validation) is right


def test_the_figures_are_those_of_the_textbook():
    truth, guess = np.array([1.0, 2.0, 5.0]), np.array([1.0, 5.0, 1.0])
    assert (RMSE(truth, guess), MAE(truth, guess)) == pytest.approx((5 / 3**0.5, 7 / 3))


def test_mae_tunes_to_the_median_and_rmse_to_the_mean():
    users, items = np.indices((100, 50)).reshape(2, -1)
    ratings = users, items, np.where((users + items) % 4, 1, 5)
    options = {"learner": [Constant(2.0), Constant(1.0)], "levels": 0, "repeats": 1}
    assert measure(ratings, **options).alone == pytest.approx(3**0.5, rel=0.1)
    assert measure(ratings, metric="mae", **options).alone == pytest.approx(1, rel=0.15)


@pytest.mark.slow
def test_a_plan_in_mae_never_speaks_of_rmse(ratings_file, cli, tmp_path):
    flags = "--mechanism", "randomized-response", "--repeats", 2, "--no-tune"
    squared = cli.json("plan", ratings_file, *flags)
    screen = cli.text("plan", ratings_file, *flags, "--metric", "mae", "--out", tmp_path)
    for text in (screen, (tmp_path / "report.html").read_text("utf-8")):
        assert " MAE" in text
        assert " RMSE" not in text
    assert cli.json("solve", tmp_path)["arrangements"] != squared["arrangements"]
    assert "Choose from rmse, mae" in cli.error("plan", ratings_file, "--metric", "mse")
