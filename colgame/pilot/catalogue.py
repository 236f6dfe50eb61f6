"""From a site's data, catalogue and item map to what its folder keeps."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.holdout import choose_holdout
from colgame.data.item_map import ItemMap, translate
from colgame.data.reading.names import named_as
from colgame.data.reading.sheet import LINE
from colgame.data.reading.sources import open_sheet
from colgame.data.reading.values import as_ids
from colgame.data.trial import Rows
from colgame.pilot.site_data import SiteData, positions_in

_FEW_ROWS = 0.5
_OWN_FIRST = "Your own IDs go in a map's first column."


@dataclass(frozen=True)
class Reading:
    """How a site's data is read, kept for its refreshes. ``entries`` are those of an item map."""

    options: dict[str, Any]
    catalogue: list[str] | None
    entries: dict[str, list[str | None]] | None = None
    heading: tuple[str, ...] = ()

    def with_map(self, item_map: ItemMap) -> "Reading":
        entries = item_map.entries.to_dict(as_series=False)
        return replace(self, entries=entries, heading=item_map.heading)

    @property
    def item_map(self) -> ItemMap | None:
        if self.entries is None:
            return None
        schema = dict.fromkeys(self.entries, pl.String)
        return ItemMap("the item map", pl.DataFrame(self.entries, schema), self.heading)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A site's data, beside its ``catalogue``: the shared IDs that were declared public."""

    site_data: SiteData
    catalogue: list[str] | None
    findings: tuple[Finding, ...]


def excluded_items(source: Any) -> list[str]:
    """The IDs in a list, or in a table's column of items, with any heading."""
    if isinstance(source, list | set | pl.Series) or np.ndim(source) == 1:
        return plain_ids([str(one) for one in source]).to_list()
    with open_sheet(source, False, None, "list") as sheet:
        table = pl.concat(sheet.batches).drop(LINE)
    headings = {str(one.first()): one.name for one in table} | {one: one for one in table.columns}
    named = [headings[one] for one in named_as([*headings], "item", "code", "name")]
    return plain_ids(as_ids(table[[*named, *table.columns][0]]).drop_nulls()).to_list()


def prepare(data: Dataset, catalogue: list[str] | None, item_map: ItemMap | None) -> Prepared:
    """Give each item the ID under which it may cross, if any. No other item has a say in that.

    The map leads from its first column to its second. A catalogue is taken to be in the site's
    own IDs, unless the map has more of them as the partner's.
    """
    catalogue = None if catalogue is None else sorted({*plain_ids(catalogue)})
    oriented = None if item_map is None else _towards_partner(item_map)
    is_own = catalogue is not None and (oriented is None or _is_own(catalogue, oriented))
    unsold = {*catalogue} - {*plain_ids(data.item_ids)} if catalogue and is_own else ()
    ids = sorted({*data.item_ids, *unsold})
    own = shared = plain_ids(ids)
    findings = []
    if oriented is not None:
        translation = translate(oriented, own, oriented.entries["target"].drop_nulls())
        shared, findings = translation.ids, [translation.finding(oriented.name, data.name)]
        findings += _if_reversed(oriented, plain_ids(data.item_ids))
    if catalogue is not None:
        is_listed = (own if is_own else shared).is_in(catalogue).fill_null(False)
        shared = pl.select(pl.when(is_listed).then(shared)).to_series()
        findings += [] if unsold or not is_own else _if_from_the_log(data, catalogue)
        catalogue = sorted(set(shared.drop_nulls())) if is_own else catalogue
    items = positions_in(ids, data.item_ids)[data.items]
    is_log, item_ids = data.feedback == "events", pl.Series(ids, dtype=pl.String)
    rows = Rows(data.users, items, data.values, data.times if is_log else None)
    holdout = choose_holdout([replace(data, parties=None)]).kind
    history = data.history if data.history and np.ptp(data.history.values) else None
    baskets = data.baskets if holdout == "baskets" else None
    site_data = SiteData(rows, data.user_ids, item_ids, shared, holdout, baskets, history)
    return Prepared(site_data, catalogue, (*findings, *_coverage(site_data, data, item_map)))


def plain_ids(ids: pl.Series | list[str]) -> pl.Series:
    """7.0 as 7. The reader does that only if all IDs end so, which one customer can change."""
    return pl.Series(ids, dtype=pl.String).str.replace(r"^(\d+)\.0+$", "$1")


def _towards_partner(item_map: ItemMap) -> ItemMap:
    oriented = item_map.between(1, 0)
    return replace(
        oriented, entries=oriented.entries.with_columns(*map(plain_ids, oriented.entries))
    )


def _if_reversed(oriented: ItemMap, own: pl.Series) -> list[Finding]:
    first, second = (own.is_in(oriented.entries[n].implode()).sum() for n in ("source", "target"))
    message = f"the second column of {oriented.name} has most of your item IDs."
    return [Finding("map-reversed", message, "warning", _OWN_FIRST)] if second > 2 * first else []


def _if_from_the_log(data: Dataset, catalogue: list[str]) -> list[Finding]:
    """For a catalogue with no item that nobody bought."""
    lone = plain_ids(data.item_ids).filter(
        np.bincount(data.items, minlength=len(data.item_ids)) == 1
    )
    if not (count := lone.is_in(catalogue).sum()):
        return []
    message = (
        f"the catalogue seems to be made from the log, and the card shows it. Items on it that "
        f"only one person has, and that may give that person away: {count:,}."
    )
    remedy = f"Mail this card only if they are public anyway. Else leave {flag('catalogue')} out."
    return [Finding("catalogue-from-log", message, "warning", remedy)]


def _is_own(catalogue: list[str], oriented: ItemMap) -> bool:
    theirs, own = (oriented.entries[side].is_in(catalogue).sum() for side in ("target", "source"))
    return own >= theirs


def _coverage(site_data: SiteData, data: Dataset, item_map: ItemMap | None) -> list[Finding]:
    covered = float(site_data.shared_ids.is_not_null().to_numpy()[site_data.rows.items].mean())
    keyword = "catalogue" if item_map is None else "item_map"
    if not covered:
        raise ColgameError(
            f"{flag(keyword)}: it names none of the items of {data.name}, whose IDs look like "
            f"{data.item_ids[0]!r}. Check that it is the right file."
            + f" {_OWN_FIRST}"
            * (item_map is not None)
        )
    if covered >= _FEW_ROWS:
        return []
    message = (
        f"the {keyword.replace('_', ' ')} covers only {covered:.0%} of your {data.feedback}. The "
        "rest cannot be shared."
    )
    return [Finding("few-items", message, "warning")]
