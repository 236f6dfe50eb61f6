import io
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from colgame.common.intervals import Estimate
from colgame.curves.guarantee import Guarantee
from colgame.game.solve import solve
from colgame.planning.folder import solved_again
from colgame.report import curves as curves_report
from colgame.report import plan as plan_report
from colgame.report import solution as solution_report
from colgame.report.blocks import Caution, Lead
from colgame.report.numbers import amount, amount_interval, share
from colgame.report.terminal import show
from experiments.planted import curves_of
from experiments.published import PUBLISHED
from tests.report.plans import (
    AWKWARD_NAMES,
    LEVELS,
    lopsided,
    one_sided,
    plan_of,
    planted,
    unseen_plan,
    usual_plan,
)


def text(result):
    return " ".join(str(result).split())


def details(result):
    return " ".join(result.details().split())


def lead(result):
    report = plan_report if result.kind == "plan" else solution_report
    return next(block.text for block in report.describe(result) if isinstance(block, Lead))


@pytest.mark.parametrize(
    ("weight", "opening"),
    [
        (0, "Collaborate: both send unprotected data, and a gains 0.17% and b 0.31% in RMSE"),
        (0.18, "Collaborate: a sends at level 0.2 and b sends unprotected data"),
        (0.2, "Train alone: no deal pays every party."),
    ],
)
def test_a_bare_table_is_solved_as_it_stands(weight, opening):
    assert lead(solve(PUBLISHED, privacy_weight=weight)).startswith(opening)


def test_solve_follows_the_decision_with_the_game_as_given():
    said = text(solve(PUBLISHED, privacy_weight=0.1))
    assert said.startswith("Collaborate:")
    assert (
        "In the game as given, unbound parties settle on level 0.2 for both, gaining +0.14% and "
        "+0.22%. The Price of Privacy, the share of the unprotected gain that they lose, is 0.25."
    ) in said
    assert "contract to level 0.2, b would win 0.02 in utility; a would lose 0.05" in said
    assert "no telling how sure" in said


def test_only_one_figure_is_called_the_price_of_privacy():
    solution = solve(planted("exchange"), max_epsilon=5)
    assert solution.contract.price_of_privacy.mean < solution.price_of_privacy - 0.1
    [said] = re.findall(r"Price of Privacy\D*([\d.]+)", text(solution))
    assert said == f"{solution.price_of_privacy:.2f}"


def test_without_weights_the_break_even_is_given():
    said = text(solve(PUBLISHED))
    assert "it counts as the worth of a 0.1% gain" in said
    assert "below the worth of a 0.188% gain for each." in said
    assert "counts as" not in text(solve(PUBLISHED, privacy_weight=0.1))


def test_a_plans_break_even_covers_every_arrangement_that_may_be_recommended():
    plan = replace(usual_plan(), confirmation=None)
    joint, exchange, suppression = (one.solution.last_weight for one in plan.arrangements)
    assert suppression is None
    assert plan.last_weight == max(joint, exchange) > min(joint, exchange)


def test_repeats_are_not_suggested_in_vain():
    solution = solve(planted(top=0.007, spread=0.004, estimator_error=np.full((2, 4, 4), 0.004)))
    assert lead(solution).endswith("is within noise and may be no gain at all.")
    assert "A pilot measures what the real partner brings" in text(solution)
    assert "--repeats" not in text(solution)
    assert "noise" not in lead(solve(planted()))


def test_free_riding_is_named():
    said = text(solve(planted("exchange"), privacy_weight=0.1))
    assert "They ride free" in said
    assert "That is the highest level measured" in said
    assert "ride free" not in text(solve(PUBLISHED))


def test_no_deal_exists_differs_from_none_was_found():
    solution = solve(PUBLISHED, privacy_weight=0.2)
    assert "no deal exists between unbound parties" in text(solution)
    assert "found" not in text(solution)
    assert "None was found" in text(replace(solution, mixed_search="incomplete"))


def test_mixed_deals_the_smooth_fit_and_the_existence_condition_are_shown():
    said = text(solve(PUBLISHED, privacy_weight=0.02, smooth=True))
    assert "only with levels drawn by lot" in said
    assert "60%: no protection" in said
    assert "40%: level 0.2" in said
    assert "fitted smooth surface misses the gains by" in said
    assert "existence condition does not hold" in said


def test_a_party_without_a_task_is_paid():
    solution = solve(one_sided(), privacy_weight=0.1, accuracy_weight=100)
    assert "a payment from a to b" in lead(solution)
    assert "Gain, b" not in text(solution)
    assert lead(solve(one_sided(), privacy_weight=5)).startswith("Train alone")


def test_an_epsilon_that_is_only_assumed_is_said_to_be():
    assumed = "epsilon is taken to be 1 / level - 1"
    assert assumed in text(solve(planted(guarantees=None), max_epsilon=5))
    assert assumed not in text(solve(planted(), max_epsilon=5))


def test_a_price_that_other_equilibria_stretch_to_one_says_why():
    solution = solve(planted(), max_epsilon=5)
    assert "reaches 1" not in text(solution)
    assert "reaches 1" in text(replace(solution, price_interval=Estimate(0, 0, 1)))


def test_a_bare_table_names_the_side_payment_that_it_does_not_advise():
    solution = solve(PUBLISHED, privacy_weight=(0.3, 0), accuracy_weight=100)
    assert (solution.recommendation, solution.decision.payment) == ("alone", None)
    assert "with a side payment from b to a. It lies between" in text(solution)


def test_a_limit_that_no_level_meets_is_named():
    assert "(epsilon 0.1 or less)" in lead(solve(planted(), max_epsilon=0.1))


