"""The mechanism ``dp-als``, which protects a user with all their ratings."""

from collections.abc import Sequence

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.odds import plain_odds
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.privacy.accounting import DELTA, best_guess, gaussian_noise
from colgame.privacy.mechanism import TrainingMechanism, levels_at


class DpAls(TrainingMechanism):
    name = "dp-als"
    unit = "user"
    default_levels = {  # noqa: RUF012
        "joint": levels_at(1000, 300, 100, 5),
        "exchange": levels_at(1000, 100, 30, 10, 5),
    }

    def check(self, *, by: str, levels: Sequence[float]) -> None:
        if by == "items":
            raise ColgameError(
                f"{flag('by', 'items')}: the parties have only users in common, and dp-als shares "
                f"nothing about any one user. Use {flag('mechanism', 'dp-sgd')}, which protects "
                "single ratings."
            )

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        epsilon = epsilon_of(level)
        odds = plain_odds(best_guess(self.multiplier(epsilon)), at_most=True)
        return Guarantee(
            epsilon=epsilon,
            delta=DELTA,
            unit=self.unit,
            shares=(
                "noisy sums for each item, and no ratings. Whoever guesses if a person is in the "
                f"data, knowing all the others, is {odds}"
            ),
            leaks="the list of items, and what is true of many users at once",
        )

    def advantage(self, level: float, scale: Scale) -> float:
        return 2 * best_guess(self.multiplier(epsilon_of(level))) - 1

    def multiplier(self, epsilon: float) -> float:
        return gaussian_noise(epsilon)
