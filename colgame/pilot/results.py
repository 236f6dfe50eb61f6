"""What the pilot's commands return. ``report/pilot`` says how each one looks."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from colgame.common.display import Result
from colgame.common.findings import Finding, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.pilot.card import MECHANISM_OF, Card, Protection
from colgame.pilot.gains import Assessment, GainAt, PartnerGain
from colgame.pilot.keys import fingerprint
from colgame.pilot.ledger import Ledger, Step
from colgame.pilot.next_steps import NextStep
from colgame.privacy.budget import TOLERANCE, Cost, Spent, precision_at, spent

if TYPE_CHECKING:  # these load the game and the learners, which ``open`` and ``send`` do without
    import polars as pl

    from colgame.game.decision import Decision
    from colgame.pilot.served import ServedModel
    from colgame.pilot.statements import Offer
    from colgame.pilot.terms import TermSheet
    from colgame.pilot.training import SiteModel

METRIC_OF = {"user": "ndcg@10", "value": "rmse"}
_WEAK_EPSILON = 10


def protection_findings(protect: Protection, epsilon: float) -> list[Finding]:
    if protect == "value":
        message = (
            "only the values of ratings are protected. The partner sees which items each user "
            "rated, and can recognise people by that: a few known items single out most of them."
        )
    elif epsilon > _WEAK_EPSILON:
        message = f"epsilon {epsilon:g} promises little: above {_WEAK_EPSILON}, a user may show."
    else:
        return []
    return [Finding("weak-protection", message, "warning")]


@dataclass(frozen=True)
class Spending:
    """What has been spent on a site's people, or will have been, beside its cap."""

    total: Spent
    cap: float
    protect: Protection

    @classmethod
    def of(cls, ledger: Ledger, total: Spent | None = None) -> "Spending":
        return cls(total or ledger.total, ledger.max_epsilon, ledger.protect)

    def left(self, parts: int = 1) -> float:
        """The epsilon of each of so many further releases that the cap allows, rounded down."""
        most = (self.cap - self.total.epsilon) / parts
        if self.protect == "user" and most > TOLERANCE:
            most = spent([Cost((precision_at(self.cap) - self.total.precision) / parts)]).epsilon
        return max(0.0, math.floor(100 * most + TOLERANCE) / 100)

    def to_dict(self) -> dict[str, float]:
        total = {"epsilon": self.total.epsilon, "delta": self.total.delta}
        return {**total, "max_epsilon": self.cap, "epsilon_left": self.left()}


class PilotResult(Result):
    kind: ClassVar[str] = "pilot"
    command: ClassVar[str]

    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    def to_dict(self) -> dict[str, Any]:
        following = {"next": self.next[0].command if self.next else None, "next_steps": self.next}
        head = {"format": 1, "kind": f"pilot-{self.command}-result"}
        return plain({**head, **self._keys(), **following, "warnings": warnings_in(self.findings)})

    def _keys(self) -> dict[str, Any]:
        raise NotImplementedError

    def _records(self) -> list[dict[str, Any]]:
        return [{key: one for key, one in self._keys().items() if not isinstance(one, list | dict)}]


@dataclass(frozen=True, eq=False)
class OpenedSite(PilotResult):
    """``is_new`` is false where the same card was only written again."""

    command: ClassVar[str] = "open"

    folder: Path
    card: Card
    out: Path
    is_new: bool
    total: Spent
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    def _keys(self) -> dict[str, Any]:
        card = self.card
        return {
            "site": str(self.folder),
            "out": str(self.out),
            "name": card.name,
            "fingerprint": fingerprint(card.key),
            "edition": card.edition,
            "repeated": not self.is_new,
            "protect": card.protect,
            "catalogue": "noisy" if card.catalogue is None else "declared",
            "items": len(card.items),
            "card_epsilon": card.epsilon,
            **Spending(self.total, card.max_epsilon, card.protect).to_dict(),
            "until": card.aggregates.dates and card.aggregates.dates.until,
        }


@dataclass(frozen=True, eq=False)
class SentStep(PilotResult):
    """``out`` is None and ``sizes`` is empty after a dry run. ``total`` includes the step.

    Attributes:
        reused: The partners for whom some of its sums were drawn.
    """

    command: ClassVar[str] = "send"

    step: Step
    cost: Cost
    reused: list[str]
    own: Card
    out: Path | None
    is_new: bool
    total: Spent
    sizes: dict[str, int]
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    def _keys(self) -> dict[str, Any]:
        return {
            **_step_keys(self.step, self.step.recipient.name, self.own.protect),
            "out": self.out and str(self.out),
            "repeated": not self.is_new,
            **self.sizes,
            "reused": self.reused,
            "total": Spending(self.total, self.own.max_epsilon, self.own.protect).to_dict(),
        }


