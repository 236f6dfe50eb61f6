"""What each vertical privacy mechanism costs on Adult, one party protecting at a time.

python -m experiments.vertical_privacy
"""

import colgame
from colgame.report.numbers import percent_interval
from colgame.report.words.names import level_name
from experiments.shared import data_file, markdown_table, publish

RUNS = (
    {"partner_levels": 0},
    {"levels": 0, "partner_mechanism": "withholding"},
    {"levels": 0, "partner_mechanism": "fixed-encoder"},
    {"levels": 0, "partner_mechanism": "private-encoder"},
)


def main():
    rows = []
    for options in RUNS:
        table = data_file("adult/adult.data")
        curves = colgame.vertical(table, label="c15", methods="zero-fill", **options).curves
        party = int("levels" in options)
        if not rows:
            rows.append(["neither", "", "", percent_interval(curves.gain(0, 0, 0), 1)])
        for step in range(1, len(curves.levels[party])):
            gain = curves.gain(0, *((0, step) if party else (step, 0)))
            names = curves.parties[party], curves.mechanisms[party], level_name(curves, party, step)
            rows.append([*names, percent_interval(gain, 1)])
    header = ["Who protects", "Mechanism", "Level", "Gain in log loss"]
    publish("vertical.md", "privacy", markdown_table(header, rows))


if __name__ == "__main__":
    main()
