"""Which privacy mechanism each party uses, and at which levels."""

from dataclasses import dataclass, replace

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.options import Numbers
from colgame.curves.guarantee import Guarantee
from colgame.federated.vertical.partnership import Partnership, Side
from colgame.federated.vertical.protection import (
    LABEL_RESPONSE,
    PRIVATE_ENCODER,
    PROTECTIONS,
    WITHHOLDING,
    Asset,
    Protection,
)
from colgame.privacy.levels import asked_levels

_HIGHEST_NOISE_LEVEL = 0.9  # beyond it, a quarter of epsilon is too little for the accountant
_LABELS_TOO = "; where the partner protects, those labels themselves in place of gradients"
_EMBEDDINGS_TOO = "; and embeddings of its features about the same users, for the other's task"


@dataclass(frozen=True)
class Ladder:
    """One party's mechanism with its levels, and what the party has to lose.

    Attributes:
        besides: What else it sends, because of its partner's mechanism or task.
    """

    protection: Protection
    levels: tuple[float, ...]
    asset: Asset
    besides: str = ""

    @property
    def guarantees(self) -> tuple[Guarantee, ...]:
        own = (self.protection.guarantee_at(level, self.asset) for level in self.levels)
        return tuple(replace(one, shares=one.shares + self.besides) for one in own)


def read_ladders(
    partnership: Partnership,
    *,
    mechanism: str | None,
    levels: Numbers | None,
    partner_mechanism: str | None,
    partner_levels: Numbers | None,
) -> tuple[Ladder, Ladder]:
    default = LABEL_RESPONSE if partnership.task.binary else WITHHOLDING
    own, partner = (
        _ladder(partnership.own, "--", mechanism or default.name, levels),
        _ladder(
            partnership.partner, "--partner-", partner_mechanism or "withholding", partner_levels
        ),
    )
    if partner.protection is PRIVATE_ENCODER:
        return replace(own, besides=_LABELS_TOO), partner
    if partnership.partner.task:
        return replace(own, besides=_EMBEDDINGS_TOO), replace(partner, besides=_EMBEDDINGS_TOO)
    return own, partner


def _ladder(side: Side, prefix: str, name: str, levels: Numbers | None) -> Ladder:
    option = f"{prefix}mechanism"
    if name not in PROTECTIONS:
        raise unknown_choice(option, name, PROTECTIONS)
    protection = PROTECTIONS[name]
    if protection.guards == "labels" and not (side.task and side.task.binary):
        raise ColgameError(
            f"{option}: {name} flips two-class labels, and {side.name} has none. Use withholding."
        )
    if protection.guards == "features" and side.task:
        raise ColgameError(
            f"{option}: {name} is for a party without labels. The gradients that {side.name} "
            "sends would void its guarantee. Use withholding or randomized-response."
        )
    try:
        grid = asked_levels(levels, None) or protection.default_levels
    except ColgameError as error:
        text = str(error).replace("--levels", f"{prefix}levels")
        raise ColgameError(text.replace(", or give --epsilons", "")) from None
    if protection.guards == "features" and grid[-1] > _HIGHEST_NOISE_LEVEL:
        raise ColgameError(
            f"{prefix}levels: {grid[-1]:g} leaves nothing but noise. Stay at or below "
            f"{_HIGHEST_NOISE_LEVEL}; epsilon is 1/level - 1."
        )
    return Ladder(protection, grid, "labels" if side.task else "features")
