"""Reading protected values by their likelihood, through Fisher scoring.

Where the model expects m, a true rating r is taken as a Gaussian on the scale's values with mean
m. For a released y, let rho = Var(E[r | y, m]) / Var(r | m): the share of what r says about m
that y keeps. Then y counts as a rating of weight rho and value

    m + (E[r | y, m] - m) / rho

which is r itself, with weight 1, where there is no noise. As m moves, both are looked up anew.
It is a running mean over the sweeps: at a single sample, the values and the chain would swing
each other up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.privacy.channel import ValueChannel
from colgame.recsys.bayes.chain import Chain
from colgame.recsys.bayes.kernel import ByRow
from colgame.recsys.lanes import Size, dot, first_lane, load

_EXPECTATIONS = 128  # values of m in the table
_MARGIN = 0.04  # of the scale's width: an m at the very end would leave no doubt about r
_WIDER = 1.4  # than the noise alone, since m is itself unsure
_ONE = Size(1)


@dataclass(frozen=True, eq=False)
class Signals:
    """One sender's protected ratings: where they stand, and their columns of its ``channel``."""

    place: slice
    columns: Ints
    channel: ValueChannel


def reread(
    chain: Chain, rows: Sequence[Floats], senders: Sequence[Signals], mean: float, spread: float
) -> None:
    """Bring the protected ratings' targets and weights into step with each side's ``rows``."""
    users, items = chain.users, chain.items
    tables = users.coefficients(rows[0]), items.design(rows[1])
    for one in senders:
        values = (one.channel.values - mean) / spread
        margin = _MARGIN * np.ptp(values)
        grid = np.linspace(values[0] + margin, values[-1] - margin, _EXPECTATIONS)
        scoring = scoring_table(values, one.channel.chances, grid, _WIDER * chain.variance)
        _look_up(
            (users.ratings, items.ratings),
            (users.layout.places[one.place], items.layout.places[one.place], one.columns),
            tables,
            scoring.astype(np.float32),
            (grid[0], 1 / (grid[1] - grid[0])),
            users.width,
            _ONE,
        )


def scoring_table(values: Floats, chances: Floats, means: Floats, variance: float) -> Floats:
    """[m, y, 2]: the value that y counts as, and the root of its weight."""
    true = _with_means(values, means, variance)
    deviations = values - true @ values[:, None]
    released = (true @ chances).clip(1e-300)
    moves = (true * deviations) @ chances / released
    kept = np.sum(released * moves**2, axis=1) / np.sum(true * deviations**2, axis=1)
    kept = kept.clip(1e-36, 1)[:, None]
    return np.stack(np.broadcast_arrays(means[:, None] + moves / kept, np.sqrt(kept)), axis=-1)


def _with_means(values: Floats, means: Floats, variance: float) -> Floats:
    """[m, r]: Gaussians on ``values``, each placed so that its mean is m in spite of the ends."""
    # A narrower one would rule out the neighbouring values.
    variance = max(variance, (values[1] - values[0]) ** 2 / 4)

    def gaussians(centres: Floats) -> Floats:
        logs = -np.square(values - centres[:, None]) / (2 * variance)
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        return chances / chances.sum(axis=1, keepdims=True)

    reach = 40 * variance / (values[-1] - values[0])
    centres = np.linspace(values[0] - reach, values[-1] + reach, 512)
    return gaussians(np.interp(means, gaussians(centres) @ values, centres))


@compiled
def _look_up(
    ratings: tuple[ByRow, ByRow],
    signals: tuple[Ints, Ints, Ints],
    tables: tuple[Floats, Floats],
    scoring: Floats,
    grid: tuple[float, float],
    width: Size,
    one: Size,
) -> None:
    (by_user, by_item), (users, items), last = ratings, tables, len(scoring) - 1
    user_places, item_places, columns = signals
    first, density = np.float32(grid[0] - 0.5 / grid[1]), np.float32(grid[1])
    for rating in range(len(columns)):
        among_users, among_items = user_places[rating], item_places[rating]
        user, item = by_item.others[among_items], by_user.others[among_users]
        expected = first_lane(dot(load(users, user, width), load(items, item, width), one))
        step = np.uint64(min(max(int((expected - first) * density), 0), last))
        for part in range(2):
            reading = scoring[step, columns[rating], part]
            by_user.readings[among_users, part] = by_item.readings[among_items, part] = reading
