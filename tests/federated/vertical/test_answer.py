"""The words of ``colgame vertical``, on made-up errors: nothing is trained."""

import io
import math

import numpy as np
import polars as pl
import pytest
from rich.console import Console

import colgame
from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.curves.sampling import curves_scores
from colgame.data.read_table import read_table
from colgame.evaluation.metrics import LOG_LOSS
from colgame.evaluation.user_groups import GROUPS
from colgame.federated.vertical.levels import limit_findings, read_ladders
from colgame.federated.vertical.partnership import Columns, deal_table
from colgame.federated.vertical.results import summarise
from colgame.federated.vertical.trial import MethodRun, size_findings, table_trial
from colgame.planning.vertical import FreshGains, Vertical, vertical_decision
from colgame.report.terminal import show
from colgame.report.vertical import describe

SPREAD = np.array([0.995, 1.0, 1.005])  # of the errors over three repeats
FRESH = {
    "holds": Estimate(0.2, 0.1, 0.3),
    "unclear": Estimate(0.2, 0, 0.4),
    "fails": Estimate(0, 0, 0),
}


def partnership(rows=400, **roles):
    numbers = np.random.default_rng(0).normal(size=(3, rows))
    frame = pl.DataFrame({"a": numbers[0], "b": numbers[1], "label": numbers[2] > 0})
    table = read_table(frame.with_columns(other=numbers[0] > 0))
    dealt = {"partner_columns": ["b"], "overlap": 0.5, "skew": 0, "seed": 0}
    return deal_table(table, Columns("label", **roles), **dealt)


def runs(role, errors, fell_back=None):
    return [
        MethodRun(role, error, scores, scores, 12.3, 12.3e6, True, fell_back, 0 * scores[0])
        for error in errors
        for scores in [np.full((3, 1 + GROUPS), error)]
    ]


def result_of(standing=None, *, own=0.8, partner=math.nan, noise=1, findings=()):
    """``own`` and ``partner`` are errors together, against 1 alone; ``noise`` widens the game's."""
    found = {
        "best-alone": runs("alone", np.ones(3)),
        "zero-fill": runs("federated", own * SPREAD, (False, True)),
        "self-training": runs("federated", own * SPREAD, (True, True)),
        "zero-fill, shuffled": runs("control", np.ones(3)),
    }
    roles = {} if math.isnan(partner) else {"partner_label": "other"}
    ladders = read_ladders(partnership(**roles), (None, None), (None, None), 5)
    alone = np.ones((3, 1 + GROUPS, 2)) * [1, partner / partner]
    errors = SPREAD[:, None, None] ** noise * [own, partner] * alone
    curves = Curves(
        parties=("label holder", "partner"),
        mechanisms=tuple(ladder.mechanism.name for ladder in ladders),
        protocol="vertical",
        metric=LOG_LOSS.name,
        levels=tuple(np.array(ladder.levels) for ladder in ladders),
        **curves_scores(alone, errors[..., None, None] * np.ones((3, 3))),
        guarantees=tuple(ladder.guarantees for ladder in ladders),
    )
    solution, fresh = colgame.solve(curves, max_epsilon=5), None
    if standing and solution.decision.deal:
        gains = (FRESH[standing],) * 2
        solution = solution.confirmed(solution.decision.deal, gains)
        fresh = FreshGains((1 / 6, 1 / 6), 3, gains, standing)
    standings = summarise(found, LOG_LOSS)
    decision = vertical_decision(partnership(**roles), standings, solution, findings)
    return Vertical(decision, standings, "label", "true", 320, 160, solution, findings, fresh)


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("standing", "advice", "opening"),
    [
        ("holds", "collaborate", "Collaborate, with a payment from label holder to partner"),
        ("unclear", "unclear", "Do not sign yet"),
        ("fails", "alone", "Train alone"),
    ],
)
def test_the_new_splits_give_the_one_verdict(standing, advice, opening):
    result = result_of(standing)
    text = said(result)
    assert result.advice == advice
    assert text.startswith(opening)
    assert ("Collaborate" in text) == ("The payment is" in text) == (standing == "holds")
    assert (result.to_dict()["solution"]["recommendation"] == "alone") == (standing != "holds")


def test_suspect_data_is_not_advised_on():
    leak = Finding("label-leak", "b gives the label away.", "serious")
    result = result_of("holds", findings=(leak,))
    assert "Do not sign yet: the data is suspect" in said(result)
    assert result.to_dict()["advice"] == "unclear"


def test_with_two_labels_features_cross_unprotected_so_no_deal_is_advised():
    result = result_of("holds", partner=0.7)
    assert result.decision.reason == "nothing-allowed"
    assert "features cross unprotected" in said(result)
    assert "features cross unprotected" not in said(result_of("holds"))


def test_a_gain_for_the_partner_alone_is_not_passed_over():
    assert "But partner gains +30.00%" in said(result_of(own=1, partner=0.7))
    assert "But partner" not in said(result_of(own=1, partner=1))


def test_tables_fit_80_columns_and_mark_what_always_fell_back():
    console = Console(file=io.StringIO(), width=80, force_terminal=True, color_system=None)
    result = result_of("holds", noise=60)
    show(describe(result), console)
    gain = f"+20.00% ±{20 - 100 * result.standings['zero-fill'].scores['all'].gain.low:.2f}"
    lines = [" ".join(line.split()) for line in console.file.getvalue().splitlines()]
    assert f"zero-fill {gain} 12.3 s 12.3 MB yes" in lines
    assert f"self-training † {gain} 12.3 s 12.3 MB yes" in lines
    assert "zero-fill best-alone +0.00% ±0.00 0 of 3 3 of 3" in lines
    [row] = [line for line in lines if line.startswith("no protection")]
    assert row.startswith(f"no protection {gain}")
    assert row.count("±") == 3


@pytest.mark.parametrize(
    ("mechanism", "levels", "limit", "remedy"),
    [
        ("withholding", None, 5, "epsilon 5. The mechanism score-response would."),
        (None, 0.1, 5, "epsilon 5. Higher levels would; epsilon is 1/level - 1."),
        (None, None, 0.05, "epsilon 0.05. No mechanism does for features below epsilon 0.111."),
    ],
)
def test_the_remedy_for_an_unmet_limit_works_and_reads_on_a_page(mechanism, levels, limit, remedy):
    dealt = partnership()
    ladders = read_ladders(dealt, (None, mechanism), (None, levels), limit)
    playable = [[one.epsilon <= limit * 1.001 for one in side.guarantees] for side in ladders]
    [finding] = limit_findings(dealt, ladders, playable, limit)
    assert finding.message.endswith(remedy)


@pytest.mark.parametrize(("labelled", "warned"), [(1, []), (0.5, ["few-validation-rows"])])
def test_few_validation_rows_get_a_warning(labelled, warned):
    dealt = partnership()
    problem = table_trial(dealt, labelled, 0, 0).problem
    assert [one.code for one in size_findings(dealt, problem)] == warned
