"""Both protocols, for any mechanism that trains a private item table.

Under ``joint`` the parties train one table together, and each solves for its own users at home.
Under ``exchange`` each sender trains a table alone, and the receiver takes it as a prior.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.curves.guarantee import epsilon_of
from colgame.data.trial import Rows, Training
from colgame.recsys.als import USERS, Als, Problem, factorization, standardised
from colgame.recsys.learner import Learner, Model
from colgame.recsys.model import Factorization
from colgame.recsys.private.item_table import SETTINGS, Contribution, Release
from colgame.recsys.private.prior import informed_models
from colgame.recsys.sgd import Sgd
from colgame.simulation import serving
from colgame.simulation.cells import ABSENT, Cell, receiver_of
from colgame.simulation.workshop import TrainingMechanism, Workshop

# What the receiver tries on its validation rows, beside 0: ignoring the release.
STRENGTHS = (1.0, 0.4)
# More would only add noise, and DP-ALS holds a square of them for every item.
MOST_FACTORS = 16


class PrivateTraining(TrainingMechanism):
    @abstractmethod
    def noise(self, epsilon: float) -> float:
        """The noise multiplier that ``train`` needs, and 0 for an infinite epsilon."""

    @abstractmethod
    def train(
        self, contributions: Sequence[Contribution], training: Training, factors: int
    ) -> Release: ...

    def check_setting(self, *, by: str, learner: Learner, levels: Iterable[float]) -> None:
        """Raise if it cannot be measured fairly with these options."""
        if not isinstance(learner, Sgd | Als):
            raise ColgameError(
                f"--learner {learner.name}: {self.name} trains colgame's own matrix "
                "factorization, so a gain over another learner would not be the partner's doing. "
                "Use --learner sgd or als."
            )

    def models(self, workshop: Workshop, cells: Sequence[Cell]) -> Iterator[Model]:
        by = "items" if _have_users_in_common(workshop.training) else "users"
        levels = {level for cell in cells for level in cell if level and level != ABSENT}
        self.check_setting(by=by, learner=workshop.learner, levels=levels)
        # What the parties have in common takes the place of the items.
        flipped = by == "items"
        for cell in cells:
            receiver = receiver_of(cell)
            if receiver is None:
                yield self._joint(workshop, cell, flipped)
            else:
                yield self._received(workshop, cell, receiver, flipped)

    def _joint(self, workshop: Workshop, cell: Cell, flipped: bool) -> Model:
        training = _flip_training(workshop.training) if flipped else workshop.training
        levels = {party: level or 0.0 for party, level in enumerate(cell) if level != ABSENT}
        release = self._release(training, workshop.learner, levels)
        # No user has rows at two parties, so one solve is each party's solve at home.
        rows = standardised(_rows_of(training, levels), release.mean, release.spread)
        shape = training.user_count, training.item_count
        problem = Problem(rows, np.ones(len(rows), np.float32), shape)
        users = problem.solve(USERS, release.items, SETTINGS)
        model = factorization(release.mean, release.spread, users, release.items)
        return _Flipped(model) if flipped else model

    def _received(self, workshop: Workshop, cell: Cell, receiver: int, flipped: bool) -> Model:
        training = _flip_training(workshop.training) if flipped else workshop.training
        senders = {party: level for party, level in enumerate(cell) if level and level != ABSENT}
        releases = [self._release(training, workshop.learner, {p: senders[p]}) for p in senders]
        unaided = tuple(ABSENT if party in senders else level for party, level in enumerate(cell))
        [fallback] = serving.models(workshop, None, [unaided])
        assert isinstance(fallback, Factorization)
        raw = _rows_of(training, [p for p, level in enumerate(unaided) if level != ABSENT])
        start = _flip_model(fallback) if flipped else fallback
        informed = informed_models(start, raw, releases, STRENGTHS)
        candidates: list[Model] = [_Flipped(one) if flipped else one for one in informed]
        return workshop.trusted(candidates, fallback, receiver)

    def _release(self, training: Training, learner: Learner, levels: dict[int, float]) -> Release:
        assert isinstance(learner, Sgd | Als)
        contributions = [
            Contribution(
                training.rows_of(party),
                self.noise(epsilon_of(level)),
                training.stream("noise", party),
            )
            for party, level in levels.items()
        ]
        return self.train(contributions, training, min(learner.factors, MOST_FACTORS))


def odds_of_guessing(chance: float) -> str:
    """An attacker's best chance, rounded up."""
    if chance > 0.999:
        return "almost always"
    return f"at most {np.ceil(1000 * chance) / 10:g}% of the time (chance is 50%)"


def _rows_of(training: Training, parties: Iterable[int]) -> Rows:
    return training.rows.take(np.isin(training.owners, list(parties)))


def _have_users_in_common(training: Training) -> bool:
    holders = np.zeros(training.user_count, np.uint8)
    holders[training.rows.users] = training.owners
    return bool((holders[training.rows.users] != training.owners).any())


@dataclass(frozen=True, eq=False)
class _Flipped:
    """A model that was trained with users and items in each other's place."""

    model: Model

    def predict(self, users: Ints, items: Ints) -> Floats:
        return self.model.predict(items, users)


def _flip_training(training: Training) -> Training:
    rows = replace(training.rows, users=training.rows.items, items=training.rows.users)
    return replace(
        training, rows=rows, user_count=training.item_count, item_count=training.user_count
    )


def _flip_model(model: Factorization) -> Factorization:
    return replace(
        model,
        user_biases=model.item_biases,
        item_biases=model.user_biases,
        user_factors=model.item_factors,
        item_factors=model.user_factors,
    )
