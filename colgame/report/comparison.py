"""Pooling ratings against vertical federated learning: gain, cost and guarantee."""

import math
from typing import TYPE_CHECKING

from colgame.evaluation.metrics import metric_label
from colgame.federated.vertical.results import MethodSummary
from colgame.planning.compare.result import ALONE, PROTECTED, Comparison
from colgame.report import methods as shared
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.brief import Brief
from colgame.report.numbers import percent_interval
from colgame.report.words import notes, risk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HORIZONTAL_COLOUR = "#CC79A7"
_HANDED_OVER = {"pooled": "ratings", "federated": "embeddings", "ceiling": "factors"}


def describe(result: Comparison) -> list[Block]:
    warnings = notes.warnings([*result.cautions, *result.findings])
    return [*warnings, *brief(result).blocks(), *after_the_brief(result)]


def brief(result: Comparison) -> Brief:
    answer = result.decision
    return Brief(answer, setting=[_method(result)], attacks=[risk.by_guarantee(answer.best)])


def after_the_brief(result: Comparison) -> list[Block]:
    standings = result.standings
    marks = {name: " *" if name == result.leader else " =" for name in result.ties}
    rows = [
        [
            shared.name_cell(standings, entry) + marks.get(entry.name, ""),
            _guarantee(result, entry)[0],
            shared.gain_cell(standings, entry),
            *shared.cost_cells(entry),
        ]
        for entry in standings.entries
    ]
    header = ["Method", "Guarantee", "Gain", "Time", "Sent", "Online"]
    legend = (
        "mf is matrix factorization. * leads on validation rows; = ties with it. Guarantee is the "
        "partner's, which hands over ratings for mf and embeddings for the networks."
    )
    return [
        Grid(header, rows, text_columns=2, note=shared.marks_key(standings)),
        *_horizontal(result),
        *shared.contrast_grids(standings),
        shared.group_grid(standings),
        *notes.bullets("Checks that the fight is fair", _checks(result)),
        *notes.assumptions(
            [legend, shared.reading_help(standings), _levels(result), *result.findings]
        ),
    ]


def _method(result: Comparison) -> str:
    name, baseline = result.recommended, result.standings.baseline
    if result.leader is None:
        return f"The best model alone is {baseline}."
    text = f"Use {name}. The first party's gain is over {baseline}, the best model alone."
    if rivals := [other for other in result.ties if other != name]:
        text += f" It ties with {', '.join(rivals)}, and comes first by guarantee, then cost."
    return text


def _guarantee(result: Comparison, entry: MethodSummary) -> tuple[str, str]:
    """The guarantee, and the words that follow it where there is room."""
    guarantee = result.guarantees.get(entry.name)
    if guarantee is None:
        return "-", ""
    if math.isinf(guarantee.epsilon):
        return "none", f": {_HANDED_OVER[entry.role]}"
    return f"epsilon {guarantee.epsilon:.3g}", f" a {guarantee.unit}"


def _horizontal(result: Comparison) -> list[Block]:
    if result.horizontal_gain is None:
        return []
    gain = percent_interval(result.horizontal_gain)
    return [
        Paragraph(
            "A different scenario, with other test ratings: a horizontal partner, who has other "
            f"users for the same items, gives {gain} by pooling."
        )
    ]


def _checks(result: Comparison) -> list[str]:
    gap = percent_interval(result.local_gap)
    start = f"The local network gains {gap} over {ALONE}. Only splitnn has no head start."
    return [start, shared.control_sentence(result.standings)]


def _levels(result: Comparison) -> str:
    arrangement = result.solution.curves.arrangement
    if PROTECTED not in result.guarantees:
        return f"There is no {PROTECTED}: no level of {arrangement} is within the limits."
    return f"{PROTECTED} is the best deal under {arrangement}, chosen on repeats of its own."


def figure(result: Comparison) -> "Figure":
    """Gain, time and traffic side by side, with each method's guarantee at the right."""
    from colgame.report.canvas import new_figure

    standings = result.standings
    entries = standings.entries
    rows = [(e.name, e.scores["all"].gain, shared.ROLE_COLOURS[e.role]) for e in entries]
    labels = ["".join(_guarantee(result, entry)) for entry in entries]
    if result.horizontal_gain is not None:
        rows.append(
            ("horizontal partner\n(different scenario)", result.horizontal_gain, _HORIZONTAL_COLOUR)
        )
        labels.append("none: ratings")
    picture, (gains, times, traffic) = new_figure(3, size=(3.9, 1.5 + 0.3 * len(rows)))
    gains.get_gridspec().set_width_ratios([2.4, 1, 1])  # type: ignore[union-attr]
    shared.draw_gains(gains, rows)
    gains.set_xlabel(f"Gain in {metric_label(standings.metric)} over {standings.baseline}, %")
    gains.set_title(f"Recommended: {result.recommended}")
    colours = [colour for _, _, colour in rows[: len(entries)]]
    times.barh(range(len(entries)), [entry.seconds for entry in entries], 0.6, color=colours)
    megabytes = [entry.bytes_sent / 1e6 for entry in entries]
    traffic.barh(range(len(entries)), megabytes, 0.6, color=colours, log=True)
    for panel, names, title in (
        (times, [""] * len(rows), "CPU seconds"),
        (traffic, labels, "MB sent"),
    ):
        shared.label_rows(panel, names)
        panel.set_xlabel(title)
        panel.tick_params(axis="y", length=0)
    traffic.tick_params(labelleft=False, labelright=True)
    traffic.set_title("Guarantee", x=1.02, ha="left", fontsize="medium")
    return picture
