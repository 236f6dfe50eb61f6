"""The equilibria of a game, for people."""

from fractions import Fraction

from colgame.game.nash import Equilibria
from colgame.game.normal_form.equilibria import Strategy
from colgame.report.blocks import Block, Grid, Lead, Paragraph
from colgame.report.words.notes import warnings

_LARGEST_TERM = 999  # a longer fraction is harder to read than a rounded decimal


def describe(result: Equilibria) -> list[Block]:
    blocks: list[Block] = [*warnings(result.findings), Lead(_lead(result))]
    if not result.equilibria:
        return blocks
    rows = [
        [
            str(number),
            *map(_strategy, result.strategies, one.strategies),
            ", ".join(map(_number, one.payoffs)),
        ]
        for number, one in enumerate(result.equilibria, start=1)
    ]
    header = ["", *result.players, "Payoffs"]
    blocks.append(Grid(header, rows, result.title, text_columns=len(header) - 1))
    if not all(one.is_pure for one in result.equilibria):
        blocks.append(Paragraph("In brackets: the probability of playing that strategy."))
    if any("~" in cell for row in rows for cell in row):
        blocks.append(Paragraph("~ marks a rounded number; the JSON has the exact fractions."))
    return blocks


def _lead(result: Equilibria) -> str:
    count = len(result.equilibria)
    noun = "equilibrium" if count == 1 else "equilibria"
    if result.complete:
        pure = sum(one.is_pure for one in result.equilibria)
        return f"{count} extreme {noun} ({pure} pure, {count - pure} mixed). The list is complete."
    players = len(result.players)
    if not result.pure_only:
        return (
            "1 mixed equilibrium, and there is no pure one. The list is incomplete: the game is "
            "too large to search for all of them."
        )
    if players == 2 and not count:
        return (
            "No pure equilibrium. A mixed one exists, but the search reached its limit of steps "
            "before it found one. Try a game with fewer strategies."
        )
    reason = f"it has {players} players" if players > 2 else "it is too large to search"
    return (
        f"{count or 'No'} pure {noun} listed. The list is incomplete: this game may have mixed "
        f"equilibria, but {reason}, so only pure ones were looked for."
    )


def _strategy(names: tuple[str, ...], probabilities: Strategy) -> str:
    labels = [name or str(position) for position, name in enumerate(names, start=1)]
    return ", ".join(
        label if probability == 1 else f"{label} ({_number(probability)})"
        for label, probability in zip(labels, probabilities, strict=True)
        if probability
    )


def _number(value: Fraction) -> str:
    """A short decimal or fraction where one is exact."""
    decimal = f"{float(value):.6g}"
    if Fraction(decimal) == value:
        return decimal
    is_short = max(abs(value.numerator), value.denominator) <= _LARGEST_TERM
    return str(value) if is_short else f"~{decimal}"
