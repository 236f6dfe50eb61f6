"""Does the search recover planted pairs? Run: python -m experiments.interactions_planted"""

from collections import Counter

import numpy as np
import polars as pl
from scipy.special import expit

from colgame.api.interactions import interactions
from colgame.common.streams import stream
from experiments.shared import markdown_table, publish

PLANTED = {("a", "b"): "memorise", ("c", "d"): "factorise"}
METHODS = ("memorise", "factorise", "ignore")
TABLES = 10


def planted_table(seed: int, rows: int = 60_000) -> pl.DataFrame:
    """Six columns, of which no single one says anything about the label.

    a x b acts through a 40 x 40 table of random signs, which has no short factorisation. c x d
    acts through a rank-6 matrix of 150 x 150, too many cells to memorise. e and f are noise.
    """
    generator = stream(seed, "planted pairs")
    sizes = {"a": 40, "b": 40, "c": 150, "d": 150, "e": 20, "f": 20}
    codes = {name: generator.integers(size, size=rows) for name, size in sizes.items()}
    signs = generator.choice([-1.5, 1.5], (40, 40))
    left, right = generator.normal(size=(2, 150, 6))
    logit = signs[codes["a"], codes["b"]] + 0.9 * (left[codes["c"]] * right[codes["d"]]).sum(1)
    columns = {name: np.char.add("v", values.astype(str)) for name, values in codes.items()}
    return pl.DataFrame({**columns, "label": (generator.random(rows) < expit(logit)).astype(int)})


def main() -> None:
    counts = Counter(
        (PLANTED.get(pair.columns, "ignore"), pair.method)
        for seed in range(TABLES)
        for pair in interactions(planted_table(seed), models=(), repeats=1, seed=seed).pairs
    )
    rows = [[planted, *(counts[planted, chosen] for chosen in METHODS)] for planted in METHODS]
    header = ["planted as", *(f"chosen: {method}" for method in METHODS)]
    publish("evidence/interactions.md", "planted", markdown_table(header, rows))


if __name__ == "__main__":
    main()
