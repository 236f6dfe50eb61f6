"""A table cut into parties, and the rows that a group of them trains and tests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import Names, whole_number
from colgame.common.streams import stream
from colgame.data.checks.tables import table_findings
from colgame.data.features import RARE, Features, encode_features, encoding_findings
from colgame.data.people import People, people_in
from colgame.data.read_table import read_table
from colgame.data.table import Table
from colgame.data.target import Target, input_columns, name_list, read_target
from colgame.evaluation.metrics import BRIER, RMSE, RowMetric

TEST_FOLDS = 5
FEWEST_ROWS = 10
FEWEST_TRAINING_ROWS = 3
_MOST_PARTIES = 500
_MOST_NAMED = 10
_MOST_VALUES = 100  # of one category, since each becomes a dense column


@dataclass(frozen=True, eq=False)
class TableParties:
    """Who holds which rows.

    Attributes:
        rows: Each party's rows of the table, by name.
        train_rows: The most rows that a party may train on.
    """

    table: Table
    columns: tuple[str, ...]
    target: Target
    rows: dict[str, Ints]
    train_rows: int | None
    findings: tuple[Finding, ...]
    people: People

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.rows)

    @property
    def metric(self) -> RowMetric:
        return BRIER if self.target.binary else RMSE


@dataclass(frozen=True, eq=False)
class OwnedRows:
    """Rows of a group, with each row's owner as a position in the group, and its person."""

    inputs: Floats
    labels: Floats
    owners: Ints
    people: People


@dataclass(frozen=True, eq=False)
class PartyGroup:
    """What some parties have in one repeat. Inputs have a mean squared length of 1."""

    train: OwnedRows
    test: OwnedRows
    size: int
    classes: bool
    metric: RowMetric
    seed: int


