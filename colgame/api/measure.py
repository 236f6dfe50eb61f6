"""Measuring one arrangement."""

from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers
from colgame.curves.result import Curves
from colgame.data.parties import form_parties
from colgame.data.read_ratings import READER_OPTIONS
from colgame.privacy.levels import asked_levels
from colgame.simulation.designs import design_of, measure_designs
from colgame.simulation.inputs import RUN_OPTIONS, listed, read_all, sort_options
from colgame.simulation.mechanisms import choose_mechanism
from colgame.simulation.simulator import Laboratory, read_run
from colgame.simulation.unseen.estimate import estimate_curves, only_own
from colgame.simulation.unseen.partner import PARTNER_OPTIONS, read_partners


def measure(
    *ratings: Any,
    out: PathLike | None = None,
    mechanism: object = None,
    protocol: str = "joint",
    levels: Numbers | None = None,
    epsilons: Numbers | None = None,
    split: Numbers | None = None,
    by: str = "users",
    holdout: str = "random",
    **options: Any,
) -> Curves:
    """Measure two parties' error alone, and together at every pair of privacy levels.

    Args:
        ratings: One data set to split, or one for each party: whatever ``read_ratings`` takes.
        out: A file to save the curves in.
        mechanism: A name, or an object with ``protect(values, level, scale, rng)``. By default
            "suppression", or "bounded-dp" where ``epsilons`` are given.
        protocol: "joint" or "exchange".
        levels: The levels to measure; or give ``epsilons``. Level 0 is always measured.
        split: The parties' sizes, as "1:4" or (1, 4), where one data set is split.
        by: What each party has to itself, "users" or "items".
        holdout: "random", or "time" to test on each user's latest ratings.
        options: The other flags of ``colgame measure``: ``learner``, ``factors``, ``epochs``,
            ``tune``, ``repeats``, ``seed``, ``jobs``, ``scheduler``, ``cache``, ``partner_size``
            with the options of an unseen partner, and those of ``read_ratings``.
    """
    sources = listed(ratings)
    reading, running, unseen = sort_options(options, READER_OPTIONS, RUN_OPTIONS, PARTNER_OPTIONS)
    if mechanism is None:
        mechanism = "suppression" if epsilons is None else "bounded-dp"
    if mechanism == "suppression" and epsilons is not None:
        raise ColgameError("--epsilons: suppression has none. Give --levels, the shares withheld.")
    design = design_of(choose_mechanism(mechanism), protocol, asked_levels(levels, epsilons))
    run, partners = read_run(**running), read_partners(**unseen)
    design.check(by=by, learner=run.learner)
    if len(partners) > 1:
        raise ColgameError("--partner-size: measure takes one size. For a range, use plan.")
    if out is not None:
        check_output(out, inputs=sources)

    data = read_all(sources, reading)
    if partners:
        own = only_own(data, split)
        curves = estimate_curves(own, [design], partners, run, by=by, holdout=holdout)[0][0]
    else:
        with Laboratory(form_parties(data, split=split, by=by, holdout=holdout), run) as laboratory:
            [curves] = measure_designs(laboratory, [design])
    if out is not None:
        curves.save(out)
    return curves
