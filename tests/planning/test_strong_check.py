import json
import re
from dataclasses import replace

import numpy as np
import pytest

import colgame
from colgame.common.intervals import Estimate
from colgame.planning.folder import load_plan, plan_files
from colgame.planning.result import StrongCheck, decided
from colgame.recsys.bayes.learner import Bayes
from tests.report.plans import usual_plan

NARROW = {"mechanism": "randomized-response", "protocol": "exchange", "epsilons": 5, "repeats": 2}
LAX = {"max_epsilon": 5}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def plan(ratings_file):
    return colgame.plan(ratings_file, **NARROW, **LAX)


def means(pair):
    return [one.mean for one in pair]


def said(plan):
    return " ".join(plan.details().split())


def test_both_figures_are_what_measuring_with_each_learner_gives(plan, ratings_file):
    weak, strong = (
        colgame.measure(ratings_file, **NARROW | {"repeats": 4, "learner": name})
        for name in ("sgd", "bayes")
    )
    check = plan.strong_check
    assert means(check.better_model) == pytest.approx((1 - strong.alone / weak.alone)[2:].mean(0))
    assert means(check.partner) == pytest.approx(
        strong.repeat_gains[2:, :, *plan.decision.best.cell].mean(axis=0)
        * [part.sends for part in plan.decision.best.parts[::-1]]
    )
    assert all(one.low < one.mean < one.high for one in (*check.better_model, check.partner[1]))


def test_it_is_stored_and_other_levels_keep_only_the_better_model(plan, tmp_path):
    for name, text in plan_files(plan).items():
        (tmp_path / name).write_text(text)
    stored = json.loads((tmp_path / "plan.json").read_text())["strong_learner"]
    assert stored["partner"][0]["mean"] == plan.strong_check.partner[0].mean
    assert load_plan(tmp_path).strong_check == plan.strong_check
    laxer = load_plan(tmp_path, protect="none", max_epsilon=None)
    assert laxer.strong_check == replace(plan.strong_check, partner=None)
    assert "not known for this deal" in said(laxer)


def test_advice_to_train_alone_is_checked_too(ratings_file):
    plan = colgame.plan(ratings_file, privacy_weight=500, max_epsilon=5, **NARROW)
    assert (plan.recommended, plan.strong_standing) == (None, "fails")
    assert plan.strong_check.levels == (1 / 6, 1 / 6)


def test_the_strong_learner_is_not_checked_against_itself(ratings_file):
    assert colgame.plan(ratings_file, learner="bayes", **NARROW).to_dict()["strong_learner"] is None


def test_a_plan_survives_where_the_strong_learner_cannot_fit(ratings_file, monkeypatch):
    monkeypatch.setattr(Bayes, "working_bytes", lambda *_: 1e18)
    stored = colgame.plan(ratings_file, **NARROW, cache=False).to_dict()
    assert stored["strong_learner"] is None
    assert "unchecked-learner" in [one["code"] for one in stored["warnings"]]


def test_private_training_stands_against_the_strong_learner_alone(ratings_file):
    options = NARROW | {"mechanism": "dp-als", "protocol": "joint", "repeats": 1}
    plan = colgame.plan(ratings_file, privacy_weight=0, protect="none", **options)
    check = plan.strong_check
    left = (1 - np.array(means(check.better_model))) * (1 - np.array(means(check.partner)))
    assert not check.retrained
    assert 1 - left == pytest.approx(means(plan.confirmation.gains))


def test_an_unseen_partners_own_model_is_not_judged(ratings_file):
    check = colgame.plan(
        ratings_file, partner_size=4, privacy_weight=0, **NARROW, **LAX
    ).strong_check
    assert np.isfinite(means(check.better_model)).tolist() == [True, False]
    assert check.partner[0].mean > check.partner[1].mean >= 0


@pytest.mark.parametrize(
    ("better", "added", "standing", "verdict"),
    [
        (0.03, 0.012, "holds", "collaborate"),
        (0.03, 0.0015, "unclear", "collaborate"),
        (0.03, 0.0, "fails", "unsure"),
        (-0.03, 0.0, "fails", "collaborate"),  # the strong learner is the weaker one here
    ],
)
def test_a_deal_that_a_better_model_undoes_is_withheld(better, added, standing, verdict):
    def around(gain):
        return (Estimate(gain, gain - 0.002, gain + 0.002),) * 2

    plan = usual_plan()
    check = StrongCheck(*vars(plan.proposal).values(), 3, around(better), around(added), True)
    plan = decided(replace(plan, strong_check=check))
    assert (plan.to_dict()["strong_learner"]["standing"], plan.decision.verdict) == (
        standing,
        verdict,
    )
    assert re.search(rf"Better model, alone \S+ \{better:+.2%}", said(plan))
    assert f"the partner adds {added:+.2%}" in said(plan)
