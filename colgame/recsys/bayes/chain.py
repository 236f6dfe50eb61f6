"""The Gibbs sampler.

A rating of user u and item i is N(b_u + b_i + p_u . q_i, 1 / (t a_u w)), standardised, with weight
w. Each user's and each item's row x = (b, factors) has the prior N(B'f, inverse P) for its
features f. On each side P is Wishart and B is matrix normal, with a ridge for each feature (after
Salakhutdinov and Mnih 2008). A user's a_u is Gamma(10, 10).

Rows and B are drawn, while the precisions and ridges take their conditional means. Each draw is
over-relaxed (Adler 1981): it leans to the far side of its mean, which keeps the posterior and lets
averages settle sooner, above all where many rows say little.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from colgame.common.arrays import Floats, Ints, Mask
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

_STRIDE = 101
_LIKENESS = 10.0  # the shape and rate of a_u's prior
_USUAL_RIDGE = 1000.0  # the mean of its exponential prior
_FIRST_PRECISION, _FIRST_RIDGE, _FIRST_SHARPNESS = 15.0, 300.0, 1.5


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
        rated = features[:-1]
        self._squares = (rated.T @ rated).astype(float)
        self._precision = _FIRST_PRECISION * np.eye(numbers)
        self._ridges = np.full(len(self._squares), _FIRST_RIDGE)
        self._slopes = np.zeros((len(self._squares), numbers))

    def design(self, rows: Floats) -> Floats:
        """``rows`` as the other side's regression sees them, until the next call."""
        numbers = rows.shape[1]
        self._design[:, :numbers] = rows
        self._design[:, 0], self._design[:, numbers] = 1, -rows[:, 0]
        return self._design

    def coefficients(self, rows: Floats) -> Floats:
        """``rows``, such that their products with the other side's design predict."""
        table = aligned_zeros(*self._design.shape)
        table[:, : rows.shape[1]], table[:, rows.shape[1]] = rows, -1
        return table

    def newcomers(self, like: Ints, rng: np.random.Generator) -> Floats:
        """Rows drawn from the prior, with the features of these numbers of the catalogue."""
        means = (self._features @ self._slopes)[self.layout.rows[like]]
        return means + rng.standard_normal(means.shape) @ _root_of_inverse(self._precision)

    def draw_rows(self, given: Given, sharpness: Floats, normals: Floats, carry: float) -> None:
        precision = self._precision.astype(np.float32)
        pulls = self._features @ (self._slopes @ precision).astype(np.float32)
        belief = Belief(precision, pulls, sharpness)
        draws = Draws(normals, self.layout.numbers, carry)
        sizes = self.width, self._lanes
        sample_rows(self.ratings, given, belief, draws, self.posterior, self._scratch, *sizes)

    def draw_prior(self, rng: np.random.Generator, carry: float) -> None:
        """B, then P and the ridges."""
        samples = self.posterior.samples[:-1]
        features, numbers = self._slopes.shape
        root = _root_of_inverse(self._squares + np.diag(self._ridges))
        fitted = root @ (self._features[:-1].T @ samples)
        noise = rng.standard_normal(fitted.shape) @ _root_of_inverse(self._precision)
        mean, deviation = root.T @ fitted, root.T @ noise
        self._slopes = mean + carry * (self._slopes - mean) + np.sqrt(1 - carry**2) * deviation
        slopes = mean + deviation  # the plain draw, which the scatter below belongs to

        # The copy avoids the routine for symmetric products, which is slow on so few columns.
        scatter = samples.T @ samples.copy() - fitted.T @ fitted + noise.T @ noise
        root = _root_of_inverse(np.eye(numbers) + scatter)
        self._precision = (numbers + len(samples) + features) * root.T @ root
        sizes = np.sum(slopes @ self._precision * slopes, axis=1)
        self._ridges = (2 + numbers) / (2 / _USUAL_RIDGE + sizes)


def _root_of_inverse(matrix: Floats) -> Floats:
    """R with R'R = inverse ``matrix``. NumPy's own checks would take longer than the work."""
    return np.asarray(dtrtri(dpotrf(matrix, lower=True)[0], lower=True)[0])


class Chain:
    """Users who are known only by ``hearsay``, through protected values, have a t of their own."""

    def __init__(
        self,
        users: ChainSide,
        items: ChainSide,
        hearsay: Mask,
        sweeps: int,
        rng: np.random.Generator,
    ) -> None:
        self.users, self.items, self._rng = users, items, rng
        self._counts = users.layout.counts
        self._kinds = hearsay.astype(np.intp)
        self._steadiness = np.ones(len(hearsay))
        self._sharpness = np.full(len(hearsay), _FIRST_SHARPNESS)
        # Fresh normals would take a quarter of the time. So each sweep reads further down one
        # table, by catalogue number: a row never meets a draw twice, and meets the same ones
        # whatever the data.
        numbers = users.posterior.samples.shape[1]
        self._normals = [
            rng.standard_normal((len(side.layout.rows) + _STRIDE * sweeps, numbers), np.float32)
            for side in (users, items)
        ]

    @property
    def variance(self) -> float:
        """Of a rating about the current sample, for the average user who is known directly."""
        counts = self._counts * (self._kinds == 0)
        return float(counts @ (1 / (self._steadiness * self._sharpness)) / max(1, counts.sum()))

    @property
    def deviations(self) -> Floats:
        """Of a rating about the current sample, by the user's number in the catalogue."""
        return np.asarray((self._steadiness * self._sharpness) ** -0.5)[self.users.layout.rows]

    def sweep(self, carry: float) -> None:
        users, items = self.users, self.items
        plain = np.ones(len(items.layout.numbers), np.float32)
        sharpness = (self._sharpness * self._steadiness).astype(np.float32)
        given = Given(items.design(items.posterior.samples), plain)
        users.draw_rows(given, sharpness, self._normals[0], carry)
        users.draw_prior(self._rng, carry)

        squares, counts = users.posterior.squares, self._counts
        rated, missed = (
            np.bincount(self._kinds, one) for one in (counts, self._steadiness * squares)
        )
        self._sharpness = ((2 + rated) / (2 + missed))[self._kinds]
        self._steadiness = (2 * _LIKENESS + counts) / (2 * _LIKENESS + self._sharpness * squares)

        roots = np.sqrt(self._sharpness * self._steadiness).astype(np.float32)
        given = Given(users.design(users.posterior.samples), roots)
        items.draw_rows(given, plain, self._normals[1], carry)
        items.draw_prior(self._rng, carry)
        self._normals = [table[_STRIDE:] for table in self._normals]
