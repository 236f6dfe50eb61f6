"""Which privacy mechanism each party uses, and at which levels."""

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.options import Numbers, number_list
from colgame.federated.vertical.partnership import TableHolder, VerticalPartnership
from colgame.privacy.levels import as_grid
from colgame.privacy.vertical import (
    LABEL_RESPONSE,
    VERTICAL_MECHANISMS,
    WITHHOLDING,
    Ladder,
    side_by_side,
)

_HIGHEST_NOISE_LEVEL = 0.9  # beyond it, a quarter of epsilon is too little for the accountant


def read_ladders(
    partnership: VerticalPartnership,
    mechanism: str | None,
    levels: Numbers | None,
    partner_mechanism: str | None,
    partner_levels: Numbers | None,
) -> tuple[Ladder, Ladder]:
    default = LABEL_RESPONSE if partnership.task.binary else WITHHOLDING
    own = _ladder(partnership.own, "--", mechanism or default.name, levels)
    name = partner_mechanism or WITHHOLDING.name
    return side_by_side(own, _ladder(partnership.partner, "--partner-", name, partner_levels))


def _ladder(side: TableHolder, prefix: str, name: str, levels: Numbers | None) -> Ladder:
    option = f"{prefix}mechanism"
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
    asked = mechanism.default_levels if levels is None else number_list(f"{prefix}levels", levels)
    for level in asked:
        if not 0 <= level <= 1:
            raise ColgameError(
                f"{prefix}levels: {level:g} is outside [0, 1]. Use 0 for no protection, up to 1 "
                "for sharing nothing."
            )
    grid = as_grid(asked)
    if mechanism.guards == "features" and grid[-1] > _HIGHEST_NOISE_LEVEL:
        raise ColgameError(
            f"{prefix}levels: {grid[-1]:g} leaves nothing but noise. Stay at or below "
            f"{_HIGHEST_NOISE_LEVEL}; epsilon is 1/level - 1."
        )
    return Ladder(mechanism, grid, "labels" if side.task else "features")
