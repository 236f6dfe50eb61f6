"""Matrix factorization for events (Hu, Koren and Volinsky 2008). It minimises

    sum over ALL users and items of t (1 + a w) (x - p_u . q_i)^2 + l (sum t |p_u|^2 + sum |q_i|^2)

where x is 1 for a pair that occurred and w is its weight, both being 0 otherwise, and t is the
trust in the user's party. a is ``confidence``, and l is ``penalty`` times the root of an item's
average sum of t a w, so that the same settings suit a party alone and together.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Setup
from colgame.evaluation.ranking import Query, TopItems
from colgame.evaluation.top_items import top_of_blocks
from colgame.evaluation.tuner import descend_knobs
from colgame.recsys.als_kernel import Groups, group
from colgame.recsys.ials_kernel import improve
from colgame.recsys.lanes import Size
from colgame.recsys.learner import EventRowsLearner, Losses, Recipe
from colgame.recsys.pool import training_data

_STEPS, _STEPS_FROM_ZERO = 2, 4
_START_DEVIATION = 0.1
_SEARCH = (("penalty", 2.0), ("confidence", 2.0), ("penalty", 2**0.5))


@dataclass(frozen=True)
class IalsSettings:
    confidence: float = 16.0
    penalty: float = 2.5

    def scaled(self, *, confidence: float = 1, penalty: float = 1) -> "IalsSettings":
        return IalsSettings(self.confidence * confidence, self.penalty * penalty)


@dataclass(frozen=True, eq=False)
class ItemFactors:
    """The item table, whose columns are orthogonal. A user is solved for from the query's history.

    Attributes:
        diagonal: Each column's squared length, plus l.
    """

    table: Floats
    diagonal: Floats
    confidence: float

    def top(self, query: Query, count: int) -> TopItems:
        users = np.zeros((len(query.users), len(self.diagonal)), np.float32)
        confidences = np.float32(self.confidence) * query.weights
        targets = np.ones(len(self.table), np.float32)
        pairs = *query.history, confidences
        _improve(pairs, targets, self.table, self.diagonal, _STEPS_FROM_ZERO, users)
        ranked = np.ascontiguousarray(self.table[query.candidates].T)
        return top_of_blocks(lambda some: users[some] @ ranked, query, count)


@dataclass(frozen=True)
class Ials(EventRowsLearner):
    """One epoch improves all users and then all items."""

    name = "ials"

    factors: int = 64
    epochs: int = 6
    tuned: bool = True

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        return 80 * ratings + 16 * (users + items) * self.factors

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def restore(self, stored: dict[str, float]) -> IalsSettings:
        return IalsSettings(**stored)

    def tune(self, losses: Losses) -> IalsSettings:
        return descend_knobs(IalsSettings(), _SEARCH if self.tuned else (), losses)

    def readings(self, recipe: Recipe) -> Sequence[Recipe]:
        return [recipe, replace(recipe, trust=0.3)]

    def fit(self, recipe: Recipe, setup: Setup) -> ItemFactors:
        data, settings = training_data(recipe, setup), recipe.settings
        (users, _), (items, known) = _renumbered(data.users), _renumbered(data.items)
        width = 1 << (self.factors - 1).bit_length()  # the kernel takes a power of two
        table = np.zeros((data.item_count, width), np.float32)
        if not len(users):
            return ItemFactors(table, np.ones(width, np.float32), settings.confidence)
        roots = np.ones(users.max() + 1, np.float32)
        roots[users] = np.sqrt(data.weights)
        confidences = np.float32(settings.confidence) * data.values
        mass = np.sum(data.weights * confidences, dtype=float) / len(known)
        penalty = settings.penalty * float(np.sqrt(mass))
        start = setup.stream("start", "table").standard_normal(table.shape, np.float32)[known]
        start[:, self.factors :] = 0
        pairs = group(users, items, len(roots)), group(items, users, len(known))
        learned = _alternate(
            pairs, confidences, roots, penalty, _START_DEVIATION * start, self.epochs
        )
        rotation, diagonal = _principal_axes(learned, penalty)
        table[known] = learned @ rotation
        return ItemFactors(table, diagonal, settings.confidence)


def _alternate(
    pairs: Sequence[Groups],
    confidences: Floats,
    roots: Floats,
    penalty: float,
    start: Floats,
    epochs: int,
) -> Floats:
    """The item table. ``pairs`` are by user and by item, and ``roots`` are those of t."""
    by_user, by_item = ((one.starts, one.others, confidences[one.positions]) for one in pairs)
    users: Floats = np.zeros((len(roots), start.shape[1]), np.float32)
    items = start
    ones, is_trusted = np.ones(len(items), np.float32), (roots == 1).all()
    for _ in range(epochs):
        # Turning both tables alike changes no score, and makes the sum over all pairs diagonal.
        rotation, diagonal = _principal_axes(items, penalty)
        users, items = users @ rotation, items @ rotation
        _improve(by_user, ones, items, diagonal, _STEPS, users)
        rotation, diagonal = _principal_axes(
            users if is_trusted else users * roots[:, None], penalty
        )
        users, items = users @ rotation, items @ rotation
        weighted = users if is_trusted else users * roots[:, None]
        _improve(by_item, roots, weighted, diagonal, _STEPS, items)
    return items


def _improve(
    pairs: tuple[Ints, Ints, Floats],
    targets: Floats,
    other: Floats,
    diagonal: Floats,
    steps: int,
    table: Floats,
) -> None:
    improve(*pairs, targets, other, diagonal[None], steps, table, Size(len(diagonal)), Size(1))


def _principal_axes(table: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The turn that makes the columns orthogonal, and their squared lengths plus ``penalty``."""
    products = table.T @ table
    rotation, lengths = np.eye(len(products), dtype=np.float32), np.zeros_like(products[0])
    used = np.flatnonzero(products.diagonal())  # columns of padding must stay exactly zero
    lengths[used], rotation[np.ix_(used, used)] = np.linalg.eigh(products[np.ix_(used, used)])
    return rotation, lengths.clip(0) + np.float32(penalty)


def _renumbered(numbers: Ints) -> tuple[Ints, Ints]:
    """``numbers`` without gaps, and what each new number stands for."""
    present = np.bincount(numbers) > 0
    return (np.cumsum(present, dtype=np.int32) - 1)[numbers], np.flatnonzero(present)
