"""Every vertical method on Adult, credit default and Frappe.

python -m experiments.vertical_real [NAME...]
"""

import math
import sys

import colgame
from colgame.report.numbers import byte_size, number_interval, percent_interval
from experiments.shared import data_file, markdown_table, publish

CREDIT_LABEL = "default-payment-next-month"
FRAPPE = "frappe/frappe.test.libfm.gz"
FRAPPE_PERSON = ("f1", "f9", "f10")  # user, country and city
CASES = {
    "adult": ("adult/adult.data", {"label": "c15"}),
    "credit": (
        "credit-default/credit.csv.gz",
        {"label": CREDIT_LABEL, "partner_label": CREDIT_LABEL},
    ),
    "frappe-person": (FRAPPE, {"partner_columns": FRAPPE_PERSON}),
    "frappe": (FRAPPE, {}),
    "few-labels": ("adult/adult.data", {"label": "c15", "labelled": 0.05}),
}


def groups(entry, measure):
    numbers = [getattr(scores, measure).mean for scores in entry.scores.values()]
    shown = numbers[:1] if any(map(math.isnan, numbers)) else numbers
    return " / ".join(f"{number:.3f}" for number in shown)


def cost(entry):
    online = "yes" if entry.partner_online else "no"
    return [f"{entry.seconds:.1f}", byte_size(entry.bytes_sent), online]


def table(standings):
    header = ["Method", "AUC", "Log loss", "Gain in log loss", "AUC gain, aligned"]
    rows = []
    for entry in standings.entries:
        overall, aligned = entry.scores["all"], entry.scores["aligned"]
        gains = [percent_interval(overall.gain, 1), number_interval(aligned.auc_gain)]
        if entry.name == standings.baseline:
            gains = ["", ""]
        rows.append(
            [entry.name, groups(entry, "auc"), groups(entry, "error"), *gains, *cost(entry)]
        )
    return markdown_table([*header, "CPU s", "Sent", "Online"], rows)


def main(names):
    for name in names or CASES:
        file, options = CASES[name]
        result = colgame.vertical(data_file(file), privacy=False, **options)
        standings = result.standings
        summary = (
            f"{result.users:,} users, {result.aligned_users:,} aligned, "
            f"{standings.repeats} repeats. "
            f"Best on validation rows: {standings.best}. Verdict: {standings.verdict}."
        )
        publish("vertical.md", name, f"{summary}\n\n{table(standings)}")


if __name__ == "__main__":
    main(sys.argv[1:])
