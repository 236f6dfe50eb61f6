"""The public functions that span layers: they measure or solve, and also write reports."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers
from colgame.curves.file import load_curves
from colgame.curves.result import Curves
from colgame.game.solution import Solution
from colgame.game.solve import solve as solve_curves
from colgame.planning.folder import load_plan, solved_again
from colgame.planning.result import Plan


def plan(
    *ratings: Any,
    out: PathLike | None = None,
    protect: str | None = None,
    max_epsilon: float | None = None,
    privacy_weight: Numbers | None = None,
    accuracy_weight: Numbers | None = None,
    mechanism: object = None,
    protocol: str | Sequence[str] | None = None,
    **options: Any,
) -> Plan:
    """Should two parties collaborate, how, at which privacy levels, and how sure is that?

    Args:
        ratings: One data set to split, or one for each party: whatever ``read_ratings`` takes.
            With none, a synthetic example.
        out: A folder for ``report.html``, ``plan.json``, the curves and the plots.
        protect: What the recommended mechanism must be able to protect: "none", "value" (the
            default), "rating" or "user". Giving it also makes a guarantee compulsory.
        max_epsilon: Allow only levels that guarantee this epsilon or less.
        privacy_weight: What sharing unprotected data costs; one value, or one for each party.
        accuracy_weight: What a gain of 100% is worth.
        mechanism: One or several. By default suppression, bounded DP, randomized response and
            whatever ``protect`` needs.
        protocol: "joint", "exchange" or, by default, both.
        options: Those of ``measure`` and ``solve``. ``partner_size`` may list several sizes.
    """
    # Measuring loads Numba, and reporting matplotlib; ``solve`` below needs neither.
    from colgame.planning.plan import make_plan
    from colgame.simulation.inputs import listed

    if out is not None:
        check_output(out, folder=True)
    result = make_plan(
        listed(ratings),
        {
            "protect": protect,
            "max_epsilon": max_epsilon,
            "privacy_weight": privacy_weight,
            "accuracy_weight": accuracy_weight,
            "mechanism": mechanism,
            "protocol": protocol,
            **options,
        },
    )
    if out is not None:
        from colgame.report.folder import write_plan

        write_plan(result, out)
    return result


def solve(curves: Curves | Plan | PathLike, **options: Any) -> Solution:
    """Find the deals, the contract and the Price of Privacy, and how sure they are.

    Weights, costs and functions take one value for both parties, or a pair.

    Args:
        curves: Curves, their file, or a CSV of gains. For a plan or its folder, the solution is
            that of the arrangement which the plan recommends under these options.
        privacy_weight: What sharing unprotected data costs; 0.1 by default.
        accuracy_weight: What a gain of 1 (that is, 100%) is worth; 100 by default.
        fixed_cost: The cost of taking part.
        rivalry: What a gain of 1 for the partner costs.
        max_epsilon: Allow only levels that guarantee this epsilon or less.
        mixed: List mixed deals even if there is a pure one.
        smooth: Also solve the continuous game, on a surface fitted to the curves.
        benefit: A function of the gain, in place of max(0, gain).
        privacy_loss: A function of the party's level, in place of 1 - level.
        error: A function of both levels that returns both errors together. The continuous game
            is then solved on it instead of a fitted surface.
        seed: Of the resampling.
    """
    for name in options.keys() - (solve_curves.__kwdefaults__ or {}).keys():
        raise unknown_choice("Option", name, solve_curves.__kwdefaults__ or ())
    if isinstance(curves, Curves):
        return solve_curves(curves, **options)
    if isinstance(curves, Plan):
        return solved_again(curves, **options).featured.solution
    if not isinstance(curves, str | os.PathLike):
        raise ColgameError(f"solve: a {type(curves).__name__} is not curves, a plan or a path.")
    if Path(curves).is_dir():
        return load_plan(curves, **options).featured.solution
    return solve_curves(load_curves(curves), **options)
