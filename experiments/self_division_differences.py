"""Partners that differ, against the truth: python -m experiments.self_division_differences."""

import numpy as np

from colgame.data.read_ratings import read_ratings
from colgame.simulation.simulator import Procedure, read_procedure
from colgame.simulation.unseen.estimate import estimate_curves
from colgame.simulation.unseen.partner import Partner, pessimistic_case
from experiments.self_division_cases import DESIGNS, hidden_part, own_part, true_curves
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

SHARE, SIZE = 0.2, 2.0
PARTNERS = {
    "Alike": Partner(SIZE),
    "`--item-overlap 0.5`": Partner(SIZE, item_overlap=0.5),
    "`--user-overlap 0.5`": Partner(SIZE, user_overlap=0.5),
    "`--taste-shift 0.2`": Partner(SIZE, taste_shift=0.2),
    "Pessimistic": pessimistic_case(Partner(SIZE)),
}


def main(procedure: Procedure) -> None:
    data = read_ratings(data_file(RATING_SETS["ML-100K"]))
    own, hidden, designs = own_part(data, SHARE), hidden_part(data, SHARE, SIZE), DESIGNS[::2]
    estimates = estimate_curves(own, designs, list(PARTNERS.values()), procedure)
    rows = []
    for (label, partner), curves in zip(PARTNERS.items(), estimates, strict=True):
        pairs = list(
            zip(curves, true_curves(own, hidden, designs, partner, procedure), strict=True)
        )
        covered = [np.abs(one.gains - truth.gains) <= one.gain_margins for one, truth in pairs]
        gains = [
            f"{100 * one.gains[party, 0, 0]:.2f} / {100 * truth.gains[party, 0, 0]:.2f}"
            for one, truth in pairs
            for party in (0, 1)
        ]
        rows.append([label, *gains, f"{np.mean(covered):.0%}"])
    columns = [f"{who}, {one.protocol}" for one in designs for who in ("You", "Partner")]
    table = markdown_table(["Estimate / truth", *columns, "Coverage"], rows)
    publish("unseen-partner.md", "differences", table)


if __name__ == "__main__":
    main(read_procedure())
