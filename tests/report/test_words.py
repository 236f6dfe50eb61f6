import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from colgame.common.intervals import Estimate
from colgame.game.solve import solve
from colgame.report import curves as curves_report
from colgame.report import plan as plan_report
from colgame.report import solution as solution_report
from colgame.report.blocks import Caution, Lead
from colgame.report.numbers import amount, amount_interval, share
from colgame.report.terminal import show
from colgame.report.words.protection import exposure
from experiments.planted import curves_of
from experiments.published import PUBLISHED
from tests.report.plans import (
    AWKWARD_NAMES,
    LEVELS,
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
    ("weight", "recommendation", "opening"),
    [
        (0, "collaborate", "Unprotected sharing pays only if you may hand over raw data"),
        (0.18, "contract", "Sharing with little protection pays only if "),
        (
            0.2,
            "alone",
            "Train alone: sharing would pay only if handing over raw data cost each side no more "
            "than a gain of 0.188%.",
        ),
    ],
)
def test_the_verdict_comes_first_and_agrees_with_the_json(weight, recommendation, opening):
    solution = solve(PUBLISHED, privacy_weight=weight)
    assert solution.to_dict()["recommendation"] == recommendation
    assert text(solution).startswith(opening)


def test_the_published_example_in_words():
    said = text(solve(PUBLISHED, privacy_weight=0.1))
    assert "error falls by 0.17% for a and by 0.31% for b." in said
    assert "they settle on level 0.2 for both, gaining +0.14% and +0.22%" in said
    assert "the share of the unprotected gain that is lost, is then 0.25" in said
    assert "moving to level 0.2, b would win 0.02 in utility; a would lose 0.05" in said
    assert "no telling how sure" in said


def test_without_weights_the_headline_has_the_break_even():
    said = lead(solve(PUBLISHED))
    assert "the worth of a gain of 0.1% is assumed" in said
    assert "more than a gain of 0.188%." in said
    assert "assumed" not in text(solve(PUBLISHED, privacy_weight=0.1))


def test_a_plans_break_even_covers_every_arrangement_that_may_be_recommended():
    plan = usual_plan()
    ends = [one.solution.shared_break_even.contract[-1][1] for one in plan.arrangements]
    assert ends[0] < ends[2]
    assert ends[0] != ends[1]
    assert f"each side more than a gain of {amount(max(ends[:2]))}%" in text(plan)
    assert f"up to {amount(max(ends[:2]))}" in details(plan).split("both alike")[1]


def test_within_noise_is_the_first_sentence_and_suggests_no_repeats_in_vain():
    solution = solve(planted(top=0.002, spread=0.004))
    first = lead(solution).split(". ")[0]
    assert "within noise" in first
    assert not solution.stability.settles
    assert "--repeats" not in first
    assert "for a (within noise)" in lead(solution)
    assert "noise" not in lead(solve(planted()))


def test_doubt_about_the_contract_alone_does_not_cast_doubt_on_taking_part():
    solution = solve(planted())
    unsure = replace(solution.stability, within_noise=True, suggested_repeats=10)
    doubted = replace(solution, stability=unsure)
    assert "noise" not in lead(doubted)
    assert "Whether the terms need enforcing is within noise" in text(doubted)


def test_free_riding_calls_for_enforcement():
    said = text(solve(planted("exchange"), privacy_weight=0.1))
    assert "must be enforced to stop free riding" in said
    assert "The deal lies at the highest level measured" in said
    assert "free riding" not in text(solve(PUBLISHED))


def test_no_deal_exists_differs_from_none_was_found():
    solution = solve(PUBLISHED, privacy_weight=0.2)
    assert "no deal exists on the measured levels" in text(solution)
    assert "found" not in text(solution)
    assert "None was found" in text(replace(solution, mixed_search="incomplete"))


def test_mixed_deals_the_smooth_fit_and_the_existence_condition_are_shown():
    said = text(solve(PUBLISHED, privacy_weight=0.02, smooth=True))
    assert "only with levels drawn by lot" in said
    assert "60%: no protection" in said
    assert "40%: level 0.2" in said
    assert "fitted smooth surface misses the gains by" in said
    assert "existence condition does not hold" in said


def test_a_one_sided_game_leads_with_the_payment():
    solution = solve(one_sided(), privacy_weight=0.1, accuracy_weight=100)
    assert "a payment from a to b" in lead(solution)
    assert f"between 0.1 and {amount(solution.side_payment.high)} suits both" in lead(solution)
    assert "Without a payment the recommendation is: train alone" in text(solution)
    assert "Gain, b" not in text(solution)
    assert lead(solve(one_sided(), privacy_weight=5)).startswith("Train alone: no payment works")
    assert lead(solve(one_sided(), privacy_weight=0.757)).startswith("Whether any payment works")


