"""Measuring a partner who holds other facts about the same users, and playing the game on that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
from colgame.game.solution import Outcome, Solution
from colgame.planning.standing import Standing, standing_of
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
        """The one answer, from the methods, the game with its limits, and the confirmation."""
        standing: Standing = "holds" if self.standings.verdict == "partner helps" else "fails"
        if self.solution is not None:
            standing = self.confirmation.standing if self.confirmation else "fails"
        if standing == "fails":
            return "alone"
        is_sure = standing == "holds" and not is_undermined(self.findings)
        return "collaborate" if is_sure else "unclear"

    @property
    def curves(self) -> Curves | None:
        return self.solution.curves if self.solution else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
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
        results = summarise(trained, task.metric, folds=True)
        if ladders:
            study = grid.LevelStudy(runner, trials, names, results.best)
            findings += grid.grid_findings(ladders, results.best, results.verdict)
            solution = solve(grid.measure_curves(study, ladders, findings))
            findings += limit_findings(
                partnership, ladders, solution.playable, solution.terms.max_epsilon
            )
            outcome, paid = _advised(solution, partnership)
            if outcome and results.verdict == "partner helps":
                gains = grid.fresh_gains(study, ladders, outcome.levels)
                standing = standing_of(solution, outcome.cell, gains, paid=paid)
                confirmation = FreshGains(outcome.levels, repeats, gains, standing)
    return Vertical(
        standings=results,
        label=task.column,
        positive=task.positive,
        users=int(partnership.own.held.sum()),
        aligned_users=int(problem.aligned.sum()),
        solution=solution,
        findings=(*findings, *left_out),
        confirmation=confirmation,
    )


def _advised(solution: Solution, partnership: VerticalPartnership) -> tuple[Outcome | None, bool]:
    """The levels, and whether they rest on a payment: a partner without a task needs one."""
    if partnership.partner.task is None and solution.side_payment:
        return solution.side_payment.outcome, True
    return solution.advised, solution.payment_advised
