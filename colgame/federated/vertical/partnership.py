"""Who holds which rows and columns: two tables joined on their IDs, or one that is dealt out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.checks.tables import table_findings
from colgame.data.matching import overlaps
from colgame.data.people import People, people_in
from colgame.data.table import Table
from colgame.data.target import Target, input_columns, read_target
from colgame.evaluation.metrics import RowMetric
from colgame.federated.vertical.problem import UNALIGNED, label_metric

_PARTNER_ONLY_SHARE = 0.2  # of the rows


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


def _read_tasks(own: Table, partner: Table, columns: Columns) -> tuple[Target, Target | None]:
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
    task, _ = _read_tasks(table, table, columns)
    people = people_in(table, columns.group, columns.label)
    inputs = [name for name in table.frame.columns if name != columns.group]
    return table_findings(table, inputs, task.values, people, label=columns.label)


def _id_column(table: Table, name: str | None, option: str) -> str | None:
    """The column that ``option`` names, or else one called "id"."""
    if name is not None:
        return table.column(name, option).name
    return next((column for column in table.frame.columns if column.lower() == "id"), None)


def _sorted_by_id(table: Table, column: str) -> Table:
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
    key = _id_column(table, columns.id, flag("id"))
    if key and key != columns.group:
        table = _sorted_by_id(table, key)
    task, partner_task = _read_tasks(table, table, columns)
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


def join_tables(own: Table, partner: Table, columns: Columns) -> VerticalPartnership:
    """A label column is never a feature, in either table: it would give the answer away."""
    own_id = _required_id(own, columns.id, flag("id"))
    partner_option = flag("partner_id") if columns.partner_id else flag("id")
    partner_id = _required_id(partner, columns.partner_id or columns.id, partner_option)
    own, partner = _sorted_by_id(own, own_id), _sorted_by_id(partner, partner_id)
    task, partner_task = _read_tasks(own, partner, columns)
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
    column = _id_column(table, name, option)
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
