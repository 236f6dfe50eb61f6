from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from scipy.special import entr, expit

import colgame
from colgame.common.streams import stream
from colgame.data.read_table import read_table
from colgame.data.target import Target
from colgame.federated.interactions.result import (
    ABLATIONS,
    ALONE,
    BASE_RATE,
    LINEAR_ALONE,
    RIVALS,
)
from colgame.federated.interactions.study import InteractionStudy, split_rows
from colgame.report.interactions import figure
from experiments.interactions_planted import PLANTED, planted_table

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the neural extra")


def partnership_table(rows):
    """The partner's column matters only together with one of ours."""
    generator = stream(0, "partnership")
    mine, other, theirs = generator.integers(4, size=(3, rows))
    chances = expit(2.5 * (-1.0) ** (mine + theirs) + other - 1.5)
    label = np.where(generator.random(rows) < chances, "yes", "no")
    return pl.DataFrame({"mine": mine, "other": other, "theirs": theirs, "label": label})


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("interactions") / "table.csv"
    partnership_table(120).write_csv(path)
    return path


@needs_torch
@pytest.mark.slow
def test_the_search_recovers_planted_pairs():
    result = colgame.interactions(planted_table(seed=0), models=(), repeats=1)
    assert {
        pair.columns: pair.method for pair in result.pairs if pair.method != "ignore"
    } == PLANTED
    assert {pair.columns for pair in result.pairs[:2]} == set(PLANTED)
    assert result.models[0].auc.mean > 0.85


@needs_torch
@pytest.mark.slow
def test_a_gain_that_needs_both_parties_is_put_down_to_cross_party_pairs():
    table = partnership_table(800)
    result = colgame.interactions(table, partner_columns="theirs", models="lr", repeats=3)
    assert result.partnership.gain.low > 0
    assert result.partnership.cross_party_share.mean == pytest.approx(1, abs=0.15)
    assert result.partnership.unmemorised_share.mean == pytest.approx(1, abs=0.15)
    assert (result.pairs[0].columns, result.pairs[0].cross_party) == (("mine", "theirs"), True)
    assert "it beats LR" in " ".join(str(result).split())
    assert str(result).startswith("With the partner's columns, OptInter reaches")
    assert "Every model has your columns and the partner's" in str(result)
    assert "Cross-party pairs give" in " ".join(str(result).split())
    assert result.to_frame()["model"].to_list() == ["OptInter", "LR"]
    assert figure(result).axes[1].get_yticklabels()[2].get_text() == "theirs (partner)"


@needs_torch
@pytest.mark.slow
def test_the_simple_models_alone_see_nothing_of_the_partner():
    from colgame.federated.interactions.measure import TableSplit, score_model

    frame = partnership_table(200)
    labels = (frame["theirs"] == 0).to_numpy().astype(float)
    columns = ("mine", "theirs"), ("theirs",)
    study = InteractionStudy(read_table(frame), Target("label", labels, "1"), *columns, 1, 0)
    repeat = TableSplit(study, 0)
    assert score_model(repeat, "LR", 1.0).auc[0] == 1
    assert score_model(repeat, LINEAR_ALONE, 1.0).auc[0] < 0.75
    entropy = entr([labels.mean(), 1 - labels.mean()]).sum()
    assert score_model(repeat, BASE_RATE, None).log_loss[0] == pytest.approx(entropy, abs=0.02)


@needs_torch
@pytest.mark.slow
@pytest.mark.parametrize(
    ("alone", "linear", "flagged"),
    [(0.8, 0.75, BASE_RATE), (0.6, 0.5, LINEAR_ALONE), (0.5, 0.6, None)],
)
def test_the_warning_names_the_best_simple_model(table, monkeypatch, alone, linear, flagged):
    from colgame.federated.interactions.measure import HeldOutScore

    losses = {ALONE: alone, LINEAR_ALONE: linear, BASE_RATE: 0.7}
    monkeypatch.setattr(
        "colgame.federated.interactions.measure.score_model",
        lambda _, name, penalty: HeldOutScore([0.5] * 3, [losses.get(name, 0.4)] * 3, 1, 0.0),
    )
    result = colgame.interactions(table, partner_columns="theirs", models=(), repeats=1, jobs=1)
    simpler = result.partnership.simpler_alone
    assert (simpler and simpler.name) == flagged
    assert ("flatter" in str(result)) == bool(flagged)
    codes = [one["code"] for one in result.to_dict()["warnings"]]
    assert codes == ["weak-baseline"] * bool(flagged)
    if flagged:
        assert simpler.gain.mean == pytest.approx(1 - 0.4 / losses[flagged])


@needs_torch
@pytest.mark.slow
def test_the_command_runs_every_model_and_ablation(cli, table, tmp_path):
    picture, page = tmp_path / "pairs.svg", tmp_path / "page.html"
    outputs = "--plot", picture, "--report", page, "--audience", "partner"
    printed = cli.json("interactions", table, "--ablations", "--repeats", 1, *outputs)
    assert "OptInter reaches" in page.read_text()
    sizes = {model["name"]: model["parameters"]["mean"] for model in printed["models"]}
    assert list(sizes) == ["OptInter", *RIVALS, *ABLATIONS]
    assert sizes["FM, equal size"] == pytest.approx(sizes["OptInter"], rel=0.01)
    assert sizes["LR"] < sizes["Poly2"] < sizes["FNN"] < sizes["OptInter-M"]
    assert printed["positive"] == "yes"
    assert any("'yes', not 'no'. Change that with --positive" in note for note in printed["notes"])
    assert b"<svg" in picture.read_bytes()


@needs_torch
@pytest.mark.slow
def test_one_column_has_no_pairs_and_one_repeat_has_intervals(cli, table):
    text = cli.text(
        "interactions", table, "--ignore", "mine,theirs", "--models", "poly2", "--repeats", 1
    )
    assert "is within noise of Poly2" in text
    assert "pairs" not in text


def test_no_repeat_learns_from_any_repeats_test_rows():
    labels = (np.arange(400) % 20 == 0).astype(float)
    splits = [split_rows(labels, number, 5, seed=0) for number in range(5)]
    tested = np.concatenate([test for _, _, test in splits])
    assert len(set(tested)) == len(tested) == 100
    for train, validation, test in splits:
        assert sorted([*train, *validation, *tested]) == list(range(400))
        assert labels[test].any()
        assert labels[validation].any()


@needs_torch
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "lable"], "Did you mean 'label'?"),
        (["--label", "mine"], "--positive"),
        (["--partner-columns", "their"], "Did you mean 'theirs'?"),
        (["--partner-columns", "mine,other,theirs"], "every column"),
        (["--models", "depfm"], "Did you mean 'deepfm'?"),
        (["--repeats", "50"], "200 rows needed"),
        (["--repeats", "0"], "--repeats"),
        (["--plot", "pairs.txt"], "png"),
    ],
)
def test_bad_input_is_one_clear_message(cli, table, options, message):
    assert message in cli.error("interactions", table, *options)


def test_a_missing_extra_names_the_install_command(cli, table, monkeypatch):
    monkeypatch.setattr("colgame.common.extras.find_spec", lambda _: None)
    assert "[neural]" in cli.error("interactions", table)
