"""Lists made from the first nine tenths of a log, scored on the rest, and what was claimed of them.

The lists are scored here, by their IDs, with none of colgame's evaluation. If COLGAME_OLD names a
checkout of release d4a652d, its lists are made too, by its ``pilot recommend``.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from colgame.data.forward import calendar_at
from colgame.data.holdout import choose_holdout
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows, Setup
from colgame.evaluation.ranking import query_for
from colgame.recsys.learner import OwnRows, Recipe
from colgame.recsys.learners import choose_learner
from colgame.recsys.popularity import Bestsellers, sales
from colgame.simulation.lineups import OWN
from colgame.simulation.simulator import Request
from experiments.dated import (
    LOGS,
    MARKETS,
    PAGE,
    REPEATS,
    before,
    forward,
    last_tenth,
    log_of,
    simulated,
)
from experiments.shared import markdown_table, publish
from experiments.timing import run_colgame

COMPARED = ("Beauty", "Sports", "Ta-Feng", "de", "uk")


def frame_of(log):
    ids = {"user": log.user_ids.gather(log.users), "item": log.item_ids.gather(log.items)}
    return pl.DataFrame(ids | {"time": log.times})


def fitted(learner, log, cut):
    """The model of all of ``log``, with its rows and setup."""
    rows = Rows(log.users, log.items, log.values, log.times)
    sizes = len(log.user_ids), len(log.item_ids)
    catalogue = Catalogue(*sizes, Scale(0, 1), "users", "events", calendar_at(rows, cut))
    setup = Setup(catalogue, np.empty(0, np.uint8), 1, 0, 0)
    return choose_learner(learner).fit(Recipe(OwnRows(0, rows)), setup), rows, setup


def by_all_sales(log, cut):
    """Bestsellers that count repeat purchases too. colgame's count each user's first."""
    _, rows, setup = fitted("popularity", log, cut)
    events = log.events()
    every = replace(rows.take(events.rows), times=events.times)
    return Bestsellers(sales(every, len(log.item_ids), setup.catalogue.calendar)), rows, setup


def lists_of(log, model, rows, setup):
    users, items = map(np.arange, shape := setup.catalogue.shape)
    top = model.top(query_for(users, rows, items, shape, setup.stream("ties")), 10).items
    who, ranks = np.nonzero(top >= 0)
    ids = {"user": log.user_ids.gather(who), "item": log.item_ids.gather(top[who, ranks])}
    return pl.DataFrame(ids | {"rank": ranks + 1})


def released_lists(log):
    with tempfile.TemporaryDirectory() as scratch:
        data, site, card, out = (Path(scratch, name) for name in ("a.csv", "s", "a.card", "b.csv"))
        frame_of(log).write_csv(data)
        old = {"PYTHONPATH": os.environ["COLGAME_OLD"]}
        opening = "--name", "a", "--max-epsilon", 10, "--out", card
        run_colgame("pilot", "open", data, "--site", site, *opening, environment=old)
        run_colgame("pilot", "recommend", "--site", site, "--out", out, environment=old)
        return pl.read_csv(out, schema_overrides={"user": pl.String, "item": pl.String})


def ndcg(lists, wanted):
    hits = lists.join(wanted, on=["user", "item"])
    reached = hits.group_by("user").agg(dcg=(1 / (pl.col("rank") + 1).log(2)).sum())
    users = wanted.group_by("user").len().join(reached, on="user", how="left").fill_null(0)
    ideal = np.cumsum(1 / np.log2(np.arange(2, 12)))[users["len"].to_numpy().clip(max=10) - 1]
    return float(np.mean(users["dcg"].to_numpy() / ideal))


def claimed(past, learner):
    """What ``measure`` says that this log scores alone, by window."""
    as_a_real_party = choose_holdout([past, past], "time", REPEATS)
    parties = replace(forward(past, holdout=as_a_real_party), names=("you",), shares=(1.0,))
    parties = replace(parties, owners=np.zeros(len(past), np.uint8))
    return simulated(parties, Request(((OWN,),)), learner=learner)[:, 0, 0]


def bought_next(log, past, cut, end=np.inf):
    is_known = pl.col("user").is_in(past.user_ids.implode())
    return frame_of(log).filter(pl.col("time").is_between(cut, end), is_known)


def at_other_cuts():
    """``blend`` over bestsellers on the markets, where the two are closest."""
    rows = []
    for name in MARKETS:
        log, ratios = log_of(name), []
        for share in np.arange(35, 95, 5):
            cut, end = np.percentile(log.events().times, [share, share + 10], method="inverted_cdf")
            wanted = bought_next(log, past := before(log, cut), cut, end)
            blend, best = (
                ndcg(lists_of(past, *fitted(one, past, int(cut))), wanted)
                for one in ("blend", "popularity")
            )
            ratios.append(blend / best)
        spread = (f"{one:.2f}" for one in np.percentile(ratios, [0, 50, 100]))
        rows.append([name, *spread, f"{sum(one < 0.9 for one in ratios)} of {len(ratios)}"])
    header = ["`blend` over bestsellers", "Least", "Median", "Most", "Cuts below 0.9"]
    publish(PAGE, "event-cuts", markdown_table(header, rows))


def main():
    at_other_cuts()
    lists, claims, ratios = [], [], []
    for name in LOGS | MARKETS:
        past = before(log := log_of(name), cut := last_tenth(log))
        wanted = bought_next(log, past, cut)
        models = (
            fitted("popularity", past, cut),
            by_all_sales(past, cut),
            fitted("blend", past, cut),
        )
        first, every, blend = (ndcg(lists_of(past, *one), wanted) for one in models)
        old = ""
        if "COLGAME_OLD" in os.environ and name in COMPARED:
            ratios.append(blend / ndcg(released_lists(past), wanted))
            old = f"{blend / ratios[-1]:.4f}"
        scores = (f"{one:.4f}" for one in (first, every, blend))
        lists.append([name, old, *scores, f"{blend / max(first, every):.2f}"])
        claim, simple = (claimed(past, one) for one in ("blend", "popularity"))
        spread = f"{claim.mean():.4f} ({claim.min():.3f} to {claim.max():.3f})"
        shares = f"{claim.mean() / blend:.2f}", f"{simple.mean() / first:.2f}"
        claims.append([name, spread, f"{blend:.4f}", *shares])
        print(lists[-1], claims[-1], flush=True)
    header = ["NDCG@10", "d4a652d", "Bestsellers", "With repeats", "`blend`", "Over the better"]
    text = markdown_table(header, lists)
    if ratios:
        text += f"\n\n`blend` over d4a652d, geometric mean: {np.exp(np.log(ratios).mean()):.2f}."
    publish(PAGE, "event-lists", text)
    header = ["NDCG@10", "Claimed (its windows)", "Reached", "Ratio", "The same for bestsellers"]
    publish(PAGE, "event-claims", markdown_table(header, claims))


if __name__ == "__main__":
    main()
