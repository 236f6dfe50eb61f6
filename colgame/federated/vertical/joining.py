"""Two real tables, joined on their IDs."""

import numpy as np
import polars as pl

from colgame.common.arrays import Ints
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.matching import overlaps
from colgame.data.people import People, people_in
from colgame.data.table import Table
from colgame.data.target import Target, input_columns
from colgame.federated.vertical.partnership import (
    Columns,
    TableHolder,
    VerticalPartnership,
    id_column,
    read_tasks,
    sorted_by_id,
)
from colgame.federated.vertical.problem import UNALIGNED


def join_tables(own: Table, partner: Table, columns: Columns) -> VerticalPartnership:
    """A label column is never a feature, in either table: it would give the answer away."""
    own_id = _required_id(own, columns.id, flag("id"))
    partner_option = flag("partner_id") if columns.partner_id else flag("id")
    partner_id = _required_id(partner, columns.partner_id or columns.id, partner_option)
    own, partner = sorted_by_id(own, own_id), sorted_by_id(partner, partner_id)
    task, partner_task = read_tasks(own, partner, columns)
    everything = [*own.frame.columns, *partner.frame.columns]
    for name in columns.ignore:
        if name not in everything:
            raise unknown_choice(flag("ignore"), name, everything)
    labels = {columns.label, columns.partner_label or columns.label}
    findings = [*own.findings, *partner.findings]
    if len(labels) == 1 and not partner_task and columns.label in partner.frame.columns:
        unused = f"{partner.name} has {columns.label!r} too, which is not used as a feature."
        findings.append(Finding("label-in-both", unused))

    def side(name: str, table: Table, key: str, task: Target | None, people: People) -> TableHolder:
        inputs = input_columns(table, {key, columns.group, *labels, *columns.ignore}, ())
        return TableHolder(name, table, inputs, task, np.ones(len(table), dtype=bool), people)

    names = (own.name, partner.name) if own.name != partner.name else ("first", "second")
    matches = _matches(own, own_id, partner, partner_id)
    ids = own.frame[own_id].drop_nulls(), partner.frame[partner_id].drop_nulls()
    overlap = overlaps(names, [(np.arange(len(column)), column) for column in ids], "user")
    findings += [one for one in overlap if one.is_warning][:1]
    people = _people(own, partner, matches, columns)
    return VerticalPartnership(
        side(names[0], own, own_id, task, people[0]),
        side(names[1], partner, partner_id, partner_task, people[1]),
        matches,
        tuple(findings),
    )


def _people(own: Table, partner: Table, matches: Ints, columns: Columns) -> tuple[People, People]:
    """The column of people may be in either table, and reaches the other through the matches."""
    group, matched = columns.group, np.flatnonzero(matches != UNALIGNED)
    if group is None:
        return People(np.arange(len(own))), People(len(own) + np.arange(len(partner)))
    if group not in (everything := [*own.frame.columns, *partner.frame.columns]):
        raise unknown_choice(flag("group"), group, everything)
    holder = own if group in own.frame.columns else partner
    numbers = people_in(holder, group, columns.label).numbers
    other = numbers.max() + 1 + np.arange(len(partner if holder is own else own))
    if holder is own:
        other[matches[matched]] = numbers[matched]
        return People(numbers, group), People(other, group)
    other[matched] = numbers[matches[matched]]
    return People(other, group), People(numbers, group)


def _required_id(table: Table, name: str | None, option: str) -> str:
    column = id_column(table, name, option)
    if column is None:
        raise ColgameError(
            f"{table.name}: no column is called 'id'. Name the one to join on with {option}."
        )
    return column


def _matches(own: Table, own_id: str, partner: Table, partner_id: str) -> Ints:
    mine, theirs = own.frame[own_id], partner.frame[partner_id]
    rows = pl.DataFrame({"id": theirs}).with_row_index("row")
    found = pl.DataFrame({"id": mine}).join(rows, on="id", how="left", maintain_order="left")["row"]
    if found.null_count() == len(found):
        first, second = (ids.drop_nulls().head(3).to_list() for ids in (mine, theirs))
        raise ColgameError(
            f"{own.name} and {partner.name} have no ID in common: theirs begin {first} and "
            f"{second}. IDs are compared as text, so check the columns ({flag('id')}, "
            f"{flag('partner_id')}), letter case and leading zeros."
        )
    return found.cast(pl.Int64).fill_null(UNALIGNED).to_numpy()
