"""Does training user by user, which is fast, measure the same gain as a shuffled order?"""

from dataclasses import replace

import colgame
from colgame.common.intervals import mean_interval
from colgame.data.parties import Parties, form_parties
from colgame.report.numbers import percent_margin
from colgame.simulation.designs import design_of, measure_designs
from colgame.simulation.mechanisms import MECHANISMS
from colgame.simulation.simulator import Laboratory, read_run
from experiments.shared import RATING_SETS, data_file, markdown_table, publish


class Shuffled(Parties):
    def trial(self, seed, repeat):
        trial = super().trial(seed, repeat)
        training = trial.training
        order = training.stream("shuffle").permutation(len(training.rows))
        shuffled = replace(training, rows=training.rows.take(order), owners=training.owners[order])
        return replace(trial, training=shuffled)


def gains(parties, repeats):
    with Laboratory(parties, read_run(repeats=repeats, cache=False)) as laboratory:
        design = design_of(MECHANISMS["suppression"], "joint", (0.0,))
        return measure_designs(laboratory, [design])[0].repeat_gains.mean(axis=(1, 2, 3))


def main():
    rows = []
    for name, repeats in (("ML-100K", 20), ("ML-1M", 5)):
        parties = form_parties([colgame.read_ratings(data_file(RATING_SETS[name]))])
        ours, shuffled = gains(parties, repeats), gains(Shuffled(**vars(parties)), repeats)
        estimates = (mean_interval(one) for one in (ours, shuffled, ours - shuffled))
        rows.append([name, repeats, *map(percent_margin, estimates)])
    header = ["Data", "Repeats", "User by user", "Shuffled", "Difference"]
    publish("methods.md", "order", markdown_table(header, rows))


if __name__ == "__main__":
    main()
