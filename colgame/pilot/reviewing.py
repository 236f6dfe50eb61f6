"""``review``: the lists as they were made, held against what was bought since, and was paid."""

import math

import polars as pl

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.evaluation.metrics import NDCG, Scores
from colgame.evaluation.user_groups import paired_gain
from colgame.pilot.gains import Assessment
from colgame.pilot.ledger import Contact
from colgame.pilot.lists import CONTROL, PARTNER, recorded
from colgame.pilot.next_steps import in_production
from colgame.pilot.results import Arms, Claim, Period, Review
from colgame.pilot.site import Site
from colgame.pilot.terms import TermSheet

_CLEAR_LIFT = 0.05
_POWER = (1.96 + 0.84) ** 2  # a test at 5% that finds the lift four times in five


def review(site: Site) -> Review:
    if (table := recorded(site)) is None or not table["count"].sum():
        raise ColgameError(
            f"{flag('site')}: nothing to review yet. That takes a partner's release of events, "
            "lists from pilot recommend or export, and then pilot refresh on later purchases."
        )
    table = table.with_columns(number=pl.col("user").rank("dense"))
    buyers, ledger = table.filter(pl.col("count") > 0), site.ledger
    whole = _period(buyers)
    return Review(
        whole=whole,
        periods=[_period(one) for one in buyers.partition_by("edition")],
        arms=_arms(table.filter(pl.col("edition").is_in(buyers["edition"].implode()))),
        claims=[
            _claim(site, one)
            for one in ledger.contacts
            if one.name in whole.partners or ledger.holds_release_of(one.key)
        ],
        findings=(),
        next=in_production(site, "recommend"),
    )


def _claim(site: Site, contact: Contact) -> Claim:
    kept = [one.answer for one in site.ledger.received_from(contact.key) if one.answer]
    found, promise = site.kept(kept[-1], Assessment) if kept else None, contact.promise
    if promise and promise.terms and promise.is_paying and not promise.unsigned:
        terms = site.kept(promise.terms, TermSheet)
        if terms.payment and terms.can_be_signed:
            return Claim(contact.name, found, terms.payment.amount, terms.currency)
    return Claim(contact.name, found, None, None)


def _period(buyers: pl.DataFrame) -> Period:
    alone, together = _scores(buyers, "alone"), _scores(buyers, "together")
    return Period(
        made=buyers["made"][0],
        partners=sorted({name for some in buyers["partners"].unique() for name in some}),
        customers=buyers["user"].n_unique(),
        alone=NDCG.summary(alone.values),
        together=NDCG.summary(together.values),
        gain=paired_gain(NDCG, alone, together) if alone.values.any() else None,
    )


def _arms(table: pl.DataFrame) -> Arms | None:
    """Everybody who was dealt counts, with or without a purchase."""
    totals = table.drop_nulls("control").group_by("arm", "number").agg(pl.col("count").sum())
    arms = {
        arm: _scores(totals.filter(arm=arm).sort("number"), "count") for arm in (CONTROL, PARTNER)
    }
    if not all(one.values.any() for one in arms.values()):
        return None
    counts = totals["count"].to_numpy()
    return Arms(
        customers={arm: len(one.values) for arm, one in arms.items()},
        purchases={arm: float(one.values.mean()) for arm, one in arms.items()},
        lift=paired_gain(NDCG, arms[CONTROL], arms[PARTNER]),
        needed=math.ceil(4 * _POWER * counts.var() / (_CLEAR_LIFT * counts.mean()) ** 2),
        clear_lift=_CLEAR_LIFT,
    )


def _scores(table: pl.DataFrame, name: str) -> Scores:
    return Scores(table[name].to_numpy(), table["number"].to_numpy())
