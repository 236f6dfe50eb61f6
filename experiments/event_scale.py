"""CPU time and peak memory on events: a synthetic log that grows, and two default plans.

Name "growth" or "plan" to run only that one. If COLGAME_OLD names a checkout of release d4a652d,
the plans run there too.
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from colgame.data.synthetic import synthetic_events
from experiments.dated import PAGE
from experiments.shared import data_file, markdown_table, publish
from experiments.timing import run_colgame

# Users, items, and the items of one robot.
SHOPS = {
    "10,000 users, 5,000 items": (10_000, 5000, 0),
    "Ten times the users": (100_000, 5000, 0),
    "Ten times the items": (10_000, 50_000, 0),
    "A robot with 100,000 items": (10_000, 5000, 100_000),
}
EVENTS_A_USER = 10
OPTIONS = ["--no-cache", "--jobs", "1"]
PLANS = {
    "Ta-Feng at 1:8": ("dated/tafeng.csv.gz", "1:8"),
    "Diginetica": ("events/diginetica.csv.gz", "1:1"),
}


def write_log(path, users, items, robot):
    log = synthetic_events(users=users, items=items, events=users * EVENTS_A_USER)
    columns = (log.users, -np.full(robot, 7)), (log.items, np.arange(robot))
    times = log.times, np.resize(log.times, robot)
    arrays = (np.concatenate(one) for one in (*columns, times))
    pl.DataFrame(dict(zip(("user", "item", "time"), arrays, strict=True))).write_csv(path)


def measured(path, *sizes):
    with ProcessPoolExecutor(1) as elsewhere:  # or its memory would count as the run's
        elsewhere.submit(write_log, path, *sizes).result()
    return run_colgame("measure", path, "--epsilons", 10, "--repeats", 1, *OPTIONS)


def shown(cost):
    print(cost, flush=True)
    return f"{cost.cpu_seconds:.0f} s, {cost.peak_bytes / 1e9:.1f} GB"


def growth(folder):
    path = folder / "events.csv"
    measured(path, 2000, 3000, 0)  # compiles the kernels, if need be
    rows = [[name, shown(measured(path, *sizes))] for name, sizes in SHOPS.items()]
    publish(PAGE, "event-scale", markdown_table(["Log", "CPU time, memory"], rows))


def plan(folder):
    codes = {"Default plan": {}}
    if "COLGAME_OLD" in os.environ:
        codes["d4a652d"] = {"PYTHONPATH": os.environ["COLGAME_OLD"]}
    rows = []
    for name, (file, split) in PLANS.items():
        command = "plan", data_file(file), "--split", split, *OPTIONS
        rows.append(
            [name, *(shown(run_colgame(*command, environment=one)) for one in codes.values())]
        )
    publish(PAGE, "event-plan", markdown_table(["CPU time, memory", *codes], rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (growth, plan):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
