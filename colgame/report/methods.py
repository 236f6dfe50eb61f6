"""What the reports of ``vertical`` and ``compare`` share: the methods' scores, and their plot."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import LOG_LOSS, metric_label
from colgame.federated.vertical.results import GROUPS, MethodResults, MethodSummary, control_name
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import byte_size, percent_interval, percent_margin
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


def name_cell(results: MethodResults, entry: MethodSummary) -> str:
    return entry.name + " †" * results.never_served(entry.name)


def marks_key(results: MethodResults) -> str:
    marked = any(results.never_served(entry.name) for entry in results.entries)
    return "† fell back for everybody in every repeat: the gain is its fallback's." * marked


def short_gain(gain: Estimate) -> str:
    """The margin is taken from the low end, since the high one may be cut at 100%."""
    return percent_margin(replace(gain, high=2 * gain.mean - gain.low))


def gain_cell(results: MethodResults, entry: MethodSummary) -> str:
    is_baseline = entry.name == results.baseline
    return "baseline" if is_baseline else short_gain(entry.scores["all"].gain)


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
        title="AUC / " * binary + metric_label(results.metric),
    )


def contrast_grids(results: MethodResults) -> list[Block]:
    """What each method's own idea adds, and how often it was not used."""
    groups = GROUPS[1:] if has_both_groups(results) else GROUPS[1:2]
    guarded = [
        [
            entry.name,
            str(entry.fallback),
            short_gain(entry.key_part),
            *(f"{entry.fell_back[group]} of {results.repeats}" for group in groups),
        ]
        for entry in results.entries
        if entry.role == "federated" and entry.key_part and entry.fell_back
    ]
    rivals = [
        [entry.name, str(entry.rival), short_gain(entry.over_rival)]
        for entry in results.entries
        if entry.over_rival
    ]
    fell_back = ["Fell back: aligned", "unaligned"] if len(groups) > 1 else ["Fell back"]
    grids = (
        Grid(
            ["Method", "Fallback", "Key part adds", *fell_back],
            guarded,
            title="What each key part adds, and in how many repeats it was not used",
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
        f"A gain is the share of {results.baseline}'s {metric_label(results.metric)} that is shed, "
        f"with a paired 95% interval (or ±) from {splits(results.repeats)} and the luck of the "
        "sample. Time (CPU) and bytes are for one repeat, tuning included. "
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
