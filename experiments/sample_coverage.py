"""Do intervals hold the population's gain? python -m experiments.sample_coverage

A data set's users are dealt into disjoint pairs of parties, and each pair is measured as two real
parties are. The truth for one pair is the mean over all the other pairs, at 20 repeats.
"""

from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np
import polars as pl

import colgame
from colgame.api.feedback import procedure_for
from colgame.common.streams import stream
from colgame.curves.gains import gains_of
from colgame.curves.result import Curves
from colgame.data.holdout import choose_holdout
from colgame.data.parties import form_parties
from colgame.data.read_table import read_table
from colgame.game.outcomes import outcome_at
from colgame.game.payoffs import game_of
from colgame.privacy.mechanism import levels_at
from colgame.privacy.mechanisms import choose_mechanism
from colgame.simulation.designs import design_of, measure_designs
from colgame.simulation.simulator import Simulator
from experiments.planted import curves_of
from experiments.samples import part, places
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

REPEATS = (1, 2, 5, 20)
DESIGNS = [
    design_of(choose_mechanism("suppression"), "joint", (0.0, 0.2)),
    design_of(choose_mechanism("bounded-dp"), "exchange", levels_at(5)),
]
# The file, the number of pairs, and the holdout.
POPULATIONS = {
    "ML-1M": (RATING_SETS["ML-1M"], 20, "random"),
    "ML-100K, last baskets": (RATING_SETS["ML-100K"], 10, "baskets"),
    "MovieTweetings, last baskets": (RATING_SETS["MovieTweetings"], 20, "baskets"),
}
TABLE_PAIRS, TABLE_ROWS = 20, 200

Pair = dict[int, list[Curves]]  # by the number of repeats, the curves of each design


def measured_pairs(file: str, count: int, holdout: str) -> Iterator[Pair]:
    data = colgame.read_ratings(data_file(file))
    holders = (places(data, "pairs") * 2 * count).astype(int)
    for pair in range(count):
        parts = [part(data, holders == 2 * pair + n) for n in (0, 1)]
        parties = form_parties(parts, holdout=choose_holdout(parts, holdout))
        with Simulator(parties, procedure_for(data.feedback, {})) as simulator:
            yield {n: measure_designs(simulator, DESIGNS, range(n)) for n in REPEATS}


def table_gains() -> Iterator[dict[int, list]]:
    """Through ``coalitions`` with MOCHA, whose repeats take turns at testing the rows."""
    frame = read_table(data_file("adult/adult.data")).frame
    order = stream(1, "pairs").permutation(len(frame))
    for rows in order[: TABLE_PAIRS * 2 * TABLE_ROWS].reshape(TABLE_PAIRS, -1):
        table = frame[rows].with_columns(site=pl.Series(["a", "b"] * TABLE_ROWS))
        options = {"learner": "mocha", "party_column": "site", "label": "c15"}
        found = {n: colgame.coalitions(table, repeats=n, **options) for n in REPEATS}
        yield {n: one.coalitions[-1].gains for n, one in found.items()}


def all_gains(measured: list[Curves]) -> list:
    return [one.gain(*cell) for one in measured for cell in np.ndindex(one.gains.shape)]


def splits_only(measured: list[Curves]) -> list:
    return all_gains([replace(one, sampling_error=None) for one in measured])


def price_of(curves: Curves):
    """With both at the highest level."""
    return outcome_at(
        curves, game_of(gains_of(curves), colgame.solve(curves).terms), None, (1, 1)
    ).price_of_privacy


def cell(estimates: list, truths: np.ndarray) -> str:
    """Coverage, and the width as a multiple of what would cover exactly 95%."""
    means, lows, highs = np.moveaxis([[astuple(one) for one in some] for some in estimates], -1, 0)
    if np.isnan(lows).all():
        return "none"
    needed = 1.96 * np.sqrt(np.mean(np.square(means - truths), axis=0))
    width = np.mean((highs - lows).mean(axis=0) / 2 / needed)
    return f"{np.mean((lows <= truths) & (truths <= highs)):.0%}, {width:.2f}"


def others_mean(values: list) -> np.ndarray:
    return (np.sum(values, axis=0) - values) / (len(values) - 1)


def row(label: str, pairs: list[dict[int, list]], truths: np.ndarray | None = None) -> list:
    if truths is None:
        truths = others_mean([[one.mean for one in pair[REPEATS[-1]]] for pair in pairs])
    return [label, len(pairs), *(cell([pair[n] for pair in pairs], truths) for n in REPEATS)]


def each(figures, pairs: list[Pair]) -> list[dict[int, list]]:
    return [{n: figures(measured) for n, measured in pair.items()} for pair in pairs]


def game_rows(pairs: list[Pair]) -> Iterator[list]:
    """For the first design. The truth is what the other pairs' mean gains give."""
    finals = [pair[REPEATS[-1]][0] for pair in pairs]
    true = [
        curves_of([gains] * 2, finals[0].levels, mechanisms=finals[0].mechanisms)
        for gains in others_mean([one.gains for one in finals])
    ]
    true = [
        replace(one, sampling_error=final.sampling_error)
        for one, final in zip(true, finals, strict=True)
    ]
    figures = {
        "Price of Privacy": price_of,
        "break-even weight": lambda curves: colgame.solve(curves).shared_break_even.highest,
    }
    for label, figure in figures.items():
        found = each(lambda measured, figure=figure: [figure(measured[0])], pairs)
        yield row(f"ML-1M, {label}", found, np.array([[figure(one).mean] for one in true]))


def main() -> None:
    pairs = {name: list(measured_pairs(*how)) for name, how in POPULATIONS.items()}
    rows = [
        *(row(name, each(all_gains, some)) for name, some in pairs.items()),
        row("Adult, MOCHA", list(table_gains())),
        *(
            row(f"{name}, `exchange` only", each(lambda both: all_gains(both[1:]), some))
            for name, some in pairs.items()
            if name.endswith("baskets")
        ),
        *game_rows(pairs["ML-1M"]),
        row("ML-1M, splits alone", each(splits_only, pairs["ML-1M"])),
    ]
    header = ["Coverage, width", "Pairs", "1 repeat", *map(str, REPEATS[1:])]
    publish("evidence/intervals.md", "samples", markdown_table(header, rows))


if __name__ == "__main__":
    main()
