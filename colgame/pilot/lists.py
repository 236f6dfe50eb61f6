"""The lists to serve, and the site's record of them, from which ``review`` works.

The record has a row for each customer and each time that lists were made. It holds the customer's
``arm``, the ``count`` of new items bought from then until the next lists, and the NDCG@10 on those
of the lists ``alone`` and ``together``. Only for the newest lists does it hold any items.
"""

import io
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from colgame.data.forward import day_of
from colgame.evaluation.metrics import NDCG
from colgame.pilot.packing import packed
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, data_of, evenly
from colgame.pilot.tables import parquet_of

if TYPE_CHECKING:
    from colgame.pilot.training import SiteModel

CONTROL, PARTNER = "control", "partner"
_TEXTS = pl.List(pl.String)
_IS_SERVED = pl.col("bought").is_not_null()
_ENDED = {name: pl.lit(None, _TEXTS) for name in ("bought", "alone_items", "together_items")}


def make_lists(
    site: Site, model: "SiteModel", top: int = 1, control: float | None = None
) -> pl.DataFrame:
    """Each user's ``top`` items. A site with releases of events records them for a review."""
    data, count = model.data, max(top, NDCG.count)
    together = alone = model.recommend(top=count)
    if model.alone is not model.model:
        alone = replace(model, model=model.alone).recommend(top=count)
    is_control = evenly(site.secret.draws("arms", data.user_ids)) < (control or 0)
    arms = pl.DataFrame({"user": data.user_ids, "arm": np.where(is_control, CONTROL, PARTNER)})
    if model.used and site.ledger.protect == "user":
        table = arms.with_columns(control=pl.lit(control, pl.Float64))
        for name, lists in (("alone_items", alone), ("together_items", together)):
            tops = lists.group_by("user").agg(pl.col("item").head(NDCG.count).alias(name))
            table = table.join(tops, "user", "left", maintain_order="left")
        _record(site, model, table)
    if control:
        sides = ((CONTROL, alone), (PARTNER, together))
        parts = (lists.join(arms.filter(arm=arm), "user") for arm, lists in sides)
        together = pl.concat(parts).sort("user", "rank")
    return together.filter(pl.col("rank") <= top)


def recorded(site: Site) -> pl.DataFrame | None:
    digest = site.ledger.editions[-1].lists
    return pl.read_parquet(io.BytesIO(site.kept(digest, bytes))) if digest else None


def is_serving(site: Site) -> bool:
    return (table := recorded(site)) is not None and not table.filter(_IS_SERVED).is_empty()


def control_share(site: Site) -> float | None:
    """That of the last lists which were made from the site's present data."""
    if (table := recorded(site)) is None:
        return None
    return next(iter(table.filter(edition=len(site.ledger.editions))["control"]), None)


def carried_over(site: Site, newer: SiteData) -> str | None:
    """The record for ``newer`` data, kept: without erased customers, and with what was bought."""
    if (table := recorded(site)) is None:
        return None
    older, pairs = data_of(site), newer.pairs()
    if older.rows.times is not None and newer.rows.times is not None:  # late entries are not new
        pairs = pairs.filter(newer.rows.times >= older.end - 1)
    since = pairs.join(older.pairs(), ["user", "item"], "anti").group_by("user").agg(new="item")
    table = table.filter(pl.col("user").is_in(newer.user_ids.implode()))
    served = table.filter(_IS_SERVED).join(since, "user", "left", maintain_order="left")
    bought = pl.col("bought").list.set_union(pl.col("new").fill_null(pl.lit([], _TEXTS)))
    served = _scored(served.with_columns(bought=bought).drop("new"))
    return _keep(site, pl.concat([table.filter(~_IS_SERVED), served]))


def end_lists_with(site: Site, partner: str) -> None:
    """Delete lists that were made with this partner's release. Their scores stay."""
    table = recorded(site)
    if table is not None and table.filter(_IS_SERVED)["partners"].list.contains(partner).any():
        _commit(site, table.with_columns(**_ENDED))


def _record(site: Site, model: "SiteModel", table: pl.DataFrame) -> None:
    """They end the lists before them, and replace those that came from the same data."""
    data, editions = model.data, site.ledger.editions
    table = table.with_columns(
        edition=len(editions),
        made=pl.lit(day_of(data.end - 1) if data.is_dated else editions[-1].time[:10]),
        partners=pl.lit(model.partners, _TEXTS),
        bought=pl.lit([], _TEXTS),
    )
    parts = [_scored(table)]
    if (before := recorded(site)) is not None:
        parts.insert(0, before.filter(pl.col("edition") < len(editions)).with_columns(**_ENDED))
    _commit(site, pl.concat(parts))


def _scored(served: pl.DataFrame) -> pl.DataFrame:
    bought, worth = pl.col("bought").list, NDCG.worth(np.arange(1.0, NDCG.count + 1))
    most = np.cumsum(worth)[served["bought"].list.len().to_numpy().clip(1, NDCG.count) - 1]

    def scores(name: str) -> pl.Series:
        items = (pl.col(name).list.get(rank, null_on_oob=True) for rank in range(NDCG.count))
        hits = served.select(bought.contains(one).alias(str(n)) for n, one in enumerate(items))
        return pl.Series(hits.fill_null(False).to_numpy() @ worth / most)

    return served.with_columns(
        count=bought.len(), alone=scores("alone_items"), together=scores("together_items")
    )


def _commit(site: Site, table: pl.DataFrame) -> None:
    *earlier, edition = site.ledger.editions
    edition = replace(edition, lists=_keep(site, table))
    site.commit(replace(site.ledger, editions=[*earlier, edition]))
    site.erase_unnamed()


def _keep(site: Site, table: pl.DataFrame) -> str:
    return site.keep(packed(parquet_of(table, "lists", compression="uncompressed")))
