"""One table, dealt out to two simulated parties."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.people import people_in
from colgame.data.table import Table
from colgame.data.target import input_columns
from colgame.federated.vertical.partnership import (
    Columns,
    TableHolder,
    VerticalPartnership,
    id_column,
    read_tasks,
    sorted_by_id,
)

_PARTNER_ONLY_SHARE = 0.2  # of the rows


def deal_table(
    table: Table,
    columns: Columns,
    *,
    partner_columns: Sequence[str] | None,
    overlap: float,
    skew: float,
    seed: int,
) -> VerticalPartnership:
    """The first party holds the same rows at every overlap and skew, so Local stays put.

    Its users with the highest score are shared. ``skew`` is that score's correlation with the
    normal scores of its first column.
    """
    key = id_column(table, columns.id, flag("id"))
    if key and key != columns.group:
        table = sorted_by_id(table, key)
    task, partner_task = read_tasks(table, table, columns)
    people = people_in(table, columns.group, columns.label)
    if partner_columns is not None:
        partner_columns = [name for name in partner_columns if name != columns.group]
    taken = key, columns.label, columns.partner_label, columns.group
    inputs = input_columns(table, taken, columns.ignore)
    mine, theirs = _deal_columns(table, inputs, partner_columns, seed)

    random = stream(seed, "vertical rows")
    count = people.numbers.max() + 1
    own_rows = (random.permutation(count) >= _PARTNER_ONLY_SHARE * count)[people.numbers]
    noise = math.sqrt(1 - skew**2 + 1e-9) * random.standard_normal(count)  # 1e-9 breaks ties
    scores = np.where(
        own_rows, skew * _normal_scores(table, mine[0]) + noise[people.numbers], -np.inf
    )
    partner_rows = ~own_rows
    partner_rows[np.argsort(-scores)[: round(overlap * own_rows.sum())]] = True

    leaning = f", leaning to high values of {mine[0]} with skew {skew:g}" if skew else ""
    simulated = (
        f"The partner is simulated: it holds {', '.join(theirs)} for {overlap:.0%} of the "
        f"users{leaning}."
    )
    remedy = f"Change that with {flag('partner_columns')}, {flag('overlap')} and {flag('skew')}."
    return VerticalPartnership(
        TableHolder("label holder", table, mine, task, own_rows, people),
        TableHolder("partner", table, theirs, partner_task, partner_rows, people),
        np.arange(len(table)),
        (Finding("dealt-parties", simulated, remedy=remedy), *table.findings),
    )


def _deal_columns(
    table: Table, inputs: tuple[str, ...], wanted: Sequence[str] | None, seed: int
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if wanted is None:
        order = stream(seed, "vertical columns").permutation(len(inputs))
        wanted = [inputs[place] for place in order[: len(inputs) // 2]]
    for name in wanted:
        if table.column(name, flag("partner_columns")).name not in inputs:
            raise ColgameError(
                f"{flag('partner_columns')}: {name!r} is the ID, a label or ignored. Leave it out."
            )
    mine = tuple(name for name in inputs if name not in wanted)
    theirs = tuple(name for name in inputs if name in wanted)
    if not mine or not theirs:
        raise ColgameError(
            f"{table.name}: the label holder is left with {len(mine)} columns and the partner "
            f"with {len(theirs)}. Each needs at least one: add columns, or change "
            f"{flag('partner_columns')}."
        )
    return mine, theirs


def _normal_scores(table: Table, column: str) -> Floats:
    from scipy.special import ndtri

    numbers = table.numbers(column)
    cells = table.frame[column] if numbers is None else pl.Series(numbers, nan_to_null=True)
    ranks = cells.rank("average").fill_null(len(table) / 2).to_numpy()
    return ndtri(ranks / (len(table) + 1))
