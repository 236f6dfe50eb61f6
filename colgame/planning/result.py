"""A plan: every arrangement that was measured, the one recommended, and its confirmation."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.display import Result
from colgame.common.findings import Finding, sentences, stored_findings, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.result import Curves
from colgame.game.options import SolveOptions
from colgame.game.solution import Cell, Outcome, SidePayment, Solution
from colgame.planning.choices import Choice, choices_among
from colgame.planning.standing import Standing, standing_of

FORMAT = 1
_FUNCTIONS = ("benefit", "privacy_loss", "error")  # no file can hold a function

Pair = tuple[Estimate, Estimate]


@dataclass(frozen=True)
class Arrangement:
    """One mechanism, protocol and partner: its curves and the game played on them.

    Attributes:
        eligible: Whether it protects what was asked for. The others are shown unranked.
        partner_size: For an unseen partner, its size relative to one's own.
        pessimistic: Whether this is the pessimistic case of an unseen partner.
    """

    curves_file: str
    curves: Curves
    solution: Solution
    eligible: bool
    partner_size: float | None = None
    pessimistic: bool = False


def pair_name(mechanisms: Iterable[str]) -> str:
    """The parties' mechanisms as ``--mechanism`` spells them."""
    return ":".join(dict.fromkeys(mechanisms))


def middle_size(sizes: Iterable[float | None]) -> float | None:
    """The partner size that a plan speaks of. The user cannot choose the best one."""
    known = {size for size in sizes if size is not None}
    return statistics.median_low(known) if known else None


def central(arrangements: Sequence[Arrangement]) -> list[int]:
    """The positions of those that are neither for another partner size nor pessimistic."""
    size = middle_size(one.partner_size for one in arrangements)
    return [
        position
        for position, one in enumerate(arrangements)
        if one.partner_size == size and not one.pessimistic
    ]


@dataclass(frozen=True)
class Confirmation:
    """The recommended levels, measured again on repeats that had no part in choosing them.

    Attributes:
        gains: Each party's gain.
        segments: The gain on "rare items", "popular items", "light users" and "heavy users".
        ndcg_alone: NDCG@10 alone; ``ndcg_change`` is together minus alone.
    """

    curves_file: str
    levels: tuple[float, float]
    repeats: int
    gains: Pair
    segments: dict[str, Pair]
    ndcg_alone: Pair
    ndcg_change: Pair


@dataclass(frozen=True)
class Proposal:
    """The levels that a plan is about, in the arrangement that has this ``curves_file``."""

    curves_file: str
    cell: Cell
    levels: tuple[float, float]


@dataclass(frozen=True)
class StrongCheck:
    """The plan's ``Proposal`` under the strong learner, on fresh repeats.

    Attributes:
        better_model: Each party's gain, alone, from the strong learner in place of the plan's.
            NaN for an unseen partner.
        partner: Each party's further gain from collaborating. None where it is not known.
        retrained: False for private training, whose own model then stands against the strong one.
    """

    curves_file: str
    levels: tuple[float, float]
    repeats: int
    better_model: Pair
    partner: Pair | None
    retrained: bool


