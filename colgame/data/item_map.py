"""A table that says which item IDs of two parties mean the same item."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.reading.canonical import canonical
from colgame.data.reading.sheet import LINE, Notes
from colgame.data.reading.sources import name_of, open_sheet
from colgame.data.reading.values import as_ids

# Pandas' row numbers, and words about an item.
_ASIDE = re.compile(r"(?i)^c1$|(name|title|description|bezeichnung|note|remark|comment)s?$")
_APART = "\x1f"  # marks an ID that the map leaves out, so that it equals none of the other party's


@dataclass(frozen=True, eq=False)
class ItemMap:
    """Each row of ``entries`` is one item, under the ID that each column's party has for it.

    Attributes:
        heading: What was taken for column names. It is an entry after all if it holds a known ID.
    """

    name: str
    entries: pl.DataFrame = field(repr=False)
    heading: tuple[str, ...] = ()

    def between(self, target: int, source: int) -> Self:
        """The two columns that lead from the IDs in ``source`` to those in ``target``."""
        entries = self.entries.select(target=pl.nth(target), source=pl.nth(source))
        heading = self.heading and (self.heading[target], self.heading[source])
        return replace(self, entries=entries, heading=heading)


@dataclass(frozen=True, eq=False)
class Translation:
    """For each of a party's item IDs the other party's, or null; and what did not fit.

    Attributes:
        unused: Entries with an item that one of the parties lacks.
        merged: Items that became one with another, since they map to the same item.
        ambiguous: Items that map to several, of which the first in sorted order was taken.
    """

    ids: pl.Series = field(repr=False)
    entries: int
    unused: int
    merged: int
    ambiguous: int

    @property
    def matched(self) -> int:
        return self.ids.count()

    def finding(self, map_name: str, party: str) -> Finding:
        message = (
            f"{map_name} matches {self.matched:,} of the {len(self.ids):,} items of {party}; "
            f"unmatched items, which count as its own: {self.ids.null_count():,}. Of "
            f"{self.entries:,} entries, unmatched: {self.unused:,}; many-to-one, merged: "
            f"{self.merged:,}; one-to-many, first match taken: {self.ambiguous:,}."
        )
        return Finding("item-map", message)


def read_item_map(source: Any, *, encoding: str | None = None) -> ItemMap:
    """A file, frame or array with a column for each party; or a dict from ID to ID."""
    if isinstance(source, Mapping) and all(np.ndim(one) == 0 for one in source.values()):
        source = {"keys": list(map(str, source)), "values": list(map(str, source.values()))}
    with open_sheet(source, None, encoding) as sheet:
        frame = pl.concat(sheet.batches).drop(LINE)
    entries = pl.DataFrame([ids for ids in map(as_ids, frame) if ids.count()])
    asides = [name for name in entries.columns if sheet.named and _ASIDE.search(name)]
    if entries.width - len(asides) >= 2:
        entries = entries.drop(asides)
    if entries.width < 2:
        raise sheet.error(
            f"{flag('item_map')} needs two columns, the first party's item IDs and "
            f"the second's, but found {entries.width}. Check the separator."
        )
    return ItemMap(name_of(source, sheet), entries, tuple(entries.columns) * sheet.named)


def translate(item_map: ItemMap, ids: pl.Series, known: pl.Series) -> Translation:
    """``ids``, which are in the map's second column, as the IDs ``known`` of its first.

    >>> pairs = read_item_map({"ours": ["a", "b", "b"], "theirs": ["1", "2", "3"]})
    >>> found = translate(pairs, pl.Series(["1", "2", "3", "4"]), pl.Series(["a", "b"]))
    >>> found.ids.to_list(), found.merged
    (['a', 'b', 'b', None], 1)
    """
    pairs = item_map.between(0, 1).entries
    if (first := item_map.heading[:2]) and (first[0] in known or first[1] in ids):
        pairs = pairs.vstack(pl.DataFrame([first], pairs.schema, orient="row"))
    pairs = pairs.unique()
    entries, unknown = pairs.height, pairs["target"].filter(~pairs["target"].is_in(known.implode()))
    for side, found in (
        ("source", _matches(pairs["source"], ids)),
        ("target", _matches(unknown, known)),
    ):
        pairs = pairs.join(found, side, "left").with_columns(pl.coalesce("ID", side).alias(side))
        pairs = pairs.drop("ID")
    usable = pairs.filter(
        pl.col("target").is_in(known.implode()), pl.col("source").is_in(ids.implode())
    )
    chosen = usable.group_by("source").agg(pl.col("target").min(), choices=pl.len())
    return Translation(
        ids.replace_strict(
            chosen["source"], chosen["target"], default=None, return_dtype=pl.String
        ),
        entries=entries,
        unused=pairs.height - usable.height,
        merged=chosen.height - chosen["target"].n_unique(),
        ambiguous=int((chosen["choices"] > 1).sum()),
    )


def _matches(listed: pl.Series, ids: pl.Series) -> pl.DataFrame:
    """Each ID beside the entry that it equals, or else equals but for leading zeros.

    Spreadsheets drop those. No ID's match depends on the other ``ids``.
    """
    key = pl.first().str.replace(r"^0+(\d+)$", "$1")
    entries = listed.drop_nulls().unique().to_frame().with_columns(key=key)
    found = ids.drop_nulls().unique().to_frame("ID").with_columns(key=key).join(entries, "key")
    is_only = pl.len().over("ID") == 1
    return found.filter(is_only | (pl.col("ID") == pl.col(listed.name))).drop("key")


def with_items(ratings: Dataset, ids: pl.Series) -> Dataset:
    """``ratings`` with a new ID for each item. An item with none matches nobody else's."""
    texts = ids.fill_null(_APART + ratings.name + _APART + ratings.item_ids)
    numbers = (texts.rank("dense").to_numpy() - 1).astype(np.int32)
    renamed = replace(ratings, items=numbers[ratings.items], item_ids=texts.unique().sort())
    notes = Notes()
    ordered = canonical(renamed, notes)
    return replace(ordered, findings=(*ratings.findings, *notes.findings()))
