"""Every vertical method on Adult, credit default and Frappe. Prints each full report.

python -m experiments.vertical_real
"""

import polars as pl

import colgame
from colgame.data.read_table import read_table
from colgame.federated.vertical.methods import METHODS
from colgame.report.numbers import percent_interval
from experiments.shared import data_file, markdown_table, publish

REPEATS = 2
CREDIT_LABEL = "default-payment-next-month"
PERSON = {"partner_columns": ("f1", "f9", "f10")}  # Frappe's user, country and city


def frappe():
    files = (data_file(f"frappe/frappe.{part}.libfm.gz") for part in ("validation", "test"))
    return pl.concat(read_table(file).frame for file in files)


def cell(standings, name):
    """The gain in percent, with a dagger where the method never served anybody itself."""
    entry = {one.name: one for one in standings.entries}.get(name)
    if entry is None:
        return ""
    gain, fell_back = entry.scores["all"].gain, entry.fell_back or {"aligned": 0}
    if fell_back["aligned"] == standings.repeats and fell_back["unaligned"] in (
        0,
        standings.repeats,
    ):
        return f"{100 * gain.mean:z.1f}†"
    return f"{100 * gain.mean:z.1f}±{100 * (gain.mean - gain.low):.1f}"


def summary(results, names):
    rows = [[name, *(cell(one.standings, name) for one in results.values())] for name in names]
    return markdown_table(["Method", *results], [row for row in rows if any(row[1:])])


def measured(table, **options):
    result = colgame.vertical(table, repeats=REPEATS, privacy=False, **options)
    print(result, flush=True)
    return result


def main():
    adult, credit = data_file("adult/adult.data"), data_file("credit-default/credit.csv.gz")
    results = {
        "Adult": measured(adult, label="c15"),
        "Adult, 5% labelled": measured(adult, label="c15", labelled=0.05),
        "Credit": measured(credit, label=CREDIT_LABEL, partner_label=CREDIT_LABEL),
        "Frappe": measured(frappe(), **PERSON),
    }
    shared = measured(frappe(), **PERSON, overlap=1, methods="zero-fill").standings["zero-fill"]
    gain = percent_interval(shared.scores["all"].gain, 1)
    text = f"With all of Frappe's users shared, zero fill gains {gain}."
    publish("evidence/vertical.md", "summary", f"{summary(results, METHODS)}\n\n{text}")


if __name__ == "__main__":
    main()