@dataclass(frozen=True)
class Plan(Result):
    """What to do, and everything that it rests on.

    Attributes:
        recommended: The position of the recommended arrangement; None means train alone, unless
            there is a ``payment``.
        protect: What an eligible arrangement must protect: none, value, rating or user.
        game_options: The options of ``solve`` that were given.
        preface: What must be said before the verdict: that the data is synthetic, that two
            halves of one file are simulated, or that the partner is unseen. May be empty.
        command: The command line that reproduces the plan.
        strong_check: None on events, and where the plan's own learner is the strong one.
        other_choices: Those of the ``choices`` that no arrangement offers.
    """

    kind: ClassVar[str] = "plan"

    arrangements: tuple[Arrangement, ...]
    recommended: int | None
    confirmation: Confirmation | None
    protect: str
    game_options: SolveOptions = field(repr=False)
    preface: str
    findings: tuple[Finding, ...]
    command: str
    strong_check: StrongCheck | None = None
    other_choices: tuple[Choice, ...] = field(default=(), repr=False)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return sentences(self.findings)

    @property
    def max_epsilon(self) -> float | None:
        return self.arrangements[0].solution.terms.max_epsilon

    @property
    def featured(self) -> Arrangement:
        """The arrangement to talk about: the recommended one, or else the nearest miss."""
        return self.arrangements[featured_position(self.arrangements, self.recommended)]

    @property
    def advised(self) -> Outcome | None:
        """The levels to sign for, perhaps with a ``payment``; None means train alone."""
        return self.featured.solution.advised if self.featured.eligible else None

    @property
    def choices(self) -> tuple[Choice, ...]:
        """No protection, values protected and people protected: what each gains and risks."""
        measured = [self.arrangements[position].curves for position in central(self.arrangements)]
        advised = (self.featured.curves, self.advised.cell) if self.advised else None
        return choices_among(measured, advised, self.max_epsilon, self.other_choices)

    @property
    def warnings(self) -> list[Finding]:
        """Those on the data, and on the advised protection."""
        weak = self.featured.solution.weak_protection if self.advised else []
        return [one for one in (*self.findings, *weak) if one.is_warning]

    @property
    def payment(self) -> SidePayment | None:
        """On events, the payment that makes the deal, where one is needed."""
        return self.featured.solution.advised_payment if self.featured.eligible else None

    @property
    def doubtful_payment(self) -> SidePayment | None:
        """One that is not advised, because its surplus is within noise."""
        return self.featured.solution.doubtful_payment if self.featured.eligible else None

    @property
    def standing(self) -> Standing | None:
        """Whether both still gain enough: on the fresh means, and at their intervals' ends."""
        if self.confirmation is None or self.featured.solution.advised is None:
            return None
        return self._standing(self.confirmation.gains)

    @property
    def proposal(self) -> Proposal:
        return proposal_of(self.featured)

    @property
    def strong_standing(self) -> Standing | None:
        """The same for what the partner adds under the strong learner, which must be something."""
        if self.strong_check is None or (gains := self.strong_check.partner) is None:
            return None
        return "fails" if any(one.mean <= 0 for one in gains) else self._standing(gains)

    def _standing(self, measured: Pair) -> Standing:
        solution, cell = self.featured.solution, self.proposal.cell
        return standing_of(solution, cell, measured, paid=solution.payment_advised)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
            "choices": plain(self.choices),
            "recommended": self.recommended,
            "arrangements": [
                {**_summary(one), "solution": one.solution.to_dict()} for one in self.arrangements
            ],
            "payment": self._payment(),
            "confirmation": plain(self.confirmation),
            "standing": self.standing,
            "strong_learner": self.strong_check
            and {**plain(self.strong_check), "standing": self.strong_standing},
            "protect": self.protect,
            "game_options": {
                name: plain(value)
                for name, value in self.game_options.items()
                if name not in _FUNCTIONS or isinstance(value, str)
            },
            "preface": self.preface,
            **stored_findings(self.findings, prose="assumptions"),
            "warnings": warnings_in(self.warnings),
            "command": self.command,
        }

    def _payment(self) -> dict[str, Any] | None:
        if self.payment is None:
            return None
        return {
            "arrangement": featured_position(self.arrangements, self.recommended),
            "levels": list(self.payment.outcome.levels),
            **{key: getattr(self.payment, key) for key in ("payer", "low", "high", "fair")},
        }

    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                **_summary(one),
                "recommended": position == self.recommended,
                "recommendation": one.solution.recommendation,
                "confidence": one.solution.confidence,
                "price_of_privacy": one.solution.price_of_privacy,
            }
            for position, one in enumerate(self.arrangements)
        ]


def featured_position(arrangements: Sequence[Arrangement], recommended: int | None) -> int:
    """The recommended arrangement, or else the one with most to share, or the nearest miss."""

    def promise(position: int) -> tuple[bool, bool, float, float]:
        one = arrangements[position]
        payment = one.solution.advised_payment or one.solution.doubtful_payment
        return (
            one.eligible,
            one.solution.payment_advised,
            sum(payment.utilities) if payment else 0.0,
            float(_common_gains(one).max()),
        )

    return max(central(arrangements), key=promise) if recommended is None else recommended


def proposal_of(arrangement: Arrangement) -> Proposal:
    """The advised levels, or else the allowed ones at which the worse-off party gains most."""
    curves, outcome = arrangement.curves, arrangement.solution.advised
    best = divmod(int(_common_gains(arrangement).argmax()), len(curves.levels[1]))
    first, second = outcome.cell if outcome else best
    levels = float(curves.levels[0][first]), float(curves.levels[1][second])
    return Proposal(arrangement.curves_file, (first, second), levels)


def _common_gains(arrangement: Arrangement) -> Floats:
    playable = np.outer(*arrangement.solution.playable)
    return np.where(playable, arrangement.curves.gains.min(axis=0), -np.inf)


def _summary(arrangement: Arrangement) -> dict[str, Any]:
    return {
        "curves_file": arrangement.curves_file,
        "mechanism": pair_name(arrangement.curves.mechanisms),
        "protocol": arrangement.curves.protocol,
        "eligible": arrangement.eligible,
        "partner_size": arrangement.partner_size,
        "pessimistic": arrangement.pessimistic,
    }
