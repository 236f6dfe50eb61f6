"""Errors alone, pooled and with related models, and who resembles whom."""

import math
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.intervals import Estimate
from colgame.curves.gain import capped_gain
from colgame.evaluation.metrics import metric_label
from colgame.federated.multitask.result import (
    ChosenErrors,
    MethodErrors,
    Multitask,
    best_of,
)
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import byte_size, number_interval, percent, percent_interval
from colgame.report.words.intervals import brackets_with_luck
from colgame.report.words.notes import assumptions, opening

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Multitask) -> list[Block]:
    blocks = opening(_headline(result), result.findings)
    blocks += [_method_grid(result), _party_grid(result)]
    if result.curves:
        gains = (capped_gain(result.curves.gain(party, 0, 0)) for party in (0, 1))
        blocks.append(
            Paragraph(
                "In the curves, which use MOCHA or Kapuccino and average each repeat's gain, the "
                f"two parties gain {' and '.join(percent_interval(gain, 1) for gain in gains)} "
                "with nothing suppressed. `colgame solve` reads the saved curves."
            )
        )
    return [*blocks, *assumptions([*_method_notes(result), *result.findings], "Notes")]


def _headline(result: Multitask) -> str:
    gain, metric = percent_interval(result.gain, 1), metric_label(result.metric)
    subject = f"Collaborating ({_votes(result.together)})"
    if result.gain.low > 0:
        text = f"{subject} gains {gain} in {metric} over working alone."
    else:
        verdict = "worse than" if result.gain.high < 0 else "within noise of"
        text = f"{subject} is {verdict} working alone: {gain}."
    helped = sum(one.low > 0 for one in result.party_gains)
    hurt = sum(one.high < 0 for one in result.party_gains)
    return (
        f"{text} Beyond noise it helps {helped} of {len(result.parties)} parties and hurts {hurt}."
    )


def _votes(choice: ChosenErrors) -> str:
    if len(choice.votes) == 1:
        return next(iter(choice.votes))
    repeats = sum(choice.votes.values())
    (name, count), *others = choice.votes.items()
    rest = (f"{other} in {times}" for other, times in others)
    return "; ".join([f"{name} in {count} of {repeats} repeats", *rest])


def _digits(result: Multitask) -> int:
    """Enough decimals for three significant digits of the error alone."""
    error = result.alone.error.mean
    return int(np.clip(2 - math.floor(math.log10(error or 1)), 0, 8))


def _error_cell(error: Estimate, digits: int) -> str:
    reach = "" if math.isnan(error.high) else f" ±{error.high - error.mean:.{digits}f}"
    return f"{error.mean:.{digits}f}{reach}"


def _method_grid(result: Multitask) -> Grid:
    classes, digits = result.positive is not None, _digits(result)

    def row(method: MethodErrors) -> list[str]:
        gain = "" if method.sharing == "alone" else percent_interval(method.gain, 1)
        cells = [method.name, _error_cell(method.error, digits), gain]
        area = number_interval(Estimate(method.auc.mean))
        return [*cells, area, f"{method.mistakes.mean:.1%}"] if classes else cells

    def chosen(name: str, choice: ChosenErrors, gain: str) -> list[str]:
        return [name, _error_cell(choice.error, digits), gain, *["", ""] * classes]

    header = ["Mean over parties", metric_label(result.metric), "Gain", *["AUC", "Wrong"] * classes]
    rows = [
        chosen("Alone, chosen", result.alone, ""),
        chosen("Together, chosen", result.together, percent_interval(result.gain, 1)),
    ]
    return Grid(header, [*rows, *map(row, result.methods)])


def _related(result: Multitask) -> list[MethodErrors]:
    return [method for method in result.methods if method.sharing == "multitask"]


def _columns(result: Multitask) -> dict[str, tuple[Estimate, ...]]:
    """Each party's errors under the methods that are shown party by party."""
    shown = best_of(result, "pooled"), *_related(result)
    return {"Alone, chosen": result.alone.party_errors} | {
        method.name: method.party_errors for method in shown
    }


