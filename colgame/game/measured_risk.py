"""Measured risk in the game: as each party's privacy loss, and as a limit on its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import number_list
from colgame.curves.risk import Risk
from colgame.privacy.attacks.table import ATTACKS

LOSSES = ("paper", "measured", *ATTACKS)
WEAK = 0.9  # the share of the unprotected risk from which protection is called weak

Limit = float | Mapping[str, float]


@dataclass(frozen=True, eq=False)
class MeasuredLoss:
    """The share of a party's unprotected risk that is left at a level, and 0 at level 1.

    Attributes:
        name: "measured" for the mean over the attacks, or the one attack.
    """

    name: str
    levels: Floats
    shares: Floats

    def __call__(self, level: float) -> float:
        return float(np.interp(level, [*self.levels, 1], [*self.shares, 0]))


def measured_loss(
    name: str, risk: Risk | None, party: int, levels: Sequence[float]
) -> MeasuredLoss:
    attack = None if name == "measured" else name
    shares = _holding(risk, flag("privacy_loss", name), [attack] if attack else []).remaining(
        party, levels, attack
    )
    distinct, first = np.unique(levels, return_index=True)
    return MeasuredLoss(name, distinct, shares[first])


def read_limit(value: str | Limit | None) -> Limit | None:
    """``max_risk``: one limit for every attack, or "linkage=0.2,values=0.5" for some."""
    if isinstance(value, str) and "=" in value:
        named = (part.partition("=") for part in value.split(","))
        return _limits({attack.strip(): limit for attack, _, limit in named})
    if isinstance(value, Mapping):
        return _limits(value)
    return None if value is None else _share(value)


def within(limit: Limit | None, risk: Risk | None, party: int, count: int) -> Mask:
    """Which of a party's ``count`` levels keep every attack to its limit."""
    if limit is None:
        return np.ones(count, bool)
    risk = _holding(risk, flag("max_risk"), list(limit) if isinstance(limit, Mapping) else [])
    return np.array([not exceeding(limit, risk.at(party, level)) for level in range(count)])


def exceeding(limit: Limit, figures: Mapping[str, float]) -> dict[str, float]:
    """Those of the attacks' figures that break the limit."""
    limits = limit if isinstance(limit, Mapping) else dict.fromkeys(figures, limit)
    return {attack: one for attack, one in figures.items() if one > limits.get(attack, 1)}


def weak_protection(
    risk: Risk | None, levels: Sequence[Sequence[float]], played: Mapping[int, int]
) -> list[Finding]:
    """A warning if a party protects, at the level with the ``played`` index, to little effect."""
    if risk is None:
        return []
    shares = (risk.remaining(n, levels[n])[at] for n, at in played.items() if levels[n][at])
    if max(shares, default=0) < WEAK:
        return []
    message = "The advised protection leaves nearly all the risk of raw data."
    remedy = f"To protect whole people, add {flag('protect', 'user')}, or set {flag('max_risk')}."
    return [Finding("weak-protection", message, "warning", remedy)]


def _holding(risk: Risk | None, option: str, attacks: Sequence[str]) -> Risk:
    if risk is None:
        raise ColgameError(
            f"{option}: no attack was run on these results. `plan`, `measure` and `coalitions` "
            "run them on ratings and events: measure again, or leave the option out."
        )
    for attack in attacks:
        if attack not in risk.measured:
            raise ColgameError(
                f"{option}: the attack {attack} does not apply to these results. Choose from "
                f"{', '.join(risk.measured)}."
            )
    return risk


def _limits(named: Mapping[str, str | float]) -> dict[str, float]:
    for attack in named:
        if attack not in ATTACKS:
            raise unknown_choice(flag("max_risk"), attack, ATTACKS)
    return {attack: _share(limit) for attack, limit in named.items()}


def _share(value: str | float) -> float:
    share, *others = number_list(flag("max_risk"), value)
    if others or not 0 <= share <= 1:
        raise ColgameError(
            f"{flag('max_risk')}: {value!r} is out of range. Give one number from 0 to 1, such as "
            "0.3, or one for each attack to limit, such as linkage=0.2,values=0.5."
        )
    return share
