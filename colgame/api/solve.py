"""Playing the game on measured curves."""

import os
from pathlib import Path
from typing import Unpack

from colgame.api.options import SolveFileOptions
from colgame.api.outputs import reported
from colgame.api.public import public_with_overrides
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, check_output, write_result
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.common.progress import note
from colgame.curves.file import load_curves
from colgame.curves.result import Curves
from colgame.game.mixed import normal_form
from colgame.game.normal_form.nfg import nfg_text
from colgame.game.options import SolveOptions
from colgame.game.solution import Solution
from colgame.game.solve import solve as solve_curves
from colgame.planning.folder import load_plan, solved_again
from colgame.planning.result import Plan


@public_with_overrides
def solve(curves: Curves | Plan | PathLike, **options: Unpack[SolveFileOptions]) -> Solution:
    r"""Find the deals, the contract and the Price of Privacy, and how sure they are.

    Weights, costs and functions take one value for both parties, or a pair. A plan keeps the
    options that it was made with, except those given here; None restores a default.

    Args:
        curves: Curves, their file, or a CSV of gains. For a plan or its folder, the solution is
            that of the arrangement which the plan recommends under these options.

    >>> _ = Path("gains.csv").write_text("level_1,level_2,gain_1,gain_2\n0,0,50%,25%")
    >>> deal = solve("gains.csv", privacy_weight=10).recommended
    >>> [utility.mean for utility in deal.utilities]
    [40.0, 15.0]
    >>> solve("gains.csv", privacy_weight=30).recommendation
    'alone'
    """
    return _solution_of(solved(curves, **options))


@reported("solve")
def solved(
    curves: Curves | Plan | PathLike, **options: Unpack[SolveFileOptions]
) -> Plan | Solution:
    """``solve``, but a plan stays a plan."""
    settings = filled(options, SolveFileOptions)
    nfg, force = settings["nfg"], settings["force"]
    if nfg is not None:
        check_output(nfg, inputs=(curves, settings["report"]), flag=flag("nfg"), force=force)
    result = _solved(curves, settings["encoding"], pick(options, SolveOptions))
    if nfg is not None:
        write_result(nfg, _as_nfg(_solution_of(result)), force=force, flag=flag("nfg"))
        note(f"Wrote the game to {nfg}.")
    return result


def _solved(curves: object, encoding: str | None, game: SolveOptions) -> Plan | Solution:
    if isinstance(curves, Curves):
        return solve_curves(curves, **game)
    if isinstance(curves, Plan):
        return solved_again(curves, **game)
    if not isinstance(curves, str | os.PathLike):
        raise ColgameError(f"solve: a {type(curves).__name__} is not curves, a plan or a path.")
    if Path(curves).is_dir():
        return load_plan(curves, **game)
    return solve_curves(load_curves(curves, encoding), **game)


def _solution_of(result: Plan | Solution) -> Solution:
    return result.featured.solution if isinstance(result, Plan) else result


def _as_nfg(solution: Solution) -> str:
    game = solution.game
    return nfg_text(normal_form(game, solution.curves.parties, game.allowed))
