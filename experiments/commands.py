"""Wall time of whole commands, and where a default plan spends it."""

import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import colgame
from colgame.common.progress import watched_by
from colgame.report.folder import write_plan
from experiments.shared import RATING_SETS, data_file, markdown_table, publish
from experiments.timing import run_colgame


class Stopwatch:
    """Adds up the stages of a plan. The second tuning is where the confirmation starts."""

    def __init__(self):
        self.seconds = Counter()

    def note(self, text):
        print(text)

    @contextmanager
    def stage(self, title, steps=0):
        start = time.perf_counter()
        yield lambda _: None
        self.seconds["Confirming" if title in self.seconds else title] += (
            time.perf_counter() - start
        )


def breakdown(path, folder):
    watch = Stopwatch()
    with watch.stage("Reading"):
        ratings = colgame.read_ratings(path)
    start = time.perf_counter()
    with watched_by(watch):
        plan = colgame.plan(ratings, cache=False)
    staged = watch.seconds.total() - watch.seconds["Reading"]
    watch.seconds["Solving"] = time.perf_counter() - start - staged
    with watch.stage("Reporting"):
        write_plan(plan, folder)
    return ", ".join(f"{name.lower()} {seconds:.1f}" for name, seconds in watch.seconds.items())


def main():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "plan"
        write_plan(colgame.plan(repeats=2, cache=False), out)  # loads what the stages need
        for name in ("ML-100K", "ML-1M"):
            path, own = data_file(RATING_SETS[name]), Path(scratch) / name
            compiled = {"NUMBA_CACHE_DIR": str(own / "compiled")}
            timings = [
                run_colgame(
                    "plan",
                    path,
                    "--out",
                    out,
                    environment={**compiled, "COLGAME_CACHE": str(own / kept)},
                )[0]
                for kept in ("first", "second", "second")
            ]
            rows.append([name, *(f"{seconds:.1f} s" for seconds in timings), breakdown(path, out)])
            print(rows[-1], flush=True)
        curves = out / "curves-bounded-dp-joint.json"
        quick = [
            min(run_colgame(*words)[0] for _ in range(5))
            for words in (["--help"], ["solve", curves])
        ]
    header = ["Data", "Cold", "Warm", "From checkpoints", "Seconds of a warm run"]
    publish(
        "performance.md",
        "commands",
        f"{markdown_table(header, rows)}\n\n"
        f"`colgame --help` takes {quick[0]:.2f} s, and `colgame solve` {quick[1]:.2f} s.",
    )


if __name__ == "__main__":
    main()
