"""What a receiver found, and the rounded part of it that a gains file would tell the sender."""

import math
from dataclasses import asdict, dataclass, field, replace
from decimal import ROUND_FLOOR, Context
from typing import Annotated

from msgspec import Meta

from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.common.schema import Damage
from colgame.pilot.card import Currency, Epsilon, Ordinal
from colgame.pilot.ledger import Share
from colgame.pilot.packing import Digest

_Gain = Annotated[float, Meta(ge=-1e6, le=1e6, description="a gain within 1e6 of 0")]
Amount = Annotated[float, Meta(ge=0, le=1e30, description="an amount from 0 to 1e30")]
_FINEST, _COARSEST = 4, 2  # decimal places of a gain: from 0.01% to 1%


@dataclass(frozen=True)
class GainAt:
    """The gain at a total epsilon, with its 95% interval."""

    epsilon: Epsilon
    share: Share
    mean: _Gain
    low: _Gain
    high: _Gain
    projected: bool = False

    def rounded(self) -> "GainAt":
        """To the first digit of its smaller margin, and outwards at the ends.

        >>> GainAt(3, 1, 0.21374, 0.18211, 0.24537).rounded()
        GainAt(epsilon=3, share=1, mean=0.21, low=0.18, high=0.25, projected=False)
        """
        margin = max(min(self.high - self.mean, self.mean - self.low), 10**-_FINEST)
        steps = 10 ** max(_COARSEST, -math.floor(math.log10(margin)))
        low, high = math.floor(self.low * steps) / steps, math.ceil(self.high * steps) / steps
        return replace(self, mean=round(self.mean * steps) / steps, low=low, high=high)


@dataclass(frozen=True)
class DeclaredWeights:
    """One party's weights in the game. None is not declared, and counts as the default."""

    privacy_weight: Amount | None = None
    accuracy_weight: Amount | None = None
    fixed_cost: Amount | None = None
    rivalry: Amount | None = None
    currency: Currency | None = None

    def amounts(self) -> dict[str, float | None]:
        return {name: value for name, value in asdict(self).items() if name != "currency"}


@dataclass(frozen=True)
class Answer:
    """Everything that is inside a gains file.

    Attributes:
        release: The hash of the step that it answers, whose ``number`` this is.
        curve: For all of the sender's users, by ascending epsilon.
        reach: The largest total epsilon that its author could still send in return.
    """

    number: Ordinal
    release: Digest
    useful: bool | None
    gain: GainAt
    curve: Annotated[list[GainAt], Meta(min_length=1, max_length=32, description="1 to 32 gains")]
    reach: Annotated[float, Meta(ge=0, le=1e6, description="an epsilon")]
    weights: DeclaredWeights


@dataclass(frozen=True)
class PartnerGain:
    """The gain from one partner's release; None if the site has too few rows after its cut.

    Attributes:
        added: Its gain over a model that has the other releases which help.
    """

    partner: str
    gain: Estimate | None = None
    added: Estimate | None = None


@dataclass(frozen=True)
class Assessment:
    """All that was measured. It stays in the site's folder, unless ``answer`` is shared.

    Attributes:
        measured: The release as it is, last, and before it the same rows at lower epsilons.
        since: The first day that was tested, in a test forward in time.
        fresh: The gain of an old release on all that followed it, which a new one can bring.
        partners: What each release adds, this one first, where the site had several.
    """

    exact: Answer
    measured: list[GainAt]
    alone: float
    users: int
    findings: list[Finding]
    bestsellers: float | None = None
    together: float | None = None
    holdout: str = "random"
    since: str | None = None
    partners: list[PartnerGain] = field(default_factory=list)
    fresh: Estimate | None = None

    @property
    def answer(self) -> Answer:
        exact = self.exact
        return replace(exact, gain=exact.gain.rounded(), curve=[g.rounded() for g in exact.curve])

    @property
    def price(self) -> float | None:
        """The most that the release is surely worth."""
        added = [one.added.low for one in self.partners[:1] if one.added]
        return self._worth(min([self.exact.gain.low, *added]))

    @property
    def fresh_price(self) -> float | None:
        """The same for a new one. Other partners could bring part of that gain."""
        return self._worth(self.fresh.low) if self.fresh and not self.partners else None

    def _worth(self, gain: float) -> float | None:
        """Rounded down to two digits."""
        weights = self.exact.weights
        if weights.accuracy_weight is None:
            return None
        worth = weights.accuracy_weight * gain - (weights.fixed_cost or 0.0)
        return float(Context(2, ROUND_FLOOR).create_decimal(max(0.0, worth)))


def check_answer(answer: Answer) -> None:
    epsilons = [one.epsilon for one in answer.curve]
    if epsilons != sorted(set(epsilons)) or answer.gain.epsilon not in epsilons:
        raise Damage('"curve"', epsilons, "by ascending epsilon, with that of the release")
    for one in (answer.gain, *answer.curve):
        if not one.low <= one.mean <= one.high:
            raise Damage("a gain", one.mean, "within its interval")
