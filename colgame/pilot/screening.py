"""From a partner's card to the unseen partner of a plan: its size, overlap and likeness."""

from dataclasses import dataclass, replace

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.checks.agreement import Agreement
from colgame.data.dataset import Dataset
from colgame.data.item_map import ItemMap
from colgame.data.reading.feedback import as_events
from colgame.data.scale import Scale
from colgame.data.trial import Rows
from colgame.pilot.card import Card
from colgame.pilot.catalogue import prepare
from colgame.pilot.likeness import agreement_with, mismatches, unmatched
from colgame.pilot.site_data import NOT_LISTED, SiteData, positions_in
from colgame.privacy.aggregates import threshold, weighted_tallies
from colgame.simulation.unseen.partner import LARGEST, SMALLEST

_SURE_TO_BE_NAMED = 2.0  # times the threshold
_FEWEST_ITEMS = 10


@dataclass(frozen=True, eq=False)
class Screening:
    """``data`` is one's own, with findings on the card. The rest are the options of a plan."""

    data: Dataset
    partner_size: float
    item_overlap: float
    taste_shift: float


def screen(data: Dataset, card: Card, item_map: ItemMap | None) -> Screening:
    data, findings = _like_the_partners(data, card)
    prepared = prepare(data, None, item_map)
    site_data, scale = prepared.site_data, Scale(*data.scale) if card.scale else None
    ids = site_data.shareable
    rows = site_data.renumbered(site_data.rows, ids)
    size = float(f"{np.clip(card.aggregates.users / len(data.user_ids), SMALLEST, LARGEST):.2g}")
    overlap = _overlap(site_data, rows, scale, card, size)
    found = agreement_with(rows, ids, scale, card)
    shift = _shift(found)
    findings += unmatched(ids, card.items, card.name)
    findings += [*mismatches(found, data.name, card.name), *prepared.findings]
    findings.append(_summary(card, size, overlap, shift))
    noted = replace(data, findings=(*data.findings, *findings))
    return Screening(noted, size, 1.0 if overlap is None else overlap, shift or 0.0)


def _like_the_partners(data: Dataset, card: Card) -> tuple[Dataset, list[Finding]]:
    if card.scale is None:
        return data if data.feedback == "events" else as_events(data), []
    if data.feedback == "events":
        raise ColgameError(
            f"{flag('partner')}: {card.name} shares ratings, but {data.name} holds events. Ask for "
            f"the card of a site without {flag('protect', 'value')}."
        )
    if np.allclose(data.scale, (card.scale.low, card.scale.high)):
        return data, []
    message = (
        f"{card.name} rates from {card.scale.low:g} to {card.scale.high:g}, and you from "
        f"{data.scale[0]:g} to {data.scale[1]:g}. A pilot needs one scale."
    )
    return data, [Finding("scale-mismatch", message, "warning")]


def _overlap(
    site_data: SiteData, rows: Rows, scale: Scale | None, card: Card, size: float
) -> float | None:
    """The share of one's own rows whose item the partner has; None where the card cannot tell.

    Without a public catalogue, only items that a like partner would surely name can be judged.
    """
    counts = weighted_tallies(rows, len(site_data.shareable), scale).counts
    is_named = positions_in(card.items, site_data.shareable) != NOT_LISTED
    shareable = len(rows) / len(site_data.rows)
    if card.catalogue is not None:
        return round(shareable * float(is_named[rows.items].mean()), 2)
    sure = size * counts > _SURE_TO_BE_NAMED * threshold(card.aggregates.count_noise)
    if sure.sum() >= _FEWEST_ITEMS:
        return round(shareable * float(is_named[sure].mean()), 2)
    if len(card.items) >= _FEWEST_ITEMS:  # as many of ours are taken to be theirs as the reverse
        return round(shareable * float(is_named.sum()) / len(card.items), 2)
    return None


def _shift(found: Agreement) -> float | None:
    """Unrelated opinions on a share s of the items leave a correlation of 1 - s."""
    if found.relation == "unknown":
        return None
    if found.relation != "related":
        return 1.0
    correlation = found.popularity if found.means.relation == "unknown" else found.means
    return round(1 - correlation.value, 2)


def _summary(card: Card, size: float, overlap: float | None, shift: float | None) -> Finding:
    unknown = "is too noisy to tell, so taken as"
    shared = f"{unknown} all" if overlap is None else f"is {overlap:.0%}"
    alike = f"{unknown} none" if shift is None else f"is {shift:.0%}"
    message = (
        f"By its card, {card.name} has {size:g} times your users and a cap of epsilon "
        f"{card.max_epsilon:g}. The share of your items that it has {shared}, and the share on "
        f"which tastes differ {alike}. Options that you gave override these."
    )
    return Finding("partner-card", message)
