"""The first author's pipeline, rebuilt through colgame's public extension points.

Its settings are those of the code published with Pejó, Tang and Biczók (PoPETs 2019), at
github.com/pidzso/ML. Pass a ratings file on a scale of 1 to 5 to use it in place of MovieLens 1M.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

import colgame
from colgame.common.intervals import mean_interval
from colgame.report.numbers import percent, percent_margin
from experiments.published import LEVELS, PUBLISHED
from experiments.shared import markdown_table, own_or_ml_1m, publish_unless_own

FEWEST_RATINGS, RESIDUAL_LIMIT, NOISE_AT_EPSILON_1 = 10, 2, 0.8506


class OriginalNoise:
    """Laplace noise too small for its epsilon, since the ratings span 4 and not 0.85."""

    name = "original-noise"

    def protect(self, values, level, scale, rng):
        epsilon = 1 / level - 1
        noise = rng.laplace(0, NOISE_AT_EPSILON_1 / epsilon, len(values))
        return np.clip(values + noise, scale.low, scale.high)


@dataclass
class Factors:
    users: np.ndarray
    items: np.ndarray

    def predict(self, users, items):
        return np.einsum("ij,ij->i", self.users[users], self.items[items])


class OriginalLearner:
    """No biases. The parties take turns at one full-batch step on the shared item factors."""

    name = "original-learner"
    factors, passes, rate, penalty, limit, longest_item_step = 4, 20, 0.0075, 0.01, 0.5, 0.1

    def fit(self, data, rng):
        shape = data.user_count, data.item_count
        model = Factors(*(rng.normal(0, 0.1, (count, self.factors)) for count in shape))
        turns = []
        for party in np.unique(data.parties):
            own = data.parties == party
            matrix = csr_array((data.values[own], (data.users[own], data.items[own])), shape)
            turns.append((matrix, *matrix.tocoo().coords))
        for _ in range(self.passes):
            for turn in rng.permutation(len(turns)):
                matrix, users, items = turns[turn]
                errors = matrix.copy()
                errors.data = matrix.data - model.predict(users, items)
                model = Factors(
                    self.step(model.users, errors @ model.items, users),
                    self.step(model.items, errors.T @ model.users, items, self.longest_item_step),
                )
        return model

    def step(self, factors, pull, rows, longest=np.inf):
        penalty = self.penalty * np.bincount(rows, minlength=len(factors))[:, None]
        move = np.clip(self.rate * (pull - penalty * factors), -longest, longest)
        return np.clip(factors + move, -self.limit, self.limit)


def centred(ratings):
    """Item means, then user means, taken from everybody's ratings before any split."""
    users, items, values = ratings.users, ratings.items, ratings.values.astype(float)
    kept = np.minimum(np.bincount(users)[users], np.bincount(items)[items]) >= FEWEST_RATINGS
    users, items, values = users[kept], items[kept], values[kept]
    for groups in (items, users):
        values -= (np.bincount(groups, values) / np.bincount(groups).clip(1))[groups]
    return users, items, values.clip(-RESIDUAL_LIMIT, RESIDUAL_LIMIT)


def main():
    ratings = own_or_ml_1m()
    residuals = centred(ratings)
    noise = {"mechanism": OriginalNoise()}
    steps = {
        "colgame": (ratings, {"mechanism": "bounded-dp"}),
        "with Laplace scale 0.8506/epsilon": (ratings, noise),
        "and means removed before the split": (residuals, noise),
        "and one fixed setting": (residuals, {**noise, "tune": False}),
        "and the original learner": (residuals, {**noise, "learner": OriginalLearner()}),
    }
    rows = []
    for name, (data, options) in steps.items():
        curves = colgame.measure(data, levels=LEVELS[0], repeats=3, **options)
        even = np.diagonal(curves.repeat_gains.mean(axis=1), axis1=1, axis2=2)
        rows.append([name, *(percent_margin(mean_interval(column)) for column in even.T)])
        print(rows[-1], flush=True)
    rows.append(["published", *map(percent, np.diagonal(PUBLISHED.gains.mean(axis=0)))])
    header = ["Pipeline", *(f"Both at {level:g}" for level in LEVELS[0])]
    publish_unless_own("reproduction.md", "corrections", markdown_table(header, rows))

    def both(gains, first, second):
        return " / ".join(f"{100 * gain:+z.2f}" for gain in gains[:, first, second])

    rows = [
        [f"{level:g}", name, *(both(gains, first, second) for second in range(len(LEVELS[1])))]
        for first, level in enumerate(LEVELS[0])
        for name, gains in (("rebuilt", curves.gains), ("published", PUBLISHED.gains))
    ]
    header = ["Party 1's level", "Source", *(f"Party 2 at {level:g}" for level in LEVELS[1])]
    publish_unless_own("reproduction.md", "rebuilt", markdown_table(header, rows))


if __name__ == "__main__":
    main()
