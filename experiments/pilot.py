"""Real pilots on public data: verdicts, two steps against one, and the simulation beside them.

Each trial deals the users anew to a receiver and a partner. A control partner has the same rows
with its item IDs shuffled. The noise is real and has no seed, so no two runs give the same figures.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import colgame
from colgame.common.intervals import t_quantile
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

TRIALS, CONTINUED, REPEATS, SEED = 20, 5, 5, 14
CAP, POPULAR = 10, 1000
FIRST_STEPS = {"user": {"epsilon": 3}, "value": {"epsilon": 5, "share": 0.25}}
LAST_STEPS = {"user": {"epsilon": 10}, "value": {"epsilon": 5}}


@dataclass(frozen=True)
class Case:
    """The receiver has one user in ``parts``."""

    file: str
    protect: str
    parts: int


CASES = {
    "ML-100K": Case(RATING_SETS["ML-100K"], "value", 2),
    "ML-1M": Case(RATING_SETS["ML-1M"], "value", 2),
    "Diginetica": Case("events/diginetica.csv.gz", "user", 9),
    "Ta-Feng": Case("events/tafeng.csv.gz", "user", 9),
    "Amazon games": Case("events/amazon-games.csv.gz", "user", 9),
}


class Sites:
    """Sites in one folder, of which the first that is opened receives."""

    def __init__(self, folder, own, **options):
        self.folder, self.options = Path(folder), options
        self.open("own", own)

    def open(self, name, rows):
        site, card = self.folder / name, self.folder / f"{name}.card"
        colgame.pilot_open(rows, site=site, name=name, max_epsilon=CAP, out=card, **self.options)

    def step(self, name, **amounts):
        at = self.folder.joinpath
        release = at(f"{name}.release")
        colgame.pilot_send(site=at(name), partner=at("own.card"), out=release, yes=True, **amounts)
        return colgame.pilot_receive(release, site=at("own"), partner=at(f"{name}.card"))


def rows_of(case, items=None):
    """With ``items``, only so many of the most popular, and the users who have two of them."""
    data = colgame.read_ratings(data_file(case.file))
    rows = pl.DataFrame({"user": data.users, "item": data.items, "rating": data.values})
    if case.protect == "value":
        return rows
    if items:
        popular = np.argsort(-np.bincount(data.items), kind="stable")[:items]
        rows = rows.filter(pl.col("item").is_in(popular)).filter(pl.len().over("user") > 1)
    return rows.drop("rating")


def dealt(rows, parts, rng):
    is_own = (rng.permutation(rows["user"].max() + 1) % parts == 0)[rows["user"]]
    return rows.filter(is_own), rows.filter(~is_own)


def shuffled(rows, catalogue, rng):
    return rows.with_columns(pl.col("item").replace(catalogue, rng.permutation(catalogue)))


def simulated(own, partner, case, epsilons, repeats=REPEATS):
    """The receiver's gain at each epsilon, from the highest to the lowest."""
    options = {"learner": "bayes", "mechanism": "randomized-response", "protocol": "exchange"}
    options = options if case.protect == "value" else {"mechanism": "co-occurrence"}
    partners_only = ":" + ",".join(map(str, epsilons))
    curves = colgame.measure(own, partner, epsilons=partners_only, repeats=repeats, **options)
    return [curves.gain(0, 0, level + 1) for level in range(len(epsilons))]


def simulated_first_step(rows, case, rng):
    (own, partner), first = dealt(rows, case.parts, rng), FIRST_STEPS[case.protect]
    batch, _ = dealt(partner, round(1 / first.get("share", 1)), rng)
    return simulated(own, batch, case, [first["epsilon"]])[0]


def trial(rows, case, rng, *, is_continued):
    (own, partner), catalogue = dealt(rows, case.parts, rng), rows["item"].unique().sort()
    first, last = FIRST_STEPS[case.protect], LAST_STEPS[case.protect]
    with TemporaryDirectory() as folder:
        sites = Sites(folder, own, catalogue=catalogue, protect=case.protect)
        sites.open("like", partner)
        sites.open("junk", shuffled(partner, catalogue, rng))
        like, junk = sites.step("like", **first), sites.step("junk", **first)
        found = {"gain": like.gain.mean, "like": like.useful is True, "junk": junk.useful is True}
        if is_continued:
            [ahead] = [g for g in like.assessment.exact.curve if g.epsilon == last["epsilon"]]
            sites.open("at once", partner)
            two, one = (sites.step(name, **last).gain.mean for name in ("like", "at once"))
            holds = ahead.low <= two <= ahead.high
            found |= {"projected": ahead.mean, "holds": holds, "two": two, "one": one}
    return found


def interval(gain, digits=1):
    mean, low, high = (f"{100 * one:.{digits}f}" for one in (gain.mean, gain.low, gain.high))
    return f"{mean} ({low} to {high})"


def verdicts():
    lines = []
    for name, case in CASES.items():
        rng, rows = np.random.default_rng(SEED), rows_of(case, POPULAR)
        trials = [trial(rows, case, rng, is_continued=n < CONTINUED) for n in range(TRIALS)]
        found, digits = pl.DataFrame(trials), 1 if case.protect == "user" else 2
        mean = {key: f"{100 * found[key].mean():.{digits}f}" for key in found.columns}
        extra = 100 * (found["two"] - found["one"])
        margin = t_quantile(CONTINUED) * extra.std() / CONTINUED**0.5
        lines.append(
            [
                *(name, interval(simulated_first_step(rows, case, rng), digits), mean["gain"]),
                *(found["like"].sum(), found["junk"].sum()),
                *(f"{mean['projected']} ({found['holds'].sum()})", mean["two"]),
                f"{extra.mean():+.{digits}f} ± {margin:.{digits}f}",
            ]
        )
        print(lines[-1], f"{time.process_time():.0f} s", file=sys.stderr, flush=True)
    header = ["data", "simulated", "first step", "like: useful", "shuffled: useful"]
    header += ["projected (held)", "two steps", "two less one"]
    publish("pilot.md", "pilot-verdicts", markdown_table(header, lines))


def whole_catalogue():
    case = CASES["Diginetica"]
    rows, epsilons = rows_of(case), [3, 10]
    own, partner = dealt(rows, case.parts, np.random.default_rng(SEED))
    lines = []
    for name, options in (("declared", {"catalogue": rows["item"].unique()}), ("none", {})):
        with TemporaryDirectory() as folder:
            sites = Sites(folder, own, **options)
            sites.open("like", partner)
            first, start = sites.step("like", epsilon=epsilons[0]), time.process_time()
            last = sites.step("like", epsilon=epsilons[1])
            seconds = time.process_time() - start
        gains = first.gain, last.gain, first.assessment.exact.curve[-1]
        lines.append([f"pilot, catalogue {name}", *map(interval, gains), f"{seconds:.0f} s"])
        print(lines[-1], file=sys.stderr, flush=True)
    gains = simulated(own, partner, case, epsilons, repeats=3)[::-1]
    lines.append(["simulation, 3 repeats", *map(interval, gains), "", ""])
    header = ["", "epsilon 3", "epsilon 10", "10 projected from 3", "CPU, second step"]
    publish("pilot.md", "pilot-diginetica", markdown_table(header, lines))


if __name__ == "__main__":
    for part in (whole_catalogue, verdicts):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
