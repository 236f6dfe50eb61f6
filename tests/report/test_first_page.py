"""The picture, the odds, the doubts and the next step, on the first screen and the first page."""

import io
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

import colgame
from colgame.common.intervals import Estimate
from colgame.curves.baselines import ListScores
from colgame.curves.risk import Risk
from colgame.game.deals import NOTHING
from colgame.game.solve import solve
from colgame.planning.result import StrongCheck, decided
from colgame.report.blocks import Chart, Command, Facts, Lead
from colgame.report.page import for_partner
from colgame.report.plan import brief, describe
from colgame.report.terminal import show
from colgame.report.words.checks import gain_grid
from tests.report.plans import attacked, lopsided, plan_of, planted
from tests.report.test_one_decision import flat
from tests.report.test_page import no_picture, without_pictures
from tests.report.test_words import lead, text

EARLY = "2024-01-01", "2024-02-29"


def shop_plan(command="colgame plan orders.csv", **options):
    """Party 1 gains 20% at first, and 15% when that is measured again."""
    curves = lopsided(0.2, -0.001)
    about = {**curves.provenance, "popularity": [0.5, 0.25], "period": EARLY}
    membership = {"membership": (np.array([1, 0.6]),) * 2}
    curves = replace(curves, provenance=about, risk=Risk(membership))
    return replace(plan_of([curves], **{"fresh": 0.15, "margin": 0.05} | options), command=command)


def bars(plan, party=0):
    [chart] = [one for one in describe(plan) if isinstance(one, Chart)]
    return {bar.label: bar for bar in chart.groups[party][1]}


def test_it_runs_from_the_decision_through_the_picture_to_the_next_step():
    plan = replace(shop_plan(), preface="")
    blocks = describe(plan)
    assert [type(one) for one in blocks] == [Lead, Chart, Facts, Command]
    assert list(blocks[2].rows) == ["Price", "Risk", "How sure", "Next"]
    page = without_pictures(plan).split("<article")[1].split("</article>")[0]
    places = [page.index(one) for one in (plan.decision.headline, "<svg", "Risk", "pilot open")]
    assert places == sorted(places)


def test_the_picture_has_bestsellers_alone_the_deal_and_the_ceiling():
    small, large = (bars(shop_plan(), party) for party in (0, 1))
    assert [(label, bar.score, bar.figure) for label, bar in small.items()] == [
        ("Bestsellers", "0.5000", "-50.0%"),
        ("Alone", "1.0000", ""),
        ("Protected, epsilon 10", "1.1500", "+15.0% (10.0 to 20.0)"),
        ("Raw data (ceiling)", "1.2000", "+20.0% (18.8 to 21.2)"),
    ]
    assert large["Protected, epsilon 10"].figure == "no gain, as it receives nothing"
    assert large["Raw data (ceiling)"].figure.endswith("maybe nothing")


def test_bars_are_as_long_as_their_scores():
    widths = re.findall(r'<rect x="0.00%"[^>]*width="([\d.]+)%', without_pictures(shop_plan()))
    bestsellers, *others = map(float, widths[:4])
    assert [one / bestsellers for one in others] == pytest.approx([2, 2.3, 2.4], abs=0.01)


def test_every_bar_is_of_the_period_on_which_the_deal_was_measured_again():
    plan = shop_plan()
    later = ListScores((0.5, 0.25), (2.0, 2.0), None, ("2024-03-01", "2024-04-30"))
    fresh = replace(plan.confirmation, scores=later, ceiling=(Estimate(0.5, 0.4, 0.6),) * 2)
    plan = decided(replace(plan, confirmation=fresh))
    assert [bar.score for bar in bars(plan).values()] == ["0.5000", "2.0000", "2.3000", "3.0000"]
    raw, *_, advised = colgame.plot(plan, kind="gain-kept").to_frame()["kept"]
    swept = plan.sweep(0.1)["recommended_price"].item()
    assert [raw, advised, 1 - swept, plan.choices[2].kept] == pytest.approx([1, 0.15, 0.15, 0.15])


def test_on_ratings_the_free_gain_is_that_of_a_better_model():
    plan = plan_of([planted()])
    gains = (Estimate(0.04, 0.03, 0.05),) * 2
    check = StrongCheck(
        **vars(plan.proposal), repeats=3, better_model=gains, partner=None, retrained=True
    )
    assert bars(replace(plan, strong_check=check))["Better model, alone"].gain == gains[0]


def test_a_terminal_without_block_letters_still_gets_bars():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    show(describe(shop_plan()), Console(file=stream))
    assert re.search(rb"epsilon 10 #+-+ ", stream.buffer.getvalue())


