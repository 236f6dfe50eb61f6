"""A plan on disk: ``plan.json`` beside one curves file for each arrangement."""

import math
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Unpack, cast

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.findings import Finding, restored_findings
from colgame.common.folders import current_file
from colgame.common.intervals import Estimate
from colgame.common.schema import Damage
from colgame.common.stored import opened, plain, to_json
from colgame.curves.baselines import ListScores
from colgame.curves.file import load_curves
from colgame.game.options import SolveOptions, overridden
from colgame.game.solve import solve
from colgame.planning.plan_file import (
    PlanFile,
    StoredArrangement,
    StoredConfirmation,
    StoredPair,
    StoredStrongCheck,
)
from colgame.planning.result import Arrangement, Confirmation, Pair, Plan, StrongCheck, decided

PLAN_FILE = "plan.json"
_UNCONFIRMED = Finding(
    "unconfirmed",
    "These weights lead to other levels than the saved plan's, so the gains are not confirmed on "
    "fresh repeats.",
    remedy="Run the plan with these weights to confirm them; finished work is reused.",
)


def plan_files(plan: Plan) -> dict[str, str]:
    """The text of each file that ``load_plan`` reads, by name."""
    curves = {one.curves_file: to_json(one.curves.to_dict()) for one in plan.arrangements}
    return {PLAN_FILE: to_json(plan.to_dict()), **curves}


def listed_curves(folder: PathLike) -> list[str]:
    """The curves files of the plan in ``folder``, if one can be read there."""
    with suppress(ColgameError), opened(current_file(folder, PLAN_FILE), PlanFile) as stored:
        return [one.curves_file for one in stored.arrangements]
    return []


def load_plan(folder: PathLike, **options: Unpack[SolveOptions]) -> Plan:
    """The saved plan, solved again. ``options`` of ``solve`` replace those it was made with."""
    path = current_file(folder, PLAN_FILE)
    if not path.exists():
        raise ColgameError(
            f"{folder} holds no {PLAN_FILE}. Name a folder that `colgame plan --out` wrote, or "
            "one curves file."
        )
    with opened(path, PlanFile) as stored:
        for name in sorted(stored.game_options.keys() - SolveOptions.__annotations__.keys()):
            raise Damage('a key of "game_options"', name, "an option of solve")
    merged = overridden(cast(SolveOptions, stored.options), options)
    return _decided_again(_plan(stored, Path(folder), merged))


def solved_again(plan: Plan, **options: Unpack[SolveOptions]) -> Plan:
    """The same measurements under other weights."""
    merged = overridden(plan.game_options, options)
    arrangements = (replace(one, solution=solve(one.curves, **merged)) for one in plan.arrangements)
    return _decided_again(replace(plan, arrangements=tuple(arrangements), game_options=merged))


def _decided_again(plan: Plan) -> Plan:
    """With a note where the checks were made on another deal than the one that now looks best."""
    first = decided(replace(plan, confirmation=None, strong_check=None))
    fresh, strong = plan.confirmation, plan.strong_check
    if strong and not first.proposal.is_within(strong):
        plan = replace(plan, strong_check=replace(strong, partner=None))
    if first.decision.deal and not (fresh and first.proposal.is_within(fresh)):
        plan = replace(plan, findings=(*dict.fromkeys([*plan.findings, _UNCONFIRMED]),))
    return decided(plan)


def _plan(stored: PlanFile, folder: Path, options: SolveOptions) -> Plan:
    return Plan(
        arrangements=tuple(_arrangement(one, folder, options) for one in stored.arrangements),
        confirmation=None if stored.confirmation is None else _confirmation(stored.confirmation),
        game_options=options,
        preface=stored.preface,
        findings=restored_findings(plain(stored), prose="assumptions"),
        command=stored.command,
        strong_check=_strong_check(stored.strong_learner) if stored.strong_learner else None,
        other_choices=tuple(replace(one, recommended=False) for one in stored.choices or ()),
    )


def _arrangement(stored: StoredArrangement, folder: Path, options: SolveOptions) -> Arrangement:
    curves = load_curves(current_file(folder, stored.curves_file))
    return Arrangement(curves=curves, solution=solve(curves, **options), **vars(stored))


def _confirmation(stored: StoredConfirmation) -> Confirmation:
    return Confirmation(
        curves_file=stored.curves_file,
        levels=(stored.levels[0], stored.levels[1]),
        repeats=stored.repeats,
        gains=_pair(stored.gains),
        segments={name: _pair(gains) for name, gains in stored.segments.items()},
        ndcg_alone=_pair(stored.ndcg_alone),
        ndcg_change=_pair(stored.ndcg_change),
        scores=ListScores(**vars(stored.scores)) if stored.scores else None,
        ceiling=_pair(stored.ceiling) if stored.ceiling else None,
    )


def _strong_check(stored: StoredStrongCheck) -> StrongCheck:
    return StrongCheck(
        curves_file=stored.curves_file,
        levels=(stored.levels[0], stored.levels[1]),
        repeats=stored.repeats,
        better_model=_pair(stored.better_model),
        partner=None if stored.partner is None else _pair(stored.partner),
        retrained=stored.retrained,
    )


def _pair(stored: StoredPair) -> Pair:
    first, second = (
        Estimate(*(math.nan if value is None else value for value in astuple(one)))
        for one in stored
    )
    return first, second
