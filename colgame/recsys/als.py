"""Weighted alternating least squares: the same model and objective as SGD, solved row by row.

With ratings r standardised, weights w and e = r - (b_u + b_i + p_u . q_i), it minimises

    sum w e^2 + sum over users and items of (k b^2 + l |factors|^2)

    l = prior + penalty * n              k = bias_prior

where n is the total weight of that user's or item's ratings.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Rows, Setup
from colgame.evaluation.tuner import descend_knobs
from colgame.recsys import als_kernel
from colgame.recsys.batch import START_DEVIATION
from colgame.recsys.learner import Learner, Losses, Recipe
from colgame.recsys.model import Factorization
from colgame.recsys.pool import Lane, pooled

USERS, ITEMS = 0, 1
_SEARCH = (("factors", 1.6), ("factors", 1.2), ("biases", 2.0))


@dataclass(frozen=True)
class AlsSettings:
    penalty: float = 0.025
    prior: float = 8.0
    bias_prior: float = 4.0

    def scaled(self, *, factors: float = 1, biases: float = 1) -> "AlsSettings":
        return AlsSettings(self.penalty * factors, self.prior * factors, self.bias_prior * biases)

    def penalties(self, totals: Floats) -> Floats:
        """k and l, [row, 2], for rows whose ratings have these total weights."""
        return np.stack(
            [np.full(len(totals), self.bias_prior), self.prior + self.penalty * totals], axis=1
        )


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """Standardised ratings with their weights, and the numbers of users and items."""

    rows: Rows
    weights: Floats
    shape: tuple[int, int]

    def solve(
        self, side: int, other: Floats, settings: AlsSettings, belief: Floats | None = None
    ) -> Floats:
        """One side's best table, given the other's. ``belief`` multiplies the errors' weights."""
        weights = self.weights if belief is None else self.weights * belief
        penalties = settings.penalties(self.totals[side])
        return als_kernel.solve(self.groups[side], self.rows.values, weights, other, penalties)

    @cached_property
    def groups(self) -> list[als_kernel.Groups]:
        sides = self.rows.users, self.rows.items
        return [als_kernel.group(sides[n], sides[1 - n], self.shape[n]) for n in (USERS, ITEMS)]

    @cached_property
    def totals(self) -> list[Floats]:
        sides = self.rows.users, self.rows.items
        return [
            np.bincount(sides[n], self.weights, self.shape[n]).astype(float) for n in (USERS, ITEMS)
        ]


def standardised(rows: Rows, mean: float, spread: float) -> Rows:
    return replace(rows, values=((rows.values - mean) / spread).astype(np.float32))


def start_table(setup: Setup, count: int, factors: int) -> Floats:
    """Zero biases and small random factors, which depend on no rating."""
    table = setup.stream("start", "table").standard_normal((count, 1 + factors), np.float32)
    table[:, 0] = 0
    return START_DEVIATION * table


def factorization(mean: float, spread: float, users: Floats, items: Floats) -> Factorization:
    parts = users[:, 0], items[:, 0], users[:, 1:], items[:, 1:]
    return Factorization(mean, spread, *(np.ascontiguousarray(part) for part in parts))


@dataclass(frozen=True)
class Als(Learner):
    """One epoch solves for all users and then for all items."""

    name = "als"

    factors: int = 8
    epochs: int = 10
    tuned: bool = True

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        return 80 * ratings + 16 * (users + items) * (self.factors + 3)

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def tune(self, losses: Losses) -> AlsSettings:
        """Along the factors' penalties and then the biases', for as long as the error falls."""
        return descend_knobs(AlsSettings(), _SEARCH if self.tuned else (), losses)

    def nearby(self, settings: AlsSettings) -> Sequence[AlsSettings]:
        if not self.tuned:
            return [settings]
        return [
            settings,
            settings.scaled(factors=1.25, biases=1.5),
            settings.scaled(factors=2.5, biases=4),
        ]

    def restore(self, stored: dict[str, float]) -> AlsSettings:
        return AlsSettings(**stored)

    def fit(self, recipe: Recipe, setup: Setup) -> Factorization:
        pool, [lane] = pooled([recipe], setup)
        data = pool.data_of(lane)
        mean, spread = pool.mean_and_spread(lane)
        rows = Rows(np.asarray(data.users), np.asarray(data.items), np.asarray(data.values))
        shape = data.user_count, data.item_count
        problem = LeastSquares(standardised(rows, mean, spread), data.weights, shape)
        users = np.zeros((data.user_count, 1 + self.factors), np.float32)
        items = start_table(setup, data.item_count, self.factors)
        for _ in range(self.epochs):
            belief = None
            if any(use.outliers for use in lane.uses):
                model = factorization(mean, spread, users, items)
                errors = rows.values - model.predict(rows.users, rows.items)
                belief = _belief(lane, data.parties, errors)
            users = problem.solve(USERS, items, lane.settings, belief)
            items = problem.solve(ITEMS, users, lane.settings, belief)
        return factorization(mean, spread, users, items)


def _belief(lane: Lane, parties: Ints, errors: Floats) -> Floats:
    """The expectation step of EM: how likely each value is real, over what is counted already."""
    belief = np.ones(len(errors), np.float32)
    for party, use in enumerate(lane.uses):
        if doubt := use.outliers:
            own = np.flatnonzero(parties == party)
            # As in the SGD kernel, (1 + x/4)^4 stands in for exp(x).
            growth = np.square(np.square(1 + np.square(errors[own]) / (8 * doubt.variance)))
            belief[own] = 1 / (doubt.information * (1 + doubt.odds * growth))
    return belief
