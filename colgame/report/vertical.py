"""What a vertical partner gains, method by method, and the terms that follow."""

from dataclasses import replace
from typing import TYPE_CHECKING

from colgame.common.intervals import Estimate
from colgame.evaluation.metrics import metric_label
from colgame.federated.vertical.levels import LIMIT_UNMET
from colgame.federated.vertical.results import GROUPS, MethodResults
from colgame.game.decision import Decision
from colgame.game.solution import Solution
from colgame.planning.vertical import Vertical
from colgame.report import methods as shared
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.brief import Brief
from colgame.report.numbers import percent_interval
from colgame.report.solution import exposure_cost
from colgame.report.words import notes, risk
from colgame.report.words.names import level_name, parties_with_tasks, party_names
from colgame.report.words.phrases import joined

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Vertical) -> list[Block]:
    return [*notes.warnings(result.findings), *brief(result).blocks(), *after_the_brief(result)]


def after_the_brief(result: Vertical) -> list[Block]:
    standings = result.standings
    rows = [
        [
            shared.name_cell(standings, entry),
            shared.gain_cell(standings, entry),
            *shared.cost_cells(entry),
        ]
        for entry in standings.entries
    ]
    target = result.label if result.positive is None else f"{result.label} = {result.positive}"
    sizes = (
        f"Predicting {target} for {result.users:,} users, of whom {result.aligned_users:,} "
        "are aligned: known to the partner too."
    )
    assumed = (one for one in result.findings if one.code != LIMIT_UNMET)
    detail = _headline(standings)
    if standings.verdict != "no gain":
        detail = joined(detail, shared.control_sentence(standings), _served_alone(standings))
    return [
        Paragraph(detail),
        Grid(["Method", "Gain", "Time", "Sent", "Online"], rows, note=shared.marks_key(standings)),
        *shared.contrast_grids(standings),
        shared.group_grid(standings),
        *(_game(result, result.solution) if result.solution else []),
        *notes.assumptions([sizes, shared.reading_help(standings), *assumed]),
    ]


def brief(result: Vertical) -> Brief:
    solution, fresh = result.solution, result.confirmation
    if solution is None:
        return Brief(result.decision)
    answer = _with_the_tables_ceiling(result)
    if result.standings.verdict != "partner helps":
        return Brief(answer, setting=[_only_partner_gains(solution)])
    again = fresh and f"The deal was measured again on {fresh.repeats} new splits, which decide."
    unmet = [one for one in result.findings if one.code == LIMIT_UNMET]
    return Brief(
        answer,
        costs=[exposure_cost(solution, solution.last_weight)],
        attacks=[risk.by_guarantee(answer.best)],
        limits=[*unmet, _features_bare(solution)],
        doubts=[again or ""],
    )


def _with_the_tables_ceiling(result: Vertical) -> Decision:
    """The curves pool their cells' noise, which would give one figure a second interval."""
    answer, standings = result.decision, result.standings
    if not (ceiling := answer.setting.ceiling) or ceiling[0] is None:
        return answer
    own = replace(standings[standings.best].scores["all"].gain, mean=ceiling[0].mean)
    return replace(answer, setting=replace(answer.setting, ceiling=(own, *ceiling[1:])))


def _features_bare(solution: Solution) -> str:
    if len(parties_with_tasks(solution.curves)) < 2:
        return ""
    return "Where both have labels, embeddings of both sides' features cross unprotected."


def _only_partner_gains(solution: Solution) -> str:
    """The control and the confirmation test the first table's gain, so this is no advice."""
    curves = solution.curves
    if 1 not in parties_with_tasks(curves) or not (gain := curves.gain(1, 0, 0)).low > 0:
        return ""
    own, partner = party_names(curves)
    return (
        f"But {partner} gains {percent_interval(gain)} from {own}, and may pay for that: to test "
        "it, swap the parties."
    )


def _outcome(standings: MethodResults) -> str:
    gain = percent_interval(standings[standings.best].scores["all"].gain)
    return (
        f"{standings.best}, the best method on validation rows, gains {gain} in "
        f"{metric_label(standings.metric)} over {standings.baseline}"
    )


def _headline(standings: MethodResults) -> str:
    outcome = _outcome(standings)
    if standings.verdict == "partner helps":
        return f"Without protection the partner helps: {outcome}."
    if standings.verdict == "no gain":
        return f"Nothing clearly beats training alone: {outcome}."
    return f"The gain is not from the partner's data, although {outcome}."


def _served_alone(standings: MethodResults) -> str:
    """For whoever cannot depend on the partner once the model is in use."""
    offline = [e for e in standings.entries if e.role == "federated" and not e.partner_online]
    if not offline or not standings[standings.best].partner_online:
        return ""
    best = min(offline, key=lambda entry: entry.validation_error)
    gain = best.scores["all"].gain
    doubt = ", which may be nothing" if gain.within_noise else ""
    return (
        f"It needs the partner online; the best method that does not, {best.name}, gains "
        f"{percent_interval(gain)}{doubt}."
    )


def _game(result: Vertical, solution: Solution) -> list[Block]:
    curves, standings = solution.curves, result.standings
    names = party_names(curves)
    firsts, seconds = (range(len(levels)) for levels in curves.levels)

    def gain(party: int, i: int, j: int) -> Estimate:
        """The curves pool their cells' noise, which would give one figure a second interval."""
        is_in_first_table = (party, i, j) == (0, 0, 0)
        return (
            standings[standings.best].scores["all"].gain
            if is_in_first_table
            else curves.gain(party, i, j)
        )

    return [
        Grid(
            [f"{names[0]} \\ {names[1]}", *(level_name(curves, 1, j) for j in seconds)],
            [
                [level_name(curves, 0, i), *(shared.short_gain(gain(party, i, j)) for j in seconds)]
                for i in firsts
            ],
            title=f"Gain of {names[party]} at each pair of privacy levels",
        )
        for party in parties_with_tasks(curves)
    ]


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
        panel.set_xlabel(f"Gain in {metric_label(standings.metric)} over {standings.baseline}, %")
    return picture
