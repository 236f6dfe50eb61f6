"""The verdict on coalitions, and the phrases for groups and levels."""

from collections.abc import Sequence

from colgame.game.coalitions.alternative import arrangement_flags, gain_range
from colgame.game.coalitions.result import Coalitions, Grouping
from colgame.report.numbers import amount


def verdict(result: Coalitions) -> str:
    best, game = result.recommended, result.privacy_game
    sentences = [advice(result)]
    if other := result.alternative:
        sentences = [
            f"Another arrangement does better at this epsilon, with {arrangement_flags(other)}:",
            advice(other),
            f"With all, the gains are {gain_range(other)}.",
            f"With the default, {arrangement_flags(result)}:",
            *sentences,
        ]
    if best and best.breakaway:
        apart = "alone" if len(best.breakaway) == 1 else "as a group of their own"
        sentences.append(
            f"That is within noise: {_joined(best.breakaway)} might do better {apart}."
        )
    if result.verdict != "all" and result.core.exists and result.coalitions[-1].value.mean > 0:
        can = "might" if result.core.within_noise else "could"
        sentences.append(f"With payments, all {can} train together.")
    if result.verdict in ("all", "groups") and game and not game.deals:
        sentences.append("The levels must be enforced: left to pick their own, they find no deal.")
    if result.verdict in ("alone", "unstable") and game and game.deals:
        sentences.append("With levels of their own choice, there is a deal (below).")
    if "privacy_weight" in result.defaulted:
        weight, name = min(
            zip((one.mean for one in result.break_even), result.parties, strict=True)
        )
        limit = f"; above {amount(weight)}, {_called(name)} is better off alone than with all" * (
            weight > 0
        )
        assumed = result.weights["privacy_weight"][0]
        sentences.append(f"This assumes the default privacy weight of {assumed:g}{limit}.")
    return " ".join(sentences)


def advice(result: Coalitions) -> str:
    best, count, how = result.recommended, len(result.parties), _how(result)
    if best is None:
        return f"No grouping is stable, {how}: in each, some would all do better by regrouping."
    allowed = "" if result.level else " That holds only if they may hand over raw data."
    if result.verdict == "all":
        who = "Both" if count == 2 else f"All {count}"
        return f"{who} parties should train together, {how}.{allowed}"
    if result.verdict == "alone":
        return f"Each party should train alone: {how}, no coalition pays for all of its members."
    return f"Train in groups, {how}: {groups_text(best)}.{allowed}"


def _how(result: Coalitions) -> str:
    if not result.level:
        return "sharing unprotected"
    measured = result._measured
    unit = "level " * (measured.guarantee(result.level).unit == "none")
    return f"under {measured.mechanism} at {unit}{level_text(result, result.level)}"


def groups_text(grouping: Grouping) -> str:
    together = [" + ".join(map(_called, group)) for group in grouping.groups if len(group) > 1]
    alone = [group[0] for group in grouping.groups if len(group) == 1]
    if not together:
        return "each alone"
    if len(grouping.groups) == 1:
        return "all together"
    groups = _joined([f"({group})" for group in together]) if together[1:] else together[0]
    return groups + (f", with {_joined(alone)} alone" if alone else "")


def _joined(names: Sequence[str]) -> str:
    *others, last = map(_called, names)
    return f"{', '.join(others)} and {last}" if others else last


def _called(name: str) -> str:
    """In a sentence, a bare number would not read as a name."""
    return f"party {name}" if name.isdigit() else name


def level_text(result: Coalitions, level: float) -> str:
    guarantee = result._measured.guarantee(level)
    return f"{level:.4g}" if guarantee.unit == "none" else f"epsilon {guarantee.epsilon:.3g}"
