"""User-level DP-ALS (Chien et al., ICML 2021), with each party at its own epsilon.

This is the side that both parties see. It reads only the noised messages of ``AlsSender``, so all
of it is post-processing: it weighs each party by its precision and solves for the items.
"""

import math
from collections.abc import Sequence

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.trial import Setup
from colgame.recsys.als import start_table
from colgame.recsys.private.dp_als_sender import BIAS_FEATURE, SWEEPS, AlsSender
from colgame.recsys.private.item_table import (
    SETTINGS,
    Contribution,
    ItemTable,
    by_column,
    credible,
    pooled_mean,
    reliability,
    unit_of,
)

# A sweep's equations count this much in the next, which averages their noise.
MEMORY = 0.5
# How far an item's matrix strays from the average one, for each rating and entry.
_MATRIX_SPREAD = 0.01


class _Received:
    """What one party has sent, rescaled so that a rating weighs about 1."""

    def __init__(self, sender: AlsSender, people: float) -> None:
        counts = sender.counts()
        self._sender = sender
        self._unit = float(np.clip(counts.sum() / max(people, 1), 1, math.sqrt(len(counts))))
        self._matrices, self._vectors, self._sweeps = np.zeros(()), np.zeros(()), 0.0
        self._memory = MEMORY if sender.multiplier else 0.0
        self.counts = self._unit * credible(counts, sender.deviation("counts"))
        self.trust = reliability(self.counts, self._deviation("vectors"), BIAS_FEATURE)

    def equations(self, items: Floats, mean: float) -> tuple[Floats, Floats]:
        matrices, vectors = self._sender.equations(items, mean)
        self._matrices = self._memory * self._matrices + matrices
        self._vectors = self._memory * self._vectors + vectors
        self._sweeps = self._memory * self._sweeps + 1
        matrices, vectors = (x * self._unit / self._sweeps for x in (self._matrices, self._vectors))
        return self._denoised(matrices) if self._sender.multiplier else matrices, vectors

    def _denoised(self, matrices: Floats) -> Floats:
        """Symmetric, drawn towards what the item's count suggests, and positive semi-definite."""
        matrices = (matrices + matrices.swapaxes(1, 2)) / 2
        counts = self.counts[:, None, None]
        expected = counts * _per_rating(matrices, self.counts)
        straying = (_MATRIX_SPREAD * counts) ** 2
        kept = straying / (straying + self._deviation("matrices") ** 2)
        values, axes = np.linalg.eigh(expected + kept * (matrices - expected))
        return (axes * values.clip(0)[:, None]) @ axes.swapaxes(1, 2)

    def _deviation(self, message: str) -> float:
        """Of the noise that is left after averaging all sweeps."""
        memory = MEMORY ** np.arange(SWEEPS)
        return self._unit * self._sender.deviation(message) * math.hypot(*memory) / memory.sum()


def train_dp_als(contributions: Sequence[Contribution], setup: Setup, factors: int) -> ItemTable:
    catalogue = setup.catalogue
    senders = [AlsSender(one, catalogue) for one in contributions]
    people, totals = np.transpose([one.mean() for one in senders])
    deviations = np.array([one.deviation("mean") for one in senders])
    mean = pooled_mean(totals, people, deviations, catalogue.scale)
    all_received = [_Received(*pair) for pair in zip(senders, people, strict=True)]
    worth = np.sum([one.trust * one.counts[:, None] for one in all_received], axis=0)
    penalties = by_column(SETTINGS.penalties(worth[:, 1]) * [BIAS_FEATURE**2, 1], factors)
    items = start_table(setup, catalogue.item_count, factors)
    for _ in range(SWEEPS):
        matrices, vectors = _pooled_equations(all_received, items, mean)
        penalised = matrices + penalties[:, :, None] * np.eye(1 + factors)
        items = np.linalg.solve(penalised, vectors[:, :, None])[:, :, 0].astype(np.float32)
        items[:, 0] *= BIAS_FEATURE
    tastes = _per_rating(matrices[:, 1:, 1:], worth[:, 1])
    return ItemTable(mean, unit_of(catalogue.scale), items, worth, tastes)


def _pooled_equations(
    all_received: Sequence[_Received], items: Floats, mean: float
) -> tuple[Floats, Floats]:
    """The parties' equations added up, each line weighed by how far it can be trusted."""
    matrices, vectors = np.zeros((*items.shape, items.shape[1])), np.zeros(items.shape)
    for received in all_received:
        trust = by_column(received.trust, items.shape[1] - 1)
        own_matrices, own_vectors = received.equations(items, mean)
        matrices += trust[:, :, None] * own_matrices
        vectors += trust * own_vectors
    return matrices, vectors


def _per_rating(matrices: Floats, counts: Floats) -> Floats:
    """The matrix that, times each item's count, fits the items' matrices best."""
    return np.tensordot(counts, matrices, 1) / max(float(counts @ counts), 1)