def test_a_warning_stands_above_the_verdict():
    curves = planted(provenance={"notes": ["A note.", "Warning: few items overlap."]})
    warning = Caution("Warning: few items overlap.")
    assert curves_report.describe(curves)[0] == warning
    assert solution_report.describe(solve(curves))[0] == warning
    plan = plan_of([curves], findings=curves.findings)
    assert plan_report.describe(plan)[0] == warning
    assert details(plan).count("few items") == details(plan).count("A note.") == 1


def test_curves_call_a_gain_within_noise_that():
    assert "within noise" in text(planted(top=0, spread=0.004))
    assert "within noise" not in text(planted())


def test_a_plan_reads_in_order_and_fits_80_columns():
    screen = usual_plan().details()
    parts = [
        "Collaborate:",
        "This is a planted",
        "> Protected",
        "Nobody pays",
        "From each side",
        "colgame pilot open",
        "> Values",
        "When it was chosen",
        "Assumptions",
    ]
    places = [screen.index(part) for part in parts]
    assert places[0] == 0
    assert places == sorted(places)
    assert screen.index("bounded-dp, exchange") < screen.index("Unranked") < screen.index("suppr")
    assert max(len(one) for one in screen.splitlines() if not one.startswith("colgame")) <= 80
    assert len(screen.splitlines()) <= 85


@pytest.mark.parametrize(
    ("fresh", "margin", "opening"),
    [
        (-0.002, 0.001, "Train alone: the deal that looked best did not pay"),
        (0.0005, 0.0001, "Train alone: the deal that looked best"),  # under the privacy cost
        (0.004, 0.005, "Do not sign yet"),
    ],
)
def test_a_confirmation_that_fails_is_the_verdict(fresh, margin, opening):
    plan = plan_of([planted()], fresh=fresh, margin=margin)
    assert lead(plan).startswith(opening)
    assert "Collaborate" not in details(plan)


def test_after_a_failed_confirmation_no_other_deal_is_advised():
    plan = usual_plan(fresh=-0.002)
    assert {one.solution.recommendation for one in plan.arrangements} == {"alone"}
    assert solved_again(plan, max_epsilon=2).decision.reason == "others-failed"
    assert not any(one.deal for one in plan.what_if(10)[1])


def test_the_screen_names_only_the_segments_that_lose():
    plan = plan_of([planted()])
    segments = {**plan.confirmation.segments, "light users": (Estimate(0.01), Estimate(-0.01))}
    said = details(replace(plan, confirmation=replace(plan.confirmation, segments=segments)))
    assert "measured again, on 5 new splits" in said
    assert "light users +1.00% -1.00%" in said
    assert "rare items" not in said
    assert "NDCG" not in said


def test_a_plan_without_an_eligible_arrangement_recommends_none():
    plan = plan_of([planted(mechanism="suppression")])
    assert lead(plan).startswith("Train alone: nothing that was measured protects values")
    assert "Only --protect none allows raw data" in text(plan)


def test_an_unseen_partner_has_the_range_of_sizes_and_the_pessimistic_case():
    plan = unseen_plan()
    rows = [line.split("  ")[0] for line in plan.details().splitlines() if "x yours" in line]
    assert rows == ["0.5 x yours", "1 x yours", "1 x yours, pessimistic", "2 x yours"]
    assert "In the pessimistic case, no deal is advised." in text(plan)
    assert "How many ratings it has." in details(plan)


def test_names_stay_text_on_a_terminal():
    screen = str(solve(planted(parties=AWKWARD_NAMES)))
    assert "[red]" in screen
    assert "\x1b" not in screen


def test_a_terminal_that_lacks_a_letter_gets_an_escape():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    show([Lead("Pej\u00f3")], Console(file=stream))
    assert stream.buffer.getvalue() == b"Pej\\xf3\n"


def test_parties_with_one_name_can_be_told_apart():
    assert "x (1) gains" in lead(solve(planted(parties=("x", "x"))))


@pytest.mark.parametrize("levels", [([0.2], [0.3]), ([0], [0, 0.5]), LEVELS])
@pytest.mark.parametrize("gain", [-0.01, 0, 0.01])
def test_odd_grids_are_described_without_nan(levels, gain):
    curves = curves_of(np.full((2, *map(len, levels)), gain), levels)
    promises = tuple(tuple(Guarantee(3, unit="value") for _ in own) for own in levels)
    plan = plan_of([replace(curves, guarantees=promises)])
    for result in (curves, solve(curves, mixed=True), plan):
        assert not {"nan", "inf", "None"} & set(
            text(result).replace("None (", "").replace(",", " ").split()
        )


@pytest.mark.slow
def test_describing_loads_nothing_heavy(tmp_path):
    script = (
        "import sys, colgame; print(colgame.solve(sys.argv[1]));"
        "assert not {'matplotlib', 'polars', 'numba', 'jinja2'} & set(sys.modules)"
    )
    path = planted().save(tmp_path / "curves.json")
    subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)


def test_numbers():
    assert [amount(n) for n in (0.12345, 1e-17, 999.7, 25000.4)] == [
        "0.123",
        "0",
        "1,000",
        "25,000",
    ]
    assert amount_interval(Estimate(1.93, 1.77, 2.1)) == "1.93 (1.77 to 2.10)"
    assert [share(part) for part in (0, 0.002, 0.998, 1)] == ["0%", "0.2%", "99.8%", "100%"]


def test_the_headline_names_whose_gain_is_within_noise():
    said = lead(solve(lopsided(0.02, 0.005), same_level=True, privacy_weight=0.8))
    assert "which for party 2 is within noise" in said
