import numpy as np

from colgame.recsys.pool import SPARE_ROWS, Pool


def raw_pool(trial, versions):
    """All parties' rows, with this many versions that start as the raw values."""
    rows, owners = trial.setup.in_turn(dict(enumerate(trial.training)))
    table = np.zeros((len(rows) + SPARE_ROWS, versions), np.float32)
    table[: len(rows)] = rows.values[:, None]
    return Pool(trial.setup, rows.users, rows.items, owners, table)
