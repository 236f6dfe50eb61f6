"""From a site's data, catalogue and item map to what its folder keeps."""

from dataclasses import dataclass

import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.item_map import ItemMap, translate
from colgame.data.trial import Rows
from colgame.pilot.site_data import SiteData, positions_in

_FEW_ROWS = 0.5


@dataclass(frozen=True, eq=False)
class Prepared:
    """A site's data, beside its ``catalogue``: the shared IDs that were declared public."""

    site_data: SiteData
    catalogue: list[str] | None
    findings: tuple[Finding, ...]


def prepare(data: Dataset, catalogue: list[str] | None, item_map: ItemMap | None) -> Prepared:
    """Give each item the ID under which it may cross, if any.

    A catalogue is taken to be in the site's own IDs, unless the map has more of them as the
    partner's.
    """
    oriented = None if item_map is None else _towards_partner(item_map, data.item_ids)
    is_own = catalogue is not None and (oriented is None or _is_own(catalogue, oriented))
    ids = sorted({*data.item_ids, *(catalogue if catalogue and is_own else ())})
    item_ids = shared = pl.Series(ids, dtype=pl.String)
    findings = []
    if oriented is not None:
        translation = translate(oriented, item_ids, oriented.entries["target"].drop_nulls())
        shared, findings = translation.ids, [translation.finding(oriented.name, data.name)]
    if catalogue is not None:
        is_listed = (item_ids if is_own else shared).is_in(catalogue).fill_null(False)
        shared = pl.select(pl.when(is_listed).then(shared)).to_series()
        catalogue = sorted(set(shared.drop_nulls())) if is_own else catalogue
    items = positions_in(ids, data.item_ids)[data.items]
    site_data = SiteData(Rows(data.users, items, data.values), data.user_ids, item_ids, shared)
    return Prepared(site_data, catalogue, (*findings, *_coverage(site_data, data, item_map)))


def _towards_partner(item_map: ItemMap, own: pl.Series) -> ItemMap:
    """The site's own IDs are in the first column, unless the second clearly holds more of them."""
    first, second = (own.is_in(item_map.entries[:, n].implode()).sum() for n in (0, 1))
    return item_map.between(0, 1) if second > 2 * first else item_map.between(1, 0)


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
        )
    if covered >= _FEW_ROWS:
        return []
    message = (
        f"the {keyword.replace('_', ' ')} covers only {covered:.0%} of your {data.feedback}. The "
        "rest cannot be shared."
    )
    return [Finding("few-items", message, "warning")]
