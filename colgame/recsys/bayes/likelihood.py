"""Reading protected values by their likelihood, through Fisher scoring.

Where the model expects m, a true rating r is taken as a Gaussian on the scale's values with mean
m. For a released y, let rho = Var(E[r | y, m]) / Var(r | m): the share of what r says about m
that y keeps. Then y counts as a rating of weight rho and value

    m + (E[r | y, m] - m) / rho

which is r itself, with weight 1, where there is no noise. As m moves, both are looked up anew.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.privacy.channel import Channel
from colgame.recsys.bayes.chain import Chain
from colgame.recsys.bayes.kernel import ByRow
from colgame.recsys.lanes import Size, load, number, store, sum_factors

_EXPECTATIONS = 128  # values of m in the table
MARGIN = 0.04  # of the scale's width: an m at the very end would leave no doubt about r
WIDER = 1.0
_ONE = Size(1)


@dataclass(frozen=True, eq=False)
class Signals:
    """One sender's protected ratings: where they stand, and their columns of its ``channel``."""

    place: slice
    columns: Ints
    channel: Channel
    trust: float


class Rereader:
    """Keeps the targets and weights of a chain's protected ratings in step with its sample."""

    def __init__(self, chain: Chain, senders: Sequence[Signals], mean: float, spread: float):
        self._chain, self._senders = chain, senders
        self._values = [(one.channel.values - mean) / spread for one in senders]
        low, high = self._values[0][[0, -1]]
        margin = MARGIN * (high - low)
        self._grid = np.linspace(low + margin, high - margin, _EXPECTATIONS)
        columns, first = np.full(len(chain.users.layout.order), -1, np.int16), 0
        for one in senders:
            columns[one.place] = first + one.columns
            first += one.channel.chances.shape[1]
        self._columns = columns.take(chain.users.layout.order)
        among_items = np.empty(len(columns), np.uint32)
        among_items[chain.items.layout.order] = np.arange(len(columns), dtype=np.uint32)
        self._among_items = among_items.take(chain.users.layout.order)

    def reread(self) -> None:
        users, items, grid = self._chain.users, self._chain.items, self._grid
        tables = [
            scoring_table(values, one.channel.chances, grid, WIDER * self._chain.variance)
            * [1, np.sqrt(one.trust)]
            for values, one in zip(self._values, self._senders, strict=True)
        ]
        _look_up(
            (users.ratings, items.ratings),
            (self._columns, self._among_items),
            (users.coefficients(), items.design()),
            np.concatenate(tables, axis=1, dtype=np.float32),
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
    kept = kept.clip(1e-12, 1)[:, None]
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
    positions: tuple[Ints, Ints],
    tables: tuple[Floats, Floats],
    scoring: Floats,
    grid: tuple[float, float],
    width: Size,
    one: Size,
) -> None:
    (by_user, by_item), (columns, among_items), (users, items) = ratings, positions, tables
    first, density = np.float32(grid[0]), np.float32(grid[1])
    expected = np.empty((1, 1), np.float32)
    for user in range(len(users)):
        row = load(users, user, width)
        for rating in range(np.uint64(by_user.starts[user]), np.uint64(by_user.starts[user + 1])):
            if columns[rating] < 0:
                continue
            store(expected, 0, sum_factors(row * load(items, by_user.others[rating], width), one))
            step = int((number(expected, 0) - first) * density + np.float32(0.5))
            at, column = np.uint64(min(max(step, 0), len(scoring) - 1)), np.uint64(columns[rating])
            target, root = scoring[at, column, 0], scoring[at, column, 1]
            by_user.targets[rating], by_item.targets[among_items[rating]] = target, target
            by_user.roots[rating], by_item.roots[among_items[rating]] = root, root
