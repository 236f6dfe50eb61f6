"""``compare`` on ML-100K, with the films dealt out at random and by genre.

python -m experiments.compare_movielens [random] [genre]
"""

import sys
import time

import numpy as np
import polars as pl

import colgame
from colgame.common.streams import stream
from colgame.report.canvas import save_figure
from colgame.report.comparison import figure
from colgame.report.numbers import percent_interval
from experiments.shared import FIGURES, RATING_SETS, data_file, markdown_table, publish
from experiments.vertical_real import cost, groups

GENRES = 18


def by_genre():
    """Each party gets half of the genres, and each film goes to the party with more of its own."""
    lines = data_file("ml-100k/u.item").read_text("latin-1").splitlines()
    flags = np.array([line.split("|")[-GENRES:] for line in lines], dtype=int)
    random = stream(0, "genres")
    sides = random.permutation(np.repeat([1, -1], GENRES // 2))
    first = np.flatnonzero(flags @ sides + random.uniform(-0.5, 0.5, len(flags)) > 0) + 1
    ratings = pl.read_csv(
        data_file(RATING_SETS["ML-100K"]),
        separator="\t",
        has_header=False,
        new_columns=["user", "item", "rating", "timestamp"],
    )
    mine = pl.col("item").is_in(first.tolist())
    return ratings.filter(mine), ratings.filter(~mine)


def table(result):
    standings, rows = result.standings, []
    for entry in standings.entries:
        guarantee = result.guarantees.get(entry.name)
        epsilon = f"{guarantee.epsilon:g}".replace("inf", "none") if guarantee else ""
        gain = percent_interval(entry.scores["all"].gain) * (entry.name != standings.baseline)
        rows.append([entry.name, groups(entry, "error"), gain, epsilon, *cost(entry)])
    return markdown_table(["Method", "RMSE", "Gain", "Epsilon", "CPU s", "Sent", "Online"], rows)


def summary(result, seconds):
    lines = [
        f"Recommended: {result.recommended}. In the lead: {', '.join(result.ties) or 'none'}.",
        f"Local network against mf-alone: {percent_interval(result.local_gap)}.",
        f"The whole run, of {result.standings.repeats} repeats, took {seconds:.0f} CPU seconds.",
    ]
    if result.horizontal_gain:
        gain = percent_interval(result.horizontal_gain)
        lines.insert(2, f"A horizontal partner, which is a different scenario: {gain}.")
    return "\n".join(f"- {line}" for line in lines)


def main(names):
    for name in names or ("random", "genre"):
        started = time.process_time()
        if name == "random":
            result = colgame.compare(data_file(RATING_SETS["ML-100K"]), jobs=1, cache=False)
        else:
            result = colgame.compare(*by_genre(), overlap=0.6, repeats=3, jobs=1, cache=False)
        seconds = time.process_time() - started
        publish("compare.md", name, f"{table(result)}\n\n{summary(result, seconds)}")
        if name == "random":
            save_figure(figure(result), FIGURES / "compare.png")


if __name__ == "__main__":
    main(sys.argv[1:])
