"""What a partner's card says about it, held against one's own rows."""

import math

import numpy as np
from scipy.special import ndtr

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, Severity
from colgame.common.flags import flag
from colgame.data.checks.agreement import (
    Agreement,
    Correlation,
    Tallies,
    agreement,
    mismatch_findings,
)
from colgame.data.scale import Scale
from colgame.data.trial import Rows
from colgame.pilot.card import Card, currencies_of
from colgame.pilot.site_data import NOT_LISTED, positions_in
from colgame.privacy.aggregates import row_weights, threshold, weighted_tallies

_FEWEST_STATED = 10
_CLEAR = 5  # deviations by which one's own items must differ more than they do by chance
_WEAK_SLOPE, _HONEST_SLOPE = 0.1, 0.7  # one shop's markets on two continents reach only 0.17


def check_fit(own: Card, partner: Card) -> None:
    """Refuse a partner with whom nothing could be exchanged. The cards alone decide."""
    if own.protect != partner.protect:
        kinds = {"user": "shares counts of events", "value": "shares ratings"}
        raise ColgameError(
            f"{flag('partner')}: {partner.name} {kinds[partner.protect]} "
            f"({flag('protect', partner.protect)}), but this site {kinds[own.protect]} "
            f"({flag('protect', own.protect)}). Both must be opened with the same "
            f"{flag('protect')}."
        )
    if own.scale != partner.scale:
        raise ColgameError(
            f"{flag('partner')}: {partner.name} rates from {partner.scale}, but this site from "
            f"{own.scale}. One of you must convert the ratings, or give {flag('scale')}, and open "
            "again."
        )
    for found in unmatched(own.catalogue or [], partner.catalogue or [], partner.name):
        raise ColgameError(found.about(flag("partner")).text)


def unlike_currencies(own: Card, partner: Card, severity: Severity) -> list[Finding]:
    message = f"{partner.name} deals in {partner.currency}, and you in {own.currency}."
    found = Finding("currencies", message, severity, "Settle on one for your offers.")
    return [found] * (len(currencies_of(own, partner)) > 1)


def unmatched(
    ours: list[str], theirs: list[str], name: str, severity: Severity = "serious"
) -> list[Finding]:
    """A finding if both lists name items, and none the same."""
    if not (ours and theirs and set(ours).isdisjoint(theirs)):
        return []
    message = (
        f"the catalogues have no item in common. {name} has IDs such as {theirs[0][:40]!r}, and "
        f"you such as {ours[0][:40]!r}."
    )
    return [Finding("item-mismatch", message, severity, matching_items())]


def agreement_with(rows: Rows, ids: list[str], scale: Scale | None, card: Card) -> Agreement:
    """``ids`` number the items of one's own ``rows``."""
    found = card.aggregates
    sums = None if found.sums is None else np.array(found.sums)
    theirs = Tallies(np.array(found.counts), sums, 0.0, found.count_noise, found.sum_noise or 0.0)
    direct = weighted_agreement(rows, ids, scale, found.items, theirs)
    if direct.relation != "unknown" or not len(rows):
        return direct
    return _unrelated_bestsellers(rows, ids, scale, card) or direct


def _unrelated_bestsellers(
    rows: Rows, ids: list[str], scale: Scale | None, card: Card
) -> Agreement | None:
    """For a card whose single counts drown in noise: whether they rise with one's own at all.

    Its counts, with 0 for an item that it leaves out, are regressed on what a like partner of its
    size would state. Scaled by the totals, the slope is near 1 for such a partner, however few
    items it shares, and near 0 where the IDs mean other things.
    """
    found, stated = card.aggregates, positions_in(card.aggregates.items, ids)
    common = np.ones(len(ids), bool)
    floor = threshold(found.count_noise)
    if card.catalogue is not None:
        common = positions_in(card.catalogue, ids) != NOT_LISTED
        floor = min(found.counts) if 0 < len(found.items) < len(card.catalogue) else -np.inf
    if np.sum(stated != NOT_LISTED) < _FEWEST_STATED:
        return None
    theirs = np.append(found.counts, 0.0)[stated][common]
    size = found.users / len(np.unique(rows.users))
    like = size * weighted_tallies(rows, len(ids), scale).counts[common]
    above = (like - floor) / found.count_noise
    expected = like * ndtr(above) + found.count_noise * np.exp(-(above**2) / 2) / math.sqrt(
        math.tau
    )
    centred = expected - expected.mean()
    # What differs between one's own items by chance alone, no partner shares.
    squares = np.bincount(rows.items, row_weights(rows, is_rated=bool(scale)) ** 2, len(ids))
    by_chance = size**2 * squares[common] * ndtr(above) ** 2
    signal, doubt = float(centred @ centred - by_chance.sum()), np.sqrt(2 * by_chance @ by_chance)
    if theirs.sum() <= 0 or expected.sum() <= 0 or signal <= _CLEAR * doubt:
        return None
    unit = signal * theirs.sum() / expected.sum()
    slope, error = centred @ theirs / unit, theirs.std() * np.linalg.norm(centred) / unit
    if slope > _WEAK_SLOPE or slope + 3 * error > _HONEST_SLOPE:
        return None
    shared = int(np.sum(stated != NOT_LISTED))
    return Agreement(shared, Correlation(float(slope), "unrelated"), Correlation())


def weighted_agreement(
    rows: Rows, ids: list[str], scale: Scale | None, their_ids: list[str], theirs: Tallies
) -> Agreement:
    """``theirs`` are sums in which each user has norm 1."""
    places = positions_in(ids, their_ids)
    common = places != NOT_LISTED
    if not len(rows):
        common[:] = False
    ours = weighted_tallies(rows, len(ids), scale).take(places[common])
    weights = row_weights(rows, is_rated=scale is not None)
    # In this unit a weighted count varies as a number of rows does, which ``agreement`` expects.
    unit = float(weights @ weights / weights.sum()) if weights.any() else 1.0

    def in_rows(one: Tallies) -> Tallies:
        sums = None if one.sums is None or scale is None else one.sums / unit
        noises = one.count_noise / unit, one.sum_noise / unit
        return Tallies(one.counts / unit, sums, ours.variance, *noises)

    return agreement(in_rows(ours), in_rows(theirs.take(common)))


def mismatches(found: Agreement, own_name: str, partner_name: str) -> list[Finding]:
    return mismatch_findings(found, (own_name, partner_name), remedy=matching_items())


def matching_items() -> str:
    return f"One of you can match them, by opening the site with {flag('item_map', 'FILE')}."
