"""How far the terms of ``vertical`` flatter, by resting on the best of nine noisy cells.

python -m experiments.vertical_terms

The levels are chosen again on four repeats and scored on the fifth, whose test rows are others.
"""

from dataclasses import replace

import numpy as np

import colgame
from colgame.common.intervals import mean_interval
from colgame.data.read_table import read_table
from colgame.report.numbers import percent, percent_interval
from experiments.shared import data_file, markdown_table, publish

SAMPLES, ROWS = 5, 3000
PARTNERS = {"education and capital": "c4,c5,c11,c12", "sampling weight": "c3"}


def gain_at_terms(curves, chosen_on, scored_on):
    """Without a payment that works there is no deal, and so no gain."""
    part = replace(curves, alone=curves.alone[chosen_on], together=curves.together[chosen_on])
    payment = colgame.solve(part).side_payment
    if payment is None:
        return 0.0
    first, second = payment.outcome.cell
    return np.mean(1 - curves.together[scored_on, 0, first, second] / curves.alone[scored_on, 0])


def sample_gains(frame, columns, seed):
    """The gain as quoted, the gain on left-out repeats, and whether the verdict backs paying."""
    options = {"label": "c15", "partner_columns": columns, "methods": "zero-fill", "seed": seed}
    result = colgame.vertical(frame, **options)
    curves, repeats = result.curves, np.arange(result.curves.repeats)
    left_out = [gain_at_terms(curves, repeats != one, repeats == one) for one in repeats]
    helps = result.standings.verdict == "partner helps"
    return gain_at_terms(curves, repeats, repeats), np.mean(left_out), helps


def main():
    frame, rows = read_table(data_file("adult/adult.data")).frame, []
    for name, columns in PARTNERS.items():
        found = [sample_gains(frame.slice(n * ROWS, ROWS), columns, n) for n in range(SAMPLES)]
        quoted, left_out, helps = np.transpose(found)
        excess = percent_interval(mean_interval(quoted - left_out))
        gains = percent(quoted.mean()), percent(left_out.mean()), excess
        rows.append([name, *gains, f"{helps.sum():.0f} of {SAMPLES}"])
    header = ["Partner holds", "Gain quoted", "Gain left out", "Excess", '"Partner helps"']
    publish("vertical.md", "terms", markdown_table(header, rows))


if __name__ == "__main__":
    main()
