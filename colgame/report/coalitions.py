"""The verdict, each party's gain, the payments and the privacy game."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.curves.coalitions import LEAVE
from colgame.evaluation.metrics import metric_label
from colgame.game.coalitions.result import Coalitions, Deal, PrivacyGame, StableGroupings
from colgame.game.money import net_value
from colgame.report.blocks import Block, Bullets, Grid, Paragraph
from colgame.report.coalitions_words import groups_text, level_text, verdict
from colgame.report.numbers import (
    amount,
    amount_interval,
    number_interval,
    percent,
    percent_interval,
)
from colgame.report.words.intervals import brackets
from colgame.report.words.money import HOW_TO_GIVE, net_phrases
from colgame.report.words.notes import assumptions, bullets, opening
from colgame.report.words.terms import measured_loss

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 3
_FEW_PARTIES = 4
_OVERLAPS = ("item-overlap", "user-overlap")


def describe(result: Coalitions) -> list[Block]:
    blocks = opening(verdict(result), result.findings)
    blocks += bullets(f"Net value{_net_basis(result)}", _net_values(result))
    blocks += [gain_grid(result), _stability(result)]
    if result.most_valuable.value.mean > 0:
        blocks += [Paragraph(_sharing(result)), _payment_grid(result)]
    if result.privacy_game:
        blocks += _privacy_blocks(result, result.privacy_game)
    return [*blocks, *assumptions([*_weights(result), *on_the_measurement(result)])]


def figure(result: Coalitions) -> "Figure":
    from colgame.report.coalitions_figure import draw

    return draw(result)


def _means(estimates: Sequence[Estimate]) -> list[float]:
    return [estimate.mean for estimate in estimates]


def gain_grid(result: Coalitions, *, break_even: bool = True) -> Grid:
    gains = {
        one.members: dict(zip(one.members, one.gains, strict=True)) for one in result.coalitions
    }
    columns = {"Gain with all": [percent_interval(gain) for gain in result.coalitions[-1].gains]}
    if result.recommended and result.verdict == "groups":
        own = {name: gains[group][name] for group in result.recommended.groups for name in group}
        columns["In its group"] = [
            "alone" if (name,) in result.recommended.groups else percent_interval(own[name])
            for name in result.parties
        ]
    if break_even:
        columns["Break-even weight"] = [
            amount(weight) if weight > 0 else "none" for weight in _means(result.break_even)
        ]
    if len(result.parties) > 2:
        columns["Helped most by"] = [_helper(result, n) for n in range(len(result.parties))]
    return Grid(["Party", *columns], list(zip(result.parties, *columns.values(), strict=True)))


def _helper(result: Coalitions, party: int) -> str:
    name, added = max(zip(result.parties, result.help[party], strict=True), key=lambda p: p[1].mean)
    if added.mean <= 0:
        return "nobody"
    return f"{name} ({percent(added.mean)}{', within noise' * added.within_noise})"


def _stability(result: Coalitions) -> Bullets:
    core, individual = result.core_stable, result.individually_stable
    return Bullets(
        "Without payments",
        [
            f"Core stable (no group would break away): {_listed(core, result)}.",
            f"Individually stable (no single party would move): {_listed(individual, result)}.",
        ],
    )


def _listed(stable: StableGroupings, result: Coalitions) -> str:
    shown = stable.best[: _SHOWN if len(result.parties) <= _FEW_PARTIES else 1]
    entries = [groups_text(one) + " (within noise)" * bool(one.within_noise) for one in shown]
    if stable.count > len(shown):
        entries.append(f"{stable.count - len(shown):,} more (see --json)")
    return "; or ".join(entries) or "none"


def _sharing(result: Coalitions) -> str:
    core, best = result.core, result.most_valuable
    unit = f"in {result.currency}, " if result.currency else ""
    value = amount_interval(result.coalitions[-1].value)
    text = f"With payments, {unit}all together are worth {value}"
    if len(best.groups) > 1:
        text += f", which is less than the {amount_interval(best.value)} of {groups_text(best)}"
    doubt = " (within noise)" * bool(core.within_noise)
    if not core.exists:
        return (
            f"{text}. No payments keep all together: the core is empty{doubt}, and even in the "
            f"least core some group would win {amount(core.excess)} by leaving."
        )
    fair = "So do Shapley's" if result.shapley.in_core else "Shapley's do not"
    return f"{text}. The core's payments leave no group a reason to go{doubt}. {fair}."


def _payment_grid(result: Coalitions) -> Grid:
    """Without money, the table says who pays but not how much."""
    shapley, core, in_money = result.shapley, result.core, _in_money(result)
    largest = max(map(abs, _means(shapley.values))) or 1
    style = f"z,.{min(8, max(0, 2 - math.floor(math.log10(largest))))}f"

    def received(payment: float) -> str:
        if in_money:
            return ("+" if payment > 0 else "") + f"{payment:{style}}"
        return "neither" if abs(payment) < 0.005 * largest else "is paid" if payment > 0 else "pays"

    rows = [
        [
            name,
            f"{result.coalitions[-1].utilities[n].mean:{style}}",
            amount_interval(shapley.values[n]),
            received(shapley.payments[n].mean),
            f"{core.shares[n]:{style}}",
            received(core.payments[n]),
        ]
        for n, name in enumerate(result.parties)
    ]
    share, paid = (
        "Core share" if core.exists else "Least core",
        "Receives" if in_money else "Payment",
    )
    note = f"This takes 1% to be worth the same to all. For payments in money, {HOW_TO_GIVE}."
    if in_money:
        note = f"All in {result.currency}." if result.currency else ""
    return Grid(["Party", "Utility", "Shapley value", paid, share, paid], rows, note=note)


def _net_values(result: Coalitions) -> list[str]:
    """In the recommended groups. A utility stops at a gain of 0, so its upper side is mirrored."""
    groups = result.recommended.groups if result.recommended and _in_money(result) else ()
    values = {
        name: net_value(utility.mean, 2 * utility.mean - utility.high, utility.high)
        for one in result.coalitions
        if one.members in groups and len(one.members) > 1
        for name, utility in zip(one.members, one.utilities, strict=True)
    }
    return net_phrases(result.currency, values)


def _net_basis(result: Coalitions) -> str:
    return " before payments" + " and any cost of exposure" * ("privacy_weight" in result.defaulted)


def _in_money(result: Coalitions) -> bool:
    return "accuracy_weight" not in result.defaulted


def _privacy_blocks(result: Coalitions, game: PrivacyGame) -> list[Block]:
    levels = ", ".join(level_text(result, level) for level in game.levels)
    text = f"If each party picks its own level ({levels}) or leaves, "
    price = game.price_of_privacy
    cost = (
        f"The Price of Privacy is {number_interval(price, 2)}."
        if price
        else "The Price of Privacy is undefined, as nobody gains when all share unprotected."
    )
    if not game.deals:
        return [Paragraph(f"{text}no pure equilibrium is a deal. {cost}")]
    first, others = game.deals[0], len(game.deals) - 1
    text += f"the best of {others + 1:,} deals is this" if others else "this is the only deal"
    if first.within_noise:
        text += "; whether somebody would rather move is within noise"
    if first.at_highest_level:
        cost += " The deal is at the highest level measured, so try higher ones."
    return [Paragraph(f"{text}. {cost}"), _deal_grid(result, first)]


def _deal_grid(result: Coalitions, deal: Deal) -> Grid:
    columns = zip(result.parties, deal.levels, deal.gains, deal.utilities, strict=True)
    rows = [
        [name, "leaves", "", ""]
        if level == LEAVE
        else [name, level_text(result, level), percent_interval(gain), amount(utility.mean)]
        for name, level, gain, utility in columns
    ]
    return Grid(["Party", "Level", "Gain", "Utility"], rows)


def on_the_measurement(result: Coalitions) -> list[Finding | str]:
    measured = result._measured
    metric = metric_label(measured.metric)
    change = "fall" if measured.better == "lower" else "rise"
    design = f"Protocol {measured.protocol}; a gain is the {change} in {metric}."
    design += f" {brackets(measured.repeats, measured.sampling_error)}"
    if not result.privacy_game:
        design += " Given several levels (--levels), each party picks its own too."
    promise = measured.guarantee(result.level)
    shared = [f"Members share {promise.shares}. Not protected: {promise.leaks}."]
    stored: list[Finding | str] = [*result.findings]
    if len(result.parties) > _FEW_PARTIES and any(one.code in _OVERLAPS for one in result.findings):
        stored = [one for one in result.findings if one.code not in _OVERLAPS]
        stored.append("The JSON (--json) says how far the parties' catalogues overlap.")
    return [design, *shared * bool(result.level and promise.shares), *stored]


def _weights(result: Coalitions) -> list[str]:
    parts = [
        f"{name.replace('_', ' ')} "
        + " / ".join(map(amount, values if len(set(values)) > 1 else values[:1]))
        for name, values in result.weights.items()
        if any(values) or name.endswith("weight")
    ]
    text = f"Weights: {'; '.join(parts)}."
    if not _in_money(result):
        text += " A utility of 1 is worth a gain of 1%."
    return [text, *measured_loss(result.privacy_loss)]
