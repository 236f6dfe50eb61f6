"""A site's card: all that a partner knows of it before any release. It is signed, not secret."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import PathLike
from colgame.common.schema import Damage
from colgame.common.stored import StoredFile, opened, to_json
from colgame.data.scale import MOST_STEPS, Scale
from colgame.data.trial import Calendar, Catalogue
from colgame.pilot.keys import PublicKey, Secret, is_signed
from colgame.pilot.packing import canonical_bytes, digest_of
from colgame.privacy.aggregates import Aggregates, ItemIds, Moderate
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.mechanism import StepwiseMechanism
from colgame.privacy.randomized_response import RandomizedResponse

MOST_EPSILON = 100.0
ASK_AGAIN = "Ask your partner to send it again."

Protection = Literal["user", "value"]
MECHANISM_OF: dict[Protection, StepwiseMechanism] = {
    "user": CoOccurrence(),
    "value": RandomizedResponse(),
}
SiteName = Annotated[
    str, Meta(pattern=r"^\w[^\x00-\x1f\x7f]{0,59}\Z", description="a name of up to 60 characters")
]
Epsilon = Annotated[
    float, Meta(ge=1e-3, le=MOST_EPSILON, description=f"from 0.001 to {MOST_EPSILON:g}")
]
Currency = Annotated[str, Meta(pattern=r"^[^\d\s\x00-\x1f]{1,8}\Z", description="a currency")]
Ordinal = Annotated[int, Meta(ge=1, le=10**6, description="a whole number from 1")]


@dataclass(frozen=True)
class PublicScale:
    low: Moderate
    high: Moderate
    steps: Annotated[int, Meta(ge=2, le=MOST_STEPS, description="a number of steps")] | None

    def as_scale(self) -> Scale:
        return Scale(self.low, self.high, self.steps)

    def __str__(self) -> str:
        steps = f"in {self.steps} steps" if self.steps else "without steps"
        return f"{self.low:g} to {self.high:g} {steps}"


def scale_or_events(scale: PublicScale | None) -> Scale:
    return scale.as_scale() if scale else Scale(0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Card(StoredFile):
    """A site's name, key and cap, with noisy figures on its data.

    Attributes:
        edition: 1, and one more each time that the site was opened on changed data.
        epsilon: What this card spent.
        catalogue: The IDs that were declared public. Without them, ``aggregates`` names some.
        scale: Declared public; None for events.
        currency: The money in which its site deals, if it said so.
    """

    kind: ClassVar[str] = "pilot-card"
    newest_format: ClassVar[int] = 2
    remedy: ClassVar[str] = ASK_AGAIN

    name: SiteName
    key: PublicKey
    edition: Ordinal
    protect: Protection
    max_epsilon: Epsilon
    epsilon: Epsilon
    scale: PublicScale | None
    catalogue: ItemIds | None = field(repr=False)
    aggregates: Aggregates = field(repr=False)
    currency: Currency | None = None
    signature: Annotated[str, Meta(pattern=r"^[0-9a-f]{128}\Z", description="a signature")] = ""

    @cached_property
    def digest(self) -> str:
        return digest_of(_signed_part(self))

    @property
    def items(self) -> list[str]:
        """The IDs of all items that it names."""
        return self.aggregates.items if self.catalogue is None else self.catalogue

    @property
    def mechanism(self) -> StepwiseMechanism:
        return MECHANISM_OF[self.protect]

    @property
    def values(self) -> Scale:
        return scale_or_events(self.scale)

    def numbering(self, users: int, items: int, calendar: Calendar | None) -> Catalogue:
        feedback = "ratings" if self.scale else "events"
        return Catalogue(users, items, self.values, feedback=feedback, calendar=calendar)


def currencies_of(*cards: Card) -> dict[str, str]:
    """Those that the cards name, by their spelling in lower case."""
    return {card.currency.casefold(): card.currency for card in cards if card.currency}


def signed(card: Card, secret: Secret) -> Card:
    return replace(card, signature=secret.sign(_signed_part(card)))


def file_text(stored: StoredFile) -> str:
    return to_json({"format": stored.format, "kind": stored.kind, **msgspec.to_builtins(stored)})


def read_card(path: PathLike) -> Card:
    require_extra("pilot", "Reading a partner's card")
    with opened(path, Card) as card:
        if not card.signature or not is_signed(_signed_part(card), card.signature, card.key):
            raise ColgameError(f"{path}: the card was altered after it was signed. {ASK_AGAIN}")
        _check(card)
    return card


def _check(card: Card) -> None:
    found, is_rated = card.aggregates, card.protect == "value"
    if (card.scale is not None, found.sums is not None, bool(found.sum_noise)) != (is_rated,) * 3:
        raise Damage('"protect"', card.protect, '"value" exactly where there are ratings')
    if card.scale and card.scale.low >= card.scale.high:
        raise Damage('"scale".high', card.scale.high, "above the low end")
    if card.epsilon >= card.max_epsilon:
        raise Damage('"epsilon"', card.epsilon, 'below "max_epsilon"')
    for name, numbers in (("counts", found.counts), ("sums", found.sums)):
        if numbers is not None and len(numbers) != len(found.items):
            raise Damage(f'"aggregates".{name}', numbers, "one number for each item")
    require_distinct(found.items, '"aggregates".items')
    require_distinct(card.catalogue or [], '"catalogue"')


def require_distinct(ids: list[str], place: str) -> None:
    if len(set(ids)) < len(ids):
        raise Damage(place, ids, "a list of distinct IDs")


def _signed_part(card: Card) -> bytes:
    content = msgspec.to_builtins(replace(card, signature=""))
    if card.format == 1 and not (card.currency or card.aggregates.dates):  # it had no such keys
        del content["currency"]
        content["aggregates"].pop("dates", None)
    return canonical_bytes([card.kind, content])
