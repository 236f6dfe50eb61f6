"""A plan: every arrangement that was measured, the one recommended, and its confirmation."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from numpy.typing import ArrayLike

from colgame.common.arrays import Floats
from colgame.common.display import Result
from colgame.common.findings import Finding, sentences, stored_findings, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.options import Numbers
from colgame.common.stored import plain
from colgame.curves.baselines import ListScores
from colgame.curves.gains import gains_of
from colgame.curves.result import Curves
from colgame.game.bargaining import SidePayment
from colgame.game.deals import Deal, is_within
from colgame.game.decision import Decision, Verdict
from colgame.game.negotiation import Negotiation, negotiation_over
from colgame.game.options import SolveOptions
from colgame.game.price_curve import sweep_frame
from colgame.game.solution import Solution
from colgame.game.sweep import Sweep, round_weights, sweep
from colgame.planning.choices import Choice, choices_among

if TYPE_CHECKING:
    import polars as pl

FORMAT = 2
_FUNCTIONS = ("benefit", "privacy_loss", "error")  # no file can hold a function

Pair = tuple[Estimate, Estimate]
Standing = Literal["holds", "unclear", "fails"]
STANDINGS: dict[Verdict, Standing] = {"collaborate": "holds", "unsure": "unclear", "alone": "fails"}


@dataclass(frozen=True)
class Arrangement:
    """One mechanism, protocol and partner: its curves and the game played on them.

    Attributes:
        partner_size: For an unseen partner, its size relative to one's own.
        pessimistic: Whether this is the pessimistic case of an unseen partner.
    """

    curves_file: str
    curves: Curves
    solution: Solution
    partner_size: float | None = None
    pessimistic: bool = False

    @property
    def eligible(self) -> bool:
        """Whether it can protect what was asked for. The others are shown unranked."""
        limits = self.solution.decision.setting.limits
        return all(any(map(limits.protects, own)) for own in self.curves.guarantees or ())


def pair_name(mechanisms: Iterable[str]) -> str:
    """The parties' mechanisms as the option ``mechanism`` spells them."""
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
    """The best deal, measured again on repeats that had no part in choosing it.

    Attributes:
        levels: 1 for a party that sends nothing.
        gains: Each party's gain.
        segments: The gain on "rare items", "popular items", "light users" and "heavy users".
        ndcg_alone: NDCG@10 alone; ``ndcg_change`` is together minus alone.
        scores: On events, what the lists score on these repeats.
        ceiling: Where they are later windows, each party's gain in them with nothing protected.
    """

    curves_file: str
    levels: tuple[float, float]
    repeats: int
    gains: Pair
    segments: dict[str, Pair]
    ndcg_alone: Pair
    ndcg_change: Pair
    scores: ListScores | None = None
    ceiling: Pair | None = None


