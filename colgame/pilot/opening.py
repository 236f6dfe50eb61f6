"""``open``: freeze a site's data in its folder, and draw its card."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.flags import flag
from colgame.data.dataset import Dataset
from colgame.data.holdout import FEWEST_RATINGS
from colgame.data.scale import scale_of
from colgame.pilot.card import Card, PublicScale, file_text, signed
from colgame.pilot.catalogue import Prepared
from colgame.pilot.envelope import address_of
from colgame.pilot.ledger import Edition, Ledger, now
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import digest_of, packed
from colgame.pilot.results import OpenedSite, protection_findings
from colgame.pilot.site import Site
from colgame.privacy.aggregates import NAMING_DELTA, noisy_aggregates
from colgame.privacy.budget import TOLERANCE, Cost, precision_at, spent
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


def public_scale(data: Dataset, *, is_declared: bool) -> PublicScale:
    """The scale for the card. Its ends must not rest on a few people, whom they would reveal."""
    if data.feedback != "ratings":
        raise ColgameError(
            f"{flag('protect', 'value')}: {data.name} is read as events, which have no value to "
            f"protect. Leave {flag('protect')} out."
        )
    low, high = data.scale
    for end in () if is_declared else (data.values.min(), data.values.max()):
        if len(np.unique(data.users[data.values == end])) < _MANY_USERS or low == high:
            raise ColgameError(
                f"{data.name}: the card makes the scale public, but its end at {end:g} rests on "
                "very few users or is the only rating. Give the true scale, as in "
                f"{flag('scale', '1:5')}."
            )
    return PublicScale(float(low), float(high), scale_of(_usual_values(data), low, high).steps)


def _usual_values(data: Dataset) -> Floats:
    """All ratings, without the values that only a few people give, if no more than a few do."""
    table = pl.DataFrame({"user": data.users, "value": data.values})
    is_rare = table.select(pl.col("user").n_unique().over("value") < _MANY_USERS)["user"].to_numpy()
    are_few = len(np.unique(data.users[is_rare])) < _MANY_USERS and not is_rare.all()
    return data.values[~is_rare] if are_few else data.values


def open_site(
    site: Site,
    wanted: Ledger,
    prepared: Prepared,
    out: Path,
    *,
    scale: PublicScale | None,
    epsilon: float,
) -> OpenedSite:
    """Write the site's card. A new one is drawn, at ``epsilon``, only if something has changed."""
    _check_unchanged(site, wanted)
    rows, is_new = packed(prepared.site_data.stored()), True
    if site.ledger.editions:
        card = site.own_card()
        current = site.ledger.editions[-1].rows, card.catalogue, card.scale, card.epsilon
        is_new = current != (digest_of(rows), prepared.catalogue, scale, epsilon)
    if is_new:
        cost = Cost(precision_at(epsilon), NAMING_DELTA * (prepared.catalogue is None))
        _check_cap(site, cost)
        card = _drawn_card(site, prepared, scale, epsilon)
        kept = site.keep(rows), site.keep(packed(card))
        edition = Edition(address_of(card), *kept, cost, str(out.absolute()), now())
        site.commit(replace(site.ledger, editions=[*site.ledger.editions, edition]))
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
            "The site keeps its earlier data."
        )


def _drawn_card(site: Site, prepared: Prepared, scale: PublicScale | None, epsilon: float) -> Card:
    ledger, data, catalogue = site.ledger, prepared.site_data, prepared.catalogue
    ids = data.shareable if catalogue is None else catalogue
    aggregates = noisy_aggregates(
        data.renumbered(data.rows, ids),
        ids,
        scale.as_scale() if scale else None,
        SystemNoise(),
        precision=precision_at(epsilon),
        is_public=catalogue is not None,
    )
    unsigned = Card(
        format=Card.newest_format,
        name=ledger.name,
        key=site.secret.public_key,
        edition=len(ledger.editions) + 1,
        protect=ledger.protect,
        max_epsilon=ledger.max_epsilon,
        epsilon=epsilon,
        scale=scale,
        catalogue=catalogue,
        aggregates=aggregates,
    )
    return signed(unsigned, site.secret)
