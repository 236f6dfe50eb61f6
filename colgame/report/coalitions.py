"""The verdict, each party's gain, the payments and the privacy game."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.curves.baselines import is_forward
from colgame.curves.coalitions import LEAVE
from colgame.evaluation.metrics import metric_label
from colgame.game.coalitions.result import (
    Coalitions,
    Grouping,
    PrivacyGame,
    ProfileDeal,
    StableGroupings,
)
from colgame.game.decision import listed, short_names
from colgame.game.payoffs import ROUNDING
from colgame.report.blocks import Block, Bullets, Grid, Paragraph
from colgame.report.brief import Brief
from colgame.report.numbers import (
    amount,
    amount_interval,
    number_interval,
    percent,
    percent_interval,
)
from colgame.report.words import decision, next_step, risk
from colgame.report.words.game import measured_loss
from colgame.report.words.intervals import brackets
from colgame.report.words.notes import assumptions, hint, warnings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 3
_UNSURE = " (but too close to be sure)"
_FEW_PARTIES = 4
_OVERLAPS = ("item-overlap", "user-overlap")


def describe(result: Coalitions) -> list[Block]:
    return [*warnings(result.findings), *brief(result).blocks(), *after_the_brief(result)]


def after_the_brief(result: Coalitions) -> list[Block]:
    blocks = [gain_grid(result), *_beside_apart(result), _stability(result)]
    if result.most_valuable.value.mean > 0:
        blocks += [Paragraph(_sharing(result)), _payment_grid(result)]
        blocks += hint("" if _in_money(result) else f"For sums, {next_step.how_to_give_money()}.")
    if result.privacy_game:
        blocks += _privacy_blocks(result, result.privacy_game)
    return [*blocks, *assumptions([*_weights(result), *on_the_measurement(result)])]


def figure(result: Coalitions) -> "Figure":
    from colgame.report.coalitions_figure import draw

    return draw(result)


def brief(result: Coalitions) -> Brief:
    answer, best, measured = result.decision, result.recommended, result._measured
    doubts = []
    if not result.core_stable.count:
        doubts.append("No grouping is stable: in each, some would all do better by regrouping.")
    if best and answer.deal and best.breakaway:
        apart = "alone" if len(best.breakaway) == 1 else "as a group of their own"
        doubts.append(
            f"It may be that {listed(short_names(best.breakaway))} would do better {apart}."
        )
    if answer.deal and result.privacy_game and not result.privacy_game.deals:
        doubts.append("The levels must be enforced: left to pick their own, they find no deal.")
    senders = [n for n, part in enumerate(answer.best.parts if answer.best else ()) if part.sends]
    at = dict.fromkeys(senders, measured.all_levels.index(result.level))
    is_attacked = not (result.level and risk.is_bound_only(measured.mechanism))
    attacks = risk.attacks(measured.risk, at) if measured.risk and is_attacked else ""
    assumed = result.weights["privacy_weight"][0] if "privacy_weight" in result.defaulted else None
    return Brief(
        answer,
        setting=[f"The groups: {groups_text(best)}."]
        if best and result.verdict == "groups"
        else [],
        costs=[decision.exposure_cost(answer, assumed, None)],
        attacks=[attacks or risk.by_guarantee(answer.best)],
        doubts=doubts,
    )


def groups_text(grouping: Grouping) -> str:
    together = [" + ".join(short_names(group)) for group in grouping.groups if len(group) > 1]
    alone = short_names([group[0] for group in grouping.groups if len(group) == 1])
    if not together:
        return "each alone"
    if len(grouping.groups) == 1:
        return "all together"
    groups = listed([f"({group})" for group in together]) if together[1:] else together[0]
    return groups + (f", with {listed(alone)} alone" if alone else "")


def level_text(result: Coalitions, level: float) -> str:
    guarantee = result._measured.guarantee(level)
    return f"{level:.4g}" if guarantee.unit == "none" else f"epsilon {guarantee.epsilon:.3g}"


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
            amount(weight) if weight > ROUNDING else "none" for weight in _means(result.break_even)
        ]
    if len(result.parties) > 2:
        columns["Helped most by"] = [_helper(result, n) for n in range(len(result.parties))]
    return Grid(["Party", *columns], list(zip(result.parties, *columns.values(), strict=True)))


def _helper(result: Coalitions, party: int) -> str:
    name, added = max(zip(result.parties, result.help[party], strict=True), key=lambda p: p[1].mean)
    if added.mean <= ROUNDING:
        return "nobody"
    return f"{name} ({percent(added.mean)}{', maybe nothing' * added.within_noise})"


def _beside_apart(result: Coalitions) -> list[Block]:
    if result.apart is None:
        return []
    both = result.apart, result
    _, style = max(map(_largest_share, both))
    rows = [
        [
            name * (one is result.apart),
            one.pooling,
            percent_interval(one.coalitions[-1].gains[n]),
            amount_interval(one.shapley.values[n]),
            f"{one.core.shares[n]:{style}}",
        ]
        for n, name in enumerate(result.parties)
        for one in both
    ]
    cores = ", and ".join(
        f"{'exists' if one.core.exists else 'is empty'} if {one.pooling}"
        + _UNSURE * bool(one.core.within_noise)
        for one in both
    )
    answer = result.apart.decision.headline
    answer = "the same." if answer == result.decision.headline else f'"{answer}"'
    header = ["Party", "Pooling", "Gain with all", "Shapley value", "Least-core share"]
    return [
        Paragraph(f"If each sends apart, with all of the noise, the answer is {answer}"),
        Grid(header, rows, text_columns=2, note=f"The core {cores}."),
    ]


def _stability(result: Coalitions) -> Bullets:
    core, individual = result.core_stable, result.individually_stable
    return Bullets(
        "If all members send, and nobody pays",
        [
            f"Core stable (no group would break away): {_listed(core, result)}.",
            f"Individually stable (no single party would move): {_listed(individual, result)}.",
        ],
    )


def _listed(stable: StableGroupings, result: Coalitions) -> str:
    shown = stable.best[: _SHOWN if len(result.parties) <= _FEW_PARTIES else 1]
    entries = [groups_text(one) + _UNSURE * bool(one.within_noise) for one in shown]
    if stable.count > len(shown):
        entries.append(f"{stable.count - len(shown):,} more in the JSON")
    return "; or ".join(entries) or "none"


def _sharing(result: Coalitions) -> str:
    core, best = result.core, result.most_valuable
    unit = f"in {result.currency}, " if result.currency else ""
    value = amount_interval(result.coalitions[-1].value)
    text = f"As a basis for talks: on the mean gains and with payments, {unit}all together are "
    text += f"worth {value}"
    if len(best.groups) > 1:
        text += f", which is less than the {amount_interval(best.value)} of {groups_text(best)}"
    doubt = _UNSURE * bool(core.within_noise)
    if not core.exists:
        return (
            f"{text}. No payments keep all together: the core is empty{doubt}, and even in the "
            f"least core some group would win {amount(core.excess)} by leaving."
        )
    fair = "So do Shapley's" if result.shapley.in_core else "Shapley's do not"
    return f"{text}. The core's payments leave no group a reason to go{doubt}. {fair}."


def _largest_share(result: Coalitions) -> tuple[float, str]:
    """With the format that shows it to three digits."""
    largest = max(map(abs, _means(result.shapley.values))) or 1
    return largest, f"z,.{min(8, max(0, 2 - math.floor(math.log10(largest))))}f"


def _payment_grid(result: Coalitions) -> Grid:
    """Without money, the table says who pays but not how much."""
    shapley, core, in_money = result.shapley, result.core, _in_money(result)
    largest, style = _largest_share(result)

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
    note = "This takes 1% to be worth the same to all."
    if in_money:
        note = f"All in {result.currency}." if result.currency else ""
    return Grid(["Party", "Utility", "Shapley value", paid, share, paid], rows, note=note)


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
        text += ", though it is too close to be sure that nobody would rather move"
    if first.at_highest_level:
        cost += " The deal is at the highest level measured, so try higher ones."
    return [Paragraph(f"{text}. {cost}"), _deal_grid(result, first)]


def _deal_grid(result: Coalitions, deal: ProfileDeal) -> Grid:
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
    how = f"by {measured.mechanism} at {level_text(result, result.level)}"
    design = f"In the tables all members send, {how if result.level else 'unprotected'}, "
    design += f"under {measured.protocol}{', summed' * (result.pooling == 'summed')}."
    design += f" A gain is the {change} in {metric}."
    forward = is_forward(measured.provenance)
    design += f" {brackets(measured.repeats, measured.sampling_error, forward=forward)}"
    stored: list[Finding | str] = [*result.findings]
    if len(result.parties) > _FEW_PARTIES and any(one.code in _OVERLAPS for one in result.findings):
        stored = [one for one in result.findings if one.code not in _OVERLAPS]
        stored.append("The JSON says how far the parties' catalogues overlap.")
    return [design, *stored]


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
