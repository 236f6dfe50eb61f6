"""Testing forward in time: the default holdout, the cuts, and that no list knows the future."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

import colgame
from colgame import ColgameError, read_ratings
from colgame.curves.guarantee import level_of
from colgame.data.forward import Window
from colgame.data.holdout import Holdout, choose_holdout
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_events
from colgame.data.trial import joined
from colgame.evaluation.ranking import examination
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys.trainer import Tuned
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.serving import serve, tune
from colgame.simulation.simulator import read_procedure
from colgame.simulation.tasks import Trials, overall, score_lineups
from colgame.simulation.unseen.division import divide
from colgame.simulation.unseen.partner import Resemblance

DAY, START = 86_400, 1_704_067_200
CUT = START + 300 * DAY
QUICK = {"repeats": 2, "tune": False, "jobs": 1, "cache": False}


@pytest.fixture(scope="module")
def log():
    shop = synthetic_events(users=1200, items=80, events=9000)
    columns = {"user": shop.users, "item": shop.items, "time": shop.times // DAY * DAY}
    event = np.where(shop.times % 9, "view", "buy")
    return pl.DataFrame(columns | {"event": event, "rating": shop.items % 5 + 1})


def codes(result):
    return [one.code for one in result.findings]


def other_future(log):
    """New users and items that sort first, other pairs, and repeats that raise old weights."""
    past, future = log.filter(pl.col("time") < CUT), log.filter(pl.col("time") >= CUT)
    return pl.concat(
        [
            past,
            future.with_columns(pl.col("item") * 7 % 83 - 3),
            future.with_columns(pl.col("user") - 5000),
            past.head(2000).with_columns(time=pl.lit(CUT, pl.Int64), event=pl.lit("buy")),
        ]
    )


def served(log, scenario_of, learner, cells, mechanism, **reading):
    """The first party's models at ``CUT``, and its trial."""
    scenario = scenario_of(log, lambda frame: read_ratings(frame, **reading))
    feedback = scenario.feedback
    metric = "rmse" if feedback == "ratings" else "ndcg@10"
    procedure = read_procedure(learner=learner, metric=metric, feedback=feedback, tune=False)
    trainer, trial = Trials(scenario, procedure.learner, procedure.metric, 0).of(0)
    tunings = {party: tune(trainer, trial, party) for party in (0, None)}
    return serve(trainer, trial, tunings, (MECHANISMS[mechanism],) * 2, cells), trial


AT_CUT = Holdout("time", (Window(CUT, CUT + 60 * DAY),))


def dealt(log, read):
    return form_parties([read(log)], split="1:6", holdout=AT_CUT)


def real(log, read):
    parts = (log.filter((pl.col("user") % 7 == 0) == first) for first in (True, False))
    return form_parties([*map(read, parts)], holdout=AT_CUT)


def unseen(log, read):
    return divide(dealt(log, read), 4, Resemblance(common=0.8, shifted=0.1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "learner"),
    [(dealt, "blend"), (real, "blend"), (unseen, "blend"), (dealt, "ease")],
)
def test_nothing_after_a_cut_changes_a_list(log, scenario, learner):
    def lists(frame):
        cells = [(OWN, ABSENT), (OWN, 0.0), (OWN, level_of(100)), (0.0, level_of(100))]
        frame, weights = frame.drop("rating"), "view=1,buy=9"
        models, trial = served(frame, scenario, learner, cells, "co-occurrence", events=weights)
        everyone = trial.test_of(0)
        query, _ = examination(replace(everyone, rows=everyone.training))
        return [model.top(query, 10) for model in models]

    first, second = lists(log), lists(other_future(log))
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one.items, other.items)
        np.testing.assert_array_equal(one.scores, other.scores)
    assert not np.array_equal(first[0].items, first[-1].items)


def test_nothing_after_a_cut_changes_a_predicted_rating(log):
    def predictions(frame):
        frame = frame.drop("event").sort("time").unique(["user", "item"], keep="first")
        [model], trial = served(frame, dealt, "sgd", [(OWN, 0.2)], "randomized-response")
        return model.predict(trial.training[0].users, trial.training[0].items)

    np.testing.assert_array_equal(predictions(log), predictions(other_future(log)))


def test_a_window_holds_the_new_items_of_users_with_a_past(log):
    data = read_ratings(other_future(log).drop("rating"))
    trial = form_parties([data], holdout=AT_CUT).trial(0, 0)
    past, test = joined([*trial.training, *trial.validation]), joined(trial.test)
    assert past.times.max() < CUT <= test.times.min()
    assert len(past) == np.sum(data.times < CUT)
    assert np.isin(test.users, past.users).all()
    unknown = trial.setup.catalogue.unknown_item
    assert unknown in test.items  # a miss
    assert unknown not in examination(trial.test_of(0))[0].candidates


def test_the_default_is_the_best_holdout_that_the_data_allows(log):
    events = log.select("user", "item", "time")
    baskets = events.rename({"time": "basket"})
    visits = events.with_columns(time=pl.col("time").min().over("user"))
    for frame, kind in (
        (events, "time"),
        (baskets, "baskets"),
        (events.drop("time"), "random"),
        (events.with_columns(time=START), "random"),
        (visits, "random"),
    ):
        holdout = choose_holdout([read_ratings(frame)])
        assert (holdout.kind, "not-forward" in codes(holdout)) == (kind, kind != "time")
    assert choose_holdout([read_ratings(log.drop("event"))]) == Holdout()


