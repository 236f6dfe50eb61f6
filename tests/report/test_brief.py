"""What those who sign read: the table of choices, the advice, and money."""

import re
from dataclasses import replace

import numpy as np
import pytest

from colgame.game.paying_weights import paying_weights
from colgame.game.solve import solve
from colgame.game.weight_map import ADVICES, weight_map
from colgame.planning.choices import Choice
from tests.game.coalitions.tables import by_members, solved
from tests.planning.test_events import lopsided
from tests.report.plans import attacked, one_sided, plan_of, planted
from tests.report.test_words import details, lead, text

OUR_TERMS = re.compile(
    r"weight|level|epsilon|bounded|joint|exchange|Price of Privacy|equilibrium|contract", re.I
)
MONEY = {"value_per_percent": "100k", "currency": "EUR"}
FOR_PEOPLE = Choice(
    "user",
    mechanism="dp-als",
    epsilon=10,
    gains=[-0.1234, 0.001],
    lows=[-0.13, 0],
    highs=[-0.1168, 0.002],
    risk={"membership": 0.61},
    risk_bounds={"membership": 0.61},
)


def plan_with(*, parties=("a", "b"), **options):
    plan = plan_of([attacked(planted(parties=parties))], **options)
    return replace(plan, other_choices=(FOR_PEOPLE,))


def rows(plan):
    lines = str(plan).split("─\n")[1].splitlines()
    return [re.split(r"\s{2,}", line.strip()) for line in lines[:3]]


def test_the_table_tells_an_attacks_result_from_a_bound():
    raw, values, people = rows(plan_with())
    assert (raw[0], raw[3:]) == ("> None: raw data", ["100%", "≥0.91", "1.00", "1.00"])
    assert (values[0], values[4:]) == ("Values, eps 3", ["≥0.91", "0.70-0.87", "1.00"])
    assert (people[1], people[4:]) == ("-12.34% ±0.66", ["n/a", "n/a", "≤0.61"])
    assert "each on a different scale" in text(plan_with())


def test_the_table_fits_80_columns_with_long_names():
    names = "customers-of-the-northern-shops.csv", "customers-of-the-southern-shops.csv"
    assert [len(row) for row in rows(plan_with(parties=names))] == [7, 7, 7]


def test_advice_that_is_no_kind_of_choice_gets_a_row():
    plan = plan_with(privacy_weight=(0.1, 1.01))
    assert 0 == plan.advised.levels[0] < plan.advised.levels[1]
    assert rows(plan)[1][:2] == ["> In part", f"{plan.advised.gains[0].mean:+.2%} ±0.03"]
    assert "only if a may hand over raw data" in lead(plan)


@pytest.mark.parametrize(
    "options",
    [{}, MONEY, {"max_epsilon": 3}, {"privacy_weight": 9}, {"max_risk": 0.1}, {"fresh": -0.01}],
)
def test_the_screen_is_short_and_opens_in_plain_words(options):
    plan = plan_with(**options)
    assert len(str(plan).splitlines()) <= 30  # at 80 columns
    for result in (plan, plan.featured.solution):
        assert not OUR_TERMS.search(lead(result).split(". ")[0])
        assert "no contract:" not in details(result)


def test_raw_data_is_a_condition_and_has_no_selling_points():
    plan = plan_with()
    worth = 100 * plan.advised.gains[0].mean
    assert lead(plan).startswith(
        "Unprotected sharing pays only if you may hand over raw data, and if the exposure costs a "
        f"less than a gain of {worth:.3g}%"
    )
    assert "choose a protected row of the table (--max-epsilon 3)." in lead(plan)
    assert not re.search("Price of Privacy|resamples|confirmed", text(plan))
    assert "written agreement" in text(plan)
    assert "Price of Privacy is 0 only because nothing is protected" in details(plan)


def test_no_row_is_advised_where_the_terms_do_not_hold():
    assert ">" not in str(plan_with(fresh=-0.01))


def test_terms_that_were_not_confirmed_say_so():
    assert "Not confirmed" in text(replace(plan_with(), confirmation=None))


def test_a_limit_on_risk_names_the_attacks_that_break_it():
    said = lead(plan_with(max_risk=0.5))
    assert "still scores 0.91 at linking people and 1.00 at spotting members." in said
    assert "--protect user" in said
    only_values = lead(solve(attacked(planted()), max_risk="values=0.1"))
    assert "0.20 at guessing values. Measure stronger" in only_values


def test_the_assumptions_state_the_limits_and_the_loss():
    options = {"privacy_loss": "values", "max_risk": "values=0.8", "same_level": True}
    said = text(solve(attacked(planted("exchange")), privacy_weight=0.5, **options))
    assert "share of an attacker's success at guessing values" in said
    assert "no more than 0.8 at guessing values" in said
    assert "Only equal levels may be agreed" in said
    assert not re.search("your own|too large", said)
    assert "can pick out 91 of 100 customers" in said


@pytest.mark.parametrize(("money", "unit"), [(MONEY, " EUR"), ({"accuracy_weight": 1e7}, "")])
def test_money_puts_net_values_and_the_payment_in_the_headline(money, unit):
    # Gains of 20% and -0.1%, each give or take 1.24%, are worth 2,000,000 and -10,000.
    said = lead(solve(lopsided(0.2, -0.001), privacy_weight="40k,50k", **money))
    assert f"between 60,000{unit} and 1,960,000{unit} suits both" in said
    assert f"is 950,000{unit} for party 1 (830,000 to 1,070,000; chance of a loss under 1%)" in said


def test_money_without_a_cost_of_exposure_says_what_that_may_be():
    plan = plan_with(max_epsilon=3, **MONEY)
    most = round(1e7 * plan.advised.gains[0].mean, -2)
    assert "net value before any cost of exposure" in lead(plan)
    assert f"pay only if the exposure costs a less than {most:,.0f} EUR" in text(plan)


def test_without_money_a_payment_is_a_share_of_the_gain():
    solution = solve(lopsided(0.2, -0.001), privacy_weight=0.9)
    assert "between 5% and 96% of what the payer's gain is worth" in lead(solution)
    assert "--value-per-percent" in text(solution)
    for one in (solution, solve(one_sided()), solve(planted(), privacy_weight=(0.1, 0.6))):
        assert f"{one.side_payment.fair:.3g}" not in text(one)


def test_coalitions_show_payments_only_in_money():
    measured = by_members({"ab": (3, 1)}, 2)
    assert re.search(r"a .* pays .* b .* is paid", text(solved(measured)))
    assert "+1.00" not in text(solved(measured)).split("Shapley value")[1]
    said = text(solved(measured, **MONEY))
    assert re.search(r"300,000 EUR for a .* -100,000 .* \+100,000 .* All in EUR", said)


@pytest.mark.parametrize("party", [0, 1, None])
def test_the_break_even_with_a_payment_is_where_the_map_turns(party):
    solution = solve(lopsided(0.2, -0.001))
    last = paying_weights([solution], party).last
    for factor, advice in ((0.999, "payment"), (1.001, "alone")):
        weights = np.where([party in (0, None), party in (1, None)], factor * last, 0.1)
        assert ADVICES[weight_map(solution, *weights).advice.item()] == advice
