"""Coalitions with MOCHA and Kapuccino as the learner."""

import numpy as np
import polars as pl
import pytest

import colgame
from tests.game.coalitions.tables import means, same_deals


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Sites a and b follow one rule and c an unrelated one; none has rows enough alone."""
    random = np.random.default_rng(0)
    inputs, rules = random.normal(size=(3, 100, 12)), np.kron(np.eye(2), np.ones(6))[[0, 0, 1]]
    labels = np.einsum("srx,sx->sr", inputs, rules) + random.normal(0, 0.3, (3, 100))
    frame = pl.DataFrame(inputs.reshape(-1, 12)).with_columns(
        label=labels.ravel(), site=np.repeat(["a", "b", "c"], 100)
    )
    path = tmp_path_factory.mktemp("table") / "table.csv"
    frame.write_csv(path)
    return path


@pytest.mark.slow
def test_parties_with_one_rule_help_each_other_most(cli, table, tmp_path):
    flags = "--learner", "mocha", "--party-column", "site", "--train-rows", 10, "--repeats", 3
    result = cli.json("coalitions", table, *flags, "--out", tmp_path / "r.json")
    help = np.array(result["help"])
    assert min(help[0, 1], help[1, 0]) > max(0.05, help[2].max(), help[:, 2].max())
    assert cli.json("coalitions", tmp_path / "r.json") == result


@pytest.mark.slow
def test_two_parties_equal_the_curves_of_multitask(table):
    options = {"party_column": "site", "parties": "a,b", "train_rows": 10, "repeats": 1}
    curves = colgame.multitask(table, levels="0.5", **options).curves
    result = colgame.coalitions(table, learner="multitask", levels="0.5", **options)
    assert means(result.coalitions[-1].gains) == pytest.approx(curves.gains[:, 0, 0])
    same_deals(result.privacy_game, colgame.solve(curves))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--learner", "mocha"), "with --party-column"),
        (("--learner", "mocha", "--party-column", "site", "--epsilon", 3), "under suppression"),
        (("--learner", "kapuccino", "--split", "1:1"), "--split does not apply"),
        (("--party-column", "site", "--label", "label"), "--learner mocha|kapuccino|multitask"),
    ],
)
def test_options_of_the_other_kind_of_data_are_refused(cli, table, arguments, message):
    assert message in cli.error("coalitions", table, *arguments)
