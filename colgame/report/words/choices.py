"""A plan's table of choices: what each protection gains, and what it risks."""

import math
from collections.abc import Mapping

from colgame.common.intervals import Estimate
from colgame.common.odds import in_100
from colgame.curves.result import Curves
from colgame.curves.risk import Risk
from colgame.evaluation.metrics import metric_label
from colgame.game.deals import NOTHING
from colgame.game.decision import short_names
from colgame.planning.choices import Choice, choice_at
from colgame.planning.result import Plan, pair_name
from colgame.report.blocks import Grid
from colgame.report.numbers import amount, is_nothing, percent_margin
from colgame.report.words.names import even_cells, level_name
from colgame.report.words.phrases import joined
from colgame.report.words.risk import GUESSES, blind_chance, chance_of, is_bound_only, worst_chances

_KEY = (
    "Gains are in {}, and ± is a 95% interval. The smaller the epsilon (eps), the stronger the "
    "guarantee."
)
_HEADINGS = {
    "linkage": "People\nfound\nin 100",
    "values": "Values\nguessed\nin 100",
    "membership": "Members\nspotted\nin 100",
}
_PROTECTED = {"none": "None: raw data", "value": "Values", "user": "People"}
_NARROW_NAME = 13  # as wide as a gain, so that the table fits 80 columns


def choice_grid(plan: Plan) -> Grid:
    """A log has one kind of protection, so its rows are the levels. Ratings have several kinds."""
    curves, marked, when = plan.featured.curves, None, "Each gain is as first measured"
    header = ["Protection", *(f"Gain for\n{n}" for n in short_names(curves.parties, _NARROW_NAME))]
    if curves.feedback == "events":
        rows = _levels([one.curves for one in plan.rivals])
        when += ", before the deal was measured again."
    else:
        shown = _kinds(plan)
        rows = [
            ([name, *_gains(one), _kept(one, shown[0][1])], _odds(plan, one)) for name, one in shown
        ]
        marked = next((n for n, (_, one) in enumerate(shown) if one.recommended), None)
        header, when = [*header, "Gain\nkept"], f"{when}, unless it is advised."
    attacks = [attack for attack in _HEADINGS if any(attack in odds for _, odds in rows)]
    key = joined(
        _KEY.format(metric_label(curves.metric)),
        when * bool(plan.standing),
        _attacks_key(curves.risk, attacks),
    )
    body = [[*cells, *(odds.get(attack, "") for attack in attacks)] for cells, odds in rows]
    return Grid([*header, *(_HEADINGS[one] for one in attacks)], body, note=key, marked=marked)


def _levels(measured: list[Curves]) -> list[tuple[list[str], dict[str, str]]]:
    """Where both protect alike, in every arrangement."""
    has_protocols = len({one.protocol for one in measured}) > 1
    rows: dict[str, tuple[list[str], dict[str, str]]] = {}
    for curves in measured:
        for cell in even_cells(curves):
            levels = dict.fromkeys(level_name(curves, n, cell[n], "none (ceiling)") for n in (0, 1))
            name = " / ".join(levels).capitalize() + f", {curves.protocol}" * has_protocols
            gains = [_gain(curves.gain(party, *cell)) for party in (0, 1)]
            rows.setdefault(name, ([name, *gains], _odds_at(curves.risk, dict(enumerate(cell)))))
    return list(rows.values())


def _attacks_key(risk: Risk | None, attacks: list[str]) -> str:
    each = [
        f"one that {GUESSES[attack]}" + ("" if blind is None else f" (blindly: {in_100(blind)})")
        for attack in attacks
        for blind in [blind_chance(risk, attack, 0)]
    ]
    if not each:
        return ""
    return (
        f"The last columns say how many times in 100 our attack is right: {'; '.join(each)}. A "
        "range ends at the most that the guarantee allows."
    )


def _kinds(plan: Plan) -> list[tuple[str, Choice]]:
    """The choices, and after the first the advice where it is none of them."""
    rows = [(_name(one), one) for one in plan.choices]
    if (deal := plan.decision.deal) and not any(one.recommended for one in plan.choices):
        rows.insert(1, ("In part", choice_at(plan.featured.curves, deal, plan.choices[0])))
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
    return [*map(_gain, _estimates(choice))] or ["not measured", ""]


def _gain(gain: Estimate) -> str:
    return "none" if is_nothing(gain) else percent_margin(gain)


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
            return _odds_at(curves.risk, at)
    return {}


def _odds_at(risk: Risk | None, levels: Mapping[int, int]) -> dict[str, str]:
    return {
        attack: f"{in_100(right)}" + f"-{in_100(most, at_most=True)}" * (most < 1)
        for attack, (_, right, most) in (worst_chances(risk, levels) if risk else {}).items()
    }
