"""What ``solve`` finds. Every pair holds party 1's value, then party 2's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from colgame.common.arrays import Floats
from colgame.common.display import Result
from colgame.common.findings import Finding, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.options import Numbers
from colgame.common.stored import plain
from colgame.curves.gains import gains_of
from colgame.curves.result import Curves
from colgame.game.bargaining import SidePayment, Temptation
from colgame.game.break_even import BreakEven
from colgame.game.deals import Deal
from colgame.game.decision import Decision, NetValue
from colgame.game.measured_risk import weak_protection
from colgame.game.mixed import MixedDeal, MixedSearch
from colgame.game.negotiation import Negotiation, decide
from colgame.game.outcomes import Outcome, interval_ends, outcome_at, outcome_of, with_interval_keys
from colgame.game.payoffs import Cell, Game
from colgame.game.price_curve import PriceCurve, price_curve, sweep_frame
from colgame.game.resampling import Stability, more_repeats
from colgame.game.rules import Recommendation
from colgame.game.smooth import Smooth
from colgame.game.sweep import Sweep, sweep
from colgame.game.terms import Terms

if TYPE_CHECKING:
    import polars as pl

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Solution(Result):
    """The decision, and beside it the paper's game as it was given.

    ``recommendation``, ``recommended``, ``confidence``, ``payment_advised`` and ``net_values``
    follow the decision. All else is about the game, whose levels may protect nothing.

    Attributes:
        game_recommendation: "contract" where that beats the first deal or there is no deal, else
            "collaborate" where there is a deal, else "alone". ``stability`` is about this.
        game_payment: None where no levels have a joint surplus. It rests on the mean gains.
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
        frontier: The outcomes that no other, nor walking away, beats for both parties, in
            ascending order of party 1's utility.
        optimum: The outcome with the largest total utility, if that is positive.
        price_of_anarchy: The optimum's total utility over the worst deal's: infinite with no
            deal, None with no optimum.
        stability: None where the curves have no intervals.
        smooth: None unless asked for.
        seed: That of the resamples.
    """

    kind: ClassVar[str] = "solution"

    curves: Curves = field(repr=False)
    game: Game = field(repr=False)
    negotiation: Negotiation = field(repr=False)
    decision: Decision
    game_recommendation: Recommendation = field(repr=False)
    game_payment: SidePayment | None = field(repr=False)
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
    frontier: tuple[Outcome, ...] = field(repr=False)
    optimum: Outcome | None = field(repr=False)
    price_of_anarchy: float | None = field(repr=False)
    stability: Stability | None = field(repr=False)
    smooth: Smooth | None = field(repr=False)
    seed: int = field(repr=False)

    @property
    def terms(self) -> Terms:
        return self.game.terms

    @property
    def playable(self) -> tuple[tuple[bool, ...], ...]:
        """For each party, whether each of its levels is within the limits that were given."""
        return tuple(tuple(own.tolist()) for own in self.game.allowed)

    @property
    def verdict(self) -> Literal["alone", "collaborate"]:
        """What parties do in the game without a contract."""
        return "collaborate" if self.deals else "alone"

    @property
    def recommendation(self) -> Recommendation:
        """The decision: "collaborate" only where its deal is the game's first equilibrium."""
        if (deal := self.decision.deal) is None:
            return "alone"
        holds_unbound = bool(self.deals) and deal.levels == self.deals[0].levels
        return "collaborate" if holds_unbound and not self.payment_advised else "contract"

    @cached_property
    def recommended(self) -> Outcome | None:
        """The decision's deal, before any payment."""
        return self.outcome(self.decision.deal) if self.decision.deal else None

    @property
    def confidence(self) -> float | None:
        return self.decision.confidence

    @property
    def payment_advised(self) -> bool:
        return self.decision.payment is not None

    @property
    def side_payment(self) -> SidePayment | None:
        """The decision's payment, or else the game's, which is not advised."""
        paid, outcome = self.decision.payment, self.recommended
        if paid is None or outcome is None:
            return self.game_payment
        utilities = outcome.utilities[0].mean, outcome.utilities[1].mean
        sums = paid.low, paid.high, paid.fair
        return SidePayment(outcome, utilities, paid.payer, *sums, needed=paid.low > 0)

    @property
    def net_values(self) -> tuple[NetValue, ...] | None:
        return self.decision.net_values if self.terms.in_money else None

    @property
    def last_weight(self) -> float | None:
        """The highest privacy weight, the same for both, at which a deal is advised."""
        return self.negotiation.break_even(self.terms.privacy_weight)

    @property
    def is_confirmed(self) -> bool:
        """Whether the decision rests on gains that were measured again."""
        fresh = {one.parts for one in self.negotiation.fresh}
        return self.decision.best is not None and self.decision.best.parts in fresh

    @property
    def settling_repeats(self) -> int | None:
        """How many would turn a deal within noise into advice, were the means to stay put."""
        if self.decision.reason != "within-noise":
            return None
        for repeats in more_repeats(self.curves):
            if decide(gains_of(self.curves, repeats), self.terms).deal:
                return repeats
        return None

    @property
    def weak_protection(self) -> list[Finding]:
        """A warning if what is sent is protected in name only."""
        deal, levels = self.decision.deal, [own.tolist() for own in self.curves.levels]
        played = {n: deal.cell[n] for n in (0, 1) if deal.parts[n].sends} if deal else {}
        return weak_protection(self.curves.risk, levels, played)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.curves.findings, *self.weak_protection)

    def confirmed(self, deal: Deal, gains: Sequence[Estimate]) -> "Solution":
        """Decided again, on the gains that ``deal`` showed when it was measured afresh."""
        own = [part.gain and gain for part, gain in zip(deal.parts, gains, strict=True)]
        fresh = self.negotiation.measured_again(deal.source, deal.levels, own)
        again = replace(self.negotiation, fresh=fresh)
        return replace(self, negotiation=again, decision=again.decide(self.terms.privacy_weight))

    def outcome(self, at: Cell | Deal) -> Outcome:
        if isinstance(at, Deal):
            return outcome_of(self.curves, self.game, at)
        return outcome_at(self.curves, self.game, None, at)

    def playable_outcomes(self) -> list[Outcome]:
        return [self.outcome((i, j)) for i, j in np.argwhere(self.game.playable).tolist()]

    def answers_at(self, first: ArrayLike, second: ArrayLike, game: int | None = None) -> Sweep:
        """At other privacy weights of party 1 and party 2, which broadcast together."""
        return sweep(self.negotiation, first, second, game)

    def price_curve(self, weights: Floats) -> PriceCurve:
        """At privacy weights that both parties have."""
        pairs = np.column_stack([weights, weights])
        return price_curve(self.negotiation, [self.curves], pairs, self.seed)

    def sweep(self, first: Numbers | None = None, second: Numbers | None = None) -> "pl.DataFrame":
        """The decision and the Price of Privacy at other privacy weights, a row for each.

        Args:
            first: Weights that both parties have. By default, from 0 to past the last deal.
            second: Party 2's weights, each of which is paired with each of ``first``.
        """
        return sweep_frame(self.negotiation, [self.curves], self.seed, first, second)

    def to_dict(self) -> dict[str, Any]:
        terms = self.terms
        content = {
            "format": FORMAT,
            "kind": self.kind,
            "decision": self.decision.to_dict(),
            "game_recommendation": self.game_recommendation,
            "verdict": self.verdict,
            "recommendation": self.recommendation,
            "confidence": self.confidence,
            "price_of_privacy": self.price_of_privacy,
            "price_interval": interval_ends(self.price_interval),
            "deals": with_interval_keys(self.deals),
            "mixed_deals": self.mixed_deals,
            "mixed_search": self.mixed_search,
            "contract": with_interval_keys(self.contract),
            "temptations": self.temptations,
            "free_riding": self.free_riding,
            "stability": self.stability,
            "break_even": self.break_even,
            "shared_break_even": self.shared_break_even,
            "side_payment": with_interval_keys(self.side_payment),
            "payment_advised": self.payment_advised,
            "net_values": self.net_values,
            "frontier": with_interval_keys(self.frontier),
            "optimum": with_interval_keys(self.optimum),
            "price_of_anarchy": self.price_of_anarchy,
            "smooth": self.smooth,
            "parties": self.curves.parties,
            "levels": self.curves.levels,
            "playable": self.playable,
            "terms": {
                **plain(replace(terms, benefit=None, privacy_loss=None)),
                "benefit": "custom" if terms.benefit else "default",
                "privacy_loss": terms.loss_name,
            },
            "warnings": warnings_in(self.findings),
        }
        return plain(content)

    def _records(self) -> list[dict[str, Any]]:
        """One row for each deal, the contract, the optimum, the decision and training alone."""
        others = {"contract": self.contract, "optimum": self.optimum, "advised": self.recommended}
        named = [*(("deal", deal) for deal in self.deals), *others.items()]
        rows = [
            (
                name,
                *one["levels"],
                *one["gains"],
                *one["utilities"],
                one["price_of_privacy"],
                *outcome.epsilons,
            )
            for name, outcome in named
            if outcome and (one := with_interval_keys(outcome))
        ]
        price_alone = None if self.price_of_privacy is None else 1.0
        rows.append(("alone", 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, price_alone, None, None))
        paired = [
            f"{column}_{party}" for column in ("level", "gain", "utility") for party in (1, 2)
        ]
        columns = ["outcome", *paired, "price_of_privacy", "epsilon_1", "epsilon_2"]
        return [dict(zip(columns, row, strict=True)) for row in rows]
