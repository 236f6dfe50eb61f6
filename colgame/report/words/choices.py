"""The table that a plan leads with: what each kind of protection gains, and what it risks."""

import math

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import metric_label
from colgame.game.decision import short_names
from colgame.planning.choices import Choice, choice_at
from colgame.planning.result import Plan
from colgame.report.blocks import Grid
from colgame.report.numbers import amount, percent_margin
from colgame.report.words.phrases import joined
from colgame.report.words.protection import is_bound_only

_ATTACKS_KEY = (
    "Attacks score from 0 (no use) to 1 (always right), each on a different scale: ≥ at least, by "
    "our attack; ≤ at most, by the guarantee; a range gives both."
)
_HEADINGS = {"linkage": "Link\npeople", "values": "Guess\nvalues", "membership": "Spot a\nmember"}
_QUESTIONS = {
    "linkage": "Link people: pick out a customer's record from four known items.",
    "values": "Guess values: tell a customer's true rating.",
    "membership": "Spot a member: tell whether a person is a customer at all; 0.6 is 80 "
    "right guesses in 100.",
}
_PROTECTED = {"none": "None: raw data", "value": "Values", "user": "People"}
_NARROW_NAME = 13  # as wide as a gain, so that the table fits 80 columns


def choice_grid(plan: Plan, *, roomy: bool = False) -> Grid:
    """If ``roomy``, names are longer and the key explains more."""
    curves, shown = plan.featured.curves, _rows(plan)
    attacks = [
        attack
        for attack in _HEADINGS
        if any((one.risk or {}).get(attack) is not None for _, one in shown)
    ]
    names = short_names(curves.parties) if roomy else short_names(curves.parties, _NARROW_NAME)
    header = ["Protection", *(f"Gain for\n{name}" for name in names), "Gain\nkept"]
    rows = [
        [name, *_gains(one), _kept(one, shown[0][1]), *(_risk(one, attack) for attack in attacks)]
        for name, one in shown
    ]
    advised = [one.recommended for _, one in shown]
    marked = advised.index(True) if any(advised) else None
    key = joined(
        "" if roomy or marked is None else "> is advised.",
        f"Gains are in {metric_label(curves.metric)}; ± is a 95% interval.",
        _ATTACKS_KEY if attacks else "",
    )
    if roomy:
        epsilon = "The smaller the epsilon (eps), the stronger the guarantee."
        key = " ".join([*(_QUESTIONS[attack] for attack in attacks), key, epsilon])
    return Grid([*header, *(_HEADINGS[one] for one in attacks)], rows, note=key, marked=marked)


def _rows(plan: Plan) -> list[tuple[str, Choice]]:
    """The choices that apply, and after the first the advice where it is none of them."""
    curves, choices = plan.featured.curves, plan.choices
    is_log = curves.feedback == "events"
    rows = [(_name(one), one) for one in choices if not is_log or one.protects != "value"]
    if (deal := plan.decision.deal) and not any(one.recommended for one in choices):
        rows.insert(1, ("In part", choice_at(curves, deal, choices[0])))
    return rows


def _name(choice: Choice) -> str:
    if choice.epsilon is not None:
        return f"{_PROTECTED[choice.protects]}, eps {amount(choice.epsilon)}"
    is_ceiling = choice.protects == "none" and not choice.recommended
    return "None (ceiling)" if is_ceiling else _PROTECTED[choice.protects]


def _estimates(choice: Choice) -> list[Estimate]:
    figures = zip(choice.gains or (), choice.lows or (), choice.highs or (), strict=True)
    return [Estimate(*(math.nan if one is None else one for one in three)) for three in figures]


def _gains(choice: Choice) -> list[str]:
    gains = _estimates(choice)
    if not gains:
        return ["not measured", ""]
    return ["none" if one.low == one.high == 0 else percent_margin(one) for one in gains]


def _kept(choice: Choice, whole: Choice) -> str:
    """A share of a gain that is itself noise would mean nothing."""
    return f"{choice.kept:.0%}" if choice.kept is not None and _gains_clearly(whole) else ""


def _gains_clearly(choice: Choice) -> bool:
    return any(one.mean > 0 and not one.within_noise for one in _estimates(choice))


def _risk(choice: Choice, attack: str) -> str:
    figure, bound = ((table or {}).get(attack) for table in (choice.risk, choice.risk_bounds))
    if figure is None:
        return "n/a" if choice.gains else ""
    if is_bound_only(choice.mechanism):
        return f"≤{figure:.2f}"
    if bound is not None and bound < 1:
        return f"{min(figure, bound):.2f}-{bound:.2f}"
    return f"≥{figure:.2f}" if figure < 0.995 else "1.00"
