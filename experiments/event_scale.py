"""CPU time and peak memory on events: a growing synthetic log, and a plan on all of Diginetica.

Name "growth" or "plan" to run only that one.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl

from colgame.data.synthetic import synthetic_events
from experiments.shared import data_file, markdown_table, publish
from experiments.timing import run_colgame

SIZES, ITEMS, EVENTS_A_USER = (10**6, 10**7), 100_000, 10
OPTIONS = ["--epsilons", "10", "--repeats", "1", "--no-tune", "--no-cache", "--jobs", "1"]


def write_log(path, count, items):
    log = synthetic_events(users=count // EVENTS_A_USER, items=items, events=count)
    pl.DataFrame({"user": log.users, "item": log.items}).write_csv(path)


def measured(path, count, items):
    with ProcessPoolExecutor(1) as elsewhere:  # or its memory would count as the run's
        elsewhere.submit(write_log, path, count, items).result()
    return run_colgame("measure", path, *OPTIONS)


def growth(folder):
    path, rows = folder / "events.csv", []
    measured(path, 50_000, 3000)  # compiles the kernels, if need be
    for count in SIZES:
        _, seconds, peak = measured(path, count, ITEMS)
        rows.append([f"{count:,}", f"{seconds:.0f}", f"{peak / 1e9:.1f} GB"])
        print(rows[-1], flush=True)
    publish("performance.md", "event-scale", markdown_table(["Events", "Seconds", "Memory"], rows))


def plan(folder):
    path = data_file("events/diginetica.csv.gz")
    cost = run_colgame("plan", path, "--out", folder / "plan", "--no-cache", "--jobs", 2)
    print(cost)
    publish(
        "performance.md",
        "event-plan",
        f"The default plan on Diginetica's 43,000 items takes {cost.cpu_seconds:.0f} s, spread "
        f"over two threads, and {cost.peak_bytes / 1e9:.1f} GB.",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (growth, plan):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
