"""Errors alone, pooled and with related models, and who resembles whom."""

import math
from typing import TYPE_CHECKING

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.intervals import Estimate
from colgame.measurement.multitask_result import MethodErrors, Multitask, best_of
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.numbers import byte_size, number_interval, percent, percent_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METRICS = {"brier": "Brier score", "rmse": "RMSE"}


def describe(result: Multitask) -> list[Block]:
    blocks: list[Block] = [Lead(_headline(result)), _method_grid(result), _party_grid(result)]
    if result.curves:
        gains = (percent_interval(result.curves.gain(party, 0, 0), 1) for party in (0, 1))
        blocks.append(
            Paragraph(
                f"In the curves the two parties gain {' and '.join(gains)} with nothing "
                "suppressed. `colgame solve` reads the file that --out writes."
            )
        )
    return [*blocks, Bullets("Notes", [*_method_notes(result), *result.notes])]


def _headline(result: Multitask) -> str:
    best, metric = best_of(result, "pooled", "multitask"), _METRICS[result.metric]
    gain = percent_interval(best.gain, 1)
    if result.repeats == 1:
        return (
            f"The best way to collaborate ({best.name}) gains {gain} in {metric} over working "
            "alone. One repeat cannot tell that from noise."
        )
    if not best.gain.low > 0:
        verdict = "worse than" if best.gain.high < 0 else "within noise of"
        return f"The best way to collaborate ({best.name}) is {verdict} working alone: {gain}."
    helped = sum(one.low > 0 for one in best.party_gains)
    hurt = sum(one.high < 0 for one in best.party_gains)
    text = (
        f"{best.name} is best, with a gain of {gain} in {metric} over working alone. Beyond "
        f"noise it helps {helped} of {len(result.parties)} parties and hurts {hurt}."
    )
    close = [one.name for one in result.methods if one is not best and one.excess.within_noise]
    return f"{text} Within noise of it: {'; '.join(close)}." if close else text


def _digits(result: Multitask) -> int:
    """Enough decimals for three significant digits of the error alone."""
    error = best_of(result, "alone").error.mean
    return int(np.clip(2 - math.floor(math.log10(error or 1)), 0, 8))


def _method_grid(result: Multitask) -> Grid:
    alone, classes = best_of(result, "alone"), result.positive is not None

    def row(method: MethodErrors) -> list[str]:
        gain = "" if method is alone else percent_interval(method.gain, 1)
        cells = [method.name, number_interval(method.error, _digits(result)), gain]
        area = number_interval(Estimate(method.auc.mean))
        return [*cells, area, f"{method.mistakes.mean:.1%}"] if classes else cells

    header = ["Mean over parties", _METRICS[result.metric], "Gain", *["AUC", "Wrong"] * classes]
    return Grid(header, [row(method) for method in result.methods])


def _columns(result: Multitask) -> list[MethodErrors]:
    related = (method for method in result.methods if method.sharing == "multitask")
    return [best_of(result, "alone"), best_of(result, "pooled"), *related]


def _party_grid(result: Multitask) -> Grid:
    methods, digits = _columns(result), _digits(result)
    best = best_of(result, "pooled", "multitask")

    def cell(error: Estimate) -> str:
        reach = f" ±{error.high - error.mean:.{digits}f}" if result.repeats > 1 else ""
        return f"{error.mean:.{digits}f}{reach}"

    def marked(gain: Estimate) -> str:
        return percent(gain.mean, 1) + ("*" if gain.low > 0 or gain.high < 0 else " ")

    rows = [
        [name, *(cell(one.party_errors[party]) for one in methods), marked(best.party_gains[party])]
        for party, name in enumerate(result.parties)
    ]
    title = f"{_METRICS[result.metric]} by party, and the gain with {best.name} (* beyond noise)"
    return Grid(["Party", *(method.name for method in methods), "Gain"], rows, title)


def _method_notes(result: Multitask) -> list[str]:
    target = result.label if result.positive is None else f"{result.label} = {result.positive}"
    fewest, most = min(result.training_rows), max(result.training_rows)
    rows = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    notes = [f"Predicting {target} from {rows} training rows a party."]
    if result.positive is not None:
        notes.append("The Brier score is the mean squared error of the predicted probability.")
    if result.repeats > 1:
        notes.append(f"Brackets and ± are 95% intervals over {result.repeats} repeats.")
    for method in _columns(result)[2:]:
        kernel = f" and kernel sharpness {method.sharpness:g}" if method.sharpness else ""
        notes.append(
            f"{method.name}: cross-validation typically chose cost {method.cost:g}{kernel}; "
            f"{byte_size(method.traffic or 0)} were sent in a repeat, tuning included."
        )
    return notes


def figure(result: Multitask) -> "Figure":
    """Each party's error under each method, beside the correlations of the parties' models."""
    from colgame.report.canvas import MARKERS, SIGNED_COLOURS, new_figure
    from colgame.report.matrix import name_cells

    order = _similar_together(result.resemblance)
    names, places = [result.parties[party] for party in order], np.arange(len(order))
    side = min(max(4.4, 0.13 * len(names) + 1.6), 16)
    picture, (left, right) = new_figure(2, size=(side + 0.6, side))
    for slot, method in enumerate(_columns(result)):
        errors = [method.party_errors[party].mean for party in order]
        left.plot(errors, places, MARKERS[slot], markersize=5, alpha=0.85, label=method.name)
    name_cells(left, names, columns=False)
    left.set(xlabel=f"{_METRICS[result.metric]} (lower is better)", title="Error by party")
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
