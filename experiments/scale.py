"""CPU time and peak memory of ``colgame measure`` as synthetic ratings grow, reading included.

``--huge`` adds 100 million ratings, which needs about 12 GB of memory and 2 GB of disk.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl

from colgame.data.synthetic import synthetic_ratings
from experiments.shared import markdown_table, publish
from experiments.timing import run_colgame

# Ratings, users and items: the shapes of MovieLens 1M and 10M, and of the Netflix Prize.
SIZES = [(10**6, 6_000, 3_700), (10**7, 70_000, 10_700), (10**8, 480_000, 17_800)]
OPTIONS = ["--mechanism", "bounded-dp", "--repeats", "2", "--no-tune", "--no-cache"]


def write_ratings(path, count, users, items):
    ratings = synthetic_ratings(users=users, items=items, ratings=count)
    columns = {"user": ratings.users, "item": ratings.items, "rating": ratings.values.astype("i1")}
    pl.DataFrame(columns).write_csv(path)


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        for count, users, items in SIZES[: None if "--huge" in sys.argv else 2]:
            with ProcessPoolExecutor(1) as elsewhere:  # or its memory would count as the run's
                elsewhere.submit(write_ratings, path, count, users, items).result()
            if not rows:
                run_colgame("measure", path, *OPTIONS)  # compiles the kernel, if need be
            _, seconds, peak = run_colgame("measure", path, *OPTIONS)
            rows.append([f"{count:,}", f"{seconds:.0f}", f"{peak / 1e9:.1f} GB"])
            print(rows[-1], flush=True)
    header = ["Ratings", "Seconds", "Memory"]
    publish("evidence/performance.md", "scale", markdown_table(header, rows))


if __name__ == "__main__":
    main()
