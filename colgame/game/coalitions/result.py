"""What ``coalitions`` returns. Tuples with an entry for each party follow ``parties``."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from colgame.common.display import Result
from colgame.common.files import PathLike
from colgame.common.findings import Finding, warnings_in
from colgame.common.intervals import Estimate
from colgame.common.stored import plain
from colgame.curves.coalitions import CoalitionErrors
from colgame.game.decision import Decision
from colgame.game.measured_risk import weak_protection
from colgame.game.outcomes import with_interval_keys

Names = tuple[str, ...]
Verdict = Literal["all", "groups", "alone", "unstable"]

_ONE_REPEAT = Finding("one-repeat", "one repeat cannot tell any of this from noise.", "warning")
_SUMMED = Finding(
    "simulated-sum",
    "this is a simulation only, to decide whether a real pool is worth building. Each member adds "
    "just a share of the noise, so the guarantee rests on a secure sum, which colgame does not "
    "provide, and on at most half of a group colluding, the receiver included.",
    "warning",
)


@dataclass(frozen=True)
class Coalition:
    """Each member's gain and utility, and their ``value``: the sum of the utilities."""

    members: Names
    gains: tuple[Estimate, ...]
    utilities: tuple[Estimate, ...]
    value: Estimate


@dataclass(frozen=True)
class Grouping:
    """A partition of the parties, judged without payments.

    Attributes:
        within_noise: Whether its stability fails at the unfavourable ends of the intervals;
            None with a single repeat.
        breakaway: The coalition that would then most likely form instead.
    """

    groups: tuple[Names, ...]
    value: Estimate
    core_stable: bool
    individually_stable: bool
    within_noise: bool | None
    breakaway: Names | None


@dataclass(frozen=True)
class StableGroupings:
    """How many partitions are stable in one sense, and the best of them (at most 100)."""

    count: int
    best: tuple[Grouping, ...]


@dataclass(frozen=True)
class Shapley:
    """The Shapley values of the coalition of all.

    Attributes:
        payments: What each party receives (or pays, if negative) to end at its value.
        in_core: Whether no coalition would then win by leaving.
    """

    values: tuple[Estimate, ...]
    payments: tuple[Estimate, ...]
    in_core: bool


@dataclass(frozen=True)
class Core:
    """The division of the coalition of all that leaves the least reason to break away.

    Attributes:
        excess: The least core's value: the most that a coalition wins by leaving, under the best
            division there is. The core ``exists`` where this is at most 0.
        within_noise: Whether the intervals allow the opposite; None with a single repeat.
        shares: The prenucleolus, which lies in the least core, and in the core if there is one.
        payments: What each party receives (or pays, if negative) to end at its share.
    """

    exists: bool
    excess: float
    within_noise: bool | None
    shares: tuple[float, ...]
    payments: tuple[float, ...]


@dataclass(frozen=True)
class ProfileDeal:
    """A pure equilibrium in which two or more stay, no gain is negative and one is positive.

    Attributes:
        levels: Level 1 is leaving.
        regret: The most that one party would win by another move.
        within_noise: Whether the interval of some such win reaches above 0.
        at_highest_level: Whether someone plays the last level, and so might go beyond the grid.
    """

    levels: tuple[float, ...]
    gains: tuple[Estimate, ...]
    utilities: tuple[Estimate, ...]
    price_of_privacy: Estimate | None
    regret: float
    within_noise: bool | None
    at_highest_level: bool


@dataclass(frozen=True)
class PrivacyGame:
    """All pure equilibria when each party picks its own level, or leaves.

    Attributes:
        deals: By total benefit, then total utility, then higher levels.
        other_equilibria: The levels of those that are no deal, such as all leaving.
        price_of_privacy: The first deal's, or 1 with none. None where nobody benefits when all
            share unprotected.
    """

    levels: tuple[float, ...]
    deals: tuple[ProfileDeal, ...]
    other_equilibria: tuple[tuple[float, ...], ...]
    price_of_privacy: Estimate | None


