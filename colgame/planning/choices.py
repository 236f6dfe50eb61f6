"""A plan's table of choices: no protection, values protected, or people protected."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from colgame.common.intervals import Estimate
from colgame.common.schema import Finite, one_for_each
from colgame.common.stored import plain
from colgame.curves.guarantee import UNITS, Guarantee
from colgame.curves.result import Curves
from colgame.game.deals import NO_GAIN, Deal
from colgame.game.limits import PEOPLE_EPSILON, VALUES_EPSILON
from colgame.game.payoffs import Cell
from colgame.privacy.attacks.table import ATTACKS

Protects = Literal["none", "value", "user"]
# The epsilon that stands for each kind of protection, unless a limit is lower.
USUAL_EPSILON: dict[Protects, float] = {
    "none": math.inf,
    "value": VALUES_EPSILON,
    "user": PEOPLE_EPSILON,
}
_KIND_OF: dict[str, Protects] = {"value": "value", "rating": "value", "user": "user"}

_Both = Annotated[list[Finite | None], one_for_each("party", 2)]
_ByAttack = dict[str, Finite | None]


@dataclass(frozen=True)
class Choice:
    """One row of the table. All but ``protects`` is None where nothing of its kind was measured.

    Attributes:
        levels: 1 for a party that sends nothing.
        epsilon: The larger of the senders'.
        gains: Each party's, with the ends of their 95% intervals in ``lows`` and ``highs``.
        kept: The sum of the positive gains, as a share of that without protection.
        risk: By attack, for the party that runs more, with the guarantee's ``risk_bounds``.
    """

    protects: Protects
    mechanism: str | None = None
    protocol: str | None = None
    levels: _Both | None = None
    epsilon: Finite | None = None
    gains: _Both | None = None
    lows: _Both | None = None
    highs: _Both | None = None
    kept: Finite | None = None
    risk: _ByAttack | None = None
    risk_bounds: _ByAttack | None = None
    recommended: bool = False

    @property
    def benefit(self) -> float:
        return sum(max(gain or 0.0, 0.0) for gain in self.gains or ())


def choices_among(
    measured: Sequence[Curves],
    advised: tuple[Curves, Deal] | None,
    limit: float | None,
    others: Iterable[Choice] = (),
    ceiling: Sequence[Estimate | None] | None = None,
) -> tuple[Choice, ...]:
    """One of each kind: what is ``advised``, or the best at the usual epsilon, or of ``others``.

    ``ceiling`` is for the period of the advised deal, where that is later than what was measured.
    """
    rows = {kind: Choice(kind, risk=dict.fromkeys(ATTACKS)) for kind in USUAL_EPSILON}
    rows |= {one.protects: one for one in others}
    rows |= {one.protects: one for one in usual_choices(measured, limit)}
    if ceiling:
        rows["none"] = replace(rows["none"], **_figures([one or NO_GAIN for one in ceiling]))
    if advised and (chosen := _of_a_kind(_advised_row(*advised))):
        rows[chosen.protects] = chosen
    return tuple(_with_kept(one, rows["none"]) for one in rows.values())


def choice_at(curves: Curves, deal: Deal, unprotected: Choice) -> Choice:
    """The row for advice that is of no kind."""
    return _with_kept(_advised_row(curves, deal), unprotected)


def _with_kept(choice: Choice, unprotected: Choice) -> Choice:
    whole = unprotected.benefit
    return replace(choice, kept=choice.benefit / whole if choice.gains and whole else None)


def usual_choices(measured: Sequence[Curves], limit: float | None) -> list[Choice]:
    """For each kind that was measured, the best at the epsilon nearest below the usual one."""
    found = []
    for kind, usual in USUAL_EPSILON.items():
        wanted = usual if kind == "none" else min(usual, limit or usual)
        rows = [_of_a_kind(_row(curves, _nearest(curves, wanted))) for curves in measured]
        if fitting := [one for one in rows if one and one.protects == kind]:
            found.append(
                min(fitting, key=lambda one: (_distance(one.epsilon or 0, wanted), -_total(one)))
            )
    return found


def _total(choice: Choice) -> float:
    return sum(gain or 0.0 for gain in choice.gains or ())


def _distance(epsilon: float, wanted: float) -> tuple[bool, float]:
    return epsilon > wanted * (1 + 1e-9), 0.0 if math.isinf(wanted) else abs(epsilon - wanted)


def _nearest(curves: Curves, wanted: float) -> Cell:
    def level(own: Sequence[Guarantee]) -> int:
        return min(range(len(own)), key=lambda at: _distance(own[at].epsilon, wanted))

    if curves.guarantees is None or math.isinf(wanted):
        return 0, 0
    return level(curves.guarantees[0]), level(curves.guarantees[1])


def _of_a_kind(row: Choice) -> Choice | None:
    """None for suppression, or one party protected and the other not."""
    return None if row.mechanism and row.protects == "none" else row


def _advised_row(curves: Curves, deal: Deal) -> Choice:
    return replace(_row(curves, deal.cell, deal), recommended=True)


def _row(curves: Curves, cell: Cell, deal: Deal | None = None) -> Choice:
    """A deal brings its own gains, and may have only one sender."""
    levels = deal.levels if deal else [float(curves.levels[n][cell[n]]) for n in (0, 1)]
    senders = [n for n in (0, 1) if deal is None or deal.parts[n].sends]
    promised = [curves.guarantees[n][cell[n]] for n in senders] if curves.guarantees else []
    unit = min((one.unit for one in promised if one.unit in UNITS), key=UNITS.index, default="none")
    gains = [(deal.parts[n].gain or NO_GAIN) if deal else curves.gain(n, *cell) for n in (0, 1)]
    risk, is_raw = curves.risk, not any(levels[n] for n in senders)

    def worst(figures: Callable[[int, int], dict[str, float]] | None) -> _ByAttack:
        each = [figures(n, cell[n]) for n in senders] if figures else []
        return {
            attack: max((own[attack] for own in each if attack in own), default=None)
            for attack in ATTACKS
        }

    return Choice(
        protects=_KIND_OF.get(unit, "none"),
        mechanism=None if is_raw else ":".join(dict.fromkeys(curves.mechanisms)),
        protocol=curves.protocol,
        levels=plain(levels),
        epsilon=plain(max((one.epsilon for one in promised), default=math.inf)),
        **_figures(gains),
        risk=worst(risk.at if risk else None),
        risk_bounds=worst(risk.bounds_at if risk else None),
    )


def _figures(gains: Sequence[Estimate]) -> dict[str, Any]:
    keys = {"gains": "mean", "lows": "low", "highs": "high"}
    return {key: plain([getattr(gain, end) for gain in gains]) for key, end in keys.items()}
