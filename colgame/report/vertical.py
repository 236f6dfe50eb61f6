"""What a vertical partner gains, method by method, and the terms that follow."""

from typing import TYPE_CHECKING

from colgame.federated.vertical.levels import LIMIT_UNMET
from colgame.federated.vertical.results import GROUPS, MethodResults
from colgame.game.solution import Cell, Solution
from colgame.planning.vertical import Vertical
from colgame.report import methods as shared
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import amount, percent_interval
from colgame.report.words import notes, verdict
from colgame.report.words.advised import advised_outcome
from colgame.report.words.names import level_name, parties_with_tasks, party_names
from colgame.report.words.phrases import how, joined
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
    assumed = (one for one in result.findings if one.code != LIMIT_UNMET or not _helps(result))
    detail = joined(
        _unprotected(result), shared.control_sentence(standings), _served_alone(standings)
    )
    return [
        *notes.opening(_answer(result), result.findings),
        *([Paragraph(detail)] if standings.verdict != "no gain" else []),
        Grid(["Method", "Gain", "Time", "Sent", "Online"], rows),
        *shared.contrast_grids(standings),
        shared.group_grid(standings),
        *(_game(result.solution, result.advice != "alone") if result.solution else []),
        *notes.assumptions([sizes, shared.reading_help(standings), *assumed]),
    ]


def _answer(result: Vertical) -> str:
    """One verdict. Where the game or a limit overrules the methods' own, that comes first."""
    solution, fresh = result.solution, result.confirmation
    if solution is None or not _helps(result):
        return _headline(result.standings)
    limit = solution.terms.max_epsilon
    within = f"within epsilon {amount(limit)}" if limit else ""
    if unmet := [one.message for one in result.findings if one.code == LIMIT_UNMET]:
        return joined("Train alone, or protect in another way.", *unmet)
    terms = verdict.headline(solution)
    if fresh is None:
        return joined(terms, within and f"Only levels {within} were allowed.")
    gains = " and ".join(
        percent_interval(fresh.gains[party]) for party in parties_with_tasks(solution.curves)
    )
    splits = f"On {fresh.repeats} new splits the gain is {gains}"
    if fresh.standing == "fails":
        levels = how(solution.curves, _cell(solution))
        return f"Train alone: sharing {levels} looked best, but does not hold up. {splits}."
    holds = fresh.standing == "holds"
    opening = _headline(result.standings)
    if within:
        opening = f"The partner {'helps' if holds else 'may help'} {within}, "
        opening += f"by way of {result.standings.best}."
    confirmed = "which confirms the terms" if holds else "so whether the terms pay is within noise"
    return f"{opening} {terms} {splits}, {confirmed}."


def _helps(result: Vertical) -> bool:
    return result.standings.verdict == "partner helps"


def _cell(solution: Solution) -> Cell:
    advised = advised_outcome(solution)
    assert advised is not None
    return advised.cell


def _unprotected(result: Vertical) -> str:
    """What the answer leaves out where it is not the methods' own verdict."""
    solution = result.solution
    if not solution or not _helps(result):
        return ""
    if result.advice != "alone" and solution.terms.max_epsilon is None:
        return ""
    return f"Without protection, {_outcome(result.standings)}."


def _outcome(standings: MethodResults) -> str:
    gain = percent_interval(standings[standings.best].scores["all"].gain)
    return (
        f"{standings.best}, the best method on validation rows, gains {gain} in "
        f"{shared.metric_name(standings)} over {standings.baseline}"
    )


def _headline(standings: MethodResults) -> str:
    outcome = _outcome(standings)
    if standings.verdict == "partner helps":
        return f"The partner helps: {outcome}."
    if standings.verdict == "no gain":
        return f"Nothing clearly beats training alone: {outcome}."
    return f"The gain cannot be put down to the partner's data, although {outcome}."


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


def _game(solution: Solution, advised: bool) -> list[Block]:
    curves = solution.curves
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
    seen = exposure(curves, _cell(solution)) if advised else []
    return [*grids, *notes.bullets("What crosses", seen)]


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
