"""The mechanism ``dp-als``, which protects a user with all their ratings."""

from collections.abc import Iterable, Sequence

from colgame.common.errors import ColgameError
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.data.trial import Training
from colgame.privacy.accounting import DELTA, best_guess, gaussian_noise
from colgame.privacy.mechanism import levels_at
from colgame.recsys.learner import Learner
from colgame.recsys.private.dp_als import train_dp_als
from colgame.recsys.private.item_table import Contribution, Release
from colgame.simulation.private_training import PrivateTraining, odds_of_guessing


class DpAls(PrivateTraining):
    name = "dp-als"
    unit = "user"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(1000, 300, 100, 5),
        "exchange": levels_at(1000, 100, 30, 10, 5),
    }

    def check_setting(self, *, by: str, learner: Learner, levels: Iterable[float]) -> None:
        super().check_setting(by=by, learner=learner, levels=levels)
        if by == "items":
            raise ColgameError(
                "--by items: the parties have only users in common, and dp-als shares nothing "
                "about any one user. Use --mechanism dp-sgd, which protects single ratings."
            )

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        epsilon = epsilon_of(level)
        odds = odds_of_guessing(best_guess(self.noise(epsilon)))
        return Guarantee(
            epsilon=epsilon,
            delta=DELTA,
            unit=self.unit,
            shares=(
                "no ratings, only noised sums for each item; knowing all other users, one "
                f"could guess whether a given one is in them {odds}"
            ),
            leaks="the list of items, and what is true of many users at once",
        )

    def noise(self, epsilon: float) -> float:
        return gaussian_noise(epsilon)

    def train(
        self, contributions: Sequence[Contribution], training: Training, factors: int
    ) -> Release:
        return train_dp_als(contributions, training, factors)
