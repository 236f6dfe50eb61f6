"""Which privacy mechanism each party uses, and at which levels."""

from collections.abc import Sequence

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import Numbers, number_list
from colgame.curves.guarantee import epsilon_of
from colgame.federated.vertical.partnership import TableHolder, VerticalPartnership
from colgame.privacy.levels import as_grid
from colgame.privacy.mechanism import levels_at
from colgame.privacy.vertical import (
    LABEL_RESPONSE,
    SCORE_RESPONSE,
    VERTICAL_MECHANISMS,
    WITHHOLDING,
    Ladder,
    VerticalMechanism,
    side_by_side,
)

LIMIT_UNMET = "limit-unmet"
_HIGHEST_NOISE_LEVEL = 0.9  # beyond it, a quarter of epsilon is too little for the accountant
_PREFIXES = "", "partner_"


def read_ladders(
    partnership: VerticalPartnership,
    mechanisms: tuple[str | None, str | None],
    levels: tuple[Numbers | None, Numbers | None],
    limit: float | None,
) -> tuple[Ladder, Ladder]:
    """Under a ``limit`` on epsilon, whatever was not chosen is picked so that it meets that."""
    own, partner = partnership.own, partnership.partner
    defaults = _with_epsilon(own), _with_epsilon(partner) if limit else None
    first, second = (
        _ladder(
            side, _PREFIXES[n], mechanisms[n] or (defaults[n] or WITHHOLDING).name, levels[n], limit
        )
        for n, side in enumerate((own, partner))
    )
    return side_by_side(first, second)


def limit_findings(
    partnership: VerticalPartnership,
    ladders: tuple[Ladder, Ladder],
    playable: Sequence[Sequence[bool]],
    limit: float | None,
) -> list[Finding]:
    """For each party with no ``playable`` level, what would meet the ``limit``."""
    sides = partnership.own, partnership.partner
    return [
        _unmet(side, prefix, ladder.mechanism, limit)
        for side, prefix, ladder, allowed in zip(sides, _PREFIXES, ladders, playable, strict=True)
        if limit and not any(allowed)
    ]


def _unmet(side: TableHolder, prefix: str, chosen: VerticalMechanism, limit: float) -> Finding:
    able, least, remedy = _with_epsilon(side), epsilon_of(_HIGHEST_NOISE_LEVEL), ""
    if able is None:
        way = f"No mechanism does for a numeric label; {LABEL_RESPONSE.name} would for two classes."
    elif able.guards == "features" and limit < least:
        way = f"No mechanism does for features below epsilon {least:.3g}."
    elif chosen.guards:
        way = "Higher levels would; epsilon is 1/level - 1."
        remedy = f"Give them with {flag(f'{prefix}levels')}."
    else:
        way = f"The mechanism {able.name} would."
        remedy = f"Use {flag(f'{prefix}mechanism', able.name)}."
    unmet = f"For {side.name}, no level of {chosen.name} guarantees epsilon {limit:g}."
    return Finding(LIMIT_UNMET, f"{unmet} {way}", remedy=remedy)


def _with_epsilon(side: TableHolder) -> VerticalMechanism | None:
    if side.task is None:
        return SCORE_RESPONSE
    return LABEL_RESPONSE if side.task.binary else None


def _ladder(
    side: TableHolder, prefix: str, name: str, levels: Numbers | None, limit: float | None
) -> Ladder:
    option, levels_option = flag(f"{prefix}mechanism"), flag(f"{prefix}levels")
    if name not in VERTICAL_MECHANISMS:
        raise unknown_choice(option, name, VERTICAL_MECHANISMS)
    mechanism = VERTICAL_MECHANISMS[name]
    if mechanism.guards == "labels" and not (side.task and side.task.binary):
        raise ColgameError(
            f"{option}: {name} flips two-class labels, and {side.name} has none. Use withholding."
        )
    if mechanism.guards == "features" and side.task:
        raise ColgameError(
            f"{option}: {name} is for a party without labels. The gradients that {side.name} "
            "sends would void its guarantee. Use withholding or randomized-response."
        )
    asked = mechanism.default_levels if levels is None else number_list(levels_option, levels)
    if levels is None and limit and mechanism.guards:
        highest = _HIGHEST_NOISE_LEVEL if mechanism.guards == "features" else 1.0
        asked = tuple(level for level in levels_at(limit, limit / 2) if level <= highest)
    for level in asked:
        if not 0 <= level <= 1:
            raise ColgameError(
                f"{levels_option}: {level:g} is outside [0, 1]. Use 0 for no protection, up to 1 "
                "for sharing nothing."
            )
    grid = as_grid(asked)
    if mechanism.guards == "features" and grid[-1] > _HIGHEST_NOISE_LEVEL:
        raise ColgameError(
            f"{levels_option}: {grid[-1]:g} leaves nothing but noise. Stay at or below "
            f"{_HIGHEST_NOISE_LEVEL}; epsilon is 1/level - 1."
        )
    return Ladder(mechanism, grid, "labels" if side.task else "features")
