"""Who holds which rows and columns."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from colgame.common.arrays import Ints, Mask
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.checks.tables import table_findings
from colgame.data.people import People, people_in
from colgame.data.table import Table
from colgame.data.target import Target, read_target
from colgame.evaluation.metrics import RowMetric
from colgame.federated.vertical.problem import UNALIGNED, label_metric


@dataclass(frozen=True)
class Columns:
    """The columns that the user gave a role, by the options' names."""

    label: str
    positive: str | float | None = None
    id: str | None = None
    partner_label: str | None = None
    partner_id: str | None = None
    ignore: tuple[str, ...] = ()
    partner_positive: str | float | None = None
    group: str | None = None


@dataclass(frozen=True, eq=False)
class TableHolder:
    """One party. In a simulation ``table`` is the whole table, of which it holds ``held``.

    Both parties' ``people`` are in one numbering.
    """

    name: str
    table: Table
    columns: tuple[str, ...]
    task: Target | None
    held: Mask
    people: People


@dataclass(frozen=True, eq=False)
class VerticalPartnership:
    """``matches`` gives, for each row of ``own``, the partner's row with the same ID."""

    own: TableHolder
    partner: TableHolder
    matches: Ints
    findings: tuple[Finding, ...]

    @property
    def task(self) -> Target:
        assert self.own.task is not None
        return self.own.task

    @property
    def metric(self) -> RowMetric:
        return label_metric(binary=self.task.binary)

    @property
    def links(self) -> Ints:
        """The matches between rows that both parties really hold."""
        both = self.own.held & (self.matches != UNALIGNED) & self.partner.held[self.matches]
        return np.where(both, self.matches, UNALIGNED)

    @property
    def views(self) -> list["VerticalPartnership"]:
        """The partnership as each party with a task sees it: itself, and perhaps its mirror."""
        if self.partner.task is None:
            return [self]
        matched = np.flatnonzero(self.matches != UNALIGNED)
        matches = np.full(len(self.partner.table), UNALIGNED)
        matches[self.matches[matched]] = matched
        return [self, replace(self, own=self.partner, partner=self.own, matches=matches)]


def read_tasks(own: Table, partner: Table, columns: Columns) -> tuple[Target, Target | None]:
    task = _task(own, columns.label, "", columns.positive)
    if columns.partner_label is None:
        return task, None
    positive = columns.partner_positive
    if positive is None and columns.partner_label == columns.label:
        positive = columns.positive
    return task, _task(partner, columns.partner_label, "partner_", positive)


def label_findings(partnership: VerticalPartnership) -> tuple[Finding, ...]:
    """What was assumed about each label column; only once where both parties have the same."""
    own, partner = partnership.task, partnership.partner.task
    if partner is None or own.is_same_as(partner):
        return own.findings
    apart = Finding(
        "two-tasks",
        f"The parties' columns {own.column!r} have different positive classes, so they count as "
        "two tasks, and FedMix uses neither's labels for the other.",
    )
    return own.findings + partner.findings + (apart,) * (partner.column == own.column)


def data_findings(partnership: VerticalPartnership) -> list[Finding]:
    """The checks of each party's columns, against each label that they would help to predict."""
    findings = list(partnership.own.people.findings)
    for view in partnership.views:
        own, partner, labels = view.own, view.partner, view.task.values
        check = partial(table_findings, label=view.task.column)
        if own.table is partner.table:
            findings += check(own.table, own.columns + partner.columns, labels, own.people)
            continue
        matched = view.matches != UNALIGNED
        carried = np.full(len(partner.table), math.nan)
        carried[view.matches[matched]] = labels[matched]
        findings += check(own.table, own.columns, labels, own.people)
        findings += check(partner.table, partner.columns, carried, partner.people)
    return list(dict.fromkeys(findings))


def own_findings(table: Table, columns: Columns) -> list[Finding]:
    """The same checks for a table on its own."""
    task, _ = read_tasks(table, table, columns)
    people = people_in(table, columns.group, columns.label)
    inputs = [name for name in table.frame.columns if name != columns.group]
    return table_findings(table, inputs, task.values, people, label=columns.label)


def id_column(table: Table, name: str | None, option: str) -> str | None:
    """The column that ``option`` names, or else one called "id"."""
    if name is not None:
        return table.column(name, option).name
    return next((column for column in table.frame.columns if column.lower() == "id"), None)


def sorted_by_id(table: Table, column: str) -> Table:
    """The table in the order of its IDs, so that the order of a file changes no result."""
    ids = table.frame[column].drop_nulls()
    repeated = ids.filter(ids.is_duplicated())
    if len(repeated):
        raise ColgameError(
            f"{table.name}, column {column!r}: duplicate IDs, {repeated.n_unique():,} in all, "
            f"such as {repeated[0]!r}. Keep one row for each user, or name another column with "
            f"{flag('id')}. In a single table, {flag('group', column)} keeps each user's rows "
            "together. For many ratings a user, see `colgame compare`."
        )
    findings = table.findings
    if missing := len(table) - len(ids):
        unmatched = f"{table.name}: {missing:,} rows have no ID, so they match nobody."
        findings += (Finding("missing-ids", unmatched),)
    return replace(table, frame=table.frame.sort(column, maintain_order=True), findings=findings)


def _task(table: Table, column: str, prefix: str, positive: str | float | None) -> Target:
    option = flag(f"{prefix}label")
    known = table.column(column, option).is_not_null()
    if not known.any():
        raise ColgameError(f"{table.name}, column {column!r}: it is empty. Name another {option}.")
    target = read_target(replace(table, frame=table.frame.filter(known)), column, positive, prefix)
    values = np.full(len(table), math.nan)
    values[known.to_numpy()] = target.values
    return replace(target, values=values)
