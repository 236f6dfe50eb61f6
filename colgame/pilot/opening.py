"""``open``: copy a site's data into its folder, and draw its card."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.reading.canonical import only
from colgame.data.scale import MOST_STEPS, scale_of
from colgame.data.split import FEWEST_RATINGS
from colgame.pilot.card import Card, PublicScale, file_text, signed
from colgame.pilot.catalogue import Prepared, Reading
from colgame.pilot.envelope import address_of
from colgame.pilot.ledger import Edition, Ledger, now
from colgame.pilot.lists import carried_over
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import digest_of, packed
from colgame.pilot.results import OpenedSite, protection_findings
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData
from colgame.privacy.aggregates import NAMING_DELTA, noisy_aggregates
from colgame.privacy.budget import TOLERANCE, Cost, precision_at, spent
from colgame.privacy.dates import noisy_dates
from colgame.privacy.system_noise import SystemNoise

MOST_ROWS = 15_000_000  # with its IDs, the copy of the data must stay within ``MOST_BYTES``
_MANY_USERS = 10


def default_card_epsilon(max_epsilon: float) -> float:
    return min(0.8, round(max_epsilon / 10, 6))


def check_size(data: Dataset) -> None:
    if not 2 * FEWEST_RATINGS <= len(data) <= MOST_ROWS:
        raise ColgameError(
            f"{data.name}: a site needs {2 * FEWEST_RATINGS} to {MOST_ROWS:,} {data.feedback}, "
            f"and this has {len(data):,}. Use a longer or a shorter period."
        )


def without_zeros(data: Dataset) -> Dataset:
    """A rating of 0 is no event. Were that judged by the other ratings, one could change it."""
    return only(data, data.values != 0) if data.values.any() else data


def public_scale(data: Dataset, steps: int | None, *, is_declared: bool) -> PublicScale:
    """The scale for the card. Its ends must not rest on a few people, whom they would reveal.

    Unless they are given, its steps are the whole or half numbers that the ends suggest.
    """
    low, high = map(float, data.scale)
    for end in () if is_declared else (data.values.min(), data.values.max()):
        if len(np.unique(data.users[data.values == end])) < _MANY_USERS or low == high:
            raise ColgameError(
                f"{data.name}: the card makes the scale public, but its end at {end:g} rests on "
                "very few users or is the only rating. Give the true scale, as in "
                f"{flag('scale', '1:5')}."
            )
    if steps is None:
        units = (unit for unit in (1, 0.5) if low % unit == high % unit == 0)
        steps = next((round((high - low) / unit) + 1 for unit in units), 0)
    return PublicScale(low, high, steps if 2 <= steps <= MOST_STEPS else None)


def off_the_steps(data: Dataset, scale: PublicScale) -> list[Finding]:
    found = scale_of(data.values, scale.low, scale.high).steps
    if found == scale.steps:
        return []
    message = f"ratings are shared on a scale from {scale}, which does not fit yours."
    remedy = (
        f"If your scale has {found or 'no'} steps, open again with {flag('steps', found or 0)}."
    )
    return [Finding("scale-steps", message, "warning", remedy)]


def open_site(
    site: Site,
    wanted: Ledger,
    prepared: Prepared,
    reading: Reading,
    out: Path,
    *,
    scale: PublicScale | None,
    epsilon: float,
    currency: str | None,
) -> OpenedSite:
    """Write the site's card. A new one is drawn, at ``epsilon``, only if something has changed."""
    _check_unchanged(site, wanted)
    data, is_new = prepared.site_data, True
    if site.ledger.editions:
        card, edition = site.own_card(), site.ledger.editions[-1]
        currency = currency or card.currency
        stated = card.catalogue, card.scale, card.epsilon, card.currency
        rows = packed(data.stored_pairs() if card.format == 1 else data.stored())
        is_new = site.ledger.cards[-1].rows != digest_of(rows)
        is_new |= stated != (prepared.catalogue, scale, epsilon, currency)
        edition = replace(edition, cost=Cost())
    if is_new:
        cost = Cost(precision_at(epsilon), NAMING_DELTA * (prepared.catalogue is None))
        _check_cap(site, cost)
        card = replace(_drawn_card(site, prepared, scale, epsilon), currency=currency)
        card = signed(card, site.secret)
        edition = Edition(
            address_of(card), "", site.keep(packed(card)), cost, str(out.absolute()), ""
        )
    store(site, edition, data, reading)
    write_atomically(out, file_text(card))
    return OpenedSite(
        folder=site.folder,
        card=card,
        out=out,
        is_new=is_new,
        total=site.ledger.total,
        findings=(*prepared.findings, *protection_findings(card.protect, card.max_epsilon)),
        next=next_steps(site),
    )