@dataclass(frozen=True, eq=False)
class Coalitions(Result):
    """Who should train with whom, and on what terms.

    Attributes:
        verdict: What ``recommended`` is: "all" in one coalition, smaller "groups", each "alone",
            or "unstable" where no partition is core stable.
        recommended: The decision's groups, or each party alone where it advises no deal.
        level: The privacy level of all members, in everything but ``privacy_game``.
        weights: Each party's, by the name of the option.
        defaulted: Which of "accuracy_weight" and "privacy_weight" the user did not give.
        break_even: The privacy weight up to which each party prefers the coalition of all to
            training alone.
        most_valuable: The groups with the highest total utility, stable or not.
        help: Entry [n][m] is what party m adds to the gain of party n, on average over all
            orders of joining. A row sums to that party's gain in the coalition of all.
        coalitions: Every coalition, from the smallest.
        privacy_game: None unless levels were measured for it.
        currency: That of the weights, utilities and payments, where one was named.
        privacy_loss: As ``Terms.loss_name``.
        apart: Only where releases were summed: the result if each is sent by itself.
    """

    kind: ClassVar[str] = "coalitions"

    parties: Names
    decision: Decision
    verdict: Verdict
    recommended: Grouping | None
    level: float
    weights: Mapping[str, tuple[float, ...]] = field(repr=False)
    defaulted: tuple[str, ...] = field(repr=False)
    break_even: tuple[Estimate, ...] = field(repr=False)
    core_stable: StableGroupings = field(repr=False)
    individually_stable: StableGroupings = field(repr=False)
    most_valuable: Grouping = field(repr=False)
    shapley: Shapley = field(repr=False)
    core: Core = field(repr=False)
    help: tuple[tuple[Estimate, ...], ...] = field(repr=False)
    coalitions: tuple[Coalition, ...] = field(repr=False)
    privacy_game: PrivacyGame | None = field(repr=False)
    _measured: CoalitionErrors = field(repr=False)
    currency: str | None = field(default=None, repr=False)
    privacy_loss: str = field(default="default", repr=False)
    apart: "Coalitions | None" = field(default=None, repr=False)

    @property
    def pooling(self) -> str:
        return self._measured.pooling

    @property
    def findings(self) -> tuple[Finding, ...]:
        measured, count = self._measured, len(self.parties)
        sharing = [n for n, part in enumerate(self.decision.parties) if part.sends]
        played = dict.fromkeys(sharing, measured.all_levels.index(self.level))
        weak = weak_protection(measured.risk, [measured.all_levels] * count, played)
        first = [_SUMMED] * bool(self.apart) + [_ONE_REPEAT] * (not measured.has_intervals)
        return (*first, *measured.findings, *weak)

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        """Write the measurement, which ``coalitions(path)`` solves for any weights."""
        return self._measured.save(path, force=force)

    def to_dict(self) -> dict[str, Any]:
        measured, count = self._measured, len(self.parties)
        at = measured.all_levels.index(self.level)
        return {
            **with_interval_keys(replace(self, apart=None)),
            "pooling": self.pooling,
            "apart": self.apart and self.apart.to_dict(),
            "decision": self.decision.to_dict(),
            "mechanism": measured.mechanism,
            "protocol": measured.protocol,
            "guarantee": plain(measured.guarantee(self.level)),
            "risk": plain(measured.risk and [measured.risk.at(n, at) for n in range(count)]),
            "metric": measured.metric,
            "repeats": measured.repeats,
            "notes": measured.provenance.get("notes", []),
            "warnings": warnings_in(self.findings),
        }

    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                "coalition": " + ".join(one.members),
                "size": len(one.members),
                "party": party,
                "gain": gain.mean,
                "gain_low": gain.low,
                "gain_high": gain.high,
                "utility": utility.mean,
            }
            for one in self.coalitions
            for party, gain, utility in zip(one.members, one.gains, one.utilities, strict=True)
        ]
