"""Coalitions on MovieLens 100K: an example, what a run costs, and what solving costs.

python -m experiments.coalitions
"""

import os
import platform
import time
from unittest.mock import patch

import numpy as np

import colgame
from colgame.common.streams import stream
from colgame.game.coalitions.sharing import prenucleolus
from colgame.game.coalitions.stability import core_stable, individually_stable
from colgame.game.coalitions.subsets import membership
from colgame.report.canvas import save_figure
from colgame.report.coalitions import figure
from experiments.shared import FIGURES, RATING_SETS, data_file, markdown_table, publish

PAGE = "evidence/coalitions.md"


def timed(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return result, f"{time.process_time() - start:.1f} s"


def solve_table(utilities):
    counts = [sum(1 for _ in search(utilities)) for search in (core_stable, individually_stable)]
    prenucleolus(utilities.sum(axis=1))
    return counts[0]


def solver_rows():
    members = membership(12)
    sharing = members & (members.sum(axis=1, keepdims=True) > 1)
    tables = {
        "random positive utilities": stream(0, "utilities").random(members.shape) * sharing,
        "all ties, the worst case": np.zeros(members.shape),
    }
    for name, utilities in tables.items():
        stable, cost = timed(solve_table, utilities)
        yield f"both searches and the core, 12 parties, {name} ({stable:,} stable)", cost


def shuffled(cells, _sizes):
    return tuple(cells[n] for n in stream(0, "order").permutation(len(cells)))


def main() -> None:
    ratings = colgame.read_ratings(data_file(RATING_SETS["ML-100K"]))

    def run(split, **options):
        return timed(colgame.coalitions, ratings, split=split, jobs=1, cache=False, **options)

    run("1:1", repeats=1)  # loads the kernel
    four, four_cost = run("1:2:4:8")
    save_figure(figure(four), FIGURES / "coalitions.png")
    game_cost = run("1:2:4:8", levels="0,0.2,0.4,0.6")[1]
    ten, ten_cost = run([1] * 10)
    eight = [1, 1, 2, 2, 4, 4, 8, 8]
    with patch("colgame.simulation.coalitions.ratings.in_batches", shuffled):
        unordered = run(eight, repeats=2)[1]
    rows = [
        ("4 parties", four_cost),
        ("4 parties, and the privacy game on 4 levels of suppression, under `joint`", game_cost),
        ("10 parties", ten_cost),
        ("10 parties, other weights", timed(colgame.coalitions, ten, privacy_weight=5)[1]),
        ("8 unequal parties, 2 repeats", run(eight, repeats=2)[1]),
        ("the same, with coalitions dealt to batches at random", unordered),
        *solver_rows(),
    ]
    note = (
        "CPU time in one thread, once the data is read and the kernel loaded; ML-100K and 5 "
        f"repeats unless stated; {platform.machine()} {platform.system()}, {os.cpu_count()} cores."
    )
    publish(PAGE, "example", f"```text\n{str(four).split('If all members')[0].strip()}\n```")
    publish(PAGE, "cost", f"{markdown_table(['work', 'time'], rows)}\n\n{note}")


if __name__ == "__main__":
    main()
