"""OptInter, its rivals and its ablations on real data.

Run: python -m experiments.interactions_real [frappe] [adult]
"""

import sys
import time
from collections import Counter

import polars as pl

from colgame.api.interactions import interactions
from colgame.data.read_table import read_table
from colgame.federated.interactions.result import Interactions
from colgame.report.canvas import save_figure
from colgame.report.interactions import figure
from colgame.report.numbers import number_interval, percent_interval
from experiments.shared import FIGURES, data_file, markdown_table, publish

# For each data set: its files, its columns in order, and the columns given to the partner.
DATA = {
    "frappe": (
        ["frappe/frappe.validation.libfm.gz", "frappe/frappe.test.libfm.gz"],
        "label user app daytime weekday weekend place cost weather country city",
        "user,country,city",
    ),
    "adult": (
        ["adult/adult.data", "adult/adult.test"],
        "age employer weight education years marital occupation relationship race sex gain loss "
        "hours country label",
        "marital,relationship,gain,loss",
    ),
}


def measure(name: str) -> Interactions:
    files, columns, partner = DATA[name]
    frame = pl.concat(read_table(data_file(file), header=False).frame for file in files)
    frame.columns = columns.split()
    return interactions(frame, partner_columns=partner, ablations=True, jobs=1, cache=False)


def summary(result: Interactions, seconds: float) -> str:
    header = ["model", "AUC", "minus OptInter's", "log loss", "minus OptInter's", "parameters"]
    rows = [
        [
            model.name,
            f"{model.auc.mean:.4f}",
            number_interval(model.auc_difference, 4) if position else "",
            f"{model.log_loss.mean:.4f}",
            number_interval(model.log_loss_difference, 4) if position else "",
            f"{model.parameters.mean:,.0f}",
        ]
        for position, model in enumerate(result.models)
    ]
    counts, shares = Counter(pair.method for pair in result.pairs), result.partnership
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"{result.rows:,} rows, {seconds / 60:.1f} minutes on one core. Pairs memorised, "
        f"factorised and ignored: {counts['memorise']}, {counts['factorise']}, "
        f"{counts['ignore']}. A partner with {', '.join(shares.columns)} brings a gain of "
        f"{percent_interval(shares.gain, 1)}; {percent_interval(shares.gain_unmemorised, 1)} "
        f"without memorising across the parties; {percent_interval(shares.gain_additive, 1)} "
        "with no interaction across them."
    )


def main() -> None:
    for name in sys.argv[1:] or DATA:
        start = time.process_time()
        result = measure(name)
        publish("evidence/interactions.md", name, summary(result, time.process_time() - start))
        if name == "frappe":
            save_figure(figure(result), FIGURES / "interactions-frappe.png")


if __name__ == "__main__":
    main()
