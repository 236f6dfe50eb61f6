"""What a vertical partner gains, method by method, and the terms that follow."""

from typing import TYPE_CHECKING

from colgame.common.findings import is_undermined
from colgame.federated.vertical.results import GROUPS, MethodResults
from colgame.game.solution import Solution
from colgame.planning.vertical import Vertical
from colgame.report import methods as shared
from colgame.report.blocks import Block, Grid, Lead, Paragraph
from colgame.report.numbers import percent_interval
from colgame.report.words import notes, verdict
from colgame.report.words.names import level_name, parties_with_tasks, party_names
from colgame.report.words.protection import exposure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Vertical) -> list[Block]:
    standings = result.standings
    rows = [
        [entry.name, shared.gain_cell(standings, entry), *shared.cost_cells(entry)]
        for entry in standings.entries
    ]
    target = result.label if result.positive is None else f"{result.label} = {result.positive}"
    sizes = (
        f"Predicting {target} for {result.users:,} users, of whom {result.aligned_users:,} "
        "are aligned: known to the partner too."
    )
    detail = verdict.joined(shared.control_sentence(standings), _served_alone(standings))
    return [
        *notes.opening(_headline(standings), result.findings),
        *([Paragraph(detail)] if standings.verdict != "no gain" else []),
        Grid(["Method", "Gain", "Time", "Sent", "Online"], rows),
        shared.group_grid(standings),
        *(_game(result.solution) if result.solution else []),
        *notes.assumptions([sizes, shared.reading_help(standings), *result.findings]),
    ]


def _headline(standings: MethodResults) -> str:
    best, alone = standings.best, standings.baseline
    gain = percent_interval(standings[best].scores["all"].gain)
    outcome = f"{best}, the best method on validation rows, gains {gain}"
    outcome += f" in {shared.metric_name(standings)}"
    if standings.verdict == "partner helps":
        return f"The partner helps: {outcome} over {alone}."
    if standings.verdict == "no gain":
        return f"Nothing clearly beats training alone: {outcome} over {alone}."
    return f"The gain cannot be put down to the partner's data, although {outcome} over {alone}."


def _served_alone(standings: MethodResults) -> str:
    """For whoever cannot depend on the partner once the model is in use."""
    offline = [e for e in standings.entries if e.role == "federated" and not e.partner_online]
    if not offline or not standings[standings.best].partner_online:
        return ""
    best = min(offline, key=lambda entry: entry.validation_error)
    gain = best.scores["all"].gain
    doubt = ", which is within noise" if gain.within_noise else ""
    return (
        f"It needs the partner online; the best method that does not, {best.name}, gains "
        f"{percent_interval(gain)}{doubt}."
    )


def _game(solution: Solution) -> list[Block]:
    curves, advised = solution.curves, verdict.advised_outcome(solution)
    names = party_names(curves)
    firsts, seconds = (range(len(levels)) for levels in curves.levels)
    grids = [
        Grid(
            [f"{names[0]} \\ {names[1]}", *(level_name(curves, 1, j) for j in seconds)],
            [
                [
                    level_name(curves, 0, i),
                    *(percent_interval(curves.gain(party, i, j)) for j in seconds),
                ]
                for i in firsts
            ],
            title=f"Gain of {names[party]} at each pair of privacy levels",
        )
        for party in parties_with_tasks(curves)
    ]
    seen = exposure(curves, advised.cell) if advised else []
    advice = verdict.headline(solution)
    terms = (
        Paragraph(notes.at_face_value(advice)) if is_undermined(curves.findings) else Lead(advice)
    )
    return [*grids, terms, *notes.bullets("What crosses", seen)]


def figure(result: Vertical) -> "Figure":
    """Each method's gain, for all, aligned and unaligned users."""
    from colgame.report.canvas import new_figure

    standings = result.standings
    entries = [entry for entry in standings.entries if entry.name != standings.baseline]
    groups = GROUPS if shared.has_both_groups(standings) else GROUPS[:1]
    width = 3.8 if len(groups) > 1 else 6.0
    picture, panels = new_figure(len(groups), size=(width, 1.4 + 0.28 * len(entries)))
    for panel, group in zip(panels, groups, strict=True):
        rows = [(e.name, e.scores[group].gain, shared.ROLE_COLOURS[e.role]) for e in entries]
        shared.draw_gains(panel, rows)
        panel.tick_params(labelleft=panel is panels[0])
        panel.set_title(f"{group.capitalize()} users")
        panel.set_xlabel(f"Gain in {shared.metric_name(standings)} over {standings.baseline}, %")
    return picture
