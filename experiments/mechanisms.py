"""What each value mechanism and protocol keeps of the gain, for equal halves."""

import numpy as np

import colgame
from colgame.common.intervals import mean_interval, ratio_interval
from colgame.report.numbers import percent_margin
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

EPSILONS = (5, 3, 2, 1, 0.05)
ARRANGEMENTS = [
    ("bounded-dp", "joint"),
    ("bounded-dp", "exchange"),
    ("randomized-response", "joint"),
    ("randomized-response", "exchange"),
]


def kept(gains, column):
    share = ratio_interval(gains[:, column], gains[:, 0])
    return f"{share.mean:.0%} ({100 * share.low:.0f} to {100 * share.high:.0f})"


def main():
    rows, summary = [], []
    for name in ("ML-100K", "ML-1M"):
        ratings = colgame.read_ratings(data_file(RATING_SETS[name]))
        plain = colgame.measure(ratings, levels=0)
        lowest = colgame.measure(ratings, protocol="exchange").gains.min()
        for mechanism, protocol in ARRANGEMENTS:
            curves = colgame.measure(
                ratings, mechanism=mechanism, protocol=protocol, epsilons=EPSILONS
            )
            gains = np.diagonal(curves.repeat_gains.mean(axis=1), axis1=1, axis2=2)
            cells = [percent_margin(mean_interval(column)) for column in gains.T[:-1]]
            rows.append([name, f"{mechanism}, {protocol}", *cells])
            if protocol == "exchange":
                lowest = min(lowest, curves.gains.min())
        errors = f"{plain.alone.mean():.4f}", f"{plain.together.mean():.4f}"
        summary.append([name, *errors, kept(gains, 1), kept(gains, 2), f"{100 * lowest:+.3f}%"])
    header = ["Data", "Arrangement", "Unprotected", *(f"Epsilon {e}" for e in EPSILONS[:-1])]
    publish("evidence/privacy.md", "mechanisms", markdown_table(header, rows))
    header = [
        "Data",
        "RMSE alone",
        "RMSE together",
        "Kept at epsilon 5",
        "Kept at epsilon 3",
        "Lowest gain under exchange",
    ]
    publish("evidence/privacy.md", "kept", markdown_table(header, summary))


if __name__ == "__main__":
    main()