def test_a_one_sided_game_blames_payments_only_where_they_are_the_obstacle():
    indifferent = solve(one_sided(), privacy_weight=0, accuracy_weight=0)
    assert indifferent.recommendation == "collaborate"
    assert "Train alone" not in lead(indifferent)
    assert "payment" not in lead(solve(one_sided(), max_epsilon=0.1))


def test_a_release_that_its_receiver_never_used_may_be_dropped():
    both = planted("exchange")
    together = both.together.copy()
    together[:, 1] = both.alone[:, 1, None, None]
    from_a, from_b = exposure(replace(both, together=together), (1, 1))
    assert from_a.endswith("It was of no use to b, so you may agree to drop it.")
    assert "no use" not in from_b + "".join(exposure(both, (1, 1)))


def test_an_epsilon_that_is_only_assumed_is_said_to_be():
    assumed = "epsilon is taken to be 1 / level - 1"
    assert assumed in text(solve(planted(guarantees=None), max_epsilon=5))
    assert assumed not in text(solve(planted(), max_epsilon=5))


def test_a_price_that_other_equilibria_stretch_to_one_says_why():
    solution = solve(planted(), max_epsilon=5)
    assert "reaches 1" not in text(solution)
    assert "reaches 1" in text(replace(solution, price_interval=Estimate(0, 0, 1)))


def test_a_side_payment_is_offered_where_only_one_side_would_sign():
    plan = plan_of([planted()], privacy_weight=(2, 0.1), fixed_cost=(0.5, 0))
    assert plan.recommended is None
    assert "with a side payment from b to a. If 1% is worth the same" in text(plan)


def test_a_limit_that_no_level_meets_is_named():
    assert "guarantees the limit of epsilon 0.1" in text(solve(planted(), max_epsilon=0.1))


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
        "This is a planted",
        "> None",
        "pays only",
        "partner would see",
        "As measured",
        "Assumptions",
    ]
    places = [screen.index(part) for part in parts]
    assert places[0] == 0
    assert places == sorted(places)
    assert screen.index("bounded-dp, exchange") < screen.index("Unranked") < screen.index("suppr")
    assert max(map(len, screen.splitlines())) <= 80
    assert len(screen.splitlines()) <= 65


def test_advice_without_protection_says_so_beside_the_protected_alternative():
    said = details(usual_plan())
    assert "Shared without protection (joint protocol)" in said
    assert "Nothing is guaranteed for either side" in said
    protected = usual_plan(max_epsilon=5)
    gain = protected.featured.solution.recommended.gains[0].mean
    assert f"Error falls by {gain:.2%} for a" in said.split("With that limit")[1]
    assert "Nothing is guaranteed" not in details(protected)
    assert "(epsilon 5): noisy ratings. Not protected: which items were rated." in text(protected)


@pytest.mark.parametrize(
    ("fresh", "margin", "doubt"),
    [
        (-0.002, 0.001, "does not hold on 5 new splits of the same data"),
        (0.0005, 0.0001, "does not hold on 5 new splits"),  # a gain, but under the privacy cost
        (0.004, 0.005, "It is not confirmed"),
    ],
)
def test_a_confirmation_that_fails_is_part_of_the_verdict(fresh, margin, doubt):
    plan = plan_of([planted()], fresh=fresh, margin=margin)
    assert doubt in lead(plan)
    assert "is confirmed" not in details(plan)


def test_the_screen_names_only_the_segments_that_lose():
    plan = plan_of([planted()])
    segments = {**plan.confirmation.segments, "light users": (Estimate(0.01), Estimate(-0.01))}
    said = details(replace(plan, confirmation=replace(plan.confirmation, segments=segments)))
    assert "The gain is confirmed on 5 new splits of the same data." in said
    assert "light users +1.00% -1.00%" in said
    assert "rare items" not in said
    assert "NDCG" not in said


def test_a_plan_without_an_eligible_arrangement_recommends_none():
    plan = plan_of([planted(mechanism="suppression")])
    assert lead(plan).startswith("Train alone: nothing that was measured protects a rating's value")
    assert "no data is shared" in details(plan)


def test_an_unseen_partner_has_the_range_of_sizes_and_the_pessimistic_case():
    plan = unseen_plan()
    rows = [line.split("  ")[0] for line in plan.details().splitlines() if "x yours" in line]
    assert rows == ["0.5 x yours", "1 x yours", "1 x yours, pessimistic", "2 x yours"]
    assert "In the pessimistic case, training alone is better." in lead(plan)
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
    assert "for x (1) and by" in lead(solve(planted(parties=("x", "x"))))


@pytest.mark.parametrize("levels", [([0.2], [0.3]), ([0], [0, 0.5]), LEVELS])
@pytest.mark.parametrize("gain", [-0.01, 0, 0.01])
def test_odd_grids_are_described_without_nan(levels, gain):
    curves = curves_of(np.full((2, *map(len, levels)), gain), levels)
    for result in (curves, solve(curves, mixed=True), plan_of([curves])):
        assert not {"nan", "inf", "None"} & set(text(result).replace(",", " ").split())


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
