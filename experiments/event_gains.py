"""What a co-occurrence release keeps of a small party's unprotected gain in NDCG@10.

It runs the simulator that ``colgame.measure`` runs, with the defaults for events, but asks only for
the small party's cells. ``--first`` stops after the table on 1,000 items.
"""

import sys
from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np
import polars as pl

from colgame import read_ratings
from colgame.common.intervals import mean_interval, ratio_interval, replicates_of
from colgame.data.parties import Parties, form_parties
from colgame.privacy.mechanism import levels_at
from colgame.privacy.mechanisms import MECHANISMS
from colgame.simulation.lineups import ABSENT, OWN
from colgame.simulation.simulator import Request, Simulator, read_procedure
from experiments.shared import data_file, markdown_table, publish

SETS = {"Diginetica": "diginetica", "Ta-Feng": "tafeng", "Amazon games": "amazon-games"}
EPSILONS = (10, 5, 3, 1)
SPLIT, HEAD, ALIKE = "1:8", 1000, 10


@dataclass(frozen=True, eq=False)
class Permuted(Parties):
    """A control: the sender's items change names among those of like popularity."""

    def trial(self, seed, repeat):
        trial = super().trial(seed, repeat)
        own, sent = trial.training
        ranked = np.argsort(np.bincount(sent.items, minlength=self.shape[1]))
        tickets = np.arange(len(ranked)) // ALIKE + trial.setup.stream("names").random(len(ranked))
        names = np.empty(len(ranked), np.int32)
        names[ranked] = ranked[np.argsort(tickets)]
        return replace(trial, training=(own, replace(sent, items=names[sent.items])))


@dataclass(frozen=True, eq=False)
class Echoed(Parties):
    """A control: the sender holds the receiver's own training rows."""

    def trial(self, seed, repeat):
        trial = super().trial(seed, repeat)
        return replace(trial, training=(trial.training[0],) * 2)


@cache
def log_of(name):
    """These files have no clock. Ta-Feng numbers its baskets; elsewhere the rows' order serves."""
    log = pl.read_csv(data_file(f"events/{SETS[name]}.csv.gz")).with_row_index("row")
    return log.select("user", "item", timestamp="basket" if "basket" in log.columns else "row")


def whole(name, holdout="random"):
    return form_parties([read_ratings(log_of(name))], split=SPLIT, holdout=holdout)


def most_popular(name, split=SPLIT):
    pairs = log_of(name).select("user", "item").unique(maintain_order=True)
    items = pairs["item"].value_counts().sort("count", "item", descending=True)["item"][:HEAD]
    pairs = pairs.filter(pl.col("item").is_in(items.implode())).filter(pl.len().over("user") > 1)
    return form_parties([read_ratings(pairs)], split=split)


def half_overlapping(name):
    """Two files. A third of the items is in both, and a third in each alone."""
    log, rng = log_of(name), np.random.default_rng(0)
    users, items = log["user"].to_numpy(), log["item"].to_numpy()
    is_small = (rng.integers(9, size=users.max() + 1) == 0)[users]
    third = rng.integers(3, size=items.max() + 1)[items]
    parts = log.filter(is_small & (third != 0)), log.filter(~is_small & (third != 1))
    return form_parties([read_ratings(part) for part in parts])


def measured(parties, levels):
    """The small party's mean NDCG alone, and replicates of its gain at each level."""
    procedure = read_procedure(learner="ease", metric="ndcg@10", feedback="events", cache=False)
    cells = tuple((OWN, level) for level in (ABSENT, *levels))
    with Simulator(parties, procedure) as simulator:
        [figures] = simulator.variants([Request(cells, (MECHANISMS["co-occurrence"],) * 2)])
    alone, together = figures[..., :1, 0], figures[..., 1:, 0]
    return alone[:, 0].mean(), replicates_of(together / alone - 1).T


def row(title, parties, epsilons=EPSILONS, controls=()):
    alone, (ceiling, *gains) = measured(parties, levels_at(*epsilons))
    shares = dict(zip(epsilons, (ratio_interval(one, ceiling) for one in gains), strict=True))
    cells = [title, f"{alone:.3f}", with_margin(mean_interval(ceiling))]
    cells += [with_margin(shares[one]) if one in shares else "" for one in EPSILONS]
    for control in controls:
        altered = control(**{one.name: getattr(parties, one.name) for one in fields(parties)})
        _, [gain] = measured(altered, levels_at(10)[1:])
        cells.append(round(100 * gain.mean() / ceiling.mean()))
    print(cells, flush=True)
    return cells


def with_margin(estimate):
    if np.isinf(estimate.high):
        return "unclear"
    return f"{round(100 * estimate.mean)}±{50 * (estimate.high - estimate.low):.0f}"


def main():
    header = ["Alone", "Gain, %", "Kept at epsilon 10, %", "5", "3", "1"]
    controls = Permuted, Echoed
    rows = [row(name, most_popular(name), controls=controls) for name in SETS]
    rows.append(row("Diginetica in halves", most_popular("Diginetica", "1:1"), controls=controls))
    table = markdown_table(["1,000 items", *header, "Permuted", "Echoed"], rows)
    publish("events.md", "event-gains-head", table)
    if "--first" in sys.argv:
        return
    rows = [row(name, whole(name)) for name in SETS]
    rows += [row(f"{name}, by time", whole(name, "time"), (10, 3)) for name in SETS]
    rows += [row(f"{name}, half overlap", half_overlapping(name), (10, 3)) for name in SETS]
    publish("events.md", "event-gains", markdown_table(["Whole catalogue", *header], rows))


if __name__ == "__main__":
    main()
