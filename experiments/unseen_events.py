"""How close --partner-size comes on events: python -m experiments.unseen_events

A fifth of each log's users are one's own. The estimate sees only those. The truth is measured with
a real partner, drawn from the other users.
"""

import numpy as np

from colgame import measure
from colgame.common.streams import stream
from colgame.data.reading.canonical import only
from experiments.dated import PAGE, log_of
from experiments.shared import markdown_table, publish

SETS = ("Beauty", "Sports", "Online Retail")
SIZES, SEED = (1, 4), 0
OPTIONS = {"epsilons": (10, 3), "repeats": 2, "seed": SEED, "jobs": 1}


def cases(log):
    """For each size: the estimated curves, and the true ones."""
    fifths = stream(SEED, "fifths").permutation(len(log.user_ids))[log.users] % 5
    own = only(log, fifths == 0)
    for size in SIZES:
        partner = only(log, (fifths > 0) & (fifths <= size))
        yield size, measure(own, partner_size=size, **OPTIONS), measure(own, partner, **OPTIONS)


def by_level(grid):
    """[party, the other party's level]."""
    return np.array([grid[0, 0, :], grid[1, :, 0]])


def main():
    rows, misses, covered = [], [], []
    for name in SETS:
        for size, estimate, truth in cases(log_of(name)):
            guessed, true = by_level(100 * estimate.gains), by_level(100 * truth.gains)
            misses.append(np.abs(guessed - true))
            covered.append(misses[-1] <= by_level(100 * estimate.gain_margins))
            pairs = (
                f"{one:z.1f} / {other:z.1f}" for one, other in zip(guessed[0], true[0], strict=True)
            )
            rows.append([name, size, *pairs])
    header = ["Your gain in %, estimated / true", "Size", "Unprotected", "Epsilon 10", "Epsilon 3"]
    yours, theirs = np.mean(misses, axis=(0, 2))
    summary = (
        f"The mean miss is {yours:.1f} points for your gain and {theirs:.1f} for the partner's, "
        f"and the worst {np.max(misses):.0f}. The 95% intervals hold {np.sum(covered)} of the "
        f"{np.size(covered)} true gains, which are themselves means of two windows."
    )
    publish(PAGE, "unseen-events", f"{markdown_table(header, rows)}\n\n{summary}")


if __name__ == "__main__":
    main()
