"""What a vertical partner gains, method by method, and the terms that follow."""

import math
from typing import TYPE_CHECKING

from colgame.common.intervals import Estimate
from colgame.federated.vertical.levels import LIMIT_UNMET
from colgame.federated.vertical.results import GROUPS, MethodResults
from colgame.game.solution import Cell, Solution
from colgame.planning.vertical import Vertical
from colgame.report import methods as shared
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import amount, percent_interval
from colgame.report.words import notes, verdict
from colgame.report.words.advised import advised_outcome
from colgame.report.words.names import epsilon_at, level_name, parties_with_tasks, party_names
from colgame.report.words.phrases import how, joined
from colgame.report.words.protection import exposure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def describe(result: Vertical) -> list[Block]:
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
    assumed = (one for one in result.findings if one.code != LIMIT_UNMET or not _helps(result))
    detail = joined(
        _unprotected(result), shared.control_sentence(standings), _served_alone(standings)
    )
    return [
        *notes.opening(_answer(result), result.findings),
        *notes.paragraph(_terms(result)),
        *notes.paragraph(detail if standings.verdict != "no gain" else ""),
        Grid(["Method", "Gain", "Time", "Sent", "Online"], rows, note=shared.marks_key(standings)),
        *shared.contrast_grids(standings),
        shared.group_grid(standings),
        *(_game(result, result.solution) if result.solution else []),
        *notes.assumptions([sizes, shared.reading_help(standings), *assumed]),
    ]


def _answer(result: Vertical) -> str:
    """One verdict and its reason. New splits have the last word, over the game's own doubts."""
    solution, fresh = result.solution, result.confirmation
    if solution is None:
        return _headline(result.standings)
    if not _helps(result):
        return joined(_headline(result.standings), _only_partner_gains(solution))
    limit = solution.terms.max_epsilon
    within = f"within epsilon {amount(limit)}" if limit else ""
    if unmet := [one.message for one in result.findings if one.code == LIMIT_UNMET]:
        return joined("Train alone, or protect in another way.", *unmet)
    if fresh is None:
        allowed = within and f"Only levels {within} were allowed."
        return joined(verdict.advice(solution), allowed, verdict.noise_warning(solution))
    curves, names = solution.curves, party_names(solution.curves)
    gains = " and ".join(
        f"{percent_interval(fresh.gains[n])} for {names[n]}" for n in parties_with_tasks(curves)
    )
    splits = f"On {fresh.repeats} new splits the gain is {gains}"
    sharing = f"sharing {how(curves, _cell(solution))}"
    if fresh.standing == "fails":
        return f"Train alone: {sharing} looked best, but does not hold up. {splits}."
    if fresh.standing == "unclear":
        opening = f"Do not sign yet: whether {sharing} pays is within noise. {splits}."
        return joined(opening, _features_bare(solution), "More repeats or users may settle it.")
    opening = _headline(result.standings)
    if within:
        opening = f"The partner helps {within}, by way of {result.standings.best}."
    confirmed = f"{splits}, which confirms the terms."
    return joined(opening, verdict.advice(solution), _features_bare(solution), confirmed)


def _terms(result: Vertical) -> str:
    """Only confirmed terms get a price."""
    solution, fresh = result.solution, result.confirmation
    if solution is None or not _helps(result):
        return ""
    if fresh is None or fresh.standing != "holds":
        return verdict.assumed_cost(solution)
    brings = verdict.what_it_brings(solution)
    return joined(
        f"On the first splits, {brings[0].lower()}{brings[1:]}", verdict.assumed_cost(solution)
    )


def _features_bare(solution: Solution) -> str:
    """Where both have labels, "protection on both sides" would promise too much."""
    curves, cell = solution.curves, _cell(solution)
    has_epsilon = any(math.isfinite(epsilon_at(curves, n, cell[n])) for n in (0, 1))
    if len(parties_with_tasks(curves)) < 2 or not has_epsilon:
        return ""
    return "Epsilon covers labels only: embeddings of both sides' features cross unprotected."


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
    holds = result.confirmation is not None and result.confirmation.standing == "holds"
    if holds and solution.terms.max_epsilon is None:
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
    return f"Train alone: the gain is not from the partner's data, although {outcome}."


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

    grids = [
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
    seen = exposure(curves, _cell(solution)) if result.advice != "alone" else []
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
