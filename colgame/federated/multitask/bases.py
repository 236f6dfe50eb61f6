"""The spaces in which a group's models can be linear: its inputs, or a Gaussian kernel's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.streams import stream
from colgame.federated.multitask.landmarks import (
    federated_centroids,
    nystrom_map,
    squared_distances,
    typical_distance,
)
from colgame.federated.multitask.parties import PartyGroup
from colgame.federated.multitask.solver import NUMBER_BYTES

SHARPNESSES = (0.25, 1.0, 4.0)


@dataclass(frozen=True, eq=False)
class Basis:
    """A group's rows in one space, with a constant added for the intercept.

    Attributes:
        sharpness: The kernel is exp(-sharpness |x - x'|^2 / typical squared distance).
        traffic: The bytes spent on agreeing on this space.
        raw_width: As in ``DualProblem``.
    """

    train: Floats
    test: Floats
    sharpness: float | None = None
    traffic: int = 0
    raw_width: int | None = None


def linear_bases(group: PartyGroup) -> Iterator[Basis]:
    yield Basis(_with_constant(group.train.inputs), _with_constant(group.test.inputs))


def nystrom_bases(group: PartyGroup, count: int) -> Iterator[Basis]:
    """Features from ``count`` landmarks. A party alone has no rows to hide, and may use them."""
    train = group.train
    if group.size == 1 and len(train.inputs) <= count:
        landmarks, traffic = train.inputs, 0
    else:
        nodes = [train.inputs[train.owners == owner] for owner in range(group.size)]
        landmarks, traffic = federated_centroids(nodes, count, stream(group.seed, "centroids"))
    for sharpness, among, *kernels in _kernels(group, landmarks):
        mapping = nystrom_map(among)
        traffic += group.size * (mapping.size + landmarks.size) * NUMBER_BYTES
        train_rows, test_rows = (_with_constant(kernel @ mapping) for kernel in kernels)
        yield Basis(train_rows, test_rows, sharpness, traffic)
        traffic = 0


def exact_bases(group: PartyGroup) -> Iterator[Basis]:
    for sharpness, _, train, test in _kernels(group, group.train.inputs):
        yield Basis(train + 1, test + 1, sharpness, raw_width=group.train.inputs.shape[1])


def _kernels(
    group: PartyGroup, landmarks: Floats
) -> Iterator[tuple[float, Floats, Floats, Floats]]:
    """Each sharpness, with the kernel from the landmarks to them, the training and test rows."""
    rows = landmarks, group.train.inputs, group.test.inputs
    distances = [squared_distances(part, landmarks) for part in rows]
    typical = typical_distance(distances[0])
    for sharpness in SHARPNESSES:
        among, train, test = (np.exp(-sharpness / typical * part) for part in distances)
        yield sharpness, among, train, test


def _with_constant(inputs: Floats) -> Floats:
    return np.ascontiguousarray(np.column_stack([inputs, np.ones(len(inputs))]))
