"""Measuring vertical federated learning on tables."""

from typing import Annotated, Any, Unpack

from colgame.api.keywords import typed_options
from colgame.api.options import WorkerOptions
from colgame.api.report import ReportOptions, reported
from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers, number_list, pick, whole_number
from colgame.curves.result import Curves
from colgame.data.options import TextOptions
from colgame.data.read_table import read_table
from colgame.data.target import Names, name_list
from colgame.evaluation.runner import read_workers
from colgame.federated.vertical.dealing import deal_table
from colgame.federated.vertical.joining import join_tables
from colgame.federated.vertical.levels import read_ladders
from colgame.federated.vertical.methods import read_methods
from colgame.federated.vertical.partnership import Columns
from colgame.game.options import GameOptions, TermsOptions
from colgame.game.solution import Solution
from colgame.game.solve import solve
from colgame.game.terms import read_terms
from colgame.planning.vertical import Vertical, measure_vertical

QUICK_REPEATS = 3
REPEATS = 5
MOST_REPEATS = 50


class VerticalOptions(GameOptions, TextOptions, WorkerOptions, ReportOptions, total=False):
    methods: Annotated[Names | None, "The vertical methods to run beside the models alone; all."]
    alone: Annotated[
        str, '"optinter" runs that too, and gains are against the best model alone; "local".'
    ]
    quick: Annotated[bool, "Three methods and three repeats, unless those are given; False."]
    repeats: Annotated[int | None, "How many splits stand behind each interval, from 2; 5."]
    seed: Annotated[int, "Of all random draws; 0."]


@typed_options
@reported("vertical")
def vertical(
    table: Any,
    partner_table: Any = None,
    *,
    label: str = "label",
    positive: str | float | None = None,
    id: str | None = None,
    ignore: Names = (),
    group: str | None = None,
    partner_id: str | None = None,
    partner_label: str | None = None,
    partner_positive: str | float | None = None,
    partner_columns: Names | None = None,
    overlap: float | None = None,
    skew: float | None = None,
    labelled: float = 1.0,
    privacy: bool = True,
    mechanism: str | None = None,
    levels: Numbers | None = None,
    partner_mechanism: str | None = None,
    partner_levels: Numbers | None = None,
    out: PathLike | None = None,
    force: bool = False,
    **options: Unpack[VerticalOptions],
) -> Vertical:
    """Measure what vertical federated learning gains, and on what terms. Needs ``neural``.

    Args:
        table: The label holder's table: a file, or a pandas or polars frame.
        partner_table: The partner's. Without it, ``table`` is dealt out to simulate both.
        label: The column to predict: two classes, or numbers. Rows may lack one.
        positive: The class to tell from the rest; needed where there are more than two.
        id: The column to join on, by default one called "id"; ``partner_id`` if its name differs.
        ignore: Columns to leave out.
        group: The column of people, in either table, whose rows stay together in every split.
        partner_label: The partner's own label. It then gains too, and the game has two sides.
        partner_positive: Its positive class; by default ``positive``, where the label is the same.
        partner_columns: In a simulation, the partner's columns; by default a random half.
        overlap: In a simulation, the share of users whom the partner knows; 0.5 by default.
        skew: In a simulation, how strongly those lean to high values of the first column, 0 to 1.
        labelled: The share of the training and validation labels to keep.
        privacy: Whether to measure the privacy levels and solve the game.
        mechanism: The label holder's, with its ``levels``; likewise ``partner_mechanism``.
        out: A file to save the curves in.
        force: Replace what ``out`` would overwrite, even if colgame did not write it.

    >>> import numpy as np, polars as pl
    >>> age, income = np.random.default_rng(0).normal(size=(2, 300))
    >>> ours = pl.DataFrame({"id": range(300), "age": age, "label": age + 3 * income > 0})
    >>> theirs = pl.DataFrame({"id": range(300), "income": income})
    >>> result = vertical(ours, theirs, methods="splitnn", repeats=2, privacy=False, jobs=1)
    >>> result.standings["splitnn"].scores["all"].gain.mean > 0.5
    True
    """
    require_extra("neural", "colgame vertical")
    names, repeats, seed = checked_run(options)
    workers, game = read_workers(**pick(options, WorkerOptions)), pick(options, GameOptions)
    labelled, text = read_share("--labelled", labelled), pick(options, TextOptions)
    if not privacy:
        reason = "needs what --no-privacy leaves out"
        _refuse(reason, mechanism=mechanism, levels=levels, partner_mechanism=partner_mechanism)
        _refuse(reason, partner_levels=partner_levels, **game, out=out)
    if out is not None:
        check_output(out, inputs=(table, partner_table), force=force)
    if partner_label is None:
        _refuse("needs --partner-label", partner_positive=partner_positive)
    columns = Columns(
        label, positive, id, partner_label, partner_id, name_list(ignore), partner_positive, group
    )
    if partner_table is None:
        _refuse("is for a second table, but there is none", partner_id=partner_id)
        partnership = deal_table(
            read_table(table, **text),
            columns,
            partner_columns=None if partner_columns is None else name_list(partner_columns),
            overlap=read_share("--overlap", 0.5 if overlap is None else overlap),
            skew=read_share("--skew", skew) if skew else 0.0,
            seed=seed,
        )
    else:
        reason = "deals out a single table, but there are two"
        _refuse(reason, partner_columns=partner_columns, overlap=overlap, skew=skew)
        own, partner = (read_table(source, **text) for source in (table, partner_table))
        partnership = join_tables(own, partner, columns)
    limit = read_terms(**pick(options, TermsOptions)).max_epsilon
    ladders = read_ladders(
        partnership, (mechanism, partner_mechanism), (levels, partner_levels), limit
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


def checked_run(options: VerticalOptions) -> tuple[list[str], int, int]:
    """The methods, repeats and seed. The terms are checked too: nobody should wait for that."""
    quick = options.get("quick", False)
    names = read_methods(options.get("methods"), options.get("alone", "local"), quick=quick)
    asked = options.get("repeats", QUICK_REPEATS if quick else REPEATS)
    repeats = whole_number("--repeats", asked, least=2, most=MOST_REPEATS)
    read_terms(**pick(options, TermsOptions))
    return names, repeats, whole_number("--seed", options.get("seed", 0), least=0)


def read_share(option: str, value: float) -> float:
    share, *others = number_list(option, value)
    if others or not 0 < share <= 1:
        raise ColgameError(f"{option}: {value!r} is out of range. Give a share above 0, up to 1.")
    return share


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ColgameError(f"--{name.replace('_', '-')} {reason}. Leave it out.")
