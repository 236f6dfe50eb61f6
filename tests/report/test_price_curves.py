"""The Price of Privacy over weights and epsilon: its frame, its resamples and its pictures."""

import math
from dataclasses import replace
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest
from matplotlib.transforms import Bbox

from colgame import ColgameError
from colgame.api.plot import plot
from colgame.common.intervals import Estimate
from colgame.game.deals import ends_of, with_gains
from colgame.game.resampling import errors_of
from colgame.game.solve import solve
from colgame.planning.folder import solved_again
from colgame.report.canvas import picture_bytes
from experiments.planted import curves_of
from experiments.published import PUBLISHED
from tests.report.plans import attacked, lopsided, plan_of, planted, unseen_plan, usual_plan

PRICES = "price-of-privacy", "price-by-epsilon", "price-map"


def test_a_sweep_is_what_solving_again_gives():
    plan = usual_plan()
    rows = plan.sweep([0, 0.9, 5], "0.1,9").to_dicts()
    assert len({row["recommendation"] for row in rows}) >= 3
    assert len(rows) == 6
    for row in rows:
        weights = row["privacy_weight_1"], row["privacy_weight_2"]
        decision = solved_again(plan, privacy_weight=weights).decision
        paid = decision.payment
        assert row["verdict"] == decision.verdict
        assert [row["epsilon_1"], row["epsilon_2"]] == [one.epsilon for one in decision.parties]
        assert row["payment_1_to_2"] == (0 if not paid else -paid.fair if paid.payer else paid.fair)
        game = solve(plan.featured.curves, privacy_weight=weights)
        assert row["price_of_privacy"] == pytest.approx(game.price_of_privacy)


def test_by_default_it_runs_until_no_resample_deals():
    frame = solve(planted()).sweep()
    assert frame["privacy_weight_1"].equals(frame["privacy_weight_2"])
    assert frame["recommended_price_mean"][0] < 0.9
    assert frame["recommended_price_mean"][-1] == frame["price_of_privacy_mean"][-1] == 1


def test_a_table_without_intervals_has_no_band():
    frame = solve(PUBLISHED).sweep([0.1])
    assert frame.select("price_of_privacy", "price_of_privacy_mean", "epsilon_1").row(0) == (
        pytest.approx(0.25),
        None,
        None,
    )


@pytest.mark.parametrize("weights", [[-1], "x", [math.inf], [math.nan], [], range(400)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ColgameError, match="sweep"):
        solve(PUBLISHED).sweep(weights, weights)


def test_the_mean_over_resamples_follows_the_normal_curve_through_the_jump():
    """With one level, each takes part up to 100 times its gain, and the price is 0 or 1."""
    gains = np.zeros((40, 2, 1, 1)) + 0.5
    gains[:, 0, 0, 0] = 0.2 + 0.1 * np.tile([-1, 1], 20)
    frame = solve(curves_of(gains, ([0], [0]))).sweep([16, 18.5, 20, 21.5, 24])
    gain = NormalDist(20, 10 / math.sqrt(39))
    expected = [gain.cdf(weight) for weight in frame["privacy_weight_1"]]
    assert frame["price_of_privacy_mean"].to_list() == pytest.approx(expected, abs=0.1)
    assert frame.select("price_of_privacy_low", "price_of_privacy_high").row(2) == (0, 1)
    # The decision wants the low end, so it jumps two standard errors earlier.
    assert frame["recommended_price_mean"][0] == pytest.approx(gain.cdf(16 + 3.24), abs=0.1)


@pytest.mark.parametrize("protocol", ["joint", "exchange"])
def test_each_resample_is_judged_by_the_decisions_own_rule(protocol):
    plan = plan_of([planted(protocol, spread=0.003)], margin=0.006, rivalry=10, fixed_cost=0.05)
    negotiation, weights = plan.negotiation, np.linspace([0, 0.1], [1.5, 0.8], 12)
    errors = errors_of([plan.featured.curves], negotiation.games, seed=0)
    at_once = replace(negotiation, errors=errors).rulings(np.tile(weights, (errors.count, 1, 1)))
    assert negotiation.fresh
    assert len(np.unique(at_once.reasons[:15])) > 2

    def moved(deal, resample, again=False):
        each = zip(deal.parts, errors.of(deal, again=again)[resample, 0], strict=True)
        gains = [Estimate(*(end + error for end in ends_of(part.gain))) for part, error in each]
        return with_gains(deal, gains, negotiation.games[0].terms)

    for resample in range(15):
        deals = [moved(one, resample) for one in negotiation.deals]
        fresh = [moved(one, resample, again=True) for one in negotiation.fresh]
        by_hand = replace(negotiation, deals=deals, fresh=fresh).rulings(weights)
        assert by_hand.reasons.tolist() == at_once.reasons[resample].tolist()
        assert by_hand.deals.tolist() == at_once.deals[resample].tolist()


def test_an_outcome_shows_its_epsilons():
    solution = solve(planted(), max_epsilon=5)
    assert "epsilons=(5.0, 5.0)" in repr(solution.contract)
    assert solution.to_dict()["contract"]["epsilons"] == [5, 5]
    assert solution.to_frame().row(0, named=True)["epsilon_1"] == 5
    assert solve(lopsided(0.2, -0.001)).recommended.epsilons == (None, 10)


def test_the_price_against_epsilon_is_each_outcomes():
    solution = solve(planted())
    rows = plot(solution, kind="price-by-epsilon").to_dict()["rows"][:4]
    assert [row["epsilon"] for row in rows] == [None, 5, 3, 1]
    for step, row in enumerate(rows):
        price = solution.outcome((step, step)).price_of_privacy
        shown = [row[f"price_of_privacy{end}"] for end in ("", "_low", "_high")]
        assert shown == pytest.approx([price.mean, price.low, price.high])


def test_the_plot_names_the_levels_and_marks_the_plans_break_even():
    plan = usual_plan(privacy_weight=0.4)
    panel = plot(plan, kind="price-of-privacy").figure.axes[0]
    names = [one.get_text() for one in panel.texts]
    assert (names[0], names[-1]) == ("epsilon 3", "no deal")
    marks = {line.get_label(): line.get_xdata()[0] for line in panel.lines}
    assert marks["you are here: 0.4"] == 0.4
    assert marks[f"no deal is advised beyond {plan.last_weight:.3g}"] == plan.last_weight


@pytest.mark.slow
@pytest.mark.parametrize("size", [None, "8.4cm"])
@pytest.mark.parametrize("kind", PRICES)
def test_no_line_crosses_a_label_and_no_label_another(kind, size):
    plans = usual_plan(privacy_weight=0.4), unseen_plan(), plan_of([attacked(planted(top=-0.01))])
    for source in (*plans, PUBLISHED):
        figure = plot(source, kind=kind, size=size).figure
        picture_bytes(figure, "png")
        for panel in figure.axes:
            boxes = [one.get_window_extent() for one in panel.texts if one.get_text()]
            assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
            grid = [one for one in panel.get_ygridlines() if one.get_visible()]
            for line in (*panel.lines, *grid):
                path = line.get_transform().transform_path(line.get_path())
                if len(path) and np.isfinite(path.vertices).all():
                    assert not any(path.intersects_bbox(Bbox(box), filled=False) for box in boxes)