def _party_grid(result: Multitask) -> Grid:
    columns, digits = _columns(result), _digits(result)

    def marked(gain: Estimate) -> str:
        return percent(gain.mean, 1) + ("*" if gain.low > 0 or gain.high < 0 else " ")

    rows = [
        [name, *(_error_cell(error, digits) for error in errors), marked(gain)]
        for name, gain, *errors in zip(
            result.parties, result.party_gains, *columns.values(), strict=True
        )
    ]
    metric = metric_label(result.metric)
    title = f"{metric} by party, and the chosen collaboration's gain (* beyond noise)"
    return Grid(["Party", *columns, "Gain"], rows, title)


def _method_notes(result: Multitask) -> list[str]:
    target = result.label if result.positive is None else f"{result.label} = {result.positive}"
    fewest, most = min(result.training_rows), max(result.training_rows)
    rows = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    notes = [
        f"Predicting {target} from {rows} training rows a party.",
        "In each repeat cross-validation chose each party's own model alone, linear or kernel, "
        "and one way for all to collaborate. Gains are over those models alone.",
    ]
    if result.positive is not None:
        notes.append("The Brier score is the mean squared error of the predicted probability.")
    notes.append(f"{brackets_with_luck(result.repeats)} So does ±.")
    for method in _related(result):
        kernel = f" and kernel sharpness {method.sharpness:g}" if method.sharpness else ""
        notes.append(
            f"{method.name}: cross-validation typically chose cost {method.cost:g}{kernel}; "
            f"{byte_size(method.traffic or 0)} were sent in a repeat, tuning included."
        )
    return notes


def figure(result: Multitask) -> "Figure":
    """Each party's error under each method, beside the correlations of the parties' models."""
    from colgame.report.canvas import MARKERS, SIGNED_COLOURS, name_cells, new_figure

    order = _similar_together(result.resemblance)
    names, places = [result.parties[party] for party in order], np.arange(len(order))
    side = min(max(4.4, 0.13 * len(names) + 1.6), 16)
    picture, (left, right) = new_figure(2, size=(side + 0.6, side))
    for slot, (label, errors) in enumerate(_columns(result).items()):
        means, lows, highs = np.transpose([astuple(errors[party]) for party in order])
        heights = places + (slot - 1.5) / 5
        [marks] = left.plot(means, heights, MARKERS[slot], markersize=4, label=label)
        left.hlines(heights, lows, highs, color=marks.get_color(), linewidth=0.7, alpha=0.6)
    name_cells(left, names, columns=False)
    axis = f"{metric_label(result.metric)} (lower is better), with its 95% interval"
    left.set(xlabel=axis, title="Error by party")
    left.set_ylim(len(names) - 0.5, -0.5)
    left.grid(color="#EEEEEE")
    picture.legend(loc="outside lower left", ncols=4, frameon=False)

    shown = result.resemblance[np.ix_(order, order)]
    np.fill_diagonal(shown, np.nan)
    reach = max(np.nanmax(np.abs(shown)), 0.1)
    lowest = np.nanmin(shown)
    colours, floor = (
        ("Blues", min(lowest, reach - 0.3)) if lowest > 0.1 else (SIGNED_COLOURS, -reach)
    )
    image = right.imshow(shown, cmap=colours, vmin=floor, vmax=reach, aspect="auto")
    picture.colorbar(image, ax=right, shrink=0.7, label="learned correlation")
    right.set_title(f"Who resembles whom ({best_of(result, 'multitask').name})")
    name_cells(right, names)
    return picture


def _similar_together(resemblance: Floats) -> Ints:
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = np.maximum(1 - resemblance[np.triu_indices(len(resemblance), 1)], 0)
    return leaves_list(linkage(distances, "average", optimal_ordering=True))