@dataclass(frozen=True)
class Proposal:
    """The levels that a plan is about, in the arrangement that has this ``curves_file``."""

    curves_file: str
    levels: tuple[float, float]

    def is_within(self, check: "Confirmation | StrongCheck") -> bool:
        """Whether all that it sends was sent, at the same level, in that check."""
        return check.curves_file == self.curves_file and is_within(self.levels, check.levels)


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
    """What to do, and everything that it rests on. ``decided`` completes one.

    Attributes:
        game_options: The options of ``solve`` that were given.
        preface: What must be said before the verdict: that the data is synthetic, that two
            halves of one file are simulated, or that the partner is unseen. May be empty.
        command: The command line that reproduces the plan.
        strong_check: None on events, and where the plan's own learner is the strong one.
        other_choices: Those of the ``choices`` that no arrangement offers.
        featured_at: The position of the ``featured`` arrangement.
    """

    kind: ClassVar[str] = "plan"

    arrangements: tuple[Arrangement, ...]
    game_options: SolveOptions = field(repr=False)
    preface: str = ""
    findings: tuple[Finding, ...] = ()
    command: str = ""
    confirmation: Confirmation | None = None
    strong_check: StrongCheck | None = None
    other_choices: tuple[Choice, ...] = field(default=(), repr=False)
    featured_at: int = 0

    @property
    def featured(self) -> Arrangement:
        """The arrangement to talk about: the recommended one, or else the nearest miss."""
        return self.arrangements[self.featured_at]

    @property
    def decision(self) -> Decision:
        return self.featured.solution.decision

    @property
    def recommended(self) -> int | None:
        """The position of the arrangement whose deal is advised."""
        return self.featured_at if self.decision.deal else None

    @property
    def rivals(self) -> list[Arrangement]:
        """Those that the decision chooses among. A deal's ``source`` is a position here."""
        return [self.arrangements[position] for position in central(self.arrangements)]

    @cached_property
    def negotiation(self) -> Negotiation:
        terms = self.arrangements[0].solution.terms
        first = negotiation_over([gains_of(one.curves) for one in self.rivals], terms)
        sources = {one.curves_file: source for source, one in enumerate(self.rivals)}

        def again(check: Confirmation | StrongCheck, gains: Pair | None) -> list[Deal]:
            source = sources.get(check.curves_file, -1)
            return first.measured_again(source, check.levels, gains) if gains else []

        fresh, strong = self.confirmation, self.strong_check
        is_better = strong is not None and any(one.mean > 0 for one in strong.better_model)
        return replace(
            first,
            fresh=again(fresh, fresh.gains) if fresh else (),
            strong=again(strong, strong.partner) if strong and is_better else (),
            has_failed=fresh is not None and not any(one.low > 0 for one in fresh.gains),
            is_fresh_later=self.arrangements[0].curves.is_forward,
            fresh_ceiling=fresh.ceiling if fresh else None,
        )

    @property
    def protect(self) -> str:
        return self.decision.setting.limits.protect

    @property
    def max_epsilon(self) -> float | None:
        return self.decision.setting.limits.max_epsilon

    @property
    def last_weight(self) -> float | None:
        """The highest privacy weight, the same for both, at which a deal is advised."""
        return self.negotiation.break_even(self.featured.solution.terms.privacy_weight)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return sentences(self.findings)

    @property
    def choices(self) -> tuple[Choice, ...]:
        """No protection, values protected and people protected: what each gains and risks."""
        measured = [one.curves for one in self.rivals]
        deal, negotiation = self.decision.deal, self.negotiation
        advised = (self.featured.curves, deal) if deal else None
        ceiling = negotiation.fresh_ceiling if deal in negotiation.fresh else None
        return choices_among(measured, advised, self.max_epsilon, self.other_choices, ceiling)

    @property
    def warnings(self) -> list[Finding]:
        """Those on the data, and on the advised protection."""
        found = *self.findings, *self.featured.solution.weak_protection
        return [one for one in found if one.is_warning]

    @property
    def payment(self) -> SidePayment | None:
        return self.featured.solution.side_payment if self.decision.payment else None

    @property
    def proposal(self) -> Proposal:
        """The best deal, advised or not. Where nothing is allowed, it is the ceiling."""
        levels = self.decision.best.levels if self.decision.best else (0.0, 0.0)
        return Proposal(self.featured.curves_file, (levels[0], levels[1]))

    @property
    def looked_clear(self) -> bool:
        """Whether a deal was advised before any check."""
        unchecked = replace(self.negotiation, fresh=(), strong=(), has_failed=False)
        return unchecked.decide(self.featured.solution.terms.privacy_weight).deal is not None

    @property
    def standing(self) -> Standing | None:
        """The verdict on the fresh repeats alone; None if they were of another deal."""
        is_same = self.confirmation and self.proposal.is_within(self.confirmation)
        return self._standing(self.negotiation.fresh) if is_same else None

    @property
    def strong_standing(self) -> Standing | None:
        """The verdict on what the partner adds under the strong learner."""
        check, best = self.strong_check, self.decision.best
        if check is None or check.partner is None or best is None:
            return None
        deals = self.negotiation.measured_again(best.source, check.levels, check.partner)
        return self._standing(deals)

    def _standing(self, deals: Sequence[Deal]) -> Standing | None:
        weights = self.featured.solution.terms.privacy_weight
        verdict = Negotiation(self.decision.setting, deals).decide(weights).verdict
        return STANDINGS[verdict] if deals else None

    def what_if(self, stops: int) -> tuple[list[Floats], list[Decision]]:
        """Round privacy weights for each party, with its own among them, and the decision at each
        pair of them, party 2's varying fastest.
        """
        given = self.featured.solution.terms.privacy_weight
        weights = [round_weights(self.negotiation.reach(given, n), given[n], stops) for n in (0, 1)]
        return weights, self.negotiation.decisions([*product(*weights)])

    def answers_at(self, first: ArrayLike, second: ArrayLike, game: int | None = None) -> Sweep:
        """At other privacy weights of party 1 and party 2, which broadcast together."""
        return sweep(self.negotiation, first, second, game)

    def sweep(self, first: Numbers | None = None, second: Numbers | None = None) -> "pl.DataFrame":
        """``Solution.sweep`` over all the ``rivals``. The equilibria are the ``featured`` one's."""
        measured, seed = [one.curves for one in self.rivals], self.featured.solution.seed
        featured = central(self.arrangements).index(self.featured_at)
        return sweep_frame(self.negotiation, measured, seed, first, second, featured)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": self.kind,
            "decision": self.decision.to_dict(),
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
            "arrangement": self.featured_at,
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