def store(site: Site, edition: Edition, data: SiteData, reading: Reading) -> bool:
    """Make ``data`` the site's, and erase what it replaces. False if nothing is new."""
    editions, rows = site.ledger.editions, site.keep(packed(data.stored()))
    is_new = bool(edition.cost.precision) or not _is_same(site, data, rows)
    edition = replace(edition, rows=rows, reading=site.keep(packed(reading)))
    if is_new:
        lists = carried_over(site, data) if editions else None
        editions = [*editions, replace(edition, lists=lists, time=now())]
    elif editions[-1].rows == rows:
        editions = [*editions[:-1], replace(editions[-1], reading=edition.reading)]
    site.commit(replace(site.ledger, editions=editions))
    site.erase_earlier_data()
    site.erase_unnamed()
    return is_new


def _is_same(site: Site, data: SiteData, rows: str) -> bool:
    """Data without dates or baskets equals the bare pairs that an earlier release stored."""
    stored, is_bare = site.ledger.editions[-1].rows, data.rows.times is data.baskets is None
    return stored == rows or (is_bare and stored == digest_of(packed(data.stored_pairs())))


def _check_unchanged(site: Site, wanted: Ledger) -> None:
    for name in ("name", "protect", "max_epsilon"):
        if (fixed := getattr(site.ledger, name)) != (asked := getattr(wanted, name)):
            raise ColgameError(
                f"{flag(name)}: {site.folder} was opened with {fixed}, not {asked}, "
                "and that is fixed for good. Give the same again. A second site on the same "
                "people would spend on top of this one, with no ledger that counts both."
            )


def _check_cap(site: Site, cost: Cost) -> None:
    ledger = site.ledger
    if (after := spent([*ledger.costs(), cost]).epsilon) > ledger.max_epsilon + TOLERANCE:
        raise ColgameError(
            f"{flag('site')}: the data or its options have changed, and a new card would bring "
            f"what {site.folder} has spent to {after:.3g}, past its cap of {ledger.max_epsilon:g}. "
            "The site keeps its earlier data. To take newer data at no cost, use pilot refresh."
        )


def _drawn_card(site: Site, prepared: Prepared, scale: PublicScale | None, epsilon: float) -> Card:
    ledger, data, catalogue = site.ledger, prepared.site_data, prepared.catalogue
    ids = data.shareable if catalogue is None else catalogue
    noise, dates, precision = SystemNoise(), None, precision_at(epsilon)
    if not scale:
        dates, precision = noisy_dates(data.rows, noise, precision=precision)
    aggregates = noisy_aggregates(
        data.renumbered(data.rows, ids),
        ids,
        scale.as_scale() if scale else None,
        noise,
        precision=precision,
        is_public=catalogue is not None,
    )
    return Card(
        format=Card.newest_format,
        name=ledger.name,
        key=site.secret.public_key,
        edition=len(ledger.cards) + 1,
        protect=ledger.protect,
        max_epsilon=ledger.max_epsilon,
        epsilon=epsilon,
        scale=scale,
        catalogue=catalogue,
        aggregates=replace(aggregates, dates=dates),
    )
