"""Risk in plain odds: the one way in which guarantees, screens, pages and terms say it."""

import math

COIN = 0.5


def plain_odds(right: float, blind: float | None = COIN, *, at_most: bool = False) -> str:
    """How often an attacker is ``right``, beside how often a ``blind`` guess is.

    >>> plain_odds(0.823)
    'right 82 times in 100, where a coin gets 50'
    >>> plain_odds(0.823, 0.38, at_most=True)
    'right at most 83 times in 100, where a blind guess gets 38'
    >>> plain_odds(0.995, None, at_most=True), plain_odds(1, None)
    ('right almost every time', 'right every time')
    """
    count = in_100(right, at_most=at_most)
    often = f"{'at most ' * at_most}{count} time{'s' * (count != 1)} in 100"
    if count == 100:
        often = "every time" if right >= 1 else "almost every time"
    guess = "a coin" if blind == COIN else "a blind guess"
    return f"right {often}" + ("" if blind is None else f", where {guess} gets {in_100(blind)}")


def in_100(chance: float, *, at_most: bool = False) -> int:
    """A bound is rounded up, so that it stays true."""
    return math.ceil(100 * chance - 1e-9) if at_most else round(100 * chance)
