"""A plan on disk: ``plan.json`` beside one curves file for each arrangement."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, write_atomically
from colgame.common.intervals import Estimate
from colgame.common.stored import read_stored, to_json
from colgame.curves.file import load_curves
from colgame.game.options import SolveOptions
from colgame.game.solve import solve
from colgame.planning.ranking import best_arrangement
from colgame.planning.result import FORMAT, Arrangement, Confirmation, Pair, Plan

PLAN_FILE = "plan.json"
_UNCONFIRMED = (
    "These weights lead to other levels than the saved plan's, so the gains are not confirmed on "
    "fresh repeats. Run the plan with these weights to confirm them; finished work is reused."
)


def save_plan(plan: Plan, folder: PathLike) -> None:
    for arrangement in plan.arrangements:
        arrangement.curves.save(Path(folder) / arrangement.curves_file)
    write_atomically(Path(folder) / PLAN_FILE, to_json(plan.to_dict()))


def load_plan(folder: PathLike, **options: Unpack[SolveOptions]) -> Plan:
    """The saved plan, solved again. ``options`` of ``solve`` replace those it was made with."""
    path = Path(folder) / PLAN_FILE
    if not path.exists():
        raise ColgameError(
            f"{folder} holds no {PLAN_FILE}. Name a folder that `colgame plan --out` wrote, or "
            "one curves file."
        )
    stored = read_stored(path, kind=Plan.kind, newest_format=FORMAT)
    try:
        plan = _plan(stored, path.parent, {**stored["game_options"], **options})
    except ColgameError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise ColgameError(
            f"{path}: damaged ({type(error).__name__}: {error}). Run the plan again, or pass one "
            "of the curves files beside it."
        ) from error
    return _recommending(plan)


def solved_again(plan: Plan, **options: Unpack[SolveOptions]) -> Plan:
    """The same measurements under other weights."""
    merged: Any = {**plan.game_options, **options}
    arrangements = (replace(one, solution=solve(one.curves, **merged)) for one in plan.arrangements)
    return _recommending(replace(plan, arrangements=tuple(arrangements), game_options=merged))


def _recommending(plan: Plan) -> Plan:
    """With the recommendation that its solutions lead to, and no confirmation of another."""
    plan = replace(plan, recommended=best_arrangement(plan.arrangements))
    outcome = None if plan.recommended is None else plan.featured.solution.recommended
    if outcome is None:
        return replace(plan, confirmation=None)
    confirmed = plan.confirmation and (plan.confirmation.curves_file, plan.confirmation.levels)
    if confirmed == (plan.featured.curves_file, outcome.levels):
        return plan
    assumptions = tuple(dict.fromkeys([*plan.assumptions, _UNCONFIRMED]))
    return replace(plan, confirmation=None, assumptions=assumptions)


def _plan(stored: dict[str, Any], folder: Path, options: dict[str, Any]) -> Plan:
    if not stored["arrangements"]:
        raise ValueError("no arrangements")
    return Plan(
        arrangements=tuple(_arrangement(one, folder, options) for one in stored["arrangements"]),
        recommended=None,
        confirmation=stored["confirmation"] and _confirmation(stored["confirmation"]),
        protect=str(stored["protect"]),
        game_options=options,
        preface=str(stored["preface"]),
        assumptions=tuple(map(str, stored["assumptions"])),
        command=str(stored["command"]),
    )


def _arrangement(stored: dict[str, Any], folder: Path, options: dict[str, Any]) -> Arrangement:
    name, size = stored["curves_file"], stored["partner_size"]
    if Path(name).name != name:
        raise ValueError(f"curves_file {name!r} is not a file in this folder")
    curves = load_curves(folder / name)
    return Arrangement(
        curves_file=name,
        curves=curves,
        solution=solve(curves, **options),
        eligible=bool(stored["eligible"]),
        partner_size=None if size is None else float(size),
        pessimistic=bool(stored["pessimistic"]),
    )


def _confirmation(stored: dict[str, Any]) -> Confirmation:
    first, second = map(float, stored["levels"])
    return Confirmation(
        curves_file=stored["curves_file"],
        levels=(first, second),
        repeats=int(stored["repeats"]),
        gains=_pair(stored["gains"]),
        segments={name: _pair(gains) for name, gains in stored["segments"].items()},
        ndcg_alone=_pair(stored["ndcg_alone"]),
        ndcg_change=_pair(stored["ndcg_change"]),
    )


def _pair(stored: list[dict[str, float | None]]) -> Pair:
    first, second = (
        Estimate(
            **{name: math.nan if value is None else float(value) for name, value in one.items()}
        )
        for one in stored
    )
    return first, second
