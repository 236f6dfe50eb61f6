"""The mechanism ``dp-sgd``, which protects a whole rating: its value, and that it exists."""

from collections.abc import Iterable, Sequence

from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.curves.guarantee import Guarantee, epsilon_of, level_of
from colgame.data.scale import Scale
from colgame.data.trial import Training
from colgame.privacy.accounting import DELTA
from colgame.privacy.accounting_sampled import LEAST_EPSILON, best_sampled_guess, sampled_noise
from colgame.privacy.mechanism import levels_at
from colgame.recsys.learner import Learner
from colgame.recsys.private.dp_sgd import SAMPLING, train_dp_sgd
from colgame.recsys.private.item_table import Contribution, Release
from colgame.simulation.private_training import PrivateTraining, odds_of_guessing


class DpSgd(PrivateTraining):
    name = "dp-sgd"
    unit = "rating"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(100, 30, 15, 10, 5),
        "exchange": levels_at(100, 30, 10, 5, 3, 1),
    }

    def check(self) -> None:
        require_extra("neural", "--mechanism dp-sgd")

    def check_setting(self, *, by: str, learner: Learner, levels: Iterable[float]) -> None:
        super().check_setting(by=by, learner=learner, levels=levels)
        highest = max(levels, default=0.0)
        if highest > level_of(LEAST_EPSILON):
            raise ColgameError(
                f"dp-sgd: epsilon {epsilon_of(highest):.3g} (level {highest:.6g}) is less than "
                f"its accountant can certify. Use an epsilon of at least {LEAST_EPSILON}."
            )

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        epsilon = epsilon_of(level)
        odds = odds_of_guessing(best_sampled_guess(self.noise(epsilon), SAMPLING))
        return Guarantee(
            epsilon=epsilon,
            delta=DELTA,
            unit=self.unit,
            shares=(
                "no ratings, only a model trained with noise; knowing all other ratings, one "
                f"could guess whether a given one is in it {odds}"
            ),
            leaks="the lists of users and items, and a user's taste over many ratings",
        )

    def noise(self, epsilon: float) -> float:
        return sampled_noise(epsilon, SAMPLING)

    def train(
        self, contributions: Sequence[Contribution], training: Training, factors: int
    ) -> Release:
        return train_dp_sgd(contributions, training, factors)
