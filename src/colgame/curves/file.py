"""Reading curves."""

import math

import numpy as np

from colgame.common.files import PathLike
from colgame.common.stored import read_stored
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import FORMAT, Curves


def load_curves(path: PathLike) -> Curves:
    """The curves in a JSON file or a CSV of gains."""
    if str(path).endswith(".csv"):
        rows = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        levels = np.unique(rows[:, 0]), np.unique(rows[:, 1])
        gains = rows[:, 2:4].T.reshape(1, 2, len(levels[0]), -1)
        return Curves(
            ("party 1", "party 2"),
            ("unknown", "unknown"),
            "joint",
            "error",
            levels,
            np.ones((1, 2)),
            1 - gains,
        )
    content = read_stored(path, kind="curves", newest_format=FORMAT)
    guarantees, error = content.get("guarantees"), content.get("estimator_error")
    return Curves(
        tuple(content["parties"]),
        tuple(content["mechanisms"]),
        content["protocol"],
        content["metric"],
        (np.array(content["levels"][0], float), np.array(content["levels"][1], float)),
        np.array(content["alone"], float),
        np.array(content["together"], float),
        guarantees
        and tuple(
            tuple(
                Guarantee(**{**g, "epsilon": math.inf if g["epsilon"] is None else g["epsilon"]})
                for g in party
            )
            for party in guarantees
        ),
        error and np.array(error, float),
        content.get("provenance") or {},
    )