def decided(plan: Plan) -> Plan:
    """With one decision over all its arrangements, which the featured one's solution holds too."""
    whole, rivals = plan.negotiation, plan.rivals
    decision = whole.decide(rivals[0].solution.terms.privacy_weight)
    eligible = (source for source, one in enumerate(rivals) if one.eligible)
    source = decision.best.source if decision.best else next(eligible, 0)

    if plan.confirmation:
        decision = _on_fresh_repeats(decision, rivals[source].curves_file, plan.confirmation)

    def own(deals: Sequence[Deal]) -> list[Deal]:
        return [replace(one, source=0) for one in deals if one.source == source]

    featured, position = rivals[source], central(plan.arrangements)[source]
    rechecked = replace(
        featured.solution.negotiation,
        fresh=own(whole.fresh),
        strong=own(whole.strong),
        has_failed=whole.has_failed,
        is_fresh_later=whole.is_fresh_later,
        fresh_ceiling=whole.fresh_ceiling,
    )
    arrangements = list(plan.arrangements)
    for at, one in zip(central(arrangements), rivals, strict=True):
        if (alone := one.solution.decision).deal and not decision.deal:
            withheld = Decision("others-failed", alone.setting, alone.best)
            arrangements[at] = replace(one, solution=replace(one.solution, decision=withheld))
    arrangements[position] = replace(
        featured, solution=replace(featured.solution, decision=decision, negotiation=rechecked)
    )
    return replace(plan, arrangements=tuple(arrangements), featured_at=position)


def _on_fresh_repeats(decision: Decision, curves_file: str, fresh: Confirmation) -> Decision:
    """Where its deal was measured again, so that all figures beside it are of the same period."""
    best, setting = decision.best, decision.setting
    if not best or not Proposal(curves_file, (best.levels[0], best.levels[1])).is_within(fresh):
        return decision
    gains = [fresh.gains[n].mean * best.parts[1 - n].sends for n in (0, 1)]
    scores = fresh.scores.after(gains) if fresh.scores else setting.scores
    ceiling = fresh.ceiling or setting.ceiling
    return replace(decision, setting=replace(setting, scores=scores, ceiling=ceiling))


def _summary(arrangement: Arrangement) -> dict[str, Any]:
    return {
        "curves_file": arrangement.curves_file,
        "mechanism": pair_name(arrangement.curves.mechanisms),
        "protocol": arrangement.curves.protocol,
        "eligible": arrangement.eligible,
        "partner_size": arrangement.partner_size,
        "pessimistic": arrangement.pessimistic,
    }
