"""What attacks achieve on each party's release, at each of its levels.

Every figure is an advantage: 0 if the attacker does no better than without the release, and 1 if
they are always right. The attacks ask different questions, so their figures are not one scale.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from colgame.common.arrays import Floats
from colgame.common.schema import Damage, checked, nested, one_for_each

RISK_KEYS = {"measured": "risk", "bounds": "risk_bounds", "baselines": "risk_baselines"}

_Share = Annotated[float, Meta(ge=0, le=1, description="within [0, 1], or null")] | None
ByAttack = Mapping[str, tuple[Floats, ...]]


@dataclass(frozen=True, eq=False)
class Risk:
    """Figures by attack, each indexed [party][level], with NaN where the attack does not apply.

    Attributes:
        measured: What our attack achieved; a better one might achieve more.
        bounds: The most that any attack could achieve under the guarantee; 1 without one.
        baselines: By [party], how often the attacker is right without any release.
    """

    measured: ByAttack
    bounds: ByAttack = field(default_factory=dict)
    baselines: Mapping[str, Floats] = field(default_factory=dict)

    def at(self, party: int, level: int) -> dict[str, float]:
        """The attacks that apply to a party at the level with this index."""
        return _applying(self.measured, party, level)

    def bounds_at(self, party: int, level: int) -> dict[str, float]:
        return _applying(self.bounds, party, level)

    def remaining(self, party: int, levels: Sequence[float], attack: str | None = None) -> Floats:
        """At each level, the share of the risk of unprotected sharing that is left.

        Without ``attack`` it is the mean over those that apply, and 0 where none does.
        If the party's ``levels`` lack 0, the unprotected risk is taken as 1.
        """
        attacks = self.measured if attack is None else [attack]
        figures = np.array([self.measured[one][party] for one in attacks])
        whole = np.ones((len(figures), 1)) if min(levels) else figures[:, [np.argmin(levels)]]
        whole = np.where(np.isnan(whole), 1.0, whole)
        applies = ~np.isnan(figures) & (whole > 0)
        shares = np.divide(figures, whole, out=np.zeros_like(figures), where=applies)
        return np.asarray(shares.sum(axis=0) / np.maximum(applies.sum(axis=0), 1))


def risk_in(stored: object, level_counts: Sequence[int]) -> Risk | None:
    """From a file's ``RISK_KEYS``, given how many levels each party has."""
    measured, bounds, baselines = (getattr(stored, key) for key in RISK_KEYS.values())
    if not (measured := _by_attack(measured or {}, level_counts, '"risk"')):
        return None
    by_party = dict[str, nested({"party": len(level_counts)}, _Share)]  # type: ignore[misc,valid-type]
    baselines = checked(baselines or {}, by_party, '"risk_baselines"')
    return Risk(
        measured,
        _by_attack(bounds or {}, level_counts, '"risk_bounds"'),
        {attack: np.array(shares, float) for attack, shares in baselines.items()},
    )


def _by_attack(stored: object, level_counts: Sequence[int], place: str) -> ByAttack:
    if not isinstance(stored, dict):
        raise Damage(place, stored, "an object with one entry for each attack")
    parties = Annotated[list[Any], one_for_each("party", len(level_counts))] | None
    found = {}
    for attack, entry in stored.items():
        at = f"{place}.{attack}"
        if (lists := checked(entry, parties, at)) is not None:
            found[attack] = tuple(
                _figures(lists[n], count, f"{at}[{n}]") for n, count in enumerate(level_counts)
            )
    return found


def _figures(stored: object, count: int, place: str) -> Floats:
    figures = checked(stored, nested({"level": count}, _Share) | None, place)
    return np.array(figures or [None] * count, float)


def _applying(table: ByAttack, party: int, level: int) -> dict[str, float]:
    figures = {attack: float(each[party][level]) for attack, each in table.items()}
    return {attack: figure for attack, figure in figures.items() if not np.isnan(figure)}
