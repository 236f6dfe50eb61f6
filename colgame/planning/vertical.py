"""Measuring a partner who holds other facts about the same users, and playing the game on that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from colgame.common.display import Result
from colgame.common.findings import Finding, Noted, is_undermined, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.result import Curves
from colgame.evaluation.runner import Workers
from colgame.federated.vertical.levels import limit_findings
from colgame.federated.vertical.methods import applicable
from colgame.federated.vertical.partnership import (
    VerticalPartnership,
    data_findings,
    label_findings,
)
from colgame.federated.vertical.results import MethodResults, as_dict, as_records, summarise
from colgame.federated.vertical.trial import check_size, column_findings, size_findings, table_trial
from colgame.game.decision import Decision, Setting
from colgame.game.limits import Limits
from colgame.game.solution import Solution
from colgame.planning.result import STANDINGS, Standing
from colgame.privacy.vertical import Ladder

FORMAT = 1


@dataclass(frozen=True)
class FreshGains:
    """The advised levels measured again on new splits, since the best of many cells flatters."""

    levels: tuple[float, float]
    repeats: int
    gains: tuple[Estimate, Estimate]
    standing: Standing


@dataclass(frozen=True, eq=False)
class Vertical(Result, Noted):
    """How each method does against training alone, and the game played on the privacy levels.

    Attributes:
        positive: The class that is told from the rest; None for a numeric label.
        users: How many the label holder has; ``aligned_users`` of them are the partner's too.
        solution: None where the privacy levels were not measured.
        confirmation: None where no levels are advised, or the partner was not shown to help.
        findings: What was assumed, and the warnings; ``notes`` has them as sentences.
    """

    kind: ClassVar[str] = "vertical"

    decision: Decision
    standings: MethodResults = field(repr=False)
    label: str
    positive: str | None
    users: int
    aligned_users: int
    solution: Solution | None = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    confirmation: FreshGains | None = field(default=None, repr=False)

    @property
    def advice(self) -> Literal["collaborate", "unclear", "alone"]:
        """The decision's verdict."""
        verdict = self.decision.verdict
        return "unclear" if verdict == "unsure" else verdict

    @property
    def curves(self) -> Curves | None:
        return self.solution.curves if self.solution else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
            "decision": self.decision.to_dict(),
            "label": self.label,
            "positive": self.positive,
            "users": self.users,
            "aligned_users": self.aligned_users,
            **as_dict(self.standings),
            "solution": self.solution.to_dict() if self.solution else None,
            "confirmation": plain(self.confirmation),
            "advice": self.advice,
            "notes": plain(self.notes),
            "warnings": warnings_in(self.findings),
        }

    def _records(self) -> list[dict[str, Any]]:
        return as_records(self.standings)


def measure_vertical(
    partnership: VerticalPartnership,
    ladders: tuple[Ladder, Ladder] | None,
    *,
    names: Sequence[str],
    labelled: float,
    repeats: int,
    seed: int,
    workers: Workers,
    solve: Callable[[Curves], Solution],
) -> Vertical:
    """Train the methods ``names``. With ``ladders``, ``solve`` the game on the best of them."""
    for view in partnership.views if ladders else [partnership]:
        check_size(view, labelled)
    task, problem = partnership.task, table_trial(partnership, labelled, seed, 0).problem
    names, left_out = applicable(names, problem)
    findings = [*partnership.findings, *label_findings(partnership), *data_findings(partnership)]
    findings += [*column_findings(partnership, problem), *size_findings(partnership, problem)]

    from colgame.federated.vertical import grid, runs  # these load torch

    trials = grid.TableTrials(range(repeats), partnership, labelled, seed)
    solution = confirmation = None
    with runs.network_runner(trials, workers, partnership, labelled, seed) as runner:
        trained = runs.run_with_control(runner, trials.repeats, names)
        results = summarise(trained, partnership.metric, folds=True)
        if ladders:
            study = grid.LevelStudy(runner, trials, names, results.best)
            findings += grid.grid_findings(ladders, results.best, results.verdict)
            solution = solve(grid.measure_curves(study, ladders, findings))
            findings += limit_findings(
                partnership, ladders, solution.playable, solution.terms.max_epsilon
            )
            if (deal := solution.decision.deal) and results.verdict == "partner helps":
                levels = deal.levels[0], deal.levels[1]
                gains = grid.fresh_gains(study, ladders, levels)
                solution = solution.confirmed(deal, gains)
                standing = STANDINGS[solution.decision.verdict]
                confirmation = FreshGains(levels, repeats, gains, standing)
    decision = vertical_decision(partnership, results, solution, findings)
    return Vertical(
        decision=decision,
        standings=results,
        label=task.column,
        positive=task.positive,
        users=int(partnership.own.held.sum()),
        aligned_users=int(problem.aligned.sum()),
        solution=solution and replace(solution, decision=decision),
        findings=(*findings, *left_out),
        confirmation=confirmation,
    )


def vertical_decision(
    partnership: VerticalPartnership,
    results: MethodResults,
    solution: Solution | None,
    findings: Sequence[Finding],
) -> Decision:
    """The game's, if the best method beats both training alone and a shuffled partner."""
    if solution is None:
        names = partnership.own.name, partnership.partner.name
        ceiling = results[results.best].scores["all"].gain, None
        setting = Setting(names, partnership.metric.name, Limits("value"), ceiling)
        decision = Decision("protection-unmeasured", setting)
    else:
        decision = solution.decision
    if is_undermined(findings):
        return Decision("suspect-data", decision.setting, decision.best)
    if results.verdict != "partner helps":
        return Decision("partner-adds-nothing", decision.setting)
    return decision
