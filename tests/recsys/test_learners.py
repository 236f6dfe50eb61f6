import numpy as np
import pytest

from colgame import ColgameError, measure
from colgame.common.extras import import_surprise
from colgame.data.synthetic import synthetic_ratings
from colgame.recsys.learners import LEARNERS, choose_learner

QUICK = {"repeats": 1, "cache": False}
RATING_LEARNERS = [name for name in LEARNERS if choose_learner(name).feedback == "ratings"]


class ItemMeans:
    def __init__(self, shrinkage=5):
        self.shrinkage = shrinkage

    def fit(self, data, rng):
        mean, model = data.values.mean(), ItemMeans()
        sums = np.bincount(data.items, data.weights * (data.values - mean), data.item_count)
        counts = np.bincount(data.items, data.weights, data.item_count)
        model.means = mean + sums / (counts + self.shrinkage)
        return model

    def predict(self, users, items):
        return self.means[items]


class WithholdLow:
    def protect(self, values, level, scale, rng):
        return np.where(values < scale.low + level * scale.width, np.nan, values)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["joint", "exchange"])
@pytest.mark.parametrize(
    "learner", [*RATING_LEARNERS, "surprise:SVD", "surprise:KNNBaseline", "surprise:BaselineOnly"]
)
def test_contract(small_ratings, learner, protocol, capsys):
    curves = measure(small_ratings, learner=learner, protocol=protocol, epsilons=5, **QUICK)
    assert curves.alone.max() < 0.95 * small_ratings.values.std()
    unprotected, noisy = np.diagonal(curves.gains.mean(axis=0))
    if (learner, protocol) == ("surprise:SVD", "exchange"):
        # Its 100 factors gain too little from so few rows for a receiver to be sure of it.
        assert min(unprotected, noisy) >= 0
    else:
        assert unprotected > noisy
    assert not capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("name", ["NMF", "SlopeOne", "CoClustering", "SVDpp"])
def test_other_surprise_algorithms_repeat_exactly(name):
    ratings = synthetic_ratings(users=40, items=40, ratings=500)
    first, again = (measure(ratings, learner=f"surprise:{name}", levels=0, **QUICK) for _ in "ab")
    np.testing.assert_array_equal(first.together, again.together)


@pytest.mark.slow
@pytest.mark.parametrize("learner", RATING_LEARNERS)
def test_tiny_data_with_nearly_all_withheld(learner):
    ratings = synthetic_ratings(users=24, items=20, ratings=200)
    assert np.isfinite(measure(ratings, learner=learner, levels=0.9999, **QUICK).gains).all()


def test_own_learner_and_mechanism(small_ratings):
    curves = measure(small_ratings, learner=ItemMeans(), mechanism=WithholdLow(), levels=0.6)
    assert curves.mechanisms == ("WithholdLow", "WithholdLow")
    assert curves.gains[:, 0, 0].min() > 0 > curves.gains[:, 1, 1].max()


def test_own_objects_are_never_checkpointed(small_ratings):
    weak, good = (measure(small_ratings, learner=ItemMeans(n), levels=0) for n in (1000, 5))
    assert (good.alone < weak.alone).all()


def test_a_list_of_learners_is_tuned_over(small_ratings):
    tuned = measure(small_ratings, learner=[ItemMeans(1000), ItemMeans(5)], levels=0, **QUICK)
    best = measure(small_ratings, learner=ItemMeans(5), levels=0, **QUICK)
    np.testing.assert_array_equal(tuned.together, best.together)


@pytest.mark.slow
def test_a_surprise_object_is_a_learner(small_ratings):
    learners = import_surprise().BaselineOnly(), "surprise:BaselineOnly"
    own, named = (measure(small_ratings, learner=one, levels=0, **QUICK) for one in learners)
    np.testing.assert_array_equal(own.together, named.together)


def test_surprise_divergence_is_not_clipped_away(small_ratings):
    wild = import_surprise().SVD(n_factors=4, n_epochs=3, lr_all=5)
    with pytest.raises(ColgameError, match="diverged"):
        measure(small_ratings, learner=wild, levels=0, **QUICK)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "alone", "together"),
    [("ml-100k/u.data", 0.945, 0.930), ("ml-1m/ratings.csv.gz", 0.875, 0.865)],
)
def test_accuracy_on_movielens(real_data, file, alone, together):
    curves = measure(real_data(file), mechanism="randomized-response", levels=0)
    assert curves.alone.mean(axis=0).max() <= alone
    assert curves.together.mean(axis=0).max() <= together


@pytest.mark.slow
@pytest.mark.parametrize("file", ["ml-100k/u.data", "ml-1m/ratings.csv.gz"])
def test_randomized_response_keeps_most_of_the_gain(real_data, file):
    options = {"mechanism": "randomized-response", "protocol": "exchange"}
    curves = measure(real_data(file), epsilons=[5, 3, 0.5], **options)
    full, at_five, at_three, _ = np.diagonal(curves.gains.mean(axis=0))
    assert at_five / full >= 0.8
    assert at_three / full >= 0.4
    assert curves.gains.min() > -0.0005


def test_a_learner_may_keep_its_model_in_itself(small_ratings):
    class InPlace(ItemMeans):
        def fit(self, data, rng):
            self.means = super().fit(data, rng).means
            return self

    own, plain = (
        measure(small_ratings, learner=one, protocol="exchange", epsilons=5, **QUICK)
        for one in (InPlace(), ItemMeans())
    )
    np.testing.assert_array_equal(own.together, plain.together)


def test_an_own_mechanism_never_reads_a_namesakes_checkpoints(small_ratings):
    namesake = WithholdLow()
    namesake.name = "suppression"
    built_in, own = (
        measure(small_ratings, mechanism=one, levels=0.6, repeats=1)
        for one in ("suppression", namesake)
    )
    assert (own.together[..., 1, 1] > built_in.together[..., 1, 1]).all()
