"""What the reports of ``vertical`` and ``compare`` share: the methods' scores, and their plot."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import LOG_LOSS, metric_label
from colgame.federated.vertical.results import GROUPS, MethodResults, MethodSummary, control_name
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import byte_size, percent_interval
from colgame.report.words.intervals import splits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROLE_COLOURS = {
    "alone": "#000000",
    "pooled": "#E69F00",
    "federated": "#0072B2",
    "ceiling": "#009E73",
    "control": "#999999",
}


def metric_name(results: MethodResults) -> str:
    return metric_label(results.metric)


def gain_cell(results: MethodResults, entry: MethodSummary) -> str:
    is_baseline = entry.name == results.baseline
    return "baseline" if is_baseline else percent_interval(entry.scores["all"].gain)


def cost_cells(entry: MethodSummary) -> list[str]:
    sent = byte_size(entry.bytes_sent) if entry.bytes_sent else "-"
    sent = "n/a" if math.isnan(entry.bytes_sent) else sent
    return [f"{entry.seconds:.1f} s", sent, "yes" if entry.partner_online else "no"]


def has_both_groups(results: MethodResults) -> bool:
    scores = results[results.baseline].scores
    return not any(math.isnan(scores[group].error.mean) for group in GROUPS)


def group_grid(results: MethodResults) -> Grid:
    """Each group's error and, for two classes, its AUC."""
    binary = results.metric == LOG_LOSS.name
    groups = GROUPS if has_both_groups(results) else GROUPS[:1]

    def cell(entry: MethodSummary, group: str) -> str:
        scores = entry.scores[group]
        numbers = (scores.auc.mean, scores.error.mean) if binary else (scores.error.mean,)
        return " / ".join("n/a" if math.isnan(number) else f"{number:.4f}" for number in numbers)

    return Grid(
        ["Method", *(f"{group.capitalize()} users" for group in groups)],
        [[entry.name, *(cell(entry, group) for group in groups)] for entry in results.entries],
        title="AUC / " * binary + metric_name(results),
    )


def contrast_grids(results: MethodResults) -> list[Block]:
    """What each method's own idea adds, and how often it was not used."""
    groups = GROUPS[1:] if has_both_groups(results) else GROUPS[1:2]
    guarded = [
        [
            entry.name,
            str(entry.fallback),
            percent_interval(entry.key_part),
            " / ".join(str(entry.fell_back[group]) for group in groups),
        ]
        for entry in results.entries
        if entry.role == "federated" and entry.key_part and entry.fell_back
    ]
    rivals = [
        [entry.name, str(entry.rival), percent_interval(entry.over_rival)]
        for entry in results.entries
        if entry.over_rival
    ]
    fell_back = f"how often in {results.repeats} repeats it fell back"
    fell_back += " (aligned / unaligned users)" * (len(groups) > 1)
    grids = (
        Grid(
            ["Method", "Fallback", "Key part adds", "Fell back"],
            guarded,
            title=f"What each method's key part adds, and {fell_back}",
            text_columns=2,
        ),
        Grid(
            ["Method", "Baseline", "Gain"],
            rivals,
            title="Against the baseline in its own paper",
            text_columns=2,
        ),
    )
    return [grid for grid in grids if grid.rows]


def control_sentence(results: MethodResults) -> str:
    control = results[control_name(results.best)].scores["all"].gain
    return (
        f"With the partner's rows shuffled, {results.best} gains {percent_interval(control)}, "
        f"and the real rows put it {percent_interval(results.over_control)} ahead of that."
    )


def reading_help(results: MethodResults) -> str:
    return (
        f"A gain is the share of {results.baseline}'s {metric_name(results)} that is shed, "
        f"with a paired 95% interval from {splits(results.repeats)} and the luck of the sample. "
        "Time (CPU) and bytes are for one repeat, tuning included. "
        "Online: serving needs the partner. A method falls back on itself without its key part "
        "unless validation rows clearly favour it."
    )


def draw_gains(panel: "Axes", rows: Sequence[tuple[str, Estimate, str]]) -> None:
    """Each (name, gain, colour) as a dot with its interval, from the top down."""
    for place, (_, gain, colour) in enumerate(rows):
        panel.plot([100 * gain.low, 100 * gain.high], [place, place], color=colour, linewidth=2)
        panel.plot(100 * gain.mean, place, "o", color=colour)
    panel.axvline(0, color="black", linewidth=0.8)
    label_rows(panel, [name for name, _, _ in rows])


def label_rows(panel: "Axes", names: Sequence[str]) -> None:
    panel.set_yticks(range(len(names)), names)
    panel.set_ylim(len(names) - 0.5, -0.5)
    panel.grid(axis="y", color="#EEEEEE")
    panel.set_axisbelow(True)
