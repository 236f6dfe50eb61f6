"""The verdict, each party's gain, the payments and the privacy game."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from colgame.curves.coalitions import LEAVE
from colgame.game.coalitions.result import Coalitions, Deal, Grouping, PrivacyGame, StableGroupings
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.numbers import number_interval, percent, percent_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 3
_FEW_NOTES = 4


def describe(result: Coalitions) -> list[Block]:
    blocks: list[Block] = [Lead(_verdict(result)), _gain_grid(result), _stability(result)]
    if result.most_valuable.value.mean > 0:
        blocks += [Paragraph(_sharing(result)), _payment_grid(result)]
    if result.privacy_game:
        blocks += _privacy_blocks(result, result.privacy_game)
    return [*blocks, Bullets("Notes", _notes(result))]


def figure(result: Coalitions) -> "Figure":
    from colgame.report.coalitions_figure import draw

    return draw(result)


def _verdict(result: Coalitions) -> str:
    best, count = result.recommended, len(result.parties)
    if best is None:
        text = "No grouping is stable: in each, some parties would all do better by regrouping."
    elif result.verdict == "all":
        everyone = "Both" if count == 2 else f"All {count}"
        text = f"{everyone} parties should train together: no group would do better on its own."
    elif result.verdict == "alone":
        text = "Each party should train alone: no coalition pays for all of its members."
    else:
        text = f"Train in groups: {_groups(best)}."
    if best and best.breakaway:
        who = _joined(best.breakaway)
        other = "alone" if len(best.breakaway) == 1 else "as a group of their own"
        text += f" That is within noise: {who} might do better {other}."
    if result.verdict != "all" and result.core.exists and result.coalitions[-1].value.mean > 0:
        text += " With payments, all could train together."
    return text


def _gain_grid(result: Coalitions) -> Grid:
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
    shown = stable.best[: _SHOWN if len(result.parties) <= 5 else 1]
    entries = [_groups(one) + " (within noise)" * bool(one.within_noise) for one in shown]
    if stable.count > len(shown):
        entries.append(f"{stable.count - len(shown):,} more")
    return "; or ".join(entries) or "none"


def _groups(grouping: Grouping) -> str:
    together = [" + ".join(group) for group in grouping.groups if len(group) > 1]
    alone = [group[0] for group in grouping.groups if len(group) == 1]
    if not together:
        return "each alone"
    if len(grouping.groups) == 1:
        return "all together"
    return ", beside ".join(together) + (f", with {_joined(alone)} alone" if alone else "")


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _sharing(result: Coalitions) -> str:
    core, best = result.core, result.most_valuable
    text = (
        f"With payments, all together are worth {number_interval(result.coalitions[-1].value, 2)}"
    )
    if len(best.groups) > 1:
        text += f", and {_groups(best)} {number_interval(best.value, 2)}"
    doubt = " (within noise)" * bool(core.within_noise)
    if not core.exists:
        return (
            f"{text}. No payments keep all together: the core is empty{doubt}, and even in the "
            f"least core some group would win {core.excess:.2g} by leaving."
        )
    fair = "So do Shapley's" if result.shapley.in_core else "Shapley's do not"
    return f"{text}. The core's payments leave no group a reason to go{doubt}. {fair}."


def _payment_grid(result: Coalitions) -> Grid:
    shapley, core = result.shapley, result.core
    rows = [
        [
            name,
            f"{result.coalitions[-1].utilities[n].mean:z.2f}",
            number_interval(shapley.values[n], 2),
            f"{shapley.payments[n].mean:+z.2f}",
            f"{core.shares[n]:z.2f}",
            f"{core.payments[n]:+z.2f}",
        ]
        for n, name in enumerate(result.parties)
    ]
    share = "Core share" if core.exists else "Least core"
    return Grid(["Party", "Utility", "Shapley value", "Receives", share, "Receives"], rows)


def _privacy_blocks(result: Coalitions, game: PrivacyGame) -> list[Block]:
    levels = ", ".join(_level(result, level) for level in game.levels)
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
        else [name, _level(result, level), percent_interval(gain), f"{utility.mean:z.2f}"]
        for name, level, gain, utility in columns
    ]
    return Grid(["Party", "Level", "Gain", "Utility"], rows)


def _level(result: Coalitions, level: float) -> str:
    guarantee = result._measured.guarantee(level)
    return f"{level:.4g}" if guarantee.unit == "none" else f"epsilon {guarantee.epsilon:.3g}"


def _notes(result: Coalitions) -> list[str]:
    measured = result._measured
    sharing = "unprotected"
    if result.level:
        guarantee = measured.guarantee(result.level)
        promise = "no guarantee" if guarantee.unit == "none" else _level(result, result.level)
        sharing = f"under {measured.mechanism} at level {result.level:.4g} ({promise})"
    brackets = (
        f"Brackets are 95% intervals over {measured.repeats} repeats."
        if measured.repeats > 1
        else "One repeat cannot tell any of this from noise."
    )
    notes = [f"Members share {sharing}, protocol {measured.protocol}. {brackets}", _weights(result)]
    if not result.privacy_game:
        notes[0] += " With --levels, each picks its own level too."
    stored = measured.provenance.get("notes", [])
    shown = [one for n, one in enumerate(stored) if n < _FEW_NOTES or _is_vital(one)]
    if len(shown) < len(stored):
        shown.append(f"{len(stored) - len(shown)} more notes on the data are in --json.")
    return [*notes, *shown]


def _is_vital(note: str) -> bool:
    """With many parties, only the routine notes on how their catalogues overlap are left out."""
    return note.startswith("Warning") or " shares " not in note


def _weights(result: Coalitions) -> str:
    parts = []
    for name, values in result.weights.items():
        if any(values) or name.endswith("weight"):
            numbers = ",".join(f"{v:g}" for v in (values if len(set(values)) > 1 else values[:1]))
            default = " (the default)" * (name in result.defaulted)
            parts.append(f"--{name.replace('_', '-')} {numbers}{default}")
    text = f"The answer rests on {_joined(parts)}."
    if set(result.weights["accuracy_weight"]) == {100}:
        text += " A utility or payment of 1 is worth 1% less error."
    return text
