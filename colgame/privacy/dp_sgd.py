"""The mechanism ``dp-sgd``, which protects a whole rating: its value, and that it exists."""

from collections.abc import Sequence

from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.flags import flag
from colgame.common.odds import plain_odds
from colgame.curves.guarantee import Guarantee, epsilon_of, level_of
from colgame.data.scale import Scale
from colgame.privacy.accounting import DELTA
from colgame.privacy.accounting_sampled import (
    LEAST_EPSILON,
    Sampling,
    best_sampled_guess,
    sampled_noise,
)
from colgame.privacy.mechanism import TrainingMechanism, levels_at

SAMPLING = Sampling(rate=0.25, steps=100)


class DpSgd(TrainingMechanism):
    name = "dp-sgd"
    unit = "rating"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(100, 30, 15, 10, 5),
        "exchange": levels_at(100, 30, 10, 5, 3, 1),
    }

    def check(self, *, by: str, levels: Sequence[float]) -> None:
        require_extra("neural", flag("mechanism", "dp-sgd"))
        highest = max(levels, default=0.0)
        if highest > level_of(LEAST_EPSILON):
            raise ColgameError(
                f"dp-sgd: epsilon {epsilon_of(highest):.3g} (level {highest:.6g}) is less than "
                f"its accountant can certify. Use an epsilon of at least {LEAST_EPSILON}."
            )

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        epsilon = epsilon_of(level)
        odds = plain_odds(best_sampled_guess(self.multiplier(epsilon), SAMPLING), at_most=True)
        return Guarantee(
            epsilon=epsilon,
            delta=DELTA,
            unit=self.unit,
            shares=(
                "a model trained with noise, and no ratings. Whoever guesses if a rating is in the "
                f"data, knowing all the others, is {odds}"
            ),
            leaks="the lists of users and items, and a user's taste over many ratings",
        )

    def advantage(self, level: float, scale: Scale) -> float:
        return 2 * best_sampled_guess(self.multiplier(epsilon_of(level)), SAMPLING) - 1

    def multiplier(self, epsilon: float) -> float:
        return sampled_noise(epsilon, SAMPLING)
