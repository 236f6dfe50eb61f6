"""The mechanism ``co-occurrence``: one release of event data that protects whole users.

A user is a vector x with the weight of each of their items, which is 1 unless events are weighed.
With z the Gaussian multiplier, three sums over users get noise of deviation z / sqrt(share):

1. for every item of the catalogue, x_i / |x|, with a share of 0.098;
2. the number 1, with a share of 0.002;
3. for every pair i > j of some items, x_i x_j / sqrt(sum of (x_i x_j)^2 over those pairs), with a
   share of 0.9.

One user adds a vector of norm at most 1 to each, so together they are one Gaussian mechanism with
multiplier z. The items of 3 are chosen from the noisy 1 and 2, which costs nothing more, and 2
serves nothing else.

On a dated log, a user's older items weigh less in x, and a fourth sum takes 0.15 from the share of
the pairs: the recent sales of every item, as of the cut and of one and two spans before it. A user
adds one vector of norm at most 1 to all three.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from colgame.common.arrays import Floats, Ints
from colgame.common.flags import flag
from colgame.common.odds import plain_odds
from colgame.common.options import whole_number
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.data.scale import Scale
from colgame.data.trial import Calendar, Catalogue, Rows
from colgame.privacy.accounting import best_guess, gaussian_noise
from colgame.privacy.budget import DELTA, Cost, Spent, precision_at
from colgame.privacy.mechanism import StepwiseMechanism, levels_at
from colgame.privacy.noise import NoiseSource
from colgame.privacy.release import Release

COUNTS_SHARE, USERS_SHARE, PAIRS_SHARE = 0.098, 0.002, 0.9
RECENT_SHARE = 0.15
MOST_SHARED_ITEMS = 8000
MOST_ITEMS_A_USER = 1000
# Half-lives, in spans of the calendar.
AGE_HALF_LIFE, RECENT_HALF_LIFE = 2.0, 0.25
# What each span's sales weigh. The earlier ones only let a receiver try the release on its past.
SPAN_WEIGHTS = np.array([1.0, 0.7, 0.5])
_LEAST_NORM = 0.4  # a user who has bought little lately is scaled up, but only so far
_MOST_HALVINGS = 20
_FEWEST_CHOSEN = 32
_CLEAR, _FALSE_SHARE = 4.5, 0.02
_ROWS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class CoOccurrences:
    """The payload: the two noisy sums, and how noisy they are.

    Attributes:
        counts: For each item of the catalogue.
        items: Those whose pairs are released.
        pairs: For positions (1, 0), (2, 0), (2, 1), (3, 0) and so on in ``items``.
        recent: Of a dated log, the recent sales as [spans before the cut, item].
    """

    counts: NDArray[np.float32]
    items: NDArray[np.int32]
    pairs: NDArray[np.float32]
    multiplier: float
    recent: NDArray[np.float32] | None = None

    @property
    def precision(self) -> float:
        """1 / z^2. What several releases cost together is the sum of theirs."""
        return self.multiplier**-2

    @property
    def count_deviation(self) -> float:
        return self.multiplier / math.sqrt(COUNTS_SHARE)

    @property
    def pair_deviation(self) -> float:
        return self.multiplier / math.sqrt(PAIRS_SHARE - RECENT_SHARE * (self.recent is not None))

    @property
    def recent_deviation(self) -> float:
        return self.multiplier / math.sqrt(RECENT_SHARE)

    def noised(self, multiplier: float, noise: NoiseSource) -> "CoOccurrences":
        """With further noise, up to that of a larger ``multiplier``."""
        more = replace(self, multiplier=math.sqrt(multiplier**2 - self.multiplier**2))
        counts = noise.add_gaussian(self.counts, more.count_deviation).astype(np.float32)
        pairs = noise.add_gaussian(self.pairs, more.pair_deviation).astype(np.float32)
        recent = _noisy(self.recent, more.recent_deviation, noise)
        return CoOccurrences(counts, self.items, pairs, multiplier, recent)


class CoOccurrence(StepwiseMechanism):
    """``shared_items`` is how many items have their pairs released; None leaves it to the data."""

    name = "co-occurrence"
    unit = "user"
    feedbacks = ("events",)
    default_levels = {  # noqa: RUF012
        "joint": levels_at(10),
        "exchange": levels_at(10, 5, 3, 1),
    }

    def __init__(self, shared_items: int | None = None) -> None:
        if shared_items is not None:
            whole_number(flag("shared_items"), shared_items, least=2, most=MOST_SHARED_ITEMS)
        self.shared_items = shared_items

    @property
    def key(self) -> str:
        return f"{self.name} {self.shared_items}"

    def multiplier(self, epsilon: float) -> float:
        return gaussian_noise(epsilon, DELTA)

    def advantage(self, level: float, scale: Scale) -> float:
        return 2 * best_guess(self.multiplier(epsilon_of(level))) - 1

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        epsilon = epsilon_of(level)
        odds = plain_odds(best_guess(self.multiplier(epsilon)), at_most=True)
        return Guarantee(
            epsilon=epsilon,
            delta=DELTA,
            unit=self.unit,
            shares=(
                "noisy counts of items and of pairs of popular items, and no person's record. "
                f"Whoever guesses if a person is in the data, knowing all the others, is {odds}"
            ),
            leaks="the catalogue, and what is true of many users at once",
        )

    def release(
        self, own: Rows, catalogue: Catalogue, level: float, noise: NoiseSource
    ) -> Release[CoOccurrences]:
        multiplier = self.multiplier(epsilon_of(level))
        sums = noisy_sums(
            own,
            catalogue.item_count,
            noise,
            multiplier=multiplier,
            items=self.shared_items,
            calendar=catalogue.calendar,
        )
        return Release(sums, catalogue, self.guarantee(level, catalogue.scale))

    def cost(self, epsilon: float, before: Spent, last: Cost) -> Cost:
        """Only the missing precision."""
        return Cost(precision_at(epsilon) - before.precision)

    def further(
        self,
        earlier: CoOccurrences,
        own: Rows,
        catalogue: Catalogue,
        level: float,
        noise: NoiseSource,
    ) -> Release[CoOccurrences]:
        """Fresh noise, on the pairs of the same items."""
        multiplier = self.multiplier(epsilon_of(level))
        sums = noisy_sums(
            own,
            catalogue.item_count,
            noise,
            multiplier=multiplier,
            items=earlier.items,
            calendar=catalogue.calendar,
        )
        return Release(sums, catalogue, self.guarantee(level, catalogue.scale))

    def merged(self, payloads: Sequence[CoOccurrences]) -> CoOccurrences:
        return reduce(_merged, payloads)

    def weakened(
        self, release: Release[CoOccurrences], level: float, noise: NoiseSource
    ) -> Release[CoOccurrences]:
        sums, catalogue = release.payload, release.catalogue
        factor = self.multiplier(epsilon_of(level)) / self.multiplier(release.guarantee.epsilon)
        noisier = sums.noised(sums.multiplier * factor, noise)
        return Release(noisier, catalogue, self.guarantee(level, catalogue.scale))

    def information(self, level: float, scale: Scale) -> float:
        return precision_at(epsilon_of(level))


def noisy_sums(
    own: Rows,
    item_count: int,
    noise: NoiseSource,
    *,
    multiplier: float,
    items: Ints | int | None = None,
    calendar: Calendar | None = None,
    beside: tuple[Floats | float, float] = (0.0, 0.0),
) -> CoOccurrences:
    """One release. ``items`` gives those of an earlier release, or their number, or neither.

    The noisy counts and users ``beside`` it, of a sum's other parts, help to choose the items.
    """
    baskets, recent = baskets_at(own, item_count, calendar), None
    if calendar:
        sales = recent_sales(own, item_count, calendar).sum(axis=0).reshape(-1, item_count)
        recent = _noisy(sales, multiplier / math.sqrt(RECENT_SHARE), noise)
    counts = noisy_counts(baskets, multiplier, noise)
    pair_deviation = multiplier / math.sqrt(PAIRS_SHARE - RECENT_SHARE * bool(calendar))
    if items is None:
        users = noisy_users(baskets, multiplier, noise)
        items = clear_item_count(counts + beside[0], users + beside[1], pair_deviation)
    if not isinstance(items, np.ndarray):
        items = np.argsort(-(counts + beside[0]), kind="stable")[:items]
    pairs, done = np.empty(len(items) * (len(items) - 1) // 2, np.float32), 0
    for sums in pair_sums(baskets[:, items]):
        pairs[done : done + len(sums)] = noise.add_gaussian(sums, pair_deviation)
        done += len(sums)
    counts, items = counts.astype(np.float32), items.astype(np.int32)
    return CoOccurrences(counts, items, pairs, multiplier, recent)


def noisy_counts(baskets: sparse.csr_array, multiplier: float, noise: NoiseSource) -> Floats:
    return noise.add_gaussian(count_sums(baskets), multiplier / math.sqrt(COUNTS_SHARE))


def noisy_users(baskets: sparse.csr_array, multiplier: float, noise: NoiseSource) -> float:
    total = np.array([np.count_nonzero(np.diff(baskets.indptr))], float)
    return float(noise.add_gaussian(total, multiplier / math.sqrt(USERS_SHARE))[0])


def _noisy(sums: Floats | None, deviation: float, noise: NoiseSource) -> NDArray[np.float32] | None:
    if sums is None:
        return None
    return noise.add_gaussian(sums.ravel(), deviation).astype(np.float32).reshape(sums.shape)


def clear_item_count(noisy_counts: Floats, noisy_users: float, pair_deviation: float) -> int:
    """How many items are worth their place among the pairs.

    Beyond two items, a user's pairs dilute each other. So the larger the usual basket, the
    further must an item's count stand clear of a pair's noise. And few of the chosen may be noise
    alone: about as many such counts lie above a value as lie below its negative.
    """
    basket = (max(noisy_counts.sum(), 0) / max(noisy_users, 1)) ** 2
    rising = np.sort(noisy_counts)
    least = _CLEAR * pair_deviation * math.sqrt(max(basket - 2, 0))
    falling = rising[rising > least][::-1]
    sizes = np.arange(1, len(falling) + 1)
    clear = sizes[np.searchsorted(rising, -falling) <= _FALSE_SHARE * sizes].max(initial=0)
    return int(np.clip(clear, _FEWEST_CHOSEN, MOST_SHARED_ITEMS))


def likely_items(counts: Floats, chosen: int, information: float) -> Ints:
    """The items that a release with so many times the ``information`` would choose.

    The release at hand chose the ``chosen`` largest, and the count needed falls as the noise does.
    """
    popular = np.argsort(-counts, kind="stable")[:MOST_SHARED_ITEMS]
    needed = counts[popular[max(0, chosen - 1)]] / information**0.5
    return popular[counts[popular] > needed]


def _merged(earlier: CoOccurrences, later: CoOccurrences) -> CoOccurrences:
    """The mean of two steps, weighed by precision, on the items of ``later``.

    A pair that only ``later`` has is noisier than the rest, so the multiplier of the result stands
    for the mean variance.
    """
    precision = earlier.precision + later.precision
    weight = np.float32(earlier.precision / precision)
    places = np.full(len(later.counts), -1)
    places[earlier.items] = np.arange(len(earlier.items))
    places = places[later.items]
    pairs, known = later.pairs.copy(), 0
    for row in np.flatnonzero(places >= 0):
        columns = np.flatnonzero(places[:row] >= 0)
        high = np.maximum(places[row], places[columns])
        low = np.minimum(places[row], places[columns])
        here = row * (row - 1) // 2 + columns
        pairs[here] += weight * (earlier.pairs[high * (high - 1) // 2 + low] - pairs[here])
        known += len(columns)
    counts = later.counts + weight * (earlier.counts != 0) * (earlier.counts - later.counts)
    share = known / max(1, len(pairs))
    variance = share / precision + (1 - share) / later.precision
    recent = later.recent
    if recent is not None and earlier.recent is not None:
        recent = recent + weight * (earlier.recent != 0) * (earlier.recent - recent)
    return CoOccurrences(counts, later.items, pairs, variance**0.5, recent)


def baskets_of(rows: Rows, item_count: int) -> sparse.csr_array:
    """[user, item]. A pair that comes twice is added up here, before any norm is taken.

    A user keeps at most ``MOST_ITEMS_A_USER``, the heaviest, and of equal ones an even choice.
    """
    shape = (int(rows.users.max(initial=-1)) + 1, item_count)
    baskets = sparse.csr_array((rows.values.astype(float), (rows.users, rows.items)), shape)
    for user in np.flatnonzero(np.diff(baskets.indptr) > MOST_ITEMS_A_USER):
        own = slice(*baskets.indptr[user : user + 2])
        scattered = baskets.indices[own] * math.sqrt(2) % 1
        baskets.data[own][np.lexsort((scattered, baskets.data[own]))[:-MOST_ITEMS_A_USER]] = 0
    baskets.eliminate_zeros()
    return baskets


def baskets_at(rows: Rows, item_count: int, calendar: Calendar | None) -> sparse.csr_array:
    """With a calendar, only the rows before its cut, weighed by age from each user's latest."""
    if calendar:
        rows = rows.take(rows.dates < calendar.cut)
        ages, least = calendar.ages(rows.dates), np.full(rows.users.max(initial=0) + 1, np.inf)
        np.minimum.at(least, rows.users, ages)
        halvings = ((ages - least[rows.users]) / AGE_HALF_LIFE).clip(max=_MOST_HALVINGS)
        rows = replace(rows, values=(rows.values * 0.5**halvings).astype(np.float32))
    return baskets_of(rows, item_count)