@dataclass(frozen=True, eq=False)
class ReceivedStep(PilotResult):
    """``assessment`` is None if nothing could be measured, and ``out`` unless gains were shared."""

    command: ClassVar[str] = "receive"

    step: Step
    protect: Protection
    assessment: Assessment | None
    out: Path | None
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    @property
    def gain(self) -> GainAt | None:
        return self.assessment.exact.gain if self.assessment else None

    @property
    def useful(self) -> bool | None:
        return self.assessment.exact.useful if self.assessment else None

    def _keys(self) -> dict[str, Any]:
        found = self.assessment
        return {
            **_step_keys(self.step, self.step.sender.name, self.protect),
            "out": self.out and str(self.out),
            "metric": METRIC_OF[self.protect],
            "holdout": found and found.holdout,
            "bestsellers": found and found.bestsellers,
            "alone": found and found.alone,
            "together": found and found.together,
            "tested_users": found and found.users,
            **_gain_keys(found),
            "suggested_price": found and found.price,
            "fresh_gain": found and found.fresh,
            "fresh_price": found and found.fresh_price,
            "curve": found.measured if found else [],
            "projection": [one for one in found.exact.curve if one.projected] if found else [],
            "partners": found.partners if found else [],
            "disclosed": self.out and found and found.answer,
        }

    def _records(self) -> list[dict[str, Any]]:
        keys = self._keys()
        return [asdict(one) for one in (*keys["curve"], *keys["projection"])]


@dataclass(frozen=True, eq=False)
class WrittenOffer(PilotResult):
    """``budget`` is as it would be after a deal on this offer."""

    command: ClassVar[str] = "offer"

    offer: "Offer"
    partner: str
    out: Path
    budget: Spending
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    def _keys(self) -> dict[str, Any]:
        offer = self.offer
        price = {offer.side: offer.amount, "currency": offer.currency}
        terms = {**price, **asdict(offer.total), **asdict(offer.clauses)}
        return {
            "partner": self.partner,
            "out": str(self.out),
            **terms,
            "total": self.budget.to_dict(),
        }


@dataclass(frozen=True, eq=False)
class AgreedTerms(PilotResult):
    """``budget`` is as it will be after this site's steps."""

    command: ClassVar[str] = "agree"

    terms: "TermSheet"
    decision: "Decision"
    out: Path
    findings: tuple[Finding, ...]
    budget: Spending | None = None
    next: tuple[NextStep, ...] = ()

    @property
    def terms_hash(self) -> str:
        return self.terms.terms_hash

    def _keys(self) -> dict[str, Any]:
        return {
            "decision": self.decision.to_dict(),
            "terms_hash": self.terms_hash,
            "out": str(self.out),
            "terms": plain(self.terms),
        }


@dataclass(frozen=True, eq=False)
class SignedTerms(PilotResult):
    """``keys`` have signed. ``out`` is this site's signature, and None after a mere check."""

    command: ClassVar[str] = "sign"

    terms: "TermSheet"
    keys: set[str]
    out: Path | None
    findings: tuple[Finding, ...] = ()
    next: tuple[NextStep, ...] = ()

    @property
    def signers(self) -> dict[str, str]:
        """Each one's name, and the fingerprint of its key."""
        parties = (party.address for party in self.terms.parties)
        return {one.name: fingerprint(one.key) for one in parties if one.key in self.keys}

    def _keys(self) -> dict[str, Any]:
        out = self.out and str(self.out)
        return {"terms_hash": self.terms.terms_hash, "signed_by": self.signers, "out": out}


@dataclass(frozen=True, eq=False)
class Recommendations(PilotResult):
    """``lists`` has the columns user, rank, item, score and any arm. ``model`` makes more."""

    command: ClassVar[str] = "recommend"

    model: "SiteModel"
    lists: "pl.DataFrame" = field(repr=False)
    out: Path | None
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...] = ()

    def to_frame(self) -> "pl.DataFrame":
        return self.lists

    def _keys(self) -> dict[str, Any]:
        return {
            "out": self.out and str(self.out),
            "users": self.lists["user"].n_unique(),
            "rows": self.lists.height,
            "used": self.model.used,
            "excluded": self.model.excluded,
        }


@dataclass(frozen=True, eq=False)
class ExportedModel(PilotResult):
    """``served`` is what ``colgame.load_model`` gives for the folder ``out``."""

    command: ClassVar[str] = "export"

    model: "SiteModel"
    served: "ServedModel" = field(repr=False)
    out: Path
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    def _keys(self) -> dict[str, Any]:
        sizes = {"items": len(self.served.items), "excluded": self.model.excluded}
        return {"out": str(self.out), **sizes, "used": self.model.used}