def test_risk_is_said_only_in_odds():
    plan = shop_plan()
    for shown in (plan.details(), without_pictures(plan), for_partner.plan_page(plan, no_picture)):
        assert "is right 80 times in 100, where a coin gets 50" in flat(shown)
        assert not re.search(
            r"\b0\.60?\b(?!rem|em)|22,026|% of the time", shown.split("<script")[0]
        )


def test_a_guess_at_ratings_is_set_against_a_blind_one():
    curves = attacked(planted())
    curves = replace(curves, risk=replace(curves.risk, baselines={"values": np.array([0.4, 0.4])}))
    said = text(plan_of([curves]))  # 0.4 + 0.6 * 0.7, and at most 0.4 + 0.6 * 0.87
    assert (
        "right 82 times in 100, where a blind guess gets 40 (the guarantee allows at most 93)"
        in said
    )


def test_without_attacks_the_guarantee_gives_the_odds():
    assert "right at most 96 times in 100" in text(solve(planted()))  # e^3 / (1 + e^3) is 0.9526


def test_a_clear_gain_that_may_not_cover_its_cost_is_not_called_noise():
    costly = shop_plan(privacy_weight=14, value_per_percent=1, currency="EUR")
    assert lead(costly).endswith("which is clear but at its low end would not cover the costs.")
    assert "worth 15 EUR (10 to 20) to party 1" in text(costly)
    assert "If it were signed, from party 2: noisy counts" in text(costly)
    assert lead(shop_plan(margin=0.2)).endswith("within noise and may be no gain at all.")


@pytest.mark.parametrize(
    ("given", "start", "end"),
    [
        ("orders.csv --split 1:8", "orders.csv --site site --name YOUR_NAME", ""),
        ("shops/ash.csv.gz birch.csv --seed 3", "shops/ash.csv.gz --site site --name ash", ""),
        ("a.csv b.csv --names 'Ash & Co,Birch'", "a.csv --site site --name 'Ash & Co'", ""),
        ("'$(x) y.csv'", "'$(x) y.csv' --site site --name YOUR_NAME", ""),
        ("-x.csv", "./-x.csv --site site --name YOUR_NAME", ""),
        ("FILE", "YOUR_FILE --site site --name YOUR_NAME", ""),
        ("both.csv --party-column shop", "YOUR_FILE --site site --name YOUR_NAME", ""),
        ("'unclosed", "YOUR_FILE --site site --name YOUR_NAME", ""),
        (
            "a.csv --user-column 'e mail' --no-header",
            "a.csv --site site --name YOUR_NAME",
            " --no-header --user-column 'e mail'",
        ),
    ],
)
def test_the_pilots_command_reads_ones_own_file_as_the_plan_did(given, start, end):
    command = brief(shop_plan(f"colgame plan {given}")).step.command
    assert command == f"colgame pilot open {start} --max-epsilon 10{end} --out my.card"


def test_no_pilot_follows_an_example_a_refusal_or_raw_data():
    assert brief(shop_plan("colgame plan")).step.command == "colgame plan YOUR_FILE --out plan"
    assert not brief(shop_plan(privacy_weight=99)).step.command
    assert not brief(plan_of([planted()], protect="none")).step.command
    assert "pilot open" not in for_partner.plan_page(shop_plan(), no_picture)


@pytest.mark.slow
def test_the_pilots_command_runs_as_it_is_shown(
    cli, small_ratings, write_ratings, tmp_path, monkeypatch
):
    pytest.importorskip("nacl")
    monkeypatch.chdir(tmp_path)
    file = write_ratings(small_ratings, "our 'stars'.csv")
    plan = plan_of([planted()], value_per_percent=100, currency="EUR")
    plan = replace(plan, command=shlex.join(["colgame", "plan", str(file), "--scale", "1:5"]))
    cli.text(*shlex.split(str(plan).splitlines()[-1])[1:])
    assert (tmp_path / "my.card").exists()


def test_a_party_that_receives_nothing_has_no_second_measurement():
    plan = plan_of([planted("exchange")])
    gains = Estimate(0.012, 0.011, 0.013), Estimate(0.0001, -0.02, 0.0202)
    plan = decided(replace(plan, confirmation=replace(plan.confirmation, gains=gains)))
    assert NOTHING not in plan.confirmation.levels
    assert bars(plan, 1)["Protected, epsilon 3"].figure == "no gain, as it receives nothing"
    [grid] = gain_grid(plan)
    assert grid.header[1:] == [plan.decision.setting.names[0]]


def test_a_deal_that_pays_only_with_the_better_model_leads_to_that_model():
    plan = plan_of([planted()], margin=0.02)
    clear = (Estimate(0.03, 0.029, 0.031),) * 2
    check = StrongCheck(
        **vars(plan.proposal), repeats=5, better_model=clear, partner=clear, retrained=True
    )
    said = text(decided(replace(plan, strong_check=check)))
    assert "With that model, this deal pays. Next Plan again with that model" in said