def recent_sales(rows: Rows, item_count: int, calendar: Calendar) -> sparse.csr_array:
    """[user, span and item], each user's of norm at most 1."""
    spans, within = np.divmod(calendar.cut - 1 - rows.dates.astype(np.int64), calendar.span)
    kept = (spans >= 0) & (spans < len(SPAN_WEIGHTS))
    weights = SPAN_WEIGHTS[spans[kept]] * 0.5 ** (within[kept] / calendar.span / RECENT_HALF_LIFE)
    places = rows.users[kept], spans[kept] * item_count + rows.items[kept]
    shape = int(rows.users.max(initial=-1)) + 1, len(SPAN_WEIGHTS) * item_count
    sales = sparse.csr_array((weights * rows.values[kept], places), shape)
    norms = np.sqrt(sales.power(2).sum(axis=1)).clip(_LEAST_NORM)
    return sparse.diags_array(1 / norms) @ sales


def count_sums(baskets: sparse.csr_array) -> Floats:
    sums: Floats = _inverse_root(baskets.power(2).sum(axis=1)) @ baskets
    return sums


def pair_sums(baskets: sparse.csr_array) -> Iterator[Floats]:
    """Below the diagonal, row by row, and a few rows at a time."""
    scaled = sparse.diags_array(_inverse_root(pair_norms_squared(baskets))) @ baskets
    holders = baskets.T.tocsr()
    for first in range(0, baskets.shape[1], _ROWS_AT_ONCE):
        rows = (holders[first : first + _ROWS_AT_ONCE] @ scaled).toarray()
        yield np.concatenate([row[:item] for item, row in enumerate(rows, first)])


def pair_norms_squared(baskets: sparse.csr_array) -> Floats:
    """For each user the sum of (x_i x_j)^2 over i > j: n (n - 1) / 2 for n items of weight 1."""
    whole = baskets.power(2).sum(axis=1) ** 2
    # The difference loses digits where one weight dwarfs the rest. The margin covers that.
    norms: Floats = (whole - baskets.power(4).sum(axis=1)) / 2 + 1e-12 * whole
    return norms * (np.diff(baskets.indptr) > 1)


def _inverse_root(squares: Floats) -> Floats:
    return np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)
