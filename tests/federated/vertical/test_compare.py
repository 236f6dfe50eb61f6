"""``colgame compare``."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import colgame
from colgame.curves.guarantee import Guarantee
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.evaluation.metrics import RMSE
from colgame.federated.vertical.ratings import PartlyShared
from colgame.federated.vertical.results import best_on_validation, summarise
from colgame.federated.vertical.trial import MethodRun
from colgame.planning.compare.compare import exposure, leading, method_decisions
from colgame.planning.compare.runs import factorize
from colgame.privacy.mechanisms import choose_mechanism
from colgame.simulation.simulator import read_procedure
from tests.report.plans import planted


@pytest.fixture(scope="module")
def ratings():
    return synthetic_ratings(users=200, items=120, ratings=8000, seed=0)


@pytest.fixture
def frame(ratings):
    return pl.DataFrame({"user": ratings.users, "item": ratings.items, "rating": ratings.values})


@pytest.mark.slow
def test_the_fight_is_fair_on_movielens(real_data):
    result = colgame.compare(real_data("ml-100k/u.data"), methods="zero-fill", repeats=2, jobs=1)
    gains = {entry.name: entry.scores["all"].gain.mean for entry in result.standings.entries}
    assert gains["best-alone"] > -0.001 > gains["local"]
    assert gains["zero-fill, shuffled"] < 0.002
    assert min(gains["zero-fill"], gains["mf-together"]) > 0.004


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_every_method_runs_on_ratings(cli, frame, tmp_path):
    path, picture = tmp_path / "ratings.csv", tmp_path / "gains.svg"
    frame.write_csv(path)
    options = "--repeats", 2, "--overlap", 0.7, "--plot", picture
    found = cli.json("compare", path, *options)
    errors = {method["name"]: method["scores"] for method in found["methods"]}
    assert {"mf-alone", "mf-together", "mf-protected", "self-training", "refer"} < set(errors)
    assert all(0 < group["error"]["mean"] < 2 for one in errors.values() for group in one.values())
    assert found["baseline"] in {"mf-alone", "best-alone"}
    assert found["decision"]["ceiling"][0] == errors["mf-together"]["all"]["gain"]
    assert found["horizontal_gain"]["mean"] > 0
    assert "<svg" in picture.read_text()


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
def test_two_files_and_weights_at_which_pooling_is_refused(frame, tmp_path):
    halves = frame.filter(pl.col("item") < 60), frame.filter(pl.col("item") >= 60)
    page = {"report": tmp_path / "page.html", "audience": "partner"}
    result = colgame.compare(*halves, methods="splitnn", repeats=2, privacy_weight=73191, **page)
    assert "splitnn" in (html := page["report"].read_text())
    assert not re.search("73,?191", re.sub('base64,[^"]*', "", html))
    text = " ".join(str(result).split())
    assert result.horizontal_gain is None
    assert (result.decision.verdict, result.ties) == ("alone", ())
    assert "mf-protected is the best deal" in text


@pytest.mark.slow
def test_all_methods_get_the_same_rows_and_no_held_out_rating(ratings):
    parties = PartlyShared(**vars(form_parties([ratings], by="items")), overlap=0.5)
    source = parties.trial(0, 0)
    trial = factorize(source, read_procedure().learner, choose_mechanism("suppression"), None).trial
    problem = trial.problem
    assert np.array_equal(trial.truth[trial.test], source.test[0].values)
    assert np.isnan(problem.labels[trial.test]).all()
    assert np.isfinite(problem.labels[problem.train]).sum() == len(source.training[0])
    start = 1 + 4 / (1 + np.exp(-problem.tastes.logits))
    training, test = (
        np.std((start - trial.truth)[rows]) for rows in (problem.labelled, trial.test)
    )
    assert training > 0.98 * test  # so the head start had not seen the training rows either
    pooled = np.isin(source.test[0].users, source.training[1].users)
    assert np.array_equal(problem.aligned[trial.test], pooled)
    assert len(np.unique(problem.links[problem.aligned])) == pytest.approx(100, abs=3)


def made_up(*, control=0.0):
    """The leader is "pooled", "noisy" is within noise of it, and "network" is clearly behind."""

    def runs(role, gains):
        errors = 1 - np.array(gains)
        return [
            MethodRun(
                role, errors.mean(), np.full((3, 33), e), np.full((3, 33), np.nan), 1, 1, False
            )
            for e in errors
        ]

    return {
        "alone": runs("alone", [0, 0, 0]),
        "pooled": runs("pooled", [0.020, 0.021, 0.022]),
        "noisy": runs("pooled", [0.021, 0.018, 0.021]),
        "network": runs("federated", [0.010, 0.011, 0.013]),
        "network, shuffled": runs("control", np.array([0.010, 0.012, 0.012]) * control),
    }


@pytest.mark.parametrize(("served", "best"), [(1, "zero-fill"), (2, "refer")])
def test_a_method_leads_its_fallback_only_if_it_served_in_most_repeats(served, best):
    plain = made_up()["network"]
    luckier = [
        replace(run, validation_error=0, fell_back=(repeat >= served, True))
        for repeat, run in enumerate(plain)
    ]
    assert best_on_validation({"zero-fill": plain, "refer": luckier}, "federated") == best


GUARANTEES = {"pooled": Guarantee(), "noisy": Guarantee(epsilon=3), "network": Guarantee()}


def test_differences_within_the_interval_are_ties():
    runs = made_up()
    assert leading(runs, summarise(runs, RMSE), GUARANTEES) == ("pooled", "noisy")


def test_a_guarantee_and_then_keeping_ones_ratings_break_a_tie():
    ranked = summarise(made_up(), RMSE)
    order = sorted(GUARANTEES, key=lambda name: exposure(ranked[name], GUARANTEES[name]))
    assert order == ["noisy", "network", "pooled"]


@pytest.mark.parametrize(
    ("control", "protect", "verdict", "advised"),
    [
        (0, None, "partner helps", False),
        (0, "none", "partner helps", True),
        (1, "none", "not from the partner", False),
    ],
)
def test_a_network_needs_leave_to_send_and_must_beat_its_control(
    control, protect, verdict, advised
):
    runs = made_up(control=control)
    del runs["pooled"], runs["noisy"]
    ranked, solution = summarise(runs, RMSE), colgame.solve(planted(), protect=protect)
    decision = method_decisions(ranked, GUARANTEES, solution, None)["network"]
    assert (ranked.verdict, decision.payment is not None) == (verdict, advised)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split 1:1:1", "compare takes two parties"),
        ("--overlap 1.5", "--overlap: 1.5 is out of range"),
        ("--protocol swap", "'swap' is not known"),
        ("--methods mf", "'mf' is not known"),
    ],
)
def test_bad_options_get_one_clear_error(cli, frame, tmp_path, options, message):
    frame.write_csv(tmp_path / "ratings.csv")
    assert message in cli.error("compare", tmp_path / "ratings.csv", *options.split())
