"""A plan's table of choices: what each kind of protection gains, and what it risks."""

import math

from colgame.common.intervals import Estimate
from colgame.common.odds import in_100
from colgame.curves.risk import Risk
from colgame.evaluation.metrics import metric_label
from colgame.game.deals import NOTHING
from colgame.game.decision import short_names
from colgame.planning.choices import Choice, choice_at
from colgame.planning.result import Plan, pair_name
from colgame.report.blocks import Grid
from colgame.report.numbers import amount, percent_margin
from colgame.report.words.phrases import joined
from colgame.report.words.risk import GUESSES, blind_chance, chance_of, is_bound_only, worst_chances

_KEY = (
    "Gains are in {}, as first measured unless advised; ± is a 95% interval. The smaller the "
    "epsilon (eps), the stronger the guarantee."
)
_HEADINGS = {"linkage": "Link\npeople", "values": "Guess\nvalues", "membership": "Spot a\nmember"}
_PROTECTED = {"none": "None: raw data", "value": "Values", "user": "People"}
_NARROW_NAME = 13  # as wide as a gain, so that the table fits 80 columns


def choice_grid(plan: Plan) -> Grid:
    curves, shown = plan.featured.curves, _rows(plan)
    odds = [_odds(plan, one) for _, one in shown]
    attacks = [attack for attack in _HEADINGS if any(attack in one for one in odds)]
    names = short_names(curves.parties, _NARROW_NAME)
    header = ["Protection", *(f"Gain for\n{name}" for name in names), "Gain\nkept"]
    rows = [
        [name, *_gains(one), _kept(one, shown[0][1]), *(own.get(attack, "") for attack in attacks)]
        for (name, one), own in zip(shown, odds, strict=True)
    ]
    advised = [one.recommended for _, one in shown]
    marked = advised.index(True) if any(advised) else None
    key = joined(_KEY.format(metric_label(curves.metric)), _attacks_key(curves.risk, attacks))
    return Grid([*header, *(_HEADINGS[one] for one in attacks)], rows, note=key, marked=marked)


def _attacks_key(risk: Risk | None, attacks: list[str]) -> str:
    each = [
        GUESSES[attack] + ("" if blind is None else f" (blindly: {in_100(blind)})")
        for attack in attacks
        for blind in [blind_chance(risk, attack, 0)]
    ]
    if not each:
        return ""
    return (
        f"At the right: how many times in 100 an attack is right that {'; that '.join(each)}. A "
        "range runs from our attack to the most that the guarantee allows."
    )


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


def _odds(plan: Plan, choice: Choice) -> dict[str, str]:
    """By attack, in 100 guesses."""
    if is_bound_only(choice.mechanism):
        return {
            attack: f"≤{in_100(chance_of(most, plan.featured.curves.risk, attack), at_most=True)}"
            for attack, most in (choice.risk or {}).items()
            if most is not None
        }
    for curves in (one.curves for one in plan.rivals):
        is_same = choice.mechanism in (None, pair_name(curves.mechanisms))
        levels = {n: one for n, one in enumerate(choice.levels or ()) if one != NOTHING}
        if curves.risk and is_same and all(one in curves.levels[n] for n, one in levels.items()):
            at = {n: curves.levels[n].tolist().index(one) for n, one in levels.items()}
            return {
                attack: f"{in_100(right)}" + f"-{in_100(most, at_most=True)}" * (most < 1)
                for attack, (_, right, most) in worst_chances(curves.risk, at).items()
            }
    return {}
