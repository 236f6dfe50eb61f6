"""A game as a table of exact payoffs, and what can be read off it by comparing them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Ints, Mask

Exact = NDArray[Any]  # of Python's own fractions or integers, which never round or overflow


@dataclass(frozen=True, eq=False)
class NormalForm:
    """A finite game.

    Attributes:
        strategies: Their names, for each player.
        payoffs: Fractions indexed [player, strategy of player 1, strategy of player 2, ...].
    """

    title: str
    players: tuple[str, ...]
    strategies: tuple[tuple[str, ...], ...]
    payoffs: Exact

    @cached_property
    def ranks(self) -> Ints:
        """Small integers in the same order as the payoffs, which compare far faster."""
        values = self.payoffs.ravel().tolist()
        ascending = sorted(set(values), key=lambda value: (float(value), value))
        rank_of = {value: rank for rank, value in enumerate(ascending)}
        return np.reshape([rank_of[value] for value in values], self.payoffs.shape)


def pure_equilibria(payoffs: Ints) -> Ints:
    """The profiles at which every player's strategy is a best reply, one to a row."""
    content = [own == own.max(axis=player, keepdims=True) for player, own in enumerate(payoffs)]
    return np.argwhere(np.all(content, axis=0))


def undominated(payoffs: Ints) -> tuple[Mask, Mask]:
    """Which strategies of two players survive the repeated removal of strictly dominated ones.

    No equilibrium uses the others, so removing them changes none.
    """
    replies = payoffs[0].T, payoffs[1]  # [opponent's strategy, own strategy]
    # objections[n][a, b] counts the opponent's strategies against which a does not beat b.
    objections = [_objections(table) for table in replies]
    alive = np.ones(payoffs.shape[1], dtype=bool), np.ones(payoffs.shape[2], dtype=bool)
    while True:
        doomed = [alive[n] & (objections[n] == 0).any(axis=0) for n in (0, 1)]
        if not (doomed[0].any() or doomed[1].any()):
            return alive
        for player, opponent in ((0, 1), (1, 0)):
            alive[player][doomed[player]] = False
            objections[opponent] -= _objections(replies[opponent][doomed[player]])


def _objections(replies: Ints) -> Ints:
    counts = np.zeros((replies.shape[1], replies.shape[1]), dtype=int)
    for row in replies:
        counts += row[:, None] <= row
    return counts
