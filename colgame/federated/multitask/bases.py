"""The spaces in which a group's models can be linear: its inputs, or a Gaussian kernel's.

Kapuccino's federated form finds landmarks without sending rows, and then uses Nystrom features.
With k(L, L) = U diag(e) U' for landmarks L, the features z(x) = k(x, L) U diag(e)^(-1/2) have
z(x) . z(x') close to k(x, x'), and equal to it at the landmarks. MOCHA then runs on z. The outline
is from Caldas, Smith and Talwalkar's poster "Federated Kernelized Multi-Task Learning" (2018);
the details are ours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.federated.multitask.parties import PartyGroup
from colgame.federated.multitask.solver import NUMBER_BYTES

SHARPNESSES = (0.25, 1.0, 4.0)
SMALLEST_CLUSTER = 3  # the centroid of one row is that row, and of two gives each the other's
_ROUNDS_A_SPLIT = 3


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


def squared_distances(rows: Floats, landmarks: Floats) -> Floats:
    lengths = np.square(rows).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    return np.maximum(lengths - 2 * rows @ landmarks.T, 0)


def typical_distance(between: Floats) -> float:
    """The median squared distance between different landmarks, which scales the kernel."""
    apart = between[between > 1e-9]
    return float(np.median(apart)) if len(apart) else 1.0


def nystrom_map(landmark_kernel: Floats) -> Floats:
    """U diag(e)^(-1/2), without the directions that rounding error would swamp."""
    values, vectors = np.linalg.eigh(landmark_kernel)
    kept = values > 1e-8 * values.max()
    return vectors[:, kept] / np.sqrt(values[kept])


def federated_centroids(
    nodes: Sequence[Floats], count: int, generator: np.random.Generator
) -> tuple[Floats, int]:
    """Up to ``count`` k-means centroids of all nodes' rows, and the bytes that finding them took.

    The server sees only sums and counts, so it cannot start from sampled rows. It starts from
    the mean and keeps splitting the largest clusters, as in Linde, Buzo and Gray's quantiser.
    """
    width = nodes[0].shape[1]
    centroids, sizes = _lloyd_round(nodes, np.zeros((1, width)))
    exchanged = 1
    for _ in range(count.bit_length() + 3):
        largest = np.argsort(-sizes, kind="stable")[: count - len(centroids)]
        parents = largest[sizes[largest] >= 2 * SMALLEST_CLUSTER]
        if not len(parents):
            break
        nudges = 1e-3 * generator.normal(size=(len(parents), width))
        centroids = np.concatenate([centroids, centroids[parents] + nudges])
        for _ in range(_ROUNDS_A_SPLIT):
            exchanged += len(centroids)
            centroids, sizes = _lloyd_round(nodes, centroids)
    kept = sizes >= min(SMALLEST_CLUSTER, sizes.max())
    return centroids[kept], exchanged * len(nodes) * (2 * width + 1) * NUMBER_BYTES


def _lloyd_round(nodes: Sequence[Floats], centroids: Floats) -> tuple[Floats, Ints]:
    sums, sizes = np.zeros_like(centroids), np.zeros(len(centroids), dtype=np.int64)
    for rows in nodes:
        members = squared_distances(rows, centroids).argmin(axis=1)
        np.add.at(sums, members, rows)
        sizes += np.bincount(members, minlength=len(centroids))
    # A tiny cluster stays put: moving would reveal its rows, and dropping it would let an
    # outlier spoil every later split.
    moves = sizes[:, None] >= SMALLEST_CLUSTER
    moved = np.divide(sums, sizes[:, None], out=centroids.copy(), where=moves)
    return moved[sizes > 0], sizes[sizes > 0]
