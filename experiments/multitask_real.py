"""MOCHA and Kapuccino on real data. Run: python -m experiments.multitask_real [har] [landmine]"""

import sys
import time
from typing import Any

import numpy as np

from colgame.api.multitask import multitask
from colgame.federated.multitask.bases import linear_bases, nystrom_bases
from colgame.federated.multitask.methods import LANDMARKS, party_scores, tune
from colgame.federated.multitask.parties import form_group, read_parties
from colgame.federated.multitask.result import Multitask
from colgame.federated.multitask.solver import Schedule
from colgame.report.canvas import save_figure
from colgame.report.multitask import figure
from colgame.report.numbers import number_interval, percent_interval
from experiments.shared import FIGURES, data_file, markdown_table, publish

FEW_ROWS = 30
DATA: dict[str, tuple[str, dict[str, Any]]] = {
    "har": (
        "har/har66.csv.gz",
        {"party_column": "subject", "label": "activity", "positive": "sitting"},
    ),
    "landmine": ("landmine/landmine.csv.gz", {"party_column": "field"}),
}


def summary(result: Multitask, title: str, seconds: float) -> str:
    header = [title, "Brier score", "gain", "minus the best", "AUC", "wrong"]
    rows = [
        [
            method.name,
            f"{method.error.mean:.4f}",
            percent_interval(method.gain, 1) if method.sharing != "alone" else "",
            number_interval(method.excess, 4) if method.excess.mean else "best",
            number_interval(method.auc),
            f"{method.mistakes.mean:.2%}",
        ]
        for method in result.methods
    ]
    gap = max(method.gap for method in result.methods)
    votes = "; ".join(f"{name}: {count}" for name, count in result.together.votes.items())
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"Gains are over each party's chosen model alone, which scores "
        f"{result.alone.error.mean:.4f}. The chosen collaboration ({votes}) scores "
        f"{result.together.error.mean:.4f}, a gain of {percent_interval(result.gain, 1)}.\n"
        f"{seconds:.0f} s on one core; the largest final duality gap is {gap:.1%}."
    )


def unrelated_errors(name: str, repeats: int) -> str:
    """A control: settings, scaling and landmarks are shared, but the models are not tied."""
    file, options = DATA[name]
    parties = read_parties(data_file(file), train_rows=FEW_ROWS, **options)
    errors = []
    for repeat in range(repeats):
        group = form_group(parties, parties.names, [0] * len(parties.names), repeat, seed=0)
        for bases in (linear_bases(group), nystrom_bases(group, LANDMARKS)):
            predictions = tune(group, bases, Schedule(updates=0)).predictions
            errors.append(party_scores(group, predictions)[:, 0, 0].mean())
    linear, kernel = np.reshape(errors, (repeats, 2)).mean(axis=0)
    return (
        "Sharing only settings, scaling and landmarks, with unrelated models, scores "
        f"{linear:.4f} (linear) and {kernel:.4f} (kernel)."
    )


def main() -> None:
    for name in sys.argv[1:] or DATA:
        file, options = DATA[name]
        for train_rows in (FEW_ROWS, None):
            start = time.process_time()
            result = multitask(
                data_file(file), train_rows=train_rows, jobs=1, cache=False, **options
            )
            title = f"{train_rows} rows a party" if train_rows else "all rows"
            text = summary(result, title, time.process_time() - start)
            if train_rows:
                text += f" {unrelated_errors(name, result.repeats)}"
            elif name == "landmine":
                save_figure(figure(result), FIGURES / "multitask-landmine.png")
            publish("evidence/multitask.md", f"{name}-few" if train_rows else name, text)


if __name__ == "__main__":
    main()
