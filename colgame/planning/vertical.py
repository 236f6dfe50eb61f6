"""Measuring a partner who holds other facts about the same users, and playing the game on that."""

from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers, whole_number
from colgame.common.version import VERSION
from colgame.data.read_table import read_table
from colgame.data.target import Names, name_list
from colgame.federated.vertical.choice import applicable, read_methods, read_repeats, read_share
from colgame.federated.vertical.dealing import deal_table
from colgame.federated.vertical.joining import join_tables
from colgame.federated.vertical.levels import read_ladders
from colgame.federated.vertical.partnership import Columns, Partnership, label_notes
from colgame.federated.vertical.standings import standings
from colgame.federated.vertical.trial import check_size, column_notes, table_trial
from colgame.game.solve import solve
from colgame.planning.game_options import checked_game_options
from colgame.planning.vertical_result import Vertical


def vertical(
    table: Any,
    partner_table: Any = None,
    *,
    label: str = "label",
    positive: str | float | None = None,
    id: str | None = None,
    ignore: Names = (),
    header: bool | None = None,
    partner_id: str | None = None,
    partner_label: str | None = None,
    partner_positive: str | float | None = None,
    partner_columns: Names | None = None,
    overlap: float | None = None,
    skew: float | None = None,
    labelled: float = 1.0,
    methods: Names | None = None,
    alone: str = "local",
    quick: bool = False,
    repeats: int | None = None,
    privacy: bool = True,
    mechanism: str | None = None,
    levels: Numbers | None = None,
    partner_mechanism: str | None = None,
    partner_levels: Numbers | None = None,
    out: PathLike | None = None,
    seed: int = 0,
    cache: bool = True,
    **game_options: Any,
) -> Vertical:
    """Measure what vertical federated learning gains, and on what terms. Needs ``neural``.

    Args:
        table: The label holder's table: a file, or a pandas or polars frame.
        partner_table: The partner's. Without it, ``table`` is dealt out to simulate both.
        label: The column to predict: two classes, or numbers. Rows may lack one.
        positive: The class to tell from the rest; needed where there are more than two.
        id: The column to join on, by default one called "id"; ``partner_id`` if its name differs.
        partner_label: The partner's own label. It then gains too, and the game has two sides.
        partner_positive: Its positive class; by default ``positive``, where the label is the same.
        partner_columns: In a simulation, the partner's columns; by default a random half.
        overlap: In a simulation, the share of users whom the partner knows; 0.5 by default.
        skew: In a simulation, how strongly those lean to high values of the first column, 0 to 1.
        labelled: The share of the training and validation labels to keep.
        methods: The methods to run beside Local; all by default.
        alone: "optinter" to run that too, and measure gains against the better model alone.
        quick: Fewer methods and repeats, unless those are given.
        privacy: Whether to measure the privacy levels and solve the game.
        mechanism: The label holder's, with its ``levels``; likewise ``partner_mechanism``.
        out: A file to save the curves in.
        cache: Keep finished work on disk, and reuse it.
        game_options: The weights and other options of ``solve``.
    """
    require_extra("neural", "colgame vertical")
    names, count = read_methods(methods, alone, quick=quick), read_repeats(repeats, quick=quick)
    seed, labelled = whole_number("--seed", seed, least=0), read_share("--labelled", labelled)
    game_options = checked_game_options(game_options)
    protection: dict[str, Any] = {
        "mechanism": mechanism,
        "levels": levels,
        "partner_mechanism": partner_mechanism,
        "partner_levels": partner_levels,
    }
    if not privacy:
        _refuse({**protection, **game_options, "out": out}, "needs what --no-privacy leaves out")
    if out is not None:
        check_output(out, inputs=(table, partner_table))
    if partner_label is None:
        _refuse({"partner_positive": partner_positive}, "needs --partner-label")
    columns = Columns(
        label, positive, id, partner_label, partner_id, name_list(ignore), partner_positive
    )
    simulation = {"partner_columns": partner_columns, "overlap": overlap, "skew": skew}
    partnership = _read_partnership(table, partner_table, header, columns, simulation, seed)
    ladders = read_ladders(partnership, **protection)
    for view in partnership.views if privacy else [partnership]:
        check_size(view, labelled)
    trials = [table_trial(partnership, labelled, seed, repeat) for repeat in range(count)]
    names, left_out = applicable(names, trials[0].problem)
    notes = (*partnership.notes, *label_notes(partnership))
    notes += tuple(column_notes(partnership, trials[0].problem))

    from colgame.federated.vertical import grid, runs  # these load torch

    prepared = [runs.prepare(trial, cache=cache) for trial in trials]
    ranked = standings(runs.run_methods(prepared, names), partnership.task.metric)
    solution = None
    if privacy:
        tasks = [prepared]
        for view in partnership.views[1:]:
            others = (table_trial(view, labelled, seed, repeat) for repeat in range(count))
            tasks.append([runs.prepare(trial, cache=cache) for trial in others])
        notes += tuple(grid.grid_notes(ladders, ranked.verdict))
        provenance = {"version": VERSION, "seed": seed, "labelled": labelled, "notes": notes}
        curves = grid.measure_curves(partnership, tasks, ladders, names, provenance)
        if out is not None:
            curves.save(out)
        solution = solve(curves, seed=seed, **game_options)
    users, aligned = int(partnership.own.held.sum()), int(trials[0].problem.aligned.sum())
    notes += tuple(left_out)
    return Vertical(ranked, label, partnership.task.positive, users, aligned, solution, notes)


def _read_partnership(
    table: Any,
    partner_table: Any,
    header: bool | None,
    columns: Columns,
    simulation: dict[str, Any],
    seed: int,
) -> Partnership:
    if partner_table is not None:
        _refuse(simulation, "deals out a single table, but there are two")
        own, partner = (read_table(source, header=header) for source in (table, partner_table))
        return join_tables(own, partner, columns)
    _refuse({"partner_id": columns.partner_id}, "is for a second table, but there is none")
    wanted, overlap, skew = simulation.values()
    return deal_table(
        read_table(table, header=header),
        columns,
        partner_columns=None if wanted is None else name_list(wanted),
        overlap=read_share("--overlap", 0.5 if overlap is None else overlap),
        skew=read_share("--skew", skew) if skew else 0.0,
        seed=seed,
    )


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise ColgameError(f"--{name.replace('_', '-')} {reason}. Leave it out.")
