"""What ``solve`` finds. Every pair holds party 1's value, then party 2's."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from colgame.common.display import Result
from colgame.common.findings import Finding, is_undermined
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.result import Curves
from colgame.game.measured_risk import weak_protection
from colgame.game.payoffs import Cell as Cell
from colgame.game.terms import Pair, Terms

FORMAT = 1

Recommendation = Literal["alone", "collaborate", "contract"]
MixedSearch = Literal["complete", "incomplete", "skipped"]
Ranges = tuple[Pair, ...]


@dataclass(frozen=True)
class Outcome:
    """Both parties take part, at one measured pair of levels.

    Attributes:
        cell: The positions of the two levels in ``curves.levels``.
        price_of_privacy: None where cell (0, 0) is absent or has no benefit.
        regret: The most that a party would win by changing its level or walking away.
        regret_bound: A 95% upper bound on the true regret; None without repeats.
        at_highest_level: Whether a level is the highest of several that its party measured, so
            that a longer grid might move it.
    """

    cell: Cell
    levels: Pair
    gains: tuple[Estimate, Estimate]
    utilities: tuple[Estimate, Estimate]
    price_of_privacy: Estimate | None
    regret: float
    regret_bound: float | None
    at_highest_level: bool


@dataclass(frozen=True)
class MixedDeal:
    """An equilibrium in which levels are drawn by lot. Gains and utilities are expectations.

    Attributes:
        strategies: For each party, the probability of each of its ``curves.levels``.
    """

    strategies: tuple[tuple[float, ...], tuple[float, ...]]
    gains: Pair
    utilities: Pair


@dataclass(frozen=True)
class BreakEven:
    """The exact privacy weights at which a deal, and a contract, exists.

    Each is a tuple of ascending, disjoint (low, high) ranges, and may be empty. A range may be
    a single point, and its high end may be infinite.

    Attributes:
        highest: The highest weight with a contract, or 0, and its 95% interval. None for curves
            without a sampling error.
    """

    deal: Ranges
    contract: Ranges
    highest: Estimate | None = None


@dataclass(frozen=True)
class Temptation:
    """A party's best way of quietly breaking the contract while its partner keeps it.

    Attributes:
        level: The level that it would play; the agreed one if no other is better.
        extra_utility: What it would win; 0 if it has no reason to cheat.
        partner_loss: The utility that its partner would lose.
    """

    level: float
    extra_utility: float
    partner_loss: float


@dataclass(frozen=True)
class SidePayment:
    """The levels with the largest joint surplus, and the payment that shares it.

    Attributes:
        utilities: Before the payment, from signed gains, so that harm counts in full.
        payer: 0 or 1, the party that is better off before the payment.
        low: The least that the other party would accept.
        high: The most that the payer would pay.
        fair: The payment that leaves both equally well off.
        needed: Whether the other party would refuse these levels unpaid.
    """

    outcome: Outcome
    utilities: Pair
    payer: int
    low: float
    high: float
    fair: float
    needed: bool


@dataclass(frozen=True)
class NetValue:
    """What a deal is worth to a party after its costs and any payment, with a 95% interval.

    Attributes:
        loss_chance: That the true value is below 0. Like the ends, None without intervals.
    """

    mean: float
    low: float | None
    high: float | None
    loss_chance: float | None


@dataclass(frozen=True)
class Stability:
    """How the answer fares when the gains' errors are drawn anew and the game is solved again.

    Attributes:
        shares: The share of resamples that end in each recommendation.
        levels_confidence: The share with the same recommendation at the same levels.
        within_noise: Whether the recommendation stands in under 95% of resamples, or the
            intervals leave open whether taking part pays.
        together_is_sure: Whether taking part clearly pays, so that any doubt is only about
            whether a contract is needed.
        suggested_repeats: How many repeats to measure; None unless within noise, or where
            the sampling error shows that no number would help.
        settles: Whether that many would settle it if the means stayed as they are. If not, it
            is a near tie, or the doubt is the luck of the sample or the estimator's own error.
    """

    resamples: int
    shares: dict[Recommendation, float]
    levels_confidence: float
    within_noise: bool
    together_is_sure: bool
    suggested_repeats: int | None
    settles: bool


@dataclass(frozen=True)
class SmoothDeal:
    """A deal of the continuous game."""

    levels: Pair
    gains: Pair
    utilities: Pair
    price_of_privacy: float | None
    regret: float


@dataclass(frozen=True)
class ExistenceCondition:
    """The paper's condition that each party's error responds alike to its own level.

    Attributes:
        slope_mismatch: How far the first derivatives differ, as a share of the larger one.
        curvature_mismatch: The same for the second derivatives.
        holds: Whether both are within ``tolerance``.
    """

    slope_mismatch: float
    curvature_mismatch: float
    tolerance: float
    holds: bool


@dataclass(frozen=True)
class Smooth:
    """The continuous game on a smooth surface.

    Attributes:
        degrees: Of each party's fitted polynomial; None for the user's own error function.
        fit_error: The root mean square distance of the surface from the measured gains.
        deals: Those that a numerical search found, best first. It proves no absence.
        condition: None where a party has no task or under three levels.
    """

    degrees: tuple[int, int] | None
    fit_error: Pair
    deals: tuple[SmoothDeal, ...]
    condition: ExistenceCondition | None


@dataclass(frozen=True, eq=False)
class Solution(Result):
    """What unbound parties would do, what they could agree on, and how sure that is.

    Attributes:
        playable: For each party, whether each of its levels is within the limits of ``terms``.
        recommendation: "contract" where that beats the first deal or there is no deal, else
            "collaborate" where there is a deal, else "alone".
        price_of_privacy: The first deal's, or 1 with no deal; None where it is undefined.
        price_interval: The same with an interval that allows for another deal being the true one.
        deals: Every pure equilibrium in which both take part and someone gains, best first.
        mixed_search: "complete" if ``mixed_deals`` holds every extreme one, "incomplete" if the
            game was too large to search, "skipped" if there is a pure deal and none was asked for.
        contract: The levels that maximise the product of the utilities, if both would sign any.
        temptations: Each party's, if there is a contract.
        free_riding: Whether, under ``exchange``, unbound parties protect more than the better
            contract has them do, or reach no deal at all.
        break_even: Each party's, with its partner's weight as given.
        shared_break_even: For one privacy weight that both parties have.
        side_payment: None where no levels have a joint surplus. It assumes weights in money.
        frontier: The outcomes that no other, nor walking away, beats for both parties, in
            ascending order of party 1's utility.
        optimum: The outcome with the largest total utility, if that is positive.
        price_of_anarchy: The optimum's total utility over the worst deal's: infinite with no
            deal, None with no optimum.
        stability: None where the curves have no intervals.
        smooth: None unless asked for.
        payment_advised: On events, whether ``side_payment`` is advised in place of the
            recommendation, which leaves payments out.
        net_values: Each party's at the advised outcome; None unless the weights are money.
    """

    kind: ClassVar[str] = "solution"

    curves: Curves = field(repr=False)
    terms: Terms
    playable: tuple[tuple[bool, ...], tuple[bool, ...]] = field(repr=False)
    recommendation: Recommendation
    price_of_privacy: float | None
    price_interval: Estimate | None = field(repr=False)
    deals: tuple[Outcome, ...] = field(repr=False)
    mixed_deals: tuple[MixedDeal, ...] = field(repr=False)
    mixed_search: MixedSearch = field(repr=False)
    contract: Outcome | None = field(repr=False)
    temptations: tuple[Temptation, Temptation] | None = field(repr=False)
    free_riding: bool = field(repr=False)
    break_even: tuple[BreakEven, BreakEven] = field(repr=False)
    shared_break_even: BreakEven = field(repr=False)
    side_payment: SidePayment | None = field(repr=False)
    frontier: tuple[Outcome, ...] = field(repr=False)
    optimum: Outcome | None = field(repr=False)
    price_of_anarchy: float | None = field(repr=False)
    stability: Stability | None = field(repr=False)
    smooth: Smooth | None = field(repr=False)
    payment_advised: bool = False
    net_values: tuple[NetValue, NetValue] | None = field(default=None, repr=False)

    @property
    def verdict(self) -> Literal["alone", "collaborate"]:
        """What parties do without a contract."""
        return "collaborate" if self.deals else "alone"

    @property
    def recommended(self) -> Outcome | None:
        """The contract or deal that is recommended; None means train alone."""
        return self.deals[0] if self.recommendation == "collaborate" else self.contract

    @property
    def advised_payment(self) -> SidePayment | None:
        return self.side_payment if self.payment_advised else None

    @property
    def doubtful_payment(self) -> SidePayment | None:
        """On events, one that would make the only deal, but whose surplus is within noise."""
        is_open = self.curves.feedback == "events" and self.advised is None
        return self.side_payment if is_open else None

    @property
    def advised(self) -> Outcome | None:
        """The outcome of the advised payment, or else the recommended one."""
        return self.advised_payment.outcome if self.advised_payment else self.recommended

    @property
    def confidence(self) -> float | None:
        """The share of resamples with this recommendation; None without intervals."""
        if self.stability is None or self.is_suspect:
            return None
        return self.stability.shares[self.recommendation]

    @property
    def weak_protection(self) -> list[Finding]:
        """A warning if the advised levels protect in name only."""
        played = dict(enumerate(self.advised.cell)) if self.advised else {}
        return weak_protection(
            self.curves.risk, [own.tolist() for own in self.curves.levels], played
        )

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.curves.findings, *self.weak_protection)

    @property
    def is_suspect(self) -> bool:
        """Whether a serious finding on the data undermines the recommendation."""
        return is_undermined(self.curves.findings)

    @property
    def within_noise(self) -> bool:
        return self.stability is not None and self.stability.within_noise

    @property
    def weights_defaulted(self) -> bool:
        """Whether the privacy weights are the defaults, so that break-even should lead."""
        return "privacy_weight" in self.terms.defaulted

    def to_dict(self) -> dict[str, Any]:
        from colgame.game.solution_json import solution_json

        return plain({"format": FORMAT, "kind": self.kind, **solution_json(self)})

    def _records(self) -> list[dict[str, Any]]:
        from colgame.game.solution_json import solution_records

        return solution_records(self)
