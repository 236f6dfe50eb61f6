"""Releases sent apart against summed ones, for equal shops and for four real markets.

python -m experiments.pooling
"""

from dataclasses import astuple, replace

import numpy as np

import colgame
from colgame.common.intervals import clustered_interval
from colgame.common.streams import stream
from colgame.curves.coalitions import LEAVE, CoalitionErrors, needed_profiles
from colgame.curves.gain import repeat_gains
from colgame.curves.guarantee import level_of
from colgame.curves.sampling import coalition_scores
from colgame.data.holdout import choose_holdout
from colgame.data.parties import form_parties
from colgame.game.coalitions.analysis import analyse
from colgame.game.coalitions.stakes import read_stakes
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.summed import Summed
from colgame.report.numbers import amount_interval, percent_interval
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.simulator import Request, Simulator, read_procedure
from experiments.shared import data_file, markdown_table, publish

PAGE, LOG = "evidence/coalitions.md", "dated/amazon-beauty.csv.gz"
SHOPS, MARKETS = (3, 6, 9), ("de", "fr", "uk", "ca")
LEVEL, REPEATS, RECEIVERS = level_of(10), 5, 2
HEADER = ["members", "sharing", "gain with all", "Shapley value", "least-core share", "core"]


class Shuffled(Summed):
    """The control: all that the others send is about the wrong items."""

    key = "co-occurrence summed and shuffled"

    def seen_by(self, insiders, others, catalogue, level, noise):
        order = stream(0, "control").permutation(catalogue.unknown_item).astype(np.int32)
        wrong = [replace(rows, items=order[rows.items]) for rows in others]
        return super().seen_by(insiders, wrong, catalogue, level, noise)


def mean_gains(simulator, mechanism, sizes, level=LEVEL):
    """Of the first so many shops, as [repeat, variant] by size. A few of them stand for all."""
    count = len(simulator.scenario.names)

    def lineup(shop, size):
        return tuple(OWN if n == shop else level if n < size else ABSENT for n in range(count))

    cases = [(shop, size) for shop in range(RECEIVERS) for size in (0, *sizes)]
    request = Request(tuple(lineup(*case) for case in cases), (mechanism,) * count)
    [found] = simulator.variants([request])
    scores = {case: found[:, :, at, case[0]] for at, case in enumerate(cases)}

    def gain(shop, size):
        return repeat_gains(scores[shop, 0], scores[shop, size], "higher", forward=True)

    return {size: np.mean([gain(n, size) for n in range(RECEIVERS)], axis=0) for size in sizes}


def symmetric_game(names, gains):
    """Every member gains what was measured for one coalition of that size, or lies in between."""
    measured_sizes, found = list(gains), np.stack(list(gains.values()), axis=-1)
    profiles = np.array(needed_profiles(len(names), LEVEL, ()))
    members = profiles != LEAVE
    shares = [np.interp(members.sum(axis=1), measured_sizes, one) for one in np.eye(len(gains))]
    each = found @ np.array(shares)
    together = np.where(members, 1 + each[..., None], np.nan)
    measured = CoalitionErrors(
        parties=names,
        mechanism=Summed.name,
        protocol="exchange",
        metric="ndcg@10",
        level=LEVEL,
        levels=(),
        guarantees=(CoOccurrence().guarantee(LEVEL, None),),
        profiles=profiles,
        provenance={"feedback": "events", "holdout": "time"},
        better="higher",
        **coalition_scores(np.ones(together[:, :, 0].shape), together, "higher", forward=True),
    )
    return analyse(measured, read_stakes(names), LEVEL)


def figures(result, party):
    core = result.core
    return (
        percent_interval(result.coalitions[-1].gains[party]),
        amount_interval(result.shapley.values[party]),
        f"{core.shares[party]:z.2f}",
        ("exists" if core.exists else "empty") + ", within noise" * bool(core.within_noise),
    )


def shop_rows(log, count):
    parties = form_parties([log], split=[1] * count, holdout=choose_holdout([log], "time", REPEATS))
    procedure = read_procedure(learner="blend", metric="ndcg@10", repeats=REPEATS, jobs=1)
    with Simulator(parties, procedure) as simulator:

        def with_all(mechanism, level):
            gains = mean_gains(simulator, mechanism, [count], level)[count]
            return percent_interval(clustered_interval(gains, folds=True)), "", "", ""

        sizes = range(3, count + 1, 3)
        apart = mean_gains(simulator, CoOccurrence(), [2, *sizes])
        summed = apart | mean_gains(simulator, Summed(), sizes)
        yield f"{count} equal shops", "unprotected", *with_all(CoOccurrence(), 0.0)
        yield "", "apart", *figures(symmetric_game(parties.names, apart), 0)
        yield "", "summed", *figures(symmetric_game(parties.names, summed), 0)
        yield "", "control", *with_all(Shuffled(), LEVEL)
    for name, gains in (("apart", apart), ("summed", summed)):
        by_size = {k: astuple(clustered_interval(one, folds=True)) for k, one in gains.items()}
        print(count, name, {k: np.round(one, 3).tolist() for k, one in by_size.items()}, flush=True)


def market_rows():
    files = [data_file(f"markets/{name}.csv.gz") for name in MARKETS]
    result = colgame.coalitions(*files, pooling="summed", repeats=REPEATS, jobs=1)
    print(result, flush=True)
    for party, name in enumerate(MARKETS):
        ceiling = percent_interval(result.decision.setting.ceiling[party])
        yield f"4 markets: {name}", "unprotected", ceiling, "", "", ""
        for one in (result.apart, result):
            yield "", one.pooling, *figures(one, party)


def main() -> None:
    log, markets = colgame.read_ratings(data_file(LOG)), list(market_rows())
    shops = [row for count in SHOPS for row in shop_rows(log, count)]
    publish(PAGE, "pooling", markdown_table(HEADER, shops + markets))


if __name__ == "__main__":
    main()
