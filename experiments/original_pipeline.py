"""The first author's pipeline, rebuilt through colgame's public extension points.

Its settings are those of the code published with Pejó, Tang and Biczók (PoPETs 2019), at
github.com/pidzso/ML. Pass a ratings file on a scale of 1 to 5 to use it in place of MovieLens 1M.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

import colgame
from colgame.common.intervals import mean_interval
from colgame.common.streams import stream
from colgame.data.scale import Scale
from colgame.recsys.pool import TrainingData
from colgame.report.numbers import percent_margin
from experiments.published import LEVELS, PUBLISHED
from experiments.shared import markdown_table, own_or_ml_1m, publish_unless_own

PAGE, REPEATS, MANY_REPEATS = "evidence/papers.md", 3, 12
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


@dataclass
class OriginalLearner:
    """No biases. The parties take turns at one full-batch step on the shared item factors."""

    name = "original-learner"
    factors, rate, penalty, limit, longest_item_step = 4, 0.0075, 0.01, 0.5, 0.1

    passes: int = 20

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


def in_authors_unit(curves, start):
    """(D together - D alone) / D alone, where D is the fall in error from ``start``.

    As [repeat, party, level, level].
    """
    alone, start = curves.alone[..., None, None], start[..., None, None]
    return (alone - curves.together) / (start - alone)


def as_the_author_scores(residuals, repeat):
    """The unit with both parties at each level, as [party, level], outside colgame's simulator.

    No rows are kept for validation, each fit has its own start, and the error includes the penalty.
    """
    (users, items, values), rng = residuals, stream(0, "original", repeat)
    counts, scale = (users.max() + 1, items.max() + 1), Scale(-RESIDUAL_LIMIT, RESIDUAL_LIMIT)
    parties, is_test = rng.permutation(counts[0])[users] % 2, rng.random(len(users)) < 0.2

    def falls(trains, shared, key):
        rows = users[trains], items[trains], shared[trains], None, parties[trains]
        errors = []
        for learner in OriginalLearner(0), OriginalLearner():
            model = learner.fit(TrainingData(*rows, *counts, scale), stream(0, repeat, key))
            p, q = model.users[users[is_test]], model.items[items[is_test]]
            squares = np.square(values[is_test] - np.sum(p * q, axis=1))
            squares += learner.penalty / 2 * np.sum(p**2 + q**2, axis=1)
            errors.append([np.sqrt(squares[parties[is_test] == n].mean()) for n in (0, 1)])
        return np.subtract(*errors)

    alone = np.array([falls(~is_test & (parties == n), values, f"alone {n}")[n] for n in (0, 1)])
    noised = (
        OriginalNoise().protect(values, one, scale, rng) if one else values for one in LEVELS[0]
    )
    together = [falls(~is_test, shared, f"together {n}") for n, shared in enumerate(noised)]
    return np.transpose(together / alone - 1)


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
        curves = colgame.measure(data, levels=LEVELS[0], repeats=REPEATS, **options)
        even = np.diagonal(curves.repeat_gains.mean(axis=1), axis1=1, axis2=2)
        rows.append([name, *(percent_margin(mean_interval(column)) for column in even.T)])
        print(rows[-1], flush=True)
    header = ["Pipeline", *(f"Both at {level:g}" for level in LEVELS[0])]
    publish_unless_own(PAGE, "corrections", markdown_table(header, rows))

    # The same seed gives the same splits and start values.
    untrained = colgame.measure(residuals, levels=[0], repeats=REPEATS, learner=OriginalLearner(0))
    publish_units(curves, untrained.alone, residuals)


def with_margin(figures):
    estimate = mean_interval(figures)
    return f"{estimate.mean:+.2f} ±{estimate.high - estimate.mean:.2f}"


def publish_units(curves, start, residuals):
    """The last step in both units, beside the published numbers."""
    printed, unit = 100 * PUBLISHED.gains, in_authors_unit(curves, start)
    readings = {"Percent of RMSE": 100 * curves.repeat_gains, "The author's unit": unit}
    rows = [["Published", *(f"{x:+.2f}" for x in np.diagonal(printed.mean(axis=0))), ""]]
    for name, figures in readings.items():
        even = np.diagonal(figures.mean(axis=1), axis1=1, axis2=2)
        distance = np.sqrt(np.mean(np.square(figures.mean(axis=0) - printed)))
        rows.append([name, *map(with_margin, even.T), f"{distance:.2f}"])
    runs = np.mean([as_the_author_scores(residuals, n) for n in range(MANY_REPEATS)], axis=1)
    rows.append(["The unit, scored as the author does", *map(with_margin, runs.T), ""])
    spans = (f"{one.min():+.2f} to {one.max():+.2f}" for one in runs.T)
    rows.append([f"The range of those {MANY_REPEATS} runs", *spans, ""])
    header = ["Unit", *(f"Both at {level:g}" for level in LEVELS[0]), "Distance from the table"]
    falls = f"The RMSE is {start.mean():.4f} at the start and {curves.alone.mean():.4f} alone."
    publish_unless_own(PAGE, "units", f"{markdown_table(header, rows)}\n\n{falls}")

    rows = [
        [f"{level:g}", name, *(f"{one:+z.2f} / {other:+z.2f}" for one, other in gains[:, first].T)]
        for first, level in enumerate(LEVELS[0])
        for name, gains in (("rebuilt", unit.mean(axis=0)), ("published", printed))
    ]
    header = ["Party 1's level", "Source", *(f"Party 2 at {level:g}" for level in LEVELS[1])]
    publish_unless_own(PAGE, "rebuilt", markdown_table(header, rows))


if __name__ == "__main__":
    main()
