"""The whole product on events: defaults, refusals, the payment, and the words."""

import re

import numpy as np
import polars as pl
import pytest

import colgame
from colgame import ColgameError
from colgame.data.reading.canonical import only
from colgame.data.synthetic import synthetic_events
from colgame.recsys.ease.learner import Ease
from colgame.report.page.what_if import what_if
from colgame.report.plots.maps import map_rows
from colgame.report.plots.subjects import solved
from colgame.report.plots.weights import price_rows
from colgame.simulation.unseen.events import DoublingCurve
from tests.report.plans import lopsided

QUICK = {"repeats": 3, "tune": False, "jobs": 1}
OF_RATINGS = re.compile(r"\b(ratings?|rated|error falls|rmse)\b", re.IGNORECASE)


@pytest.fixture(scope="module")
def shop():
    return synthetic_events(users=40_000, items=300, events=180_000)


@pytest.fixture(scope="module")
def small_shop():
    return synthetic_events(users=1500, items=60, events=9000)


@pytest.fixture(scope="module")
def log(small_shop, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "log.csv"
    pl.DataFrame({"user": small_shop.users, "item": small_shop.items}).write_csv(path)
    return path


@pytest.mark.parametrize(
    ("small", "large", "recommendation", "senders", "is_paid"),
    [
        (0.2, -0.001, "contract", [False, True], True),
        (0.2, 0.002, "contract", [False, True], True),  # the large party's gain is noise
        (0.2, 0.05, "collaborate", [True, True], False),
        (0.005, -0.001, "alone", [False, False], False),  # the surplus is within noise
    ],
)
def test_when_a_payment_is_advised(small, large, recommendation, senders, is_paid):
    solution = colgame.solve(lopsided(small, large))
    assert (solution.recommendation, solution.payment_advised) == (recommendation, is_paid)
    assert [part.sends for part in solution.decision.parties] == senders


def test_a_payment_within_noise_is_not_called_training_alone():
    curves = lopsided(0.012, -0.001)
    text = " ".join(str(colgame.solve(curves)).split())
    assert "Do not sign yet: if party 2 sends at epsilon 10, party 1 gains 1.20% (-0.04 to" in text
    assert "(repeats=6) should settle it" in text.replace("--repeats ", "repeats=")
    assert "Train alone" not in text
    assert "Train alone" in str(colgame.solve(curves, privacy_weight=5))


def test_the_payer_never_pays_more_than_the_low_end_is_worth():
    paid = colgame.solve(lopsided(0.2, -0.001), value_per_percent=1).side_payment
    assert paid.high == pytest.approx(20 - 4.303 * 0.5 / 3**0.5, abs=1e-3)
    assert paid.outcome.levels == (1, 1 / 11)


def test_the_plots_agree_with_an_advised_payment():
    subjects = [solved(colgame.solve(lopsided(0.2, -0.001)))]
    for row in map_rows(subjects):  # only party 2 sends, and the gain's low end is worth 18.76
        is_paid = row["privacy_weight_2"] * 10 / 11 < 18.758
        assert row["recommendation"] == ("payment" if is_paid else "alone")
    assert price_rows(subjects)[1]["recommended_price"] == 0


@pytest.mark.slow
def test_a_plan_protects_users_and_speaks_of_events(shop, tmp_path, cli):
    plan = colgame.plan(shop, split="1:12", privacy_weight=1, out=tmp_path, **QUICK)
    [featured] = plan.arrangements
    assert (plan.protect, featured.curves.provenance["learner"]) == ("user", {"name": "blend"})
    assert (featured.curves.mechanisms[0], featured.curves.metric) == ("co-occurrence", "ndcg@10")
    assert featured.curves.popularity[1] < featured.curves.alone[:, 1].mean()
    assert plan.to_dict()["payment"]["payer"] == 0
    assert plan.confirmation.levels == plan.payment.outcome.levels
    assert [part.protects for part in plan.decision.parties] == [None, "user"]

    scores = plan.decision.scores
    assert scores.period[0] >= featured.curves.scores.period[1]
    assert scores.bestsellers[0] < scores.alone[0] < scores.together[0]
    assert scores.together[0] / scores.alone[0] - 1 == pytest.approx(
        plan.decision.parties[0].gain.mean
    )

    sliders = what_if(plan)
    start = sliders["answers"][sliders["choices"][sliders["start"][0]][sliders["start"][1]]]
    assert start["advice"] == "Collaborate with a payment"
    assert all(segment in plan.details() for segment in ("rare items", "heavy users"))
    page = re.sub(r'src="[^"]*"', "", (tmp_path / "report.html").read_text())
    assert "a whole user, at epsilon" in page
    for text in (str(plan), cli.text("solve", tmp_path, "--verbose"), page):
        assert plan.decision.headline in " ".join(text.split())
        assert "Raw data (ceiling)" in text
        assert f"{scores.bestsellers[0]:.4f}" in text
        assert not OF_RATINGS.search(text)


@pytest.mark.slow
def test_checkpoints_tell_sizes_of_release_apart(small_shop, monkeypatch):
    def scores(size):
        options = {"protocol": "joint", "epsilons": 100, "shared_items": size, **QUICK}
        options["holdout"] = "random"
        return colgame.measure(small_shop, **options).together[..., 1, 1]

    few, many = scores(2), scores(60)
    assert few.mean() < many.mean()
    monkeypatch.delattr(Ease, "fit")
    assert np.array_equal(scores(2), few)


@pytest.mark.slow
def test_coalitions_and_two_files(shop, small_shop):
    result = colgame.coalitions(small_shop, split="1:1:10", epsilon=10, **QUICK)
    assert not OF_RATINGS.search(str(result))
    parts = [only(shop, (shop.users % 12 == 0) == first) for first in (True, False)]
    assert not OF_RATINGS.search(str(colgame.inspect(*parts)))
    assert colgame.measure(*parts, levels=0, **QUICK).gain(0, 0, 0).mean > 0.05


@pytest.mark.slow
def test_a_learner_that_cannot_use_a_guarantee_is_not_recommended(small_shop):
    plan = colgame.plan(small_shop, learner="popularity", **QUICK)
    assert (plan.recommended, plan.featured.curves.mechanisms[0]) == (None, "suppression")


def test_a_learner_below_popularity_gets_a_warning(small_shop):
    class Unpopular:
        def fit(self, data, rng):
            self.counts = np.bincount(data.items, minlength=data.item_count)
            return self

        def scores(self, users):
            return np.tile(-self.counts, (len(users), 1))

    for learner, count in ((Unpopular(), 2), ("popularity", 0)):
        curves = colgame.measure(small_shop, learner=learner, levels=0, **QUICK)
        assert [one["code"] for one in curves.to_dict()["warnings"]].count("weak-learner") == count


@pytest.mark.slow
def test_a_larger_unseen_partner_is_worth_more(shop):
    own = only(shop, shop.users % 4 == 0)
    plan = colgame.plan(own, partner_size="0.5,4", mechanism="co-occurrence", **QUICK)
    small, large, pessimistic = (one.curves.gains for one in plan.arrangements)
    assert 0 < pessimistic[0, 0, 0] < small[0, 0, 0] < large[0, 0, 0]
    assert large[1, 0, 0] < small[1, 0, 0]
    assert large[0, 0, -1] < large[0, 0, 0]
    assert not OF_RATINGS.search(str(plan))


def test_the_doubling_curve_continues_a_geometric_series():
    curve = DoublingCurve(earlier=0.125, last=0.1, floor=-0.3)
    sizes = np.array([1 / 64, 1 / 4, 1 / 2, 1, 2, 4])
    assert curve(sizes) == pytest.approx([-0.3, -0.225, -0.1, 0, 0.08, 0.144])
    assert curve.worth(np.array([-1, 0.1])) == pytest.approx([0, 0.5])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("plan --metric rmse", "--metric rmse is not for events"),
        ("plan --learner sgd", "Choose from blend, ease"),
        ("measure --mechanism bounded-dp", "Choose from suppression, co-occurrence"),
        ("coalitions --split 1:1:1 --mechanism dp-sgd", "is not for events"),
        ("measure --learner ials --epsilons 5", "Leave --learner out"),
        ("measure --learner blend", "--learner blend needs dates"),
        ("measure --holdout time", "log.csv has no dates"),
        ("measure --holdout baskets", "has two baskets"),
        ("measure --by items", "--by items needs ratings"),
        ("measure --mechanism suppression --shared-items 9", "is for --mechanism co-occurrence"),
        ("plan --partner-size 2 --protocol joint", "--estimator plain"),
    ],
)
def test_what_is_not_for_events(words, expected, log, cli):
    assert expected in cli.error(*words.split(), log)


@pytest.mark.parametrize(
    "option",
    [
        {"metric": "ndcg@5"},
        {"learner": "ease"},
        {"mechanism": "co-occurrence"},
        {"shared_items": 9},
    ],
)
def test_what_is_not_for_ratings(option, small_ratings):
    with pytest.raises(ColgameError, match=r"not for ratings.*--feedback events"):
        colgame.plan(small_ratings, **option)


def test_options_are_checked_before_the_data_is_read():
    with pytest.raises(ColgameError, match="--shared-items: 1 is out of range"):
        colgame.plan("absent.csv", shared_items=1)
