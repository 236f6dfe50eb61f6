"""Measuring vertical federated learning on tables."""

from typing import Any, Unpack

from colgame.api.options import (
    DealingOptions,
    LadderOptions,
    MethodOptions,
    VerticalOptions,
    WorkerOptions,
)
from colgame.api.outputs import reported
from colgame.api.public import public, refuse
from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import check_output
from colgame.common.flags import flag
from colgame.common.options import filled, number_list, pick, whole_number
from colgame.curves.result import Curves
from colgame.data.options import TextOptions
from colgame.data.read_table import read_table
from colgame.data.target import name_list
from colgame.evaluation.runner import read_workers
from colgame.federated.vertical.levels import read_ladders
from colgame.federated.vertical.methods import read_methods
from colgame.federated.vertical.partnership import (
    Columns,
    VerticalPartnership,
    deal_table,
    join_tables,
)
from colgame.game.limits import VALUES_EPSILON
from colgame.game.options import GameOptions, TermsOptions
from colgame.game.solution import Solution
from colgame.game.solve import solve
from colgame.game.terms import read_terms
from colgame.planning.vertical import Vertical, measure_vertical
from colgame.privacy.mechanism import levels_at
from colgame.privacy.vertical import SCORE_RESPONSE

QUICK_REPEATS = 3
MOST_REPEATS = 50


@public
@reported("vertical")
def vertical(table: Any, partner_table: Any = None, **options: Unpack[VerticalOptions]) -> Vertical:
    """Measure what vertical federated learning gains, and on what terms. Needs ``neural``.

    Args:
        table: The label holder's table: a file, or a pandas or polars frame.
        partner_table: The partner's. Without it, ``table`` is dealt out to simulate both.

    >>> import numpy as np, polars as pl
    >>> age, income = np.random.default_rng(0).normal(size=(2, 300))
    >>> ours = pl.DataFrame({"id": range(300), "age": age, "label": age + 3 * income > 0})
    >>> theirs = pl.DataFrame({"id": range(300), "income": income})
    >>> result = vertical(ours, theirs, methods="splitnn", repeats=2, privacy=False, jobs=1)
    >>> result.standings["splitnn"].scores["all"].gain.mean > 0.5
    True
    """
    require_extra("neural", "colgame vertical")
    settings, game = filled(options, VerticalOptions), pick(options, GameOptions)
    out, force, privacy = settings["out"], settings["force"], settings["privacy"]
    names, repeats, seed = checked_run(options)
    terms = read_terms(**pick(options, TermsOptions))
    workers = read_workers(**filled(options, WorkerOptions))
    labelled = read_share("labelled", settings["labelled"])
    if not privacy:
        unused = [*pick(options, LadderOptions), *game, *options.keys() & {"out"}]
        refuse(unused, f"needs what {flag('privacy', False)} leaves out. Leave it out.")
    if out is not None:
        check_output(out, inputs=(table, partner_table), force=force)
    partnership = _partnership(table, partner_table, options, seed)
    mechanism, levels = settings["partner_mechanism"], settings["partner_levels"]
    is_open = mechanism is None and levels is None and partnership.partner.task is None
    if is_open and terms.protect != "none" and terms.max_epsilon is None:
        mechanism, levels = SCORE_RESPONSE.name, levels_at(VALUES_EPSILON, VALUES_EPSILON / 2)
    ladders = read_ladders(
        partnership,
        (settings["mechanism"], mechanism),
        (settings["levels"], levels),
        terms.max_epsilon,
    )

    def save_and_solve(curves: Curves) -> Solution:
        if out is not None:
            curves.save(out, force=force)
        return solve(curves, seed=seed, **game)

    return measure_vertical(
        partnership,
        ladders if privacy else None,
        names=names,
        labelled=labelled,
        repeats=repeats,
        seed=seed,
        workers=workers,
        solve=save_and_solve,
    )


def _partnership(
    table: Any, partner_table: Any, options: VerticalOptions, seed: int
) -> VerticalPartnership:
    """Two tables joined, or one dealt out."""
    settings, text = filled(options, VerticalOptions), pick(options, TextOptions)
    if "partner_positive" in options and "partner_label" not in options:
        refuse(["partner_positive"], f"needs {flag('partner_label')}. Leave it out.")
    columns = Columns(
        settings["label"],
        settings["positive"],
        settings["id"],
        settings["partner_label"],
        settings["partner_id"],
        name_list(settings["ignore"]),
        settings["partner_positive"],
        settings["group"],
    )
    if partner_table is not None:
        reason = "deals out a single table, but there are two. Leave it out."
        refuse(pick(options, DealingOptions), reason)
        return join_tables(read_table(table, **text), read_table(partner_table, **text), columns)
    if "partner_id" in options:
        refuse(["partner_id"], "is for a second table, but there is none. Leave it out.")
    dealt, skew = settings["partner_columns"], settings["skew"]
    return deal_table(
        read_table(table, **text),
        columns,
        partner_columns=None if dealt is None else name_list(dealt),
        overlap=read_share("overlap", settings["overlap"]),
        skew=read_share("skew", skew) if skew else 0.0,
        seed=seed,
    )


def checked_run(options: MethodOptions) -> tuple[list[str], int, int]:
    """The methods, repeats and seed."""
    settings = filled(options, MethodOptions)
    names = read_methods(settings["methods"], settings["alone"], quick=settings["quick"])
    asked = QUICK_REPEATS if settings["quick"] and "repeats" not in options else settings["repeats"]
    repeats = whole_number(flag("repeats"), asked, least=2, most=MOST_REPEATS)
    return names, repeats, whole_number(flag("seed"), settings["seed"], least=0)


def read_share(name: str, value: float) -> float:
    share, *others = number_list(flag(name), value)
    if others or not 0 < share <= 1:
        raise ColgameError(
            f"{flag(name)}: {value!r} is out of range. Give a share above 0, up to 1."
        )
    return share
