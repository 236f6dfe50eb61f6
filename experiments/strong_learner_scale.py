"""CPU time and peak memory of the strong learner, alone and together, as ratings grow."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from experiments.scale import SIZES, write_ratings
from experiments.shared import publish
from experiments.timing import run_colgame

OPTIONS = ["--learner", "bayes", "--levels", "0", "--repeats", "1", "--jobs", "1", "--no-cache"]


def main():
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        for count, users, items in SIZES[:2]:
            with ProcessPoolExecutor(1) as elsewhere:  # or its memory would count as the run's
                elsewhere.submit(write_ratings, path, count, users, items).result()
            if not costs:
                run_colgame("measure", path, *OPTIONS)  # compiles the kernel, if need be
            _, seconds, peak = run_colgame("measure", path, *OPTIONS)
            costs.append(f"{seconds:.1f} s and {peak / 1e9:.1f} GB on {count:,} ratings")
    text = f"`measure`, alone and together, takes {costs[0]}, and {costs[1]}."
    publish("evidence/performance.md", "bayes-scale", text)


if __name__ == "__main__":
    main()
