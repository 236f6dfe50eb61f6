"""Packing fits into the kernel's lanes, and unpacking the trained models."""

from collections.abc import Iterator, Sequence

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.compiled import compiled
from colgame.recsys import kernel
from colgame.recsys.lanes import Size, aligned, aligned_zeros, native_lanes
from colgame.recsys.model import Factorization
from colgame.recsys.pool import SPARE_ROWS, Lane, Pool

START_DEVIATION = 0.1

_WORTH_A_KERNEL = 200_000  # ratings; with fewer, compiling for one lane costs more than it saves


def padded(factors: int) -> int:
    """The next power of two. Factors that start at zero on both sides stay there."""
    return 1 << (factors - 1).bit_length()


def most_lanes(factors: int) -> int:
    """How many models one pass trains: as many as let a user's factors fit eight registers."""
    return max(1, native_lanes() * 8 // max(8, padded(factors)))


def train_all(
    pool: Pool, fits: Sequence[Lane], *, factors: int, epochs: int
) -> Iterator[Factorization]:
    """One model for each fit, all from the same start values."""
    setup = pool.setup
    start = [
        START_DEVIATION * setup.stream("start", side).standard_normal((count, factors), "f")
        for side, count in zip(("users", "items"), setup.catalogue.shape, strict=True)
    ]
    most = most_lanes(factors)
    widths = [1] * (len(pool.users) >= _WORTH_A_KERNEL) + [most // 2, most]
    for first in range(0, len(fits), most):
        batch = fits[first : first + most]
        lanes = next(width for width in widths if width >= len(batch))
        yield from train_batch(pool, batch, start, epochs=epochs, lanes=lanes)


def train_batch(
    pool: Pool, fits: Sequence[Lane], start: Sequence[Floats], *, epochs: int, lanes: int
) -> Iterator[Factorization]:
    """Train up to ``lanes`` fits side by side, from the user and item factors in ``start``."""
    filled = [*fits, *[fits[-1]] * (lanes - len(fits))]
    moments = np.array([pool.mean_and_spread(fit) for fit in filled], np.float32)
    stream = _stream(pool, filled)
    users, items = (_side(factors, lanes) for factors in start)
    kernel.add_up_weights(stream, users.rarity, items.rarity, Size(lanes))
    for side in (users, items):
        np.divide(1, side.rarity, out=side.rarity, where=side.rarity > 0)

    doubt = _doubt(filled, moments[:, 1])
    width = users.factors.shape[1]
    sizes = Size(lanes), Size(width), _piece(lanes, width)
    for settings in _settings(filled, moments, epochs):
        kernel.train_one_pass(stream, users, items, settings, doubt, *sizes)

    biases = [side.biases.T.copy() for side in (users, items)]
    factors = [_by_lane(side, start[0].shape[1]) for side in (users, items)]
    del stream, users, items  # or they would live until the last model has been asked for
    for lane in range(len(fits)):
        mean, spread = moments[lane].tolist()
        yield Factorization(mean, spread, *(one[lane].copy() for one in biases + factors))


def _piece(lanes: int, width: int) -> Size | None:
    """Without AVX-512, a wide row of a user and one of an item would spill from the registers."""
    return Size(max(8, lanes)) if native_lanes() == 8 and width > 32 else None


def _by_lane(side: kernel.Side, count: int) -> Floats:
    """The first ``count`` factors as [lane, row, factor]; 0 for a row without ratings."""
    factors = np.zeros((*side.rarity.shape[::-1], count), np.float32)
    _unpack(side, factors)
    return factors


@compiled
def _unpack(side: kernel.Side, factors: Floats) -> None:
    lanes, rows, count = factors.shape
    for row in range(rows):
        for lane in range(lanes):
            if side.rarity[row, lane] > 0:
                for factor in range(count):
                    factors[lane, row, factor] = side.factors[row, factor * lanes + lane]


def _stream(pool: Pool, fits: Sequence[Lane]) -> kernel.Stream:
    users, items, owners, table = pool.users, pool.items, pool.owners, pool.table
    weights = aligned(np.transpose([[use.weight for use in fit.uses] for fit in fits]))
    columns = np.array([[use.version for use in fit.uses] for fit in fits]).T
    if columns.max() >= len(fits):
        table, columns = _only_used_versions(pool, columns)
    active = weights.max(axis=1) > 0
    if not active.all() and len(used := np.flatnonzero(active[owners])) < len(owners):
        users, items, owners = users[used], items[used], owners[used]
        table = table.take(np.append(used, np.zeros(SPARE_ROWS, int)), axis=0)
    return kernel.Stream(users, items, owners, table, aligned(columns), weights)


def _only_used_versions(pool: Pool, columns: Floats) -> tuple[Floats, Floats]:
    """A table with no more columns than there are lanes, which is all that a lane can reach."""
    used = [np.unique(row, return_inverse=True) for row in columns]
    table = np.zeros((len(pool.table), max(len(kept) for kept, _ in used)), np.float32)
    for party, (kept, _) in enumerate(used):
        rows = np.flatnonzero(pool.owners == party)
        for column, version in enumerate(kept):
            table[rows, column] = pool.table[rows, version]
    return table, np.array([renumbered for _, renumbered in used])


def _side(start: Floats, lanes: int) -> kernel.Side:
    count, factors = start.shape
    repeated = aligned_zeros(count, padded(factors), lanes)
    repeated[:, :factors] = start[:, :, None]
    return kernel.Side(
        repeated.reshape(count, -1), aligned_zeros(count, lanes), aligned_zeros(count, lanes)
    )


def _settings(fits: Sequence[Lane], moments: Floats, epochs: int) -> Floats:
    """[pass, setting, lane]"""
    settings = aligned_zeros(epochs, kernel.BIAS_PRIOR + 1, len(fits))
    progress = np.linspace(0, 1, epochs)
    for lane, (fit, (mean, spread)) in enumerate(zip(fits, moments, strict=True)):
        own = fit.settings
        penalties = own.penalty, own.prior, own.bias_penalty, own.bias_prior
        settings[:, :, lane] = mean, 1 / spread, own.rate, *penalties
        settings[:, kernel.RATE, lane] = own.rate * (1 - progress * (1 - own.final_share))
    return settings


def _doubt(fits: Sequence[Lane], spreads: Floats) -> kernel.Doubt:
    if not any(use.outliers for fit in fits for use in fit.uses):
        return kernel.Doubt(*aligned_zeros(3, 0, len(fits)))
    base, odds, sharpness = aligned_zeros(3, len(fits[0].uses), len(fits))
    base[:] = 1
    for lane, fit in enumerate(fits):
        for party, use in enumerate(fit.uses):
            if use.outliers:
                base[party, lane] = use.outliers.information
                odds[party, lane] = use.outliers.information * use.outliers.odds
                sharpness[party, lane] = spreads[lane] ** 2 / (2 * use.outliers.variance)
    return kernel.Doubt(base, odds, sharpness)
