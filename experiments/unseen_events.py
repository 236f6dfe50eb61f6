"""How close --partner-size comes on events: python -m experiments.unseen_events

A fifth of each log's users are one's own. The estimate sees only those. The truth is measured with
a real partner, drawn from the other users. Each log is cut to its 1,000 most popular items.
"""

import numpy as np

from colgame import measure, read_ratings
from colgame.common.streams import stream
from colgame.data.reading.canonical import only
from experiments.shared import data_file, markdown_table, publish

SETS = {
    "Diginetica": ("events/diginetica.csv.gz", {}),
    "Ta-Feng": ("events/tafeng.csv.gz", {}),
    "Amazon games": ("events/amazon-games.csv.gz", {}),
    "ML-1M, 4 stars up": ("ml-1m/ratings.csv.gz", {"min_rating": 4}),
}
SIZES, ITEMS, SEED = (1, 4), 1000, 0
OPTIONS = {"epsilons": (10, 3), "repeats": 3, "seed": SEED, "jobs": 1}


def head_of(log):
    counts = np.bincount(log.items)
    log = only(log, np.isin(log.items, np.argsort(-counts, kind="stable")[:ITEMS]))
    return only(log, np.bincount(log.users)[log.users] > 1)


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
    for name, (file, reading) in SETS.items():
        for size, estimate, truth in cases(head_of(read_ratings(data_file(file), **reading))):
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
        f"{np.size(covered)} true gains, which are themselves means of three repeats."
    )
    publish("events.md", "unseen-events", f"{markdown_table(header, rows)}\n\n{summary}")


if __name__ == "__main__":
    main()
