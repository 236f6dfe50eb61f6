"""Does the search for copies of people stay linear in time, and how many does it find?

A fifth of the first party's users reach the second too, with 80% of their rows, and a tenth of
those values drawn anew.
"""

import time

import numpy as np

from colgame.data.checks.copies import find_copies
from colgame.data.synthetic import synthetic_ratings
from experiments.shared import markdown_table, publish


def row(users: int) -> tuple[int, float, float]:
    data = synthetic_ratings(users=users, items=2000, ratings=40 * users)
    rng, count = np.random.default_rng(0), len(data.user_ids)
    copied = np.flatnonzero((data.users < count // 10) & (rng.random(len(data)) < 0.8))
    values = data.values[copied]
    values = np.where(rng.random(len(values)) < 0.1, rng.permutation(values), values)
    originals, copies = np.unique(data.users[copied], return_inverse=True)
    columns = (
        np.append(data.users, count + copies),
        np.append(data.items, data.items[copied]),
        np.append(data.values, values),
    )
    party_of = (np.arange(count + len(originals)) >= count // 2).astype(int)
    start = time.process_time()
    pairs = find_copies(*columns, party_of)
    seconds = time.process_time() - start
    found = {tuple(pair) for pair in np.sort(pairs).tolist()}
    share = np.mean([(one, count + n) in found for n, one in enumerate(originals.tolist())])
    return len(columns[0]), seconds / len(columns[0]), float(share)


if __name__ == "__main__":
    rows = [row(users) for users in (2500, 25_000, 250_000)]
    cells = [[f"{n:,}", f"{cost / rows[0][1]:.1f}", f"{share:.1%}"] for n, cost, share in rows]
    header = ["Ratings", "Relative CPU time a rating", "Near copies found"]
    publish("evidence/reading.md", "copies", markdown_table(header, cells))
