"""The strong learner's error beside the default's, and what it keeps of a protected release."""

import numpy as np

import colgame
from colgame.common.intervals import mean_interval, ratio_interval
from colgame.report.numbers import percent_margin
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

# At the last, a released value says nothing, so only who rated what is left.
EPSILONS = (3, 2, 1, 1e-6)


def both_alike(curves):
    """The mean gain of the two parties at equal levels, as [replicate, level]."""
    return np.diagonal(curves.gain_replicates.mean(axis=1), axis1=1, axis2=2)


def errors(ratings, **options):
    curves = colgame.measure(ratings, levels=0, **options)
    gain = percent_margin(mean_interval(both_alike(curves)[:, 0]))
    return f"{curves.alone.mean():.4f} / {curves.together.mean():.4f}", gain


def kept(ratings, mechanism):
    options = {"learner": "bayes", "protocol": "exchange", "epsilons": EPSILONS}
    raw, *protected = both_alike(colgame.measure(ratings, mechanism=mechanism, **options)).T
    shares = [ratio_interval(gains, raw) for gains in protected]
    return [f"{one.mean:.0%} ({100 * one.low:z.0f} to {100 * one.high:.0f})" for one in shares]


def main():
    sets = {name: colgame.read_ratings(data_file(file)) for name, file in RATING_SETS.items()}
    rows = [
        [name, f"`{mechanism}`", *kept(sets[name], mechanism)]
        for name in ("ML-100K", "ML-1M")
        for mechanism in ("binned-response", "randomized-response")
    ]
    header = ["Data", "Mechanism", "Epsilon 3", "Epsilon 2", "Epsilon 1", "Pattern alone"]
    publish("evidence/privacy.md", "bins", markdown_table(header, rows))

    rows = [[name, *errors(one), *errors(one, learner="bayes")] for name, one in sets.items()]
    rows.append(
        ["ML-1M, `--factors 30`", "", "", *errors(sets["ML-1M"], learner="bayes", factors=30)]
    )
    header = ["Data", "`sgd`", "Gain", "`bayes`", "Gain"]
    publish("evidence/ratings.md", "strong", markdown_table(header, rows))


if __name__ == "__main__":
    main()
