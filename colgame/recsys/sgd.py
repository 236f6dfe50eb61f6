"""The default learner: matrix factorization by SGD, and the search for its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from colgame.data.trial import Setup
from colgame.evaluation.tuner import descend
from colgame.recsys.batch import most_lanes, train_all
from colgame.recsys.learner import Learner, Losses, Recipe
from colgame.recsys.model import Factorization
from colgame.recsys.pool import pooled

_MOST_MOVES = 4


@dataclass(frozen=True)
class SgdSettings:
    """The symbols of ``kernel``, for ratings standardised to mean 0 and deviation 1.

    The rate falls in even steps from ``rate`` in the first pass to ``rate * final_share``.
    """

    rate: float = 0.08
    final_share: float = 0.05
    penalty: float = 0.025
    prior: float = 7.0
    bias_penalty: float = 0.0
    bias_prior: float = 4.0

    def scaled(self, *, rate: float = 1, factors: float = 1, biases: float = 1) -> "SgdSettings":
        """With the rate, the factors' penalties and the biases' penalty multiplied."""
        return replace(
            self,
            rate=self.rate * rate,
            penalty=self.penalty * factors,
            prior=self.prior * factors,
            bias_prior=self.bias_prior * biases,
        )


@dataclass(frozen=True)
class Sgd(Learner):
    name = "sgd"

    factors: int = 8
    epochs: int = 24
    tuned: bool = True

    @property
    def fits_at_once(self) -> int:
        return most_lanes(self.factors)

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        # The lanes, their padding, and the models taken out of them.
        return 3 * 4 * (users + items) * (self.factors + 2) * self.fits_at_once

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def tune(self, losses: Losses) -> SgdSettings:
        """A coarse grid, then moves to the best neighbour until there is no better one."""
        if not self.tuned:
            return SgdSettings()
        best = descend(SgdSettings(), _coarse_grid, losses, steps=1)
        return descend(
            best, lambda one: [*self.nearby(one)[1:], *_neighbours(one)], losses, steps=_MOST_MOVES
        )

    def nearby(self, settings: SgdSettings) -> Sequence[SgdSettings]:
        if not self.tuned:
            return [settings]
        return [
            settings,
            settings.scaled(factors=1.25, biases=1.5),
            settings.scaled(rate=0.6, factors=2.5, biases=4),
        ]

    def restore(self, stored: dict[str, float]) -> SgdSettings:
        return SgdSettings(**stored)

    def fit(self, recipe: Recipe, setup: Setup) -> Factorization:
        return next(self.fit_many([recipe], setup))

    def fit_many(self, recipes: Sequence[Recipe], setup: Setup) -> Iterator[Factorization]:
        return train_all(*pooled(recipes, setup), factors=self.factors, epochs=self.epochs)


def _coarse_grid(settings: SgdSettings) -> list[SgdSettings]:
    grid = product((1, 0.6, 0.3, 0.1), (1, 0.6, 1.6, 3))
    return [settings.scaled(rate=rate, factors=factors) for rate, factors in grid][1:]


def _neighbours(settings: SgdSettings) -> list[SgdSettings]:
    return [
        *(
            settings.scaled(rate=rate, factors=factors)
            for rate in (1, 0.75, 1.3)
            for factors in (1, 0.8, 1.25)
            if (rate, factors) != (1, 1)
        ),
        *(settings.scaled(biases=biases) for biases in (0.25, 0.5, 2)),
        replace(settings, penalty=settings.penalty * 2, prior=settings.prior / 1.6),
        replace(settings, penalty=settings.penalty / 2, prior=settings.prior * 1.3),
    ]
