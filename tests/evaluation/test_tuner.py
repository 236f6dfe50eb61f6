import math

import pytest

from colgame.evaluation.tuner import descend, descend_ladder


def along(losses, **rule):
    """Where a walk from the first of these losses to the last stops."""
    return descend(0, lambda n: [n + 1], lambda some: [losses[n] for n in some], **rule)


@pytest.mark.parametrize(
    ("losses", "rule", "stop"),
    [
        ([3, 2, 2, 1], {}, 1),
        ([5, 4, 3, 2, 1], {}, 3),
        ([math.inf, 2, 3], {"to_move": 0.1}, 1),
        ([math.inf, math.inf], {}, 0),
        ([100, 80, 79, 1], {"to_move": 0.1}, 1),
        ([-100, -120, -121, -200], {"to_move": 0.1}, 1),
        ([100, 80, 79, 1], {"to_go_on": 0.1}, 2),
    ],
)
def test_the_search_stops_where_its_rule_says(losses, rule, stop):
    assert along(losses, steps=3, **rule) == stop


@pytest.mark.parametrize(
    ("best", "fitted"), [(4, [2, 4, 8]), (0.25, [2, 0.5, 0.25, 0.125]), (1, [2, 0.5])]
)
def test_a_ladder_turns_round_only_if_its_first_step_fails(best, fitted):
    tried = []

    def scaled(value, factor):
        tried.append(value * factor)
        return tried[-1]

    def losses(values):
        return [abs(math.log(value / best)) for value in values]

    assert descend_ladder(1, scaled, 2, losses, steps=5) == best
    assert tried == fitted