@dataclass(frozen=True, eq=False)
class RefreshedSite(PilotResult):
    """A row is a pair of a user and an item. ``until`` is the last day of dated data."""

    command: ClassVar[str] = "refresh"

    rows: int
    new_rows: int
    users: int
    erased_users: int
    until: str | None
    partners: list[PartnerGain]
    budget: Spending
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    def _keys(self) -> dict[str, Any]:
        names = "rows", "new_rows", "users", "erased_users", "until", "partners"
        return {name: getattr(self, name) for name in names} | self.budget.to_dict()


@dataclass(frozen=True)
class Period:
    """The mean scores of lists, over the ``customers`` who have bought something new since.

    Attributes:
        made: The last day of the data that they came from, or else the day when that was read.
        partners: Those whose releases were in them.
        gain: None if no list without the partners had a hit.
    """

    made: str
    partners: list[str]
    customers: int
    alone: float
    together: float
    gain: Estimate | None


@dataclass(frozen=True)
class Arms:
    """New items bought, for each customer of an arm.

    Attributes:
        needed: The customers that a test of the same length needs to show ``clear_lift``.
    """

    customers: dict[str, int]
    purchases: dict[str, float]
    lift: Estimate
    needed: int
    clear_lift: float


@dataclass(frozen=True)
class Claim:
    """What ``receive`` last measured for a partner, and what this site signed to pay it."""

    partner: str
    found: Assessment | None
    price: float | None
    currency: str | None


@dataclass(frozen=True, eq=False)
class Review(PilotResult):
    """``whole`` is all ``periods`` as one."""

    command: ClassVar[str] = "review"

    whole: Period
    periods: list[Period]
    arms: Arms | None
    claims: list[Claim]
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    @property
    def gain(self) -> Estimate | None:
        return self.whole.gain

    def _keys(self) -> dict[str, Any]:
        found = {one.partner: one.found for one in self.claims if one.found}
        return {
            "metric": METRIC_OF["user"],
            **asdict(self.whole),
            "claimed": {name: _ends(one.exact.gain) for name, one in found.items()},
            "claimed_fresh": {name: one.fresh for name, one in found.items()},
            "prices": {one.partner: one.price for one in self.claims},
            "periods": self.periods,
            "arms": self.arms,
        }

    def _records(self) -> list[dict[str, Any]]:
        return [asdict(one) for one in self.periods]


@dataclass(frozen=True, eq=False)
class SiteStatus(PilotResult):
    """``assessments`` has one for each of ``ledger.received``."""

    command: ClassVar[str] = "status"

    ledger: Ledger = field(repr=False)
    assessments: list[Assessment | None] = field(repr=False)
    findings: tuple[Finding, ...]
    next: tuple[NextStep, ...]

    @property
    def epsilon(self) -> float:
        """Spent so far on this site's people."""
        return self.ledger.total.epsilon

    def _keys(self) -> dict[str, Any]:
        ledger = self.ledger
        return {
            "name": ledger.name,
            "fingerprint": fingerprint(ledger.addresses[-1].key),
            "protect": ledger.protect,
            **Spending.of(ledger).to_dict(),
            "cards": len(ledger.cards),
            "releases": self._records(),
            "received": [
                _step_keys(one.step, one.step.sender.name, ledger.protect) | _gain_keys(found)
                for one, found in zip(ledger.received, self.assessments, strict=True)
            ],
            "partners": [
                {
                    "name": one.name,
                    "fingerprint": fingerprint(one.key),
                    "epsilon": ledger.towards(one.key).epsilon,
                    "reach": ledger.reach(one.key),
                    "terms_hash": one.promise and one.promise.terms_hash,
                }
                for one in ledger.contacts
            ],
        }

    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                **_step_keys(one.step, one.step.recipient.name, self.ledger.protect),
                "edition": one.edition,
                "out": one.step.out,
                "written": one.written,
                "time": one.step.time,
            }
            for one in self.ledger.sent
        ]


def _gain_keys(found: Assessment | None) -> dict[str, Any]:
    return {"gain": found and _ends(found.exact.gain), "useful": found and found.exact.useful}


def _ends(gain: GainAt) -> Estimate:
    return Estimate(gain.mean, gain.low, gain.high)


def _step_keys(step: Step, partner: str, protect: Protection) -> dict[str, Any]:
    return {
        "partner": partner,
        "step": step.number,
        "mechanism": MECHANISM_OF[protect].name,
        "epsilon": step.epsilon,
        "share": step.share,
        "until": step.until,
    }
