"""Columns that make a model look better than it is: they give away the label, or the person."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.findings import Finding, Severity
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.people import People, person_numbers
from colgame.data.table import Table

_PERSON = re.compile(
    r"patient|person|user|customer|client|member|subject|account|student|employee|household|"
    r"participant|(^|[\W_])(\w?id|mrn|ssn|nbr|key|e?-?mail|name)$|(?-i:[a-z]I[dD]$)",
    re.IGNORECASE,
)
_MOST_ROWS = 50_000
_FOLDS = 5
_FEWEST_ROWS = 30
_FEWEST_OF_A_CLASS = 8
_FEW_VALUES = 10
_MOST_ROWS_A_PERSON = 50  # with more, an unnamed column is rather a category
_LARGEST_PERSON = 0.2  # of all rows; a commoner value is a placeholder
_MOST_NAMED = 3
# Shares of the label's variance that one column explains on rows it has not seen.
_LEAKS_BY_FEW_VALUES, _LEAKS_CLASSES, _LEAKS_NUMBERS = 0.75, 0.9, 0.97
# Shares that lie between people, for a column named like an ID and for any other.
_CLUSTERED_IF_NAMED, _CLUSTERED = 0.3, 0.75


@dataclass(frozen=True, eq=False)
class _Column:
    """``keys`` are equal for equal cells, and follow the order of ``numbers`` if it has any."""

    name: str
    keys: Ints
    numbers: Floats | None
    is_filled: Mask

    @property
    def distinct(self) -> int:
        return int(self.keys.max()) + 1


def table_findings(
    table: Table,
    columns: Sequence[str],
    labels: Floats,
    people: People,
    *,
    label: str,
    roles: Collection[str] = (),
) -> list[Finding]:
    """``label-leak`` for the features ``columns``, and ``repeated-entity`` for any column.

    Args:
        labels: One for each row of ``table``, NaN where unknown.
        roles: Columns that are known to be no person's ID, such as that of the party.
    """
    rows = _sampled(np.flatnonzero(~np.isnan(labels)), people)
    truth, persons = labels[rows], people.numbers[rows]
    if not _can_tell(truth):
        return []
    sample = Table(table.name, table.frame[rows])
    read = [_column(sample, name) for name in table.frame.columns if name not in (label, *roles)]
    found = []
    if people.column is None and (person := _person_column(read, truth)):
        found.append(_repeated(table, person.name, label, is_input=person.name in columns))
        persons = person_numbers(sample.frame[person.name])
    folds = stream(0, "leak folds").permutation(persons.max() + 1)[persons] % _FOLDS
    is_one_of_many = label in sample.frame.columns and _is_one_of_many(sample, label, truth)
    ranks = pl.Series(truth).rank().to_numpy()  # or a few huge labels would hide the rest
    leaks = {
        one.name: share
        for one in read
        if one.name in columns
        and (share := _explained(one, ranks, folds)) >= _least_leak(one, truth, is_one_of_many)
    }
    return [*found, _leak(table, leaks, label)] if leaks else found


def _sampled(rows: Ints, people: People) -> Ints:
    if len(rows) <= _MOST_ROWS:
        return rows
    places = stream(0, "checked rows").random(people.numbers.max() + 1)[people.numbers[rows]]
    return rows[places < _MOST_ROWS / len(rows)]


def _can_tell(truth: Floats) -> bool:
    """Whether there are rows enough, and enough of them apart from the commonest label."""
    if len(truth) < _FEWEST_ROWS:
        return False
    return bool(len(truth) - np.unique_counts(truth).counts.max() >= _FEWEST_OF_A_CLASS)


def _column(table: Table, name: str) -> _Column:
    numbers, cells = table.numbers(name), table.frame[name]
    ranks = (cells if numbers is None else pl.Series(numbers, nan_to_null=True)).rank("dense")
    keys = ranks.cast(pl.Int64).fill_null(0).to_numpy()
    return _Column(name, keys - keys.min(), numbers, cells.is_not_null().to_numpy())


def _is_one_of_many(table: Table, label: str, truth: Floats) -> bool:
    return table.frame[label].str.strip_suffix(".").n_unique() > len(np.unique(truth))


def _least_leak(column: _Column, truth: Floats, is_one_of_many: bool) -> float:
    if len(np.unique(truth)) > 2:
        return _LEAKS_NUMBERS
    if column.distinct <= _FEW_VALUES or column.numbers is None:
        return _LEAKS_BY_FEW_VALUES
    # One class of many may well stand apart on an honest measurement, as lying down does.
    return np.inf if is_one_of_many else _LEAKS_CLASSES


def _explained(column: _Column, truth: Floats, folds: Ints) -> float:
    """The share of variance explained out of fold, by the mean label of the same value.

    A number that training lacks takes the nearest one's mean. Such a text takes the mean of
    those that training has only once.
    """
    guesses = np.empty(len(truth))
    for fold in range(_FOLDS):
        tested = folds == fold
        keys, seen, asked = column.keys[~tested], truth[~tested], column.keys[tested]
        if not len(seen):
            return 0.0
        counts = np.bincount(keys, minlength=column.distinct)
        means = np.bincount(keys, seen, column.distinct) / np.maximum(counts, 1)
        if column.numbers is None:
            single = counts[keys] == 1
            means[counts == 0] = seen[single].mean() if single.any() else seen.mean()
        else:
            known = np.flatnonzero(counts)
            asked = known[np.searchsorted((known[1:] + known[:-1]) / 2, asked)]
        guesses[tested] = means[asked]
    return float(1 - np.mean((truth - guesses) ** 2) / truth.var())


def _person_column(columns: Sequence[_Column], truth: Floats) -> _Column | None:
    """The column whose recurring values best carry the label, for no reason but being the same."""
    ranked = [
        (is_named, round(share, 1), one.distinct, place)
        for place, one in enumerate(columns)
        for is_named in [bool(_PERSON.search(one.name))]
        if (share := _clustering(one, truth)) >= (_CLUSTERED_IF_NAMED if is_named else _CLUSTERED)
        and (is_named or _may_be_person(one, truth))
    ]
    return columns[max(ranked)[-1]] if ranked else None


def _clustering(column: _Column, truth: Floats) -> float:
    """The intraclass correlation among rows whose value recurs; 0 where those are few."""
    keys, truth = column.keys[column.is_filled], truth[column.is_filled]
    sizes = np.bincount(keys)[keys]
    recurs = (sizes > 1) & (sizes <= _LARGEST_PERSON * len(keys))
    keys, truth = np.unique_inverse(keys[recurs]).inverse_indices, truth[recurs]
    counts = np.bincount(keys)
    freedom = len(keys) - len(counts)
    if len(counts) <= _FEW_VALUES or freedom < _FEWEST_ROWS or not _can_tell(truth):
        return 0.0
    within = np.sum((truth - (np.bincount(keys, truth) / counts)[keys]) ** 2) / freedom
    share = float(1 - within / truth.var())
    return share if share > 4 / np.sqrt(freedom) else 0.0


def _may_be_person(column: _Column, truth: Floats) -> bool:
    """Whether values repeat like people do, unlike a large category or a smooth quantity."""
    counts = np.bincount(column.keys)
    if np.mean(counts[column.keys] > 1) < 0.3 or counts.mean() > _MOST_ROWS_A_PERSON:
        return False
    if column.numbers is None:
        return True
    means = np.bincount(column.keys, truth) / counts
    return bool(np.mean(np.diff(means) ** 2) > means.var())


def _repeated(table: Table, name: str, label: str, *, is_input: bool) -> Finding:
    cells = table.frame[name].drop_nulls()
    is_named = bool(_PERSON.search(name))
    message = (
        f"{table.name}: {name!r} seems to name people: {cells.n_unique():,} on {len(cells):,} "
        f"rows, whose {label!r} is much the same within each. A model that recognises them looks "
        "good, and fails on new people."
    )
    remedy = f"Pass {flag('group', name)} to keep each on one side of every split."
    if is_input and not is_named:
        remedy += f" If it follows from the label, pass {flag('ignore', name)}."
    severity: Severity = "serious" if is_input or is_named else "warning"
    return Finding("repeated-entity", message, severity, remedy)


def _leak(table: Table, shares: dict[str, float], label: str) -> Finding:
    names = sorted(shares, key=lambda name: -shares[name])
    shown = ", ".join(f"{name!r} ({shares[name]:.0%})" for name in names[:_MOST_NAMED])
    leaking = ",".join(names)
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    message = (
        f"{table.name}: one column alone gives away {label!r}, explaining nearly all its "
        f"variance: {shown}{more}."
    )
    remedy = f"If it is only known once the label is, pass {flag('ignore', leaking)}."
    return Finding("label-leak", message, "serious", remedy)
