import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from colgame.data.parties import form_parties
from colgame.evaluation.metrics import RMSE
from colgame.simulation.breakdown import breakdown, ndcg


def test_ndcg_matches_scikit_learn_with_ties(small_ratings):
    test = form_parties([small_ratings]).trial(0, 0).test[0]
    predictions = np.rint(test.values + np.random.default_rng(0).normal(0, 1, len(test)))
    rankings = [test.users == user for user in np.unique(test.users)]
    expected = [
        ndcg_score([test.values[rows] - 1], [predictions[rows]], k=10)
        for rows in rankings
        if rows.sum() > 1 and test.values[rows].max() > 1
    ]
    assert ndcg(test, predictions, 1).values == pytest.approx(expected)


def test_segments_find_where_a_model_is_wrong(small_ratings):
    trial = form_parties([small_ratings]).trial(0, 0)
    counts = np.bincount(trial.training[0].items, minlength=250)

    class WrongOnRareItems:
        def predict(self, users, items):
            return np.where(counts[items] < 5, 1, trial.test[0].values)

    figures = breakdown(RMSE, WrongOnRareItems(), trial.test_of(0))
    overall, rare, popular, light, heavy, _ = np.reshape(figures, (6, -1))[:, 0]
    assert rare > overall > popular == 0
    assert min(light, heavy) < overall < max(light, heavy)
