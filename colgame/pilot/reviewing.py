"""``review``: the lists as they were made, held against what was bought since.

The site keeps one table, with a row for each customer and each time that lists were made: the
lists ``alone`` and ``together``, the customer's ``arm``, and the new items ``bought`` from then
until the next lists.
"""

import io
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.intervals import Estimate
from colgame.data.forward import day_of
from colgame.evaluation.metrics import NDCG, Scores
from colgame.evaluation.user_groups import paired_gain
from colgame.pilot.gains import Assessment, PartnerGain
from colgame.pilot.packing import packed
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, data_of, evenly
from colgame.pilot.tables import parquet_of

if TYPE_CHECKING:
    from colgame.pilot.training import SiteModel

CONTROL, PARTNER = "control", "partner"
CLEAR_LIFT = 0.05
_POWER = (1.96 + 0.84) ** 2  # a test at 5% that finds the lift four times in five
_NONE = pl.lit([], pl.List(pl.String))


@dataclass(frozen=True)
class Period:
    """The mean scores of lists, over the ``customers`` who have bought something new since.

    Attributes:
        made: The last day of the data that they came from, or else the day when that was read.
        gain: None if no list without the partners had a hit.
    """

    made: str
    customers: int
    alone: float
    together: float
    gain: Estimate | None


@dataclass(frozen=True)
class Arms:
    """New items bought, for each customer of an arm.

    Attributes:
        needed: The customers that a test of the same length needs to show ``CLEAR_LIFT``.
    """

    customers: dict[str, int]
    purchases: dict[str, float]
    lift: Estimate
    needed: int


