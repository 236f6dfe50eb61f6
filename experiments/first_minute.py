"""What follows the install in ``make demo`` on a new machine, against the last release.

Each run gets a fresh copy of the source with no bytecode or compiled kernels, and empty folders
for checkpoints and matplotlib's fonts. Libraries keep the bytecode that pip writes as it installs.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from colgame.data.synthetic import synthetic_ratings
from experiments.shared import markdown_table, publish
from experiments.timing import RELEASE, ROOT, hardware, release_in, run_colgame


def first_run(code, *arguments):
    """The CPU seconds of ``colgame plan``, and what it stored."""
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        no_caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(code / "colgame", home / "colgame", ignore=no_caches)
        caches = ("COLGAME_CACHE", "MPLCONFIGDIR", "NUMBA_CACHE_DIR")
        environment = {"PYTHONPATH": temporary, **{name: str(home / name) for name in caches}}
        cost = run_colgame("plan", *arguments, "--out", home / "plan", environment=environment)
        print(code.name, *arguments, cost, flush=True)
        return cost.cpu_seconds, json.loads((home / "plan/plan.json").read_text("utf-8"))


def write_larger_example(path):
    """The release's example, which has twice the users."""
    ratings = synthetic_ratings(users=1500, ratings=120_000)
    users, items = ratings.user_ids[ratings.users], ratings.item_ids[ratings.items]
    pl.DataFrame({"user": users, "item": items, "rating": ratings.values}).write_csv(path)
    return path


def advice(plan):
    if "decision" not in plan:
        return ""
    gains = [party["gain"] for party in plan["decision"]["parties"]]
    both = " and ".join(f"{one['mean']:.2%} (at least {one['low']:.2%})" for one in gains)
    return f"{plan['decision']['verdict']}: {both}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        runs = {
            f"Release `{RELEASE}`": [release_in(scratch)],
            "Now, on the release's example": [ROOT, write_larger_example(scratch / "larger.csv")],
            "Now": [ROOT],
        }
        # They take turns, so that a slow spell of the machine hits all alike.
        found = [[first_run(*run) for run in runs.values()] for _ in range(rounds)]
    seconds = np.median([[cost for cost, _ in turn] for turn in found], axis=0)
    rows = [
        [name, f"{cost:.1f}", f"{cost / seconds[0]:.2f}", advice(plan)]
        for name, cost, (_, plan) in zip(runs, seconds, found[0], strict=True)
    ]
    table = markdown_table(["Code", "CPU seconds", "Ratio", "Decision and gains"], rows)
    note = f"Rounds: {rounds}. Hardware: {hardware()}."
    publish("evidence/first-minute.md", "first-minute", f"{table}\n\n{note}")


if __name__ == "__main__":
    main()
