"""Drawing the next step of a release: the only place where a site's rows meet a mechanism.

The noise is always ``SystemNoise``. Each function returns its part together with its cost.
"""

from dataclasses import dataclass, replace

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.curves.guarantee import level_of
from colgame.data.scale import Scale
from colgame.data.trial import Rows
from colgame.pilot.aggregates import NAMING_DELTA, nameable, threshold, weighted_tallies
from colgame.pilot.budget import Cost, Spent, precision_at
from colgame.pilot.card import Card
from colgame.pilot.holdings import Holdings, positions_in
from colgame.pilot.keys import Secret
from colgame.pilot.part import Part, responses_of, stored_responses, stored_sums, sums_of
from colgame.privacy.co_occurrence import noisy_sums
from colgame.privacy.gradual_response import relaxed
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.system_noise import SystemNoise

NAMING_SHARE = 0.2  # of a step's precision, where it must find out which items it may name
_FEW_ROWS = 0.5


@dataclass(frozen=True, eq=False)
class Order:
    """What a step is drawn from.

    Attributes:
        blank: The part, without its content.
        before: What has been spent towards this partner.
        earlier: The last step of the same series.
    """

    holdings: Holdings
    training: Rows
    own: Card
    partner: Card
    blank: Part
    before: Spent
    earlier: Part | None


def cost_of_sums(order: Order) -> Cost:
    precision = precision_at(order.blank.epsilon) - order.before.precision
    return Cost(precision, NAMING_DELTA * _must_name(order))


def draw_sums(order: Order) -> Part:
    """Only the missing precision.

    A step that adds less than has been spent repeats the items of the one before. A larger one
    chooses again, since less noise makes more items worth sharing.
    """
    noise, holdings, earlier = SystemNoise(), order.holdings, order.earlier
    precision, ids = cost_of_sums(order).precision, _known_items(order)
    if _must_name(order):
        unknown = holdings.shareable
        rows = holdings.renumbered(order.training, unknown)
        ids = sorted({*ids, *nameable(rows, unknown, noise, precision=NAMING_SHARE * precision)})
        precision *= 1 - NAMING_SHARE
    items = None
    if earlier and not _chooses_items(order):
        items = positions_in(ids, earlier.item_ids)[sums_of(earlier).items]
    rows = holdings.renumbered(order.training, ids)
    sums = noisy_sums(rows, len(ids), noise, multiplier=precision**-0.5, items=items)
    return replace(order.blank, item_ids=ids, sums=stored_sums(sums))


def naming_findings(order: Order, *, can_open_again: bool) -> list[Finding]:
    """For the sender's own eyes, before anything is drawn: whether enough items will be named."""
    if not _must_name(order):
        return []
    ids = order.holdings.shareable
    rows = order.holdings.renumbered(order.training, ids)
    least = threshold((NAMING_SHARE * cost_of_sums(order).precision) ** -0.5)
    named = weighted_tallies(rows, len(ids), None).counts > least
    named |= positions_in(_known_items(order), ids) >= 0
    remedy = "Open the site again with --catalogue FILE, a list of items that is public anyway"
    if named.sum() < 2:
        raise ColgameError(
            f"--epsilon: at {order.blank.epsilon:g} hardly an item has users enough to be named, "
            f"so the release would be empty. {remedy}, or give a larger epsilon."
        )
    if (covered := float(named[rows.items].mean())) >= _FEW_ROWS:
        return []
    message = (
        f"neither card has a public catalogue, and only about {named.sum():,} items, with "
        f"{covered:.0%} of your events, have users enough to be named."
    ) + f" {remedy}." * can_open_again
    return [Finding("few-items", message, "warning")]


def _chooses_items(order: Order) -> bool:
    return not order.earlier or precision_at(order.blank.epsilon) > 2 * order.before.precision


def _must_name(order: Order) -> bool:
    return order.own.catalogue is None and order.partner.catalogue is None and _chooses_items(order)


def _known_items(order: Order) -> list[str]:
    """From the cards and the earlier step alone, so that listing them tells nothing new."""
    cards = order.own, order.partner
    declared = [set(card.catalogue) for card in cards if card.catalogue is not None]
    known = set.intersection(*declared) if declared else {*cards[0].items, *cards[1].items}
    return sorted(known.union(order.earlier.item_ids if order.earlier else ()))


def cost_of_responses(order: Order) -> Cost:
    """All of the total that cards and earlier series have left."""
    earlier = order.earlier.responses.epsilon if order.earlier and order.earlier.responses else 0.0
    epsilon = earlier + max(0.0, round(order.blank.epsilon - order.before.epsilon, 6))
    return Cost(response=epsilon, series=f"{order.partner.key} {order.own.edition}")


def draw_responses(order: Order, scale: Scale, secret: Secret) -> Part:
    """All rows of the share. Those that were sent before are repeated, or relaxed, never redrawn.

    Users line up in a secret random order, and a user's place in it is the pseudonym. So the rows
    of an earlier step, which must have been drawn for the same ``order.partner``, come first.
    """
    noise, epsilon = SystemNoise(), cost_of_responses(order).response
    ids, rows = batch_of(order, secret)
    values = RandomizedResponse().protect(rows.values, level_of(epsilon), scale, noise)
    if order.earlier:
        sent, before = responses_of(order.earlier, scale)
        true = rows.values[: len(sent)]
        values[: len(sent)] = relaxed(true, sent.values, scale, noise, before=before, after=epsilon)
    protected = Rows(rows.users, rows.items, values.astype(np.float32))
    return replace(order.blank, item_ids=ids, responses=stored_responses(protected, epsilon))


def batch_of(order: Order, secret: Secret) -> tuple[list[str], Rows]:
    """The true rows under their pseudonyms, and the IDs of their items."""
    holdings, wanted = order.holdings, order.partner.catalogue
    ids = holdings.shareable if wanted is None else sorted({*wanted} & {*holdings.shareable})
    rows = holdings.renumbered(order.training, ids)
    purpose = f"line for {order.partner.key} {order.own.edition}"
    tickets = secret.draws(purpose, holdings.user_ids)[rows.users]
    places = np.unique(tickets, return_inverse=True)[1]
    chosen = np.flatnonzero(places < np.ceil(order.blank.share * (places.max(initial=-1) + 1)))
    chosen = chosen[np.lexsort((rows.items[chosen], places[chosen]))]
    used, items = np.unique(rows.items[chosen], return_inverse=True)
    batch = Rows(places[chosen].astype(np.int32), items.astype(np.int32), rows.values[chosen])
    return [ids[number] for number in used], batch
