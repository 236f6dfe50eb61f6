"""The Gibbs sampler.

A rating of user u and item i is N(b_u + b_i + p_u . q_i, 1 / (t a_u w)), standardised, with weight
w. Each user's and each item's row x = (b, factors) has the prior N(B'f, inverse P) for its
features f. On each side P is Wishart, B is matrix normal with a ridge that is Gamma, and a user's
a_u is Gamma(10, 10) (after Salakhutdinov and Mnih 2008). Rows and B are drawn. The precisions, on
which many numbers bear, take their conditional means. A row's draw is over-relaxed (Adler 1981): it
leans to the far side of its mean, which keeps the posterior and lets averages settle sooner.
"""

import numpy as np

from colgame.common.arrays import Floats
from colgame.recsys.bayes.kernel import (
    Belief,
    ByRow,
    Draws,
    Given,
    Posterior,
    sample_rows,
    scratch_for,
)
from colgame.recsys.bayes.layout import Layout
from colgame.recsys.lanes import Size, aligned_zeros, native_lanes

_LIKENESS = 10.0  # the shape and rate of a_u's prior
_FIRST_PRECISION, _FIRST_RIDGE, _FIRST_SHARPNESS = 15.0, 10.0, 1.5


def width_for(factors: int) -> Size:
    """The vector that holds a bias, the factors and a target."""
    return Size(max(16, 1 << (factors + 1).bit_length()))


class ChainSide:
    """One side's part of the chain's state: its rows and their prior."""

    def __init__(self, layout: Layout, ratings: ByRow, features: Floats, start: Floats) -> None:
        count, numbers = start.shape
        self.layout, self.ratings, self._features = layout, ratings, features
        self.posterior = Posterior(start, start.copy(), np.zeros(count, np.float32))
        self.width, self._lanes = width_for(numbers - 1), Size(native_lanes())
        self._scratch = scratch_for(numbers, self.width, self._lanes)
        self._design = aligned_zeros(count, self.width.count)
        rated = features[:-1].astype(float)
        squares, self._axes = np.linalg.eigh(rated.T @ rated)
        self._squares = squares.clip(0)
        self._precision, self._ridge = _FIRST_PRECISION * np.eye(numbers), _FIRST_RIDGE
        self._centres = np.zeros_like(start)

    def design(self) -> Floats:
        """The current sample, as the other side's regression sees it."""
        samples = self.posterior.samples
        numbers = samples.shape[1]
        self._design[:, :numbers] = samples
        self._design[:, 0], self._design[:, numbers] = 1, -samples[:, 0]
        return self._design

    def coefficients(self) -> Floats:
        """The current sample, such that its product with the other side's design predicts."""
        samples = self.posterior.samples
        table = aligned_zeros(*self._design.shape)
        table[:, : samples.shape[1]], table[:, samples.shape[1]] = samples, -1
        return table

    def draw_rows(self, given: Given, sharpness: Floats, normals: Floats, carry: float) -> None:
        precision = self._precision.astype(np.float32)
        belief = Belief(precision, self._centres @ precision, sharpness)
        draws = Draws(normals, self.layout.numbers, carry)
        sizes = self.width, self._lanes
        sample_rows(self.ratings, given, belief, draws, self.posterior, self._scratch, *sizes)

    def draw_prior(self, rng: np.random.Generator) -> None:
        samples, axes = self.posterior.samples[:-1], self._axes
        numbers, spread = samples.shape[1], (self._squares + self._ridge)[:, None] ** -0.5
        normals = rng.standard_normal((len(axes), numbers))
        noise = normals @ np.linalg.inv(np.linalg.cholesky(self._precision))
        fitted = spread * (axes.T @ (self._features[:-1].T @ samples))
        slopes = axes @ (spread * (fitted + axes.T @ noise))
        self._centres = self._features @ slopes.astype(np.float32)

        rest, shared = samples - self._centres[:-1], slopes.T @ slopes
        scatter = np.eye(numbers) + rest.T @ rest + self._ridge * shared
        self._precision = (numbers + len(rest) + len(axes)) * np.linalg.inv(scatter)
        self._ridge = (2 + slopes.size) / (2 + np.sum(shared * self._precision))


class Chain:
    def __init__(self, users: ChainSide, items: ChainSide, rng: np.random.Generator) -> None:
        self.users, self.items, self._rng = users, items, rng
        self._counts = users.layout.counts
        self._steadiness, self._sharpness = np.ones(len(self._counts)), _FIRST_SHARPNESS

    @property
    def variance(self) -> float:
        """Of a rating about the current sample, for the average user."""
        return float(self._counts @ (1 / self._steadiness) / self._counts.sum() / self._sharpness)

    def sweep(self, carry: float) -> None:
        users, items = self.users, self.items
        plain = np.ones(len(items.layout.numbers), np.float32)
        sharpness = (self._sharpness * self._steadiness).astype(np.float32)
        users.draw_rows(Given(items.design(), plain), sharpness, self._normals(users), carry)
        users.draw_prior(self._rng)

        squares, counts = users.posterior.squares, self._counts
        self._sharpness = (2 + counts.sum()) / (2 + self._steadiness @ squares)
        self._steadiness = (2 * _LIKENESS + counts) / (2 * _LIKENESS + self._sharpness * squares)

        roots = np.sqrt(self._sharpness * self._steadiness).astype(np.float32)
        items.draw_rows(Given(users.design(), roots), plain, self._normals(items), carry)
        items.draw_prior(self._rng)

    def _normals(self, side: ChainSide) -> Floats:
        """For the whole catalogue, so that a row meets the same draws whatever the data."""
        shape = len(side.layout.rows) + 1, side.posterior.samples.shape[1]
        return self._rng.standard_normal(shape, np.float32)
