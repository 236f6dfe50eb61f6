"""Playing the game on measured curves."""

import os
from pathlib import Path
from typing import Unpack

from colgame.api.keywords import typed_overrides
from colgame.api.report import ForcedReportOptions, reported
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.options import pick
from colgame.curves.file import load_curves
from colgame.curves.result import Curves
from colgame.game.options import SolveOptions
from colgame.game.solution import Solution
from colgame.game.solve import solve as solve_curves
from colgame.planning.folder import load_plan, solved_again
from colgame.planning.result import Plan


class ReportedSolveOptions(SolveOptions, ForcedReportOptions, total=False):
    pass


@typed_overrides
def solve(
    curves: Curves | Plan | PathLike,
    *,
    encoding: str | None = None,
    **options: Unpack[ReportedSolveOptions],
) -> Solution:
    r"""Find the deals, the contract and the Price of Privacy, and how sure they are.

    Weights, costs and functions take one value for both parties, or a pair. A plan keeps the
    options that it was made with, except those given here; None restores a default.

    Args:
        curves: Curves, their file, or a CSV of gains. For a plan or its folder, the solution is
            that of the arrangement which the plan recommends under these options.
        encoding: That of a CSV; detected.

    >>> _ = Path("gains.csv").write_text("level_1,level_2,gain_1,gain_2\n0,0,0.5,0.25")
    >>> deal = solve("gains.csv", privacy_weight=10).recommended
    >>> [utility.mean for utility in deal.utilities]
    [40.0, 15.0]
    >>> solve("gains.csv", privacy_weight=30).recommendation
    'alone'
    """
    result = solved(curves, encoding=encoding, **options)
    return result.featured.solution if isinstance(result, Plan) else result


@reported("solve")
def solved(
    curves: Curves | Plan | PathLike,
    *,
    encoding: str | None = None,
    **options: Unpack[ReportedSolveOptions],
) -> Plan | Solution:
    """``solve``, but a plan stays a plan."""
    game = pick(options, SolveOptions)
    if isinstance(curves, Curves):
        return solve_curves(curves, **game)
    if isinstance(curves, Plan):
        return solved_again(curves, **game)
    if not isinstance(curves, str | os.PathLike):
        raise ColgameError(f"solve: a {type(curves).__name__} is not curves, a plan or a path.")
    if Path(curves).is_dir():
        return load_plan(curves, **game)
    return solve_curves(load_curves(curves, encoding), **game)