def read_parties(
    table: Any,
    *,
    party_column: str,
    label: str = "label",
    positive: str | float | None = None,
    ignore: Names = (),
    group: str | None = None,
    parties: Names = (),
    train_rows: int | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> TableParties:
    """Read and check a table; the options are those of ``multitask``."""
    if train_rows is not None:
        train_rows = whole_number(flag("train_rows"), train_rows, least=FEWEST_TRAINING_ROWS)
    data = read_table(table, header=header, encoding=encoding)
    if party_column == label:
        raise ColgameError(
            f"{flag('party_column')}: {label!r} is also the label. Name another column."
        )
    rows, findings = _rows_by_party(data, party_column, name_list(parties))
    target = read_target(data, label, positive)
    findings += target.findings
    people = people_in(data, group, label)
    for name, own in rows.items():
        people.require(own, TEST_FOLDS, f"party {name!r}")
    columns = input_columns(data, [label, party_column, group], ignore)
    findings += encoding_findings(data, encode_features(data, columns, np.arange(len(data))))
    held = np.isin(np.arange(len(data)), np.concatenate([*rows.values()]))
    labels = np.where(held, target.values, np.nan)
    findings += table_findings(data, columns, labels, people, label=label, roles=[party_column])
    found = (*data.findings, *people.findings, *findings)
    return TableParties(data, columns, target, rows, train_rows, found, people)


def split_party(parties: TableParties, name: str, repeat: int, seed: int) -> tuple[Ints, Ints]:
    """Training and test rows. Each five repeats test every row once, classes in proportion.

    Any first part of the training rows keeps those proportions too.
    """
    generator = stream(seed, "multitask split", name, repeat // TEST_FOLDS)
    rows = generator.permutation(parties.rows[name])
    classes = parties.target.values if parties.target.positive else np.zeros(len(parties.table))
    rows = rows[np.argsort(classes[rows], kind="stable")]
    tested = np.arange(len(rows)) % TEST_FOLDS == repeat % TEST_FOLDS
    if parties.people.column:
        tested = _folds_of_people(parties, repeat, seed)[rows] == repeat % TEST_FOLDS
        if not tested.any() or (~tested).sum() < FEWEST_TRAINING_ROWS:
            raise ColgameError(
                f"{flag('group', parties.people.column)}: party {name!r} has too few people of "
                f"its own to fill {TEST_FOLDS} folds. Leave it out of {flag('parties')}."
            )
    generator = stream(seed, "multitask order", name, repeat)
    train = generator.permutation(rows[~tested])
    places = np.empty(len(train))
    for value in np.unique(classes[train]):
        members = classes[train] == value
        places[members] = (np.arange(members.sum()) + generator.random()) / members.sum()
    return train[np.argsort(places)][: parties.train_rows], rows[tested]


def _folds_of_people(parties: TableParties, repeat: int, seed: int) -> Ints:
    """Each row's fold. It is the same at every party, since a person may be at several."""
    people, labels = parties.people, parties.target.values
    classes = people.classes(labels) if parties.target.positive else np.zeros(len(labels))
    generator = stream(seed, "multitask people", repeat // TEST_FOLDS)
    shuffled = (generator.permutation(rows) for rows in sorted(parties.rows.values(), key=len))
    order = np.concatenate([rows[np.argsort(classes[rows], kind="stable")] for rows in shuffled])
    return people.folds(order, TEST_FOLDS)


def form_group(
    parties: TableParties, members: Sequence[str], levels: Sequence[float], repeat: int, seed: int
) -> PartyGroup:
    """The members' rows, each having suppressed its level's share of its training rows.

    Encoding learns from the training rows that remain, and from no other party's.
    """
    trains, tests = [], []
    for name, level in zip(members, levels, strict=True):
        train, test = split_party(parties, name, repeat, seed)
        trains.append(train[: max(FEWEST_TRAINING_ROWS, round((1 - level) * len(train)))])
        tests.append(test)
    rows, count = np.concatenate([*trains, *tests]), sum(map(len, trains))
    own = Table(parties.table.name, parties.table.frame[rows])
    least = max(2, count // _MOST_VALUES)
    inputs = _dense(encode_features(own, parties.columns, np.arange(count), min_count=least))
    inputs -= inputs[:count].mean(axis=0)
    inputs /= np.sqrt(np.square(inputs[:count]).sum() / count) or 1.0
    labels = parties.target.values[rows]
    training, testing = (
        OwnedRows(
            inputs[part],
            labels[part],
            np.repeat(range(len(held)), list(map(len, held))),
            People(parties.people.numbers[rows[part]]),
        )
        for part, held in ((slice(count), trains), (slice(count, None), tests))
    )
    group_seed = int(stream(seed, "multitask group", repeat).integers(2**62))
    classes = parties.target.binary
    return PartyGroup(training, testing, len(members), classes, parties.metric, group_seed)


def _dense(features: Features) -> Floats:
    indicators = (
        codes[:, None] == np.arange(RARE + 1, size)
        for codes, size in zip(features.codes.T, features.sizes, strict=True)
    )
    return np.hstack([features.numbers, *indicators], dtype=float)


def _rows_by_party(
    table: Table, column: str, chosen: tuple[str, ...]
) -> tuple[dict[str, Ints], list[Finding]]:
    cells, place = table.column(column, flag("party_column")), f"{table.name}, column {column!r}"
    held = cells.rename("party").to_frame().with_row_index("row").drop_nulls()
    grouped = held.group_by("party", maintain_order=True).agg("row")
    rows = {name: np.array(own) for name, own in grouped.iter_rows()}
    dropped = Finding("rows-dropped", f"Rows left out for having no party: {cells.null_count():,}.")
    findings = [dropped] * cells.has_nulls()
    for name in chosen:
        if name not in rows:
            raise unknown_choice(f"{place}, {flag('parties')}", name, list(rows)[:_MOST_PARTIES])
        if len(rows[name]) < FEWEST_ROWS:
            raise ColgameError(
                f"{place}: party {name!r} has {len(rows[name])} of the {FEWEST_ROWS} rows it "
                f"needs. Leave it out of {flag('parties')}."
            )
    kept = {name: rows[name] for name in chosen or rows if len(rows[name]) >= FEWEST_ROWS}
    if not 2 <= len(kept) <= _MOST_PARTIES:
        raise ColgameError(
            f"{place}: 2 to {_MOST_PARTIES} parties of at least {FEWEST_ROWS} rows are needed, "
            f"found {len(kept):,}. Check {flag('party_column')} and {flag('parties')}."
        )
    if not chosen and (small := [name for name in rows if name not in kept]):
        more = f" and {len(small) - _MOST_NAMED:,} more" if len(small) > _MOST_NAMED else ""
        named = ", ".join(map(repr, small[:_MOST_NAMED]))
        message = f"Parties left out for having fewer than {FEWEST_ROWS} rows: {named}{more}."
        findings.append(Finding("parties-dropped", message))
    return kept, findings
