"""Measured curves, for people."""

from typing import TYPE_CHECKING

from colgame.common.intervals import mean_interval, replicates
from colgame.curves.result import Curves
from colgame.evaluation.metrics import metric_label
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import number_interval, percent_interval
from colgame.report.words import notes
from colgame.report.words.intervals import brackets_of
from colgame.report.words.names import (
    even_cells,
    level_name,
    levels_phrase,
    parties_with_tasks,
    party_names,
)
from colgame.report.words.phrases import joined, noise_mark

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Curves) -> list[Block]:
    return [
        *notes.opening(_headline(result), result.findings),
        _gain_grid(result),
        Paragraph(_reading_help(result)),
        *notes.questions_for_partner(result),
        *notes.assumptions(result.findings),
    ]


def _headline(curves: Curves) -> str:
    names = party_names(curves)
    gains = [
        joined(f"{percent_interval(gain)} for {names[party]}", noise_mark(gain))
        for party in parties_with_tasks(curves)
        for gain in [curves.gain(party, 0, 0)]
    ]
    return f"Together, with {levels_phrase(curves, (0, 0))}, the gain is {' and '.join(gains)}."


def _gain_grid(curves: Curves) -> Grid:
    names, parties = party_names(curves), parties_with_tasks(curves)
    rows = []
    if curves.arrangement:  # a table of gains holds no errors
        scores = replicates(curves.alone, curves.sampling_error_alone)
        alone = (number_interval(mean_interval(scores[:, party])) for party in parties)
        rows.append([f"{metric_label(curves.metric)} alone", *alone])
    if (lists := curves.scores) and lists.together:
        label = metric_label(curves.metric)
        rows.insert(0, [f"{label} of bestsellers", *(f"{one:.4f}" for one in lists.bestsellers)])
        rows.append([f"{label} together, unprotected", *(f"{one:.4f}" for one in lists.together)])
    for cell in even_cells(curves):
        levels = dict.fromkeys(level_name(curves, party, cell[party]) for party in (0, 1))
        gains = (percent_interval(curves.gain(party, *cell)) for party in parties)
        rows.append([f"Gain, {' / '.join(levels)}", *gains])
    return Grid(["", *(names[party] for party in parties)], rows, curves.arrangement)


def _reading_help(curves: Curves) -> str:
    intervals = brackets_of(curves)
    size = " x ".join(str(len(levels)) for levels in curves.levels)
    meaning = "of its error that a party sheds"
    if curves.better == "higher":
        meaning = f"by which a party's {metric_label(curves.metric)} rises"
    return (
        f"A gain is the share {meaning}. {intervals} `colgame plot` draws "
        f"all {size} pairs of levels, and `colgame solve` finds the deals."
    )


def figure(result: Curves) -> "Figure":
    """Each party's gain over the grid."""
    from colgame.report.plots.grids import draw_gains
    from colgame.report.plots.subjects import Measured

    return draw_gains([Measured(result.arrangement, result)])
