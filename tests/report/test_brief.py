"""What those who sign read: the table of choices, the advice, and money."""

import re
from dataclasses import replace

import numpy as np
import pytest

from colgame.game.solve import solve
from colgame.game.sweep import ADVICES
from colgame.planning.choices import Choice
from tests.game.coalitions.tables import by_members, solved
from tests.report.plans import attacked, lopsided, plan_of, planted
from tests.report.test_words import details, lead, text

OUR_TERMS = re.compile(
    r"weight|level|bounded|joint|exchange|Price of Privacy|equilibrium|contract", re.I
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
    lines = plan.details().split("─\n")[1].splitlines()
    return [re.split(r"\s{2,}", line.strip()) for line in lines[:3]]


def test_the_table_tells_an_attacks_result_from_a_bound():
    raw, values, people = rows(plan_with())
    assert (raw[0], raw[3:]) == ("None (ceiling)", ["100%", "91", "100", "100"])
    assert (values[0], values[4:]) == ("> Values, eps 3", ["91", "70-87", "100"])
    assert (people[1], people[4:]) == ("-12.34% ±0.66", ["≤81"])
    assert "how many times in 100 our attack is right" in details(plan_with())


def test_the_table_fits_80_columns_with_long_names():
    names = "customers-of-the-northern-shops.csv", "customers-of-the-southern-shops.csv"
    assert [len(row) for row in rows(plan_with(parties=names))] == [7, 7, 5]


def test_advice_that_is_no_kind_of_choice_gets_a_row():
    raw_is_costly = {"privacy_loss": lambda level: 20 * (level == 0), "protect": "none"}
    plan = plan_of([planted(mechanism="suppression")], fresh=0.013, **raw_is_costly)
    assert any(plan.decision.deal.levels)
    assert rows(plan)[1][:2] == ["> In part", "+1.30% ±0.10"]
    assert "but data is handed over without a guarantee" in lead(plan)


@pytest.mark.parametrize(
    "options",
    [{}, MONEY, {"max_epsilon": 3}, {"privacy_weight": 9}, {"max_risk": 0.1}, {"fresh": -0.01}],
)
def test_the_screen_is_short_and_opens_in_plain_words(options):
    plan = plan_with(**options)
    assert len(str(plan).splitlines()) <= 33  # at 80 columns
    for result in (plan, plan.featured.solution):
        assert not OUR_TERMS.search(lead(result).split(". ")[0])


def test_no_row_is_advised_where_the_terms_do_not_hold():
    assert ">" not in str(plan_with(fresh=-0.01))


def test_terms_that_were_not_confirmed_say_so():
    assert "not confirmed" in text(replace(plan_with(), confirmation=None))


def test_a_limit_on_risk_names_the_attacks_that_break_it():
    said = text(plan_with(max_risk=0.5))
    assert "four known items is right 91 times in 100; one that guesses whether a person" in said
    only_values = text(solve(attacked(planted()), max_risk="values=0.1"))
    assert "limit: one that guesses a rating is right 20 times in 100." in only_values


def test_the_assumptions_state_the_limits_and_the_loss():
    options = {"privacy_loss": "values", "max_risk": "values=0.8", "same_level": True}
    said = text(solve(attacked(planted("exchange")), privacy_weight=0.5, **options))
    assert "share of an attacker's success at guessing values" in said
    assert "guesses a rating may be right at most 80 times in 100" in said
    assert "Only equal levels may be agreed" in said
    assert not re.search("your own|too large", said)
    assert "four known items is right 91 times in 100" in said


@pytest.mark.parametrize(("money", "unit"), [(MONEY, " EUR"), ({"accuracy_weight": 1e7}, "")])
def test_money_gives_the_payment_and_the_net_values(money, unit):
    # A gain of 20%, give or take 1.24%, is worth 2,000,000, and sending costs 50,000.
    said = text(solve(lopsided(0.2, -0.001), privacy_weight="40k,55k", **money))
    assert f"The payment is 963,000{unit}, from party 1 to party 2." in said
    assert f"50,000{unit} to 1,870,000{unit} would suit both" in said
    assert f"1,040,000{unit} for party 1 (910,000 to 1,160,000; chance of a loss under 1%)" in said


def test_money_without_a_cost_of_exposure_says_what_that_may_be():
    plan = plan_with(**MONEY)
    assert "No cost of exposing raw data was given, so it counts as next to nothing" in text(plan)
    assert f"while that cost is below {round(plan.last_weight, -3):,.0f} EUR" in text(plan)


def test_without_money_a_payment_is_a_share_of_the_gain():
    said = text(solve(lopsided(0.2, -0.001), privacy_weight=0.9))
    assert "The payment is 49% of what the payer's gain is worth" in said
    assert "--value-per-percent" in said


def test_coalitions_show_payments_only_in_money():
    measured = by_members({"ab": (3, 1)}, 2)
    assert re.search(r"a .* pays .* b .* is paid", text(solved(measured)))
    assert "+1.00" not in text(solved(measured)).split("Shapley value")[1]
    said = text(solved(measured, **MONEY))
    assert re.search(r"300,000 .* -100,000 .* \+100,000 .* All in EUR", said)


@pytest.mark.parametrize("party", [1, None])
def test_the_break_even_with_a_payment_is_where_the_map_turns(party):
    solution = solve(lopsided(0.2, -0.001))
    last = solution.negotiation.break_even((0.1, 0.1), party)
    for factor, advice in ((0.999, "payment"), (1.001, "alone")):
        weights = np.where([party in (0, None), party in (1, None)], factor * last, 0.1)
        assert ADVICES[solution.answers_at(*weights).advice.item()] == advice
