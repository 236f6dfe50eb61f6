"""On random games, every output shows the same decision, and that decision is safe."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import colgame.report
from colgame.curves.guarantee import Guarantee, level_of
from colgame.game.sweep import ADVICES
from colgame.report.markup import templates
from colgame.report.notebook import blocks_of
from colgame.report.page import document, for_partner
from colgame.report.page.layout import html as page_html
from colgame.report.page.what_if import what_if
from colgame.report.solution import brief
from experiments.planted import curves_of
from tests.report.plans import plan_of
from tests.report.test_page import expected, looked_up, no_picture

EPSILONS = np.inf, 20, 10, 3


def random_curves(random):
    protocol, unit = random.choice(["joint", "exchange"]), random.choice(["value", "user"])
    sizes = random.choice([-0.01, 0, 0.002, 0.02, 0.2], size=(2, 1, 1))
    gains = sizes * random.uniform(size=(2, 4, 4))
    gains = gains + random.choice([1e-4, 0.005]) * random.normal(size=(3, 2, 4, 4))
    if protocol == "exchange":
        gains[:, 0], gains[:, 1] = gains[:, 0, :1], gains[:, 1, :, :1]
    promises = (Guarantee(), *(Guarantee(one, 0, unit, "something") for one in EPSILONS[1:]))
    levels = [[*map(level_of, EPSILONS)]] * 2
    return curves_of(gains, levels, protocol=protocol, guarantees=(promises,) * 2)


@st.composite
def plans(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    options = {
        "privacy_weight": tuple(random.choice([0, 0.1, 1], 2).tolist()),
        "fixed_cost": random.choice([0, 0, 0.2]),
        "rivalry": random.choice([0, 0, 10]),
        "value_per_percent": random.choice([None, 1]),
        "same_level": random.random() < 0.1,
        "protect": random.choice([None, None, "user", "none"]),
    }
    fresh = random.choice([-0.01, 0.001, 0.02, 0.1])
    return plan_of([random_curves(random) for _ in range(2)], fresh=fresh, **options)


def flat(text):
    return " ".join(html.unescape(text).split())


@pytest.mark.slow
@given(plans())
@settings(max_examples=25)
def test_all_outputs_show_the_one_decision(plan):
    solution, decision = plan.featured.solution, plan.decision
    notebook = templates().get_template("notebook.html")
    for shown in (
        str(plan),
        str(solution),
        notebook.render(blocks=blocks_of(plan), picture=None),
        document.plan_page(plan, no_picture).split("</article>")[0],
        page_html(document.first_page(brief(solution), [])),
        for_partner.plan_page(plan, no_picture),
    ):
        verdicts = re.findall("Collaborate[:, ]|Train alone:|Do not sign yet:", flat(shown))
        assert decision.headline in flat(shown)
        assert {one[:5] for one in verdicts} == {decision.headline[:5]}

    printed, is_advised = plan.to_dict(), decision.verdict == "collaborate"
    featured = printed["arrangements"][plan.featured_at]["solution"]
    assert printed["decision"] == featured["decision"]
    assert (featured["recommendation"] != "alone") == is_advised
    assert is_advised or {one.solution.recommendation for one in plan.arrangements} == {"alone"}
    assert (printed["recommended"] is not None) == is_advised
    assert bool(printed["payment"]) == featured["payment_advised"] == bool(decision.payment)
    if decision.payment:
        assert printed["payment"]["fair"] == decision.payment.fair

    sliders = what_if(plan)
    assert looked_up(sliders, *sliders["start"]) == expected(plan)
    on_the_map = ADVICES[plan.answers_at(*solution.terms.privacy_weight).advice.item()]
    assert on_the_map == ("payment" if decision.payment else solution.recommendation)


@pytest.mark.slow
@given(plans())
@settings(max_examples=60)
def test_what_is_advised_is_protected_and_pays_at_the_low_ends(plan):
    for decision in (plan.decision, plan.arrangements[0].solution.decision):
        for party, part in enumerate(decision.parties):
            assert not part.sends or decision.parties[1 - party].gain.low > 0
            if part.sends and plan.protect != "none":
                assert part.epsilon <= {"user": 10, "value": 3}[part.protects]
                assert plan.protect in ("value", part.protects)
        assert all(net.low >= 0 for net in decision.net_values or ())
        assert (decision.net_values is None) == (decision.verdict != "collaborate")


def test_the_report_calls_no_solver():
    solvers = r"\.(decide|decisions|rulings)\(|"
    solvers += r"game\.(solve|negotiation|rules|resampling)\b|\b(game_of|solved_again|decided)\b"
    files = list(Path(colgame.report.__file__).parent.rglob("*.py"))
    assert files
    assert [file.name for file in files if re.search(solvers, file.read_text())] == []
