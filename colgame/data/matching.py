"""What parties have in common: IDs, numbered alike or kept apart, and whole ratings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset

MOST_PARTIES = 64
_SAMPLES = 3
_FEWEST_TWINS = 20

# For each party, its rows' numbers and the IDs that they point into.
IdColumns = Sequence[tuple[Ints, pl.Series]]


def sides_of(data: Sequence[Dataset], by: str) -> tuple[IdColumns, IdColumns]:
    """What each party has to itself, and what the parties have in common."""
    users = [(one.users, one.user_ids) for one in data]
    items = [(one.items, one.item_ids) for one in data]
    return (users, items) if by == "users" else (items, users)


def distinct_names(data: Sequence[Dataset]) -> tuple[str, ...]:
    names = tuple(one.name for one in data)
    if len(set(names)) == len(names):
        return names
    return tuple(f"{name} ({number + 1})" for number, name in enumerate(names))


def by_party_column(data: Dataset) -> list[Dataset]:
    """Each party's rows. A scale that the values merely showed is each party's own."""
    if not 2 <= len(data.party_ids) <= MOST_PARTIES:
        raise ColgameError(
            f"{data.name}: the party column names {len(data.party_ids):,} parties. Choose a "
            f"column with 2 to {MOST_PARTIES} values."
        )
    is_shown = data.feedback == "ratings" and data.scale == _ends(data.values)
    parts = (data.subset(np.asarray(data.parties) == n) for n in range(len(data.party_ids)))
    return [
        replace(
            part,
            name=name,
            scale=_ends(part.values) if is_shown else data.scale,
            parties=None,
            party_ids=(),
        )
        for name, part in zip(data.party_ids, parts, strict=True)
    ]


def _ends(values: Floats) -> tuple[float, float]:
    return float(str(values.min())), float(str(values.max()))


def common_numbering(columns: IdColumns) -> tuple[NDArray[np.int32], int]:
    """One numbering in which equal IDs have equal numbers, and how many numbers it has."""
    everything = pl.concat([ids for _, ids in columns]).unique().sort()
    numbers = np.concatenate(
        [everything.search_sorted(ids).to_numpy().astype(np.int32)[rows] for rows, ids in columns]
    )
    return numbers, len(everything)


def overlaps(
    names: Sequence[str], columns: IdColumns, noun: str, *, refuse: bool = True
) -> list[Finding]:
    """How many of its IDs each party shares. Sharing none is an error, or a serious finding."""
    used = [ids.gather(np.flatnonzero(np.bincount(rows))) for rows, ids in columns]
    notes = []
    for party, own in enumerate(used):
        others = [ids for other, ids in enumerate(used) if other != party]
        partner = names[1 - party] if len(names) == 2 else "the other parties"
        notes.append(_overlap(names[party], own, partner, pl.concat(others).unique().sort(), noun))
        if refuse and notes[-1].severity == "serious":
            raise ColgameError(notes[-1].text)
    return notes[:1] if len(names) == 2 and notes[0].severity == "serious" else notes


def keep_apart(columns: Sequence[Ints]) -> tuple[NDArray[np.int32], int]:
    """One numbering in which no two parties share a number, and how many numbers it has."""
    renumbered, count = [], 0
    for rows in columns:
        ranks = np.cumsum(np.bincount(rows) > 0, dtype=np.int32)
        renumbered.append(ranks[rows] + (count - 1))
        count += int(ranks[-1])
    return np.concatenate(renumbered), count


def find_twins(data: Sequence[Dataset]) -> Ints | None:
    """For each row of all parties, the first row with the same user ID, item ID and value.

    Held out at one party and trained on at another, such a rating would give the answer away.
    None where they are no more than chance: files that both count their users from 1 have many
    pairs in common, but agree on their values only by luck.
    """
    users, user_count = common_numbering([(one.users, one.user_ids) for one in data])
    items, item_count = common_numbering([(one.items, one.item_ids) for one in data])
    if user_count == sum(len(one.user_ids) for one in data):
        return None
    pairs = users.astype(np.int64) * item_count + items
    is_rated = data[0].feedback == "ratings"
    values = np.concatenate([one.values for one in data]) if is_rated else np.zeros(len(pairs))
    order = np.lexsort((values, pairs))
    same_pair = np.diff(pairs[order]) == 0
    same_rating = same_pair & (np.diff(values[order]) == 0)
    if is_rated:
        by_chance = same_pair.sum() * (1 + _luck(values)) / 2
    else:
        by_chance = 2 * _pairs_among_strangers(pairs, [len(one) for one in data], item_count)
    if same_rating.sum() < max(_FEWEST_TWINS, by_chance):
        return None
    starts = np.append(True, ~same_rating)
    twins = np.empty(len(order), np.int32)
    twins[order] = order[starts][np.cumsum(starts) - 1]
    return twins


def _pairs_among_strangers(pairs: Ints, sizes: Sequence[int], item_count: int) -> int:
    """How many pairs coincide once each party's users are moved on by a different step."""
    moved = np.sort(pairs + np.repeat(np.arange(len(sizes)), sizes) * item_count)
    return int(np.sum(np.diff(moved) == 0))


def _luck(values: Floats) -> float:
    """How often two ratings drawn at random are equal."""
    return float(np.sum((np.unique_counts(values).counts / len(values)) ** 2))


def _overlap(name: str, own: pl.Series, partner: str, theirs: pl.Series, noun: str) -> Finding:
    shared = int(own.is_in(theirs.implode()).sum())
    loosely = int(_loose(own).is_in(_loose(theirs).implode()).sum())
    spelling = ""
    if loosely > 1.2 * shared:
        spelling = (
            f" {loosely:,} would match but for leading zeros, letter case or a trailing '.0': IDs "
            "are compared as text, so '007' is not '7'. Write them alike in all files."
        )
    if not shared:
        mapping = f", match them with {flag('item_map')}" * (noun == "item")
        remedy = (
            f"Use one catalogue's {noun} IDs in all files{mapping}, or check the columns and "
            f"{flag('by')}."
        )
        message = (
            f"No {noun} ID is common to {name} ({_samples(own)}) and {partner} "
            f"({_samples(theirs)}).{spelling}"
        )
        return Finding(f"{noun}-mismatch", message, "serious", "" if spelling else remedy)
    overlap = (
        f"{name} shares {shared:,} of its {len(own):,} {noun}s ({shared / len(own):.0%}) with "
        f"{partner}."
    )
    if spelling:
        return Finding(f"{noun}-mismatch", overlap + spelling, "warning")
    return Finding(f"{noun}-overlap", overlap)


def _loose(ids: pl.Series) -> pl.Series:
    return ids.str.to_lowercase().str.strip_suffix(".0").str.strip_chars_start("0")


def _samples(ids: pl.Series) -> str:
    return ", ".join(repr(one) for one in ids.head(_SAMPLES)) + ", ..."
