"""The gain on Adult as the overlap and the skew between aligned and unaligned users change.

python -m experiments.vertical_sweeps
"""

import colgame
from colgame.report.numbers import percent_interval
from experiments.shared import data_file, markdown_table, publish

METHODS = ("splitnn", "zero-fill", "refer", "fedmix")
POINTS = ((0.1, 0.0), (0.5, 0.0), (0.9, 0.0), (0.5, 0.6), (0.5, 0.95))


def row(overlap, skew):
    standings = colgame.vertical(
        data_file("adult/adult.test"),
        label="c15",
        overlap=overlap,
        skew=skew,
        methods=METHODS,
        privacy=False,
    ).standings
    gains = (percent_interval(standings[name].scores["all"].gain, 1) for name in METHODS)
    return [overlap, skew, *gains, standings.verdict]


def main():
    rows = [row(*point) for point in POINTS]
    publish("vertical.md", "sweeps", markdown_table(["Overlap", "Skew", *METHODS, "Verdict"], rows))


if __name__ == "__main__":
    main()
