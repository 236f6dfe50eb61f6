"""Does training user by user, which is fast, measure the same gain as a shuffled order?"""

from dataclasses import replace

import colgame
from colgame.common.intervals import mean_interval
from colgame.data.parties import Parties, form_parties
from colgame.privacy.mechanisms import MECHANISMS
from colgame.report.numbers import percent_margin
from colgame.simulation.designs import design_of, measure_designs
from colgame.simulation.simulator import Simulator, read_procedure
from experiments.shared import RATING_SETS, data_file, markdown_table, publish


class Shuffled(Parties):
    def trial(self, seed, repeat):
        trial = super().trial(seed, repeat)
        rng = trial.setup.stream("shuffle")
        training = tuple(rows.take(rng.permutation(len(rows))) for rows in trial.training)
        setup = replace(trial.setup, turns=rng.permutation(trial.setup.turns))
        return replace(trial, setup=setup, training=training)


def gains(parties, repeats):
    with Simulator(parties, read_procedure(repeats=repeats, cache=False)) as simulator:
        design = design_of(MECHANISMS["suppression"], "joint", (0.0,))
        return measure_designs(simulator, [design])[0].repeat_gains.mean(axis=(1, 2, 3))


def main():
    rows = []
    for name, repeats in (("ML-100K", 20), ("ML-1M", 5)):
        parties = form_parties([colgame.read_ratings(data_file(RATING_SETS[name]))])
        ours, shuffled = gains(parties, repeats), gains(Shuffled(**vars(parties)), repeats)
        estimates = (mean_interval(one) for one in (ours, shuffled, ours - shuffled))
        rows.append([name, repeats, *map(percent_margin, estimates)])
    header = ["Data", "Repeats", "User by user", "Shuffled", "Difference"]
    publish("evidence/ratings.md", "order", markdown_table(header, rows))


if __name__ == "__main__":
    main()