def make_lists(
    site: Site, model: "SiteModel", top: int, control: float | None
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The lists to serve, and for events with a release the table that a review needs."""
    data, edition, count = model.data, site.ledger.editions[-1], max(top, NDCG.count)
    together = alone = model.recommend(top=count)
    if model.alone is not model.model:
        alone = replace(model, model=model.alone).recommend(top=count)
    is_control = evenly(site.secret.draws("arms", data.user_ids)) < (control or 0)
    arms = pl.DataFrame({"user": data.user_ids, "arm": np.where(is_control, CONTROL, PARTNER)})
    table = None
    if model.used and site.ledger.protect == "user":
        table = arms.with_columns(
            arm="arm" if control else pl.lit(None, pl.String),
            edition=len(site.ledger.editions),
            made=pl.lit(day_of(int(data.rows.dates.max())) if data.is_dated else edition.time[:10]),
            bought=_NONE,
        )
        for name, lists in (("alone", alone), ("together", together)):
            tops = lists.group_by("user").agg(pl.col("item").head(NDCG.count).alias(name))
            table = table.join(tops, "user", "left", maintain_order="left")
    if control:
        sides = ((CONTROL, alone), (PARTNER, together))
        parts = (lists.join(arms.filter(arm=arm), "user") for arm, lists in sides)
        together = pl.concat(parts).sort("user", "rank")
    return together.filter(pl.col("rank") <= top), table


def has_current_lists(site: Site) -> bool:
    table = _kept(site)
    return table is not None and table["edition"].max() == len(site.ledger.editions)


def carried_over(site: Site, newer: SiteData) -> str | None:
    """The table for ``newer`` data, kept: without erased customers, and with what was bought."""
    if (table := _kept(site)) is None:
        return None
    older, pairs = data_of(site), newer.pairs()
    if older.rows.times is not None and newer.rows.times is not None:  # late entries are not new
        pairs = pairs.filter(newer.rows.times >= older.rows.times.max())
    since = pairs.join(older.pairs(), ["user", "item"], "anti").group_by("user").agg(new="item")
    since = since.with_columns(edition=pl.lit(table["edition"].max(), table["edition"].dtype))
    table = table.filter(pl.col("user").is_in(newer.user_ids.implode()))
    table = table.join(since, ["user", "edition"], "left", maintain_order="left")
    bought = pl.col("bought").list.set_union(pl.col("new").fill_null(_NONE))
    return _keep(site, table.with_columns(bought=bought).drop("new"))


def review(site: Site) -> tuple[Period, list[Period], Arms | None]:
    """All periods as one, each by itself, and the arms."""
    if (table := _kept(site)) is None or table["bought"].list.len().sum() == 0:
        raise ColgameError(
            f"{flag('site')}: nothing to review yet. That takes a partner's release of events, "
            "lists from pilot recommend or export, and then pilot refresh on later purchases."
        )
    table = table.with_columns(
        number=pl.col("user").rank("dense"), count=pl.col("bought").list.len()
    )
    buyers = table.filter(pl.col("count") > 0)
    periods = [_period(one) for one in buyers.partition_by("edition")]
    return (
        _period(buyers),
        periods,
        _arms(table.filter(pl.col("edition").is_in(buyers["edition"].implode()))),
    )


def claims(site: Site) -> list[PartnerGain]:
    """For each partner, the last gain that was measured when a release came."""
    answers = {one.step.sender.name: one.answer for one in site.ledger.received if one.answer}
    gains = {name: site.kept(one, Assessment).exact.gain for name, one in answers.items()}
    return [PartnerGain(name, Estimate(g.mean, g.low, g.high)) for name, g in gains.items()]


def _period(buyers: pl.DataFrame) -> Period:
    worth = NDCG.worth(np.arange(1.0, NDCG.count + 1))
    most = np.cumsum(worth)[buyers["count"].to_numpy().clip(max=NDCG.count) - 1]

    def scores(name: str) -> Scores:
        items = (pl.col(name).list.get(rank, null_on_oob=True) for rank in range(NDCG.count))
        hits = (pl.col("bought").list.contains(one).alias(str(n)) for n, one in enumerate(items))
        found = buyers.select(hits).fill_null(False).to_numpy()
        return Scores(found @ worth / most, buyers["number"].to_numpy())

    alone, together = scores("alone"), scores("together")
    gain = paired_gain(NDCG, alone, together) if alone.values.any() else None
    means = NDCG.summary(alone.values), NDCG.summary(together.values)
    return Period(buyers["made"][0], buyers["user"].n_unique(), *means, gain)


def _arms(table: pl.DataFrame) -> Arms | None:
    """Everybody who was dealt counts, with or without a purchase."""
    totals = table.drop_nulls("arm").group_by("arm", "number").agg(pl.col("count").sum())
    parts = {arm: totals.filter(arm=arm).sort("number") for arm in (CONTROL, PARTNER)}
    if not all(one["count"].sum() for one in parts.values()):
        return None
    control, partner = (
        Scores(*(one[n].to_numpy() for n in ("count", "number"))) for one in parts.values()
    )
    counts = totals["count"].to_numpy()
    return Arms(
        customers={arm: one.height for arm, one in parts.items()},
        purchases={CONTROL: control.values.mean(), PARTNER: partner.values.mean()},
        lift=paired_gain(NDCG, control, partner),
        needed=math.ceil(4 * _POWER * counts.var() / (CLEAR_LIFT * counts.mean()) ** 2),
    )


def record_lists(site: Site, table: pl.DataFrame | None) -> None:
    """In place of lists from the same data. Earlier lists stay only where something was bought."""
    if table is None:
        return
    *earlier, edition = site.ledger.editions
    if (before := _kept(site)) is not None:
        lists = pl.when(pl.col("bought").list.len() > 0).then(pl.col("alone", "together"))
        before = before.filter(pl.col("edition") <= len(earlier)).with_columns(lists)
        table = pl.concat([before, table])
    edition = replace(edition, lists=_keep(site, table))
    site.commit(replace(site.ledger, editions=[*earlier, edition]))
    site.erase_unnamed()


def _keep(site: Site, table: pl.DataFrame) -> str:
    return site.keep(packed(parquet_of(table, "lists", compression="uncompressed")))


def _kept(site: Site) -> pl.DataFrame | None:
    digest = site.ledger.editions[-1].lists
    return pl.read_parquet(io.BytesIO(site.kept(digest, bytes))) if digest else None
