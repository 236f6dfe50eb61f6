"""The public functions that span layers: they measure or solve, and also write reports."""

from collections.abc import Sequence
from typing import Any

from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers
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
    # Measuring loads Numba, and reporting matplotlib.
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
