"""The ratings of many recipes, laid out so that one pass can train them side by side.

A party's rows come in several *versions*: raw, or as released at some level. A ``Lane`` says
which version of each party's rows one model sees, and how far it trusts them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.compiled import compiled
from colgame.data.scale import Scale
from colgame.data.trial import Rows, Setup
from colgame.privacy.release import Distortion, SharedRatings
from colgame.recsys.learner import Recipe

# The kernel judges errors on training rows, which are smaller than held-out ones, and its
# stand-in for exp grows too slowly. Chosen on validation rows.
SHARPER = 1.5
SPARE_ROWS = 16


@dataclass(frozen=True)
class Outliers:
    """Some values were replaced at random, so a large error probably is not a real one.

    A value with error e is real with probability 1 / (1 + odds * exp(e^2 / (2 * variance))).
    ``information`` is the part of the rows' weight that this doubt already accounts for.
    """

    odds: float
    variance: float
    information: float


@dataclass(frozen=True)
class Use:
    """How one model uses one party's rows. Weight 0 is as if they were not there."""

    version: int = 0
    weight: float = 1.0
    outliers: Outliers | None = None


UNUSED = Use(weight=0.0)


def informed_use(version: int, noise: Distortion, variance: float, scale: Scale) -> Use:
    """How to use values with known ``noise``, where clean ones have residual ``variance``.

    Added noise lowers the weight to variance / (variance + noise). Replaced values are handled
    by likelihood: with Gaussian residuals, a value with error e is real with probability
    rho(e) = 1 / (1 + odds * exp(e^2 / (2 variance))), and the gradient is rho(e) * e. The
    weight is then the share of the Fisher information that is left.
    """
    variance = max(variance, 1e-6 * scale.width**2)
    weight = variance / (variance + noise.variance)
    if not noise.replaced:
        return Use(version, weight)
    span = scale.width * (scale.steps / (scale.steps - 1) if scale.steps else 1)
    kept = max(1 - noise.replaced, 1e-9)
    odds = noise.replaced / kept * math.sqrt(2 * math.pi * variance) / span
    errors = np.linspace(-5, 5, 201)
    density = np.exp(-(errors**2) / 2)
    information = kept * np.average(errors**2 * density / (density + odds), weights=density)
    weight *= float(information)
    return Use(version, weight, Outliers(odds, variance / SHARPER, float(information)))


@dataclass(frozen=True)
class Lane:
    """One model to train.

    Attributes:
        uses: One for each party.
        owner: The party whose rows alone set the mean and spread; None for all that are used.
    """

    uses: tuple[Use, ...]
    settings: Any
    owner: int | None = None


@dataclass(frozen=True, eq=False)
class TrainingData:
    """One model's rows with their weights. ``parties`` says who holds each row."""

    users: Ints
    items: Ints
    values: Floats
    weights: Floats
    parties: Ints
    user_count: int
    item_count: int
    scale: Scale


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows in the order of training, with their values as [row, version] and NaN if withheld.

    ``SPARE_ROWS`` follow the last row of ``table``, because the kernel reads whole vectors.
    """

    setup: Setup
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    owners: NDArray[np.uint8]
    table: NDArray[np.float32]

    def data_of(self, lane: Lane) -> TrainingData:
        columns = np.array([use.version for use in lane.uses])[self.owners]
        weights = np.array([use.weight for use in lane.uses], np.float32)[self.owners]
        values = self.table[np.arange(len(columns)), columns]
        used = np.flatnonzero((weights > 0) & ~np.isnan(values))
        arrays = self.users[used], self.items[used], values[used], weights[used], self.owners[used]
        return TrainingData(*arrays, *self.setup.catalogue.shape, self.setup.catalogue.scale)

    def mean_and_spread(self, lane: Lane) -> tuple[float, float]:
        """What ``lane`` standardises its ratings by, so that settings suit any scale."""
        scale = self.setup.catalogue.scale
        count, total, squares = sum(
            use.weight * self._moments[party, use.version]
            for party, use in enumerate(lane.uses)
            if lane.owner in (None, party)
        ) + np.zeros(3)
        if not count:
            return scale.low + scale.width / 2, scale.width / 4
        spread = np.sqrt(max(0.0, squares / count - (total / count) ** 2))
        return float(scale.low + total / count), float(spread or scale.width / 4)

    @cached_property
    def _moments(self) -> Floats:
        setup = self.setup
        sums = np.zeros((setup.party_count, self.table.shape[1], 3))
        _sum_powers(self.table, self.owners, setup.catalogue.scale.low, sums)
        return sums


def pooled(recipes: Sequence[Recipe], setup: Setup) -> tuple[Pool, list[Lane]]:
    """A lane for each recipe. Rows that several recipes use are laid out once."""
    scale = setup.catalogue.scale
    versions: dict[int, list[Rows]] = {}
    columns: dict[tuple[int, int, bool], int] = {}

    def column(party: int, rows: Rows, shared: SharedRatings | None = None) -> int:
        unclip = shared is not None and bool(shared.distortion.overshoot)
        known = versions.setdefault(party, [])
        found = columns.setdefault((party, id(rows), unclip), len(known))
        if found == len(known):
            known.append(replace(rows, values=shared.unclipped(scale)) if shared else rows)
        return found

    def lane(recipe: Recipe) -> Lane:
        uses, own = [UNUSED] * setup.party_count, recipe.own
        if own is not None:
            uses[own.party] = Use(column(own.party, own.rows))
        for party, release in recipe.releases.items():
            shared = release.payload
            if own is None:
                uses[party] = Use(column(party, shared.slots))
            elif setup.catalogue.feedback == "events":  # a weight has no variance to judge noise by
                uses[party] = Use(column(party, shared.slots), recipe.trust)
            else:
                version = column(party, shared.slots, shared)
                use = informed_use(
                    version, shared.distortion, own.variance, release.catalogue.scale
                )
                uses[party] = replace(use, weight=recipe.trust * use.weight)
        return Lane(tuple(uses), recipe.settings, None if own is None else own.party)

    lanes = [lane(recipe) for recipe in recipes]
    return _pool(versions, setup), lanes


def training_data(recipe: Recipe, setup: Setup) -> TrainingData:
    pool, [lane] = pooled([recipe], setup)
    return pool.data_of(lane)


def _pool(versions: dict[int, list[Rows]], setup: Setup) -> Pool:
    rows, owners = setup.in_turn({party: own[0] for party, own in versions.items()})
    table = np.zeros((len(rows) + SPARE_ROWS, max(map(len, versions.values()))), np.float32)
    table[: len(rows), 0] = rows.values
    for party, own in versions.items():
        if len(own) > 1:
            _deal_out(np.stack([version.values for version in own]), owners == party, table)
    return Pool(setup, rows.users, rows.items, owners, table)


@compiled
def _deal_out(versions: Floats, is_own: Mask, table: Floats) -> None:
    """From one party's [version, rating] to its rows of ``table``."""
    rating = 0
    for row in range(len(is_own)):
        if is_own[row]:
            for version in range(len(versions)):
                table[row, version] = versions[version, rating]
            rating += 1


@compiled
def _sum_powers(table: Floats, owners: Ints, origin: float, sums: Floats) -> None:
    for row in range(len(owners)):
        for version in range(table.shape[1]):
            value = table[row, version] - origin
            if not np.isnan(value):
                sums[owners[row], version, 0] += 1
                sums[owners[row], version, 1] += value
                sums[owners[row], version, 2] += value * value