def test_baskets_are_held_out_whole_and_last(log):
    data = read_ratings(log.select("user", "item", basket=(pl.col("time") - START) // (60 * DAY)))
    trial = form_parties([data], holdout=choose_holdout([data])).trial(0, 0)
    basket = dict(zip(zip(data.users, data.items, strict=True), data.baskets, strict=True))
    trained = np.full(len(data.user_ids), -1)
    for pair in zip(*(getattr(joined(trial.training), n) for n in ("users", "items")), strict=True):
        trained[pair[0]] = max(trained[pair[0]], basket[pair])
    test = joined(trial.test)
    assert all(0 <= trained[u] < basket[u, i] for u, i in zip(test.users, test.items, strict=True))


def test_windows_follow_each_other_and_end_with_the_first_log_to_end(log):
    events = log.select("user", "item", "time")
    data = [read_ratings(events), read_ratings(events.filter(pl.col("time") < CUT))]
    holdout = choose_holdout(data, repeats=3, rounds=2)
    cuts, ends = zip(*holdout.windows, strict=True)
    assert (cuts[1:], ends[-1], len(cuts)) == (ends[:-1], CUT - DAY + 1, 6)
    assert holdout.are_apart(range(3), range(3, 6))
    assert "periods-differ" in codes(holdout)
    data[0] = read_ratings(events.filter(pl.col("time") >= CUT))
    with pytest.raises(ColgameError, match="a period that all parties cover"):
        choose_holdout(data, "time")


def test_one_log_has_longer_windows_that_stay_within_their_round(log):
    holdout = choose_holdout(
        [read_ratings(log.select("user", "item", "time"))], repeats=5, rounds=2
    )
    cuts, ends = zip(*holdout.windows, strict=True)
    assert ends[:5] == (cuts[3], cuts[4], cuts[5], cuts[5], cuts[5])
    assert holdout.are_apart(range(5), range(5, 10))


def test_a_robot_hardly_moves_the_cuts(log):
    events = log.select(pl.col("user", "item", "time").cast(pl.Int64))
    robot = pl.DataFrame({"user": -7, "item": np.arange(100_000), "time": START + 364 * DAY})
    frames = events, pl.concat([events, robot], how="vertical_relaxed")
    usual, moved = (choose_holdout([read_ratings(one)], repeats=2).windows[0] for one in frames)
    assert moved.cut - usual.cut < 40 * DAY


@pytest.mark.slow
def test_a_plan_with_no_later_window_says_so(log):
    last = pl.when(pl.col("time") < START + 200 * DAY).then("time").otherwise(CUT)
    plan = colgame.plan(log.select("user", "item", time=last), epsilons=10, **QUICK)
    assert plan.confirmation is None
    assert "few-windows" in codes(plan)


@pytest.mark.slow
def test_a_plans_ceiling_is_of_the_windows_that_price_its_deal(log, tmp_path):
    events = log.select("user", "item", "time")
    shops = events.filter(pl.col("user") % 4 == 0), events.filter(pl.col("user") % 4 > 0)
    plan = colgame.plan(*shops, epsilons=10, out=tmp_path / "plan", **QUICK)
    fresh, earlier = plan.confirmation, plan.featured.curves
    latest = colgame.measure(*shops, levels=0, **QUICK)
    assert fresh.scores.period == latest.scores.period != earlier.scores.period
    assert [one.mean for one in fresh.ceiling] == pytest.approx(latest.gains.ravel())
    stored = colgame.solve(tmp_path / "plan").decision
    assert stored.to_dict()["ceiling"] == plan.decision.to_dict()["ceiling"]


@pytest.mark.slow
def test_a_deal_on_an_undated_log_says_what_its_figure_is_worth():
    shop = replace(synthetic_events(users=5000, items=500, events=30_000), times=None)
    options = {"split": "1:12", "levels": 0, "mechanism": "suppression", **QUICK}
    decision = colgame.solve(colgame.measure(shop, **options), protect="none").decision
    assert "in a test without dates" in decision.headline


@pytest.mark.slow
def test_a_window_without_a_hit_is_stored_and_counts(log, tmp_path):
    curves = colgame.measure(log.select("user", "item", "time"), levels=0, **QUICK)
    alone = np.array([[0, 0.2], [0.2, 0.2]])
    curves = replace(curves, alone=alone, together=alone[..., None, None] + 0.05)
    stored = colgame.load_curves(curves.save(tmp_path / "curves.json"))
    assert stored.gains.ravel() == pytest.approx([0.5, 0.25])
    assert stored.to_dict()["scores"]["together"] == pytest.approx([0.15, 0.25])


def test_pooled_scorers_are_shared_only_by_receivers_of_the_same_rows(log):
    parties = form_parties(
        [read_ratings(log.select("user", "item", "time"))], split="1:3:8", holdout=AT_CUT
    )
    cells = (
        (OWN, 0.0, ABSENT),
        (0.0, OWN, ABSENT),
        (OWN, 0.0, 0.0),
        (0.0, OWN, 0.0),
        (OWN, 0.5, 0.0),
    )

    def scores(*some):
        procedure = read_procedure(learner="blend", metric="ndcg@10", feedback="events")
        trials = Trials(parties, procedure.learner, procedure.metric, 0)
        tunings = dict.fromkeys(range(3), Tuned(None, 0.0))
        return score_lineups(0, (MECHANISMS["suppression"],) * 3, some, tunings, overall, trials)

    with patch("colgame.recsys.blend.fitting.is_clearly_better", return_value=True):
        assert scores(*cells) == [scores(cell)[0] for cell in cells]
