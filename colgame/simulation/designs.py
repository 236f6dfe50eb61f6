"""Two-party grids: which lineups an arrangement needs, and the curves that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding, stored_findings
from colgame.common.flags import flag
from colgame.common.stored import plain
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.curves.sampling import curves_scores
from colgame.data.scale import Scale
from colgame.evaluation.metrics import RankingMetric
from colgame.privacy.levels import Levels
from colgame.privacy.mechanism import SIMULATED_NOISE, Mechanism, TrainingMechanism
from colgame.privacy.mechanisms import MechanismPair
from colgame.recsys.learner import Learner
from colgame.recsys.learners import choose_learner
from colgame.recsys.private.protocols import factors_of
from colgame.simulation.lineups import OWN, Lineup, alone_lineup
from colgame.simulation.simulator import Request, Simulator

PROTOCOLS = ("joint", "exchange")
_STRIP = 4
_CLEARLY = 1.05
ALONE = Request((alone_lineup(0, 2), alone_lineup(1, 2)))


@dataclass(frozen=True)
class Design:
    """A protocol, and each party's mechanism and levels."""

    mechanisms: MechanismPair
    protocol: str
    levels: tuple[Levels, Levels]

    @property
    def is_symmetric(self) -> bool:
        return self.mechanisms[0] is self.mechanisms[1] and self.levels[0] == self.levels[1]

    def lineups_at(self, first: float, second: float) -> tuple[Lineup, Lineup]:
        """The lineup whose model each party serves, where the two play these levels."""
        if self.protocol == "joint":
            return (first, second), (first, second)
        return (OWN, second), (first, OWN)

    @property
    def request(self) -> Request:
        """All lineups of the grid. Exchange needs one for each party and level, not each pair."""
        # In strips, so that the lineups of one task need few versions of either party's ratings.
        firsts, seconds = self.levels
        strips = (firsts[at : at + _STRIP] for at in range(0, len(firsts), _STRIP))
        pairs = [
            self.lineups_at(first, second)
            for strip in strips
            for second, first in product(seconds, strip)
        ]
        lineups = dict.fromkeys(pair[party] for party in (0, 1) for pair in pairs)
        return Request(tuple(lineups), self.mechanisms)

    def grid(self, figures: Floats) -> Floats:
        """The figures of ``request``, [..., lineup, party], laid out as ``Curves.together``."""
        position = {lineup: number for number, lineup in enumerate(self.request.lineups)}
        together = np.empty((*figures.shape[:-2], 2, *map(len, self.levels)))
        for (i, first), (j, second) in product(*map(enumerate, self.levels)):
            for party, lineup in enumerate(self.lineups_at(first, second)):
                together[..., party, i, j] = figures[..., position[lineup], party]
        return together

    def check(self, *, by: str, learner: Learner) -> None:
        """Raise, before any long work, if the mechanisms do not go with these options."""
        for mechanism, other, levels in zip(
            self.mechanisms, self.mechanisms[::-1], self.levels, strict=True
        ):
            if isinstance(mechanism, TrainingMechanism):
                factors_of(mechanism, learner)
                if self.protocol == "joint" and other is not mechanism:
                    raise ColgameError(
                        f"{flag('mechanism')}: under joint, {mechanism.name} trains one model "
                        f"with both parties, so it does not go with {other.name}. Use it for "
                        f"both, or use {flag('protocol', 'exchange')}."
                    )
            mechanism.check(by=by, levels=levels)
            learner.check(mechanism)

    def guarantees(self, scale: Scale) -> tuple[tuple[Guarantee, ...], ...]:
        return tuple(
            tuple(
                mechanism.guarantee_at(level, scale.of_party(party)) for level in self.levels[party]
            )
            for party, mechanism in enumerate(self.mechanisms)
        )


def paired_design(
    mechanisms: MechanismPair, protocol: str, levels: Sequence[Levels | None]
) -> Design:
    """Where a party's levels are None, its mechanism's default ones."""
    if protocol not in PROTOCOLS:
        raise unknown_choice(flag("protocol"), protocol, PROTOCOLS)
    first, second = (levels[n] or mechanisms[n].default_levels[protocol] for n in (0, 1))
    return Design(mechanisms, protocol, (first, second))


def design_of(mechanism: Mechanism, protocol: str, levels: Levels | None = None) -> Design:
    """The same mechanism and levels for both parties."""
    return paired_design((mechanism, mechanism), protocol, (levels, levels))


def measure_designs(
    simulator: Simulator, designs: Sequence[Design], repeats: range | None = None
) -> list[Curves]:
    """The curves of each design, all on the same repeats and against the same alone models."""
    names = simulator.scenario.names
    if len(names) != 2:
        raise ColgameError(
            f"This takes two parties, but there are {len(names)}. Give one or two files and a "
            f"{flag('split')} such as 1:4, or use `colgame coalitions`."
        )
    repeats = range(simulator.procedure.repeats) if repeats is None else repeats
    alone, *together = simulator.variants([ALONE, *(one.request for one in designs)], repeats)
    require_scores(simulator, alone[:, 0, [0, 1], [0, 1]])
    measured = [
        _curves(simulator, design, repeats, alone[..., [0, 1], [0, 1]], design.grid(figures))
        for design, figures in zip(designs, together, strict=True)
    ]
    beside = baselines(simulator, repeats)
    return [_beside(one, beside, simulator.procedure.learner) for one in measured]


def require_scores(simulator: Simulator, alone: Floats) -> None:
    """A gain is a share of the score ``alone``, [repeat, party], so none may be 0."""
    metric = simulator.procedure.metric
    least = alone.mean(axis=0) if simulator.scenario.holdout.is_forward else alone.min(axis=0)
    if isinstance(metric, RankingMetric) and not least.all():
        name = simulator.scenario.names[least.argmin()]
        raise ColgameError(
            f"Too little data: alone, {name} finds no held-out item in some repeat, so its "
            f"{metric.label} is 0 and a gain cannot be a share of it. Use more events, a more "
            f"even {flag('split')}, or a larger K in {flag('metric')}."
        )


def baselines(simulator: Simulator, repeats: range) -> dict[str, Any]:
    """For a provenance: the days that were tested, and what each party's bestsellers score."""
    scenario, count = simulator.scenario, len(simulator.scenario.names)
    found: dict[str, Any] = {}
    if period := scenario.holdout.period(repeats):
        found["period"] = period
    if scenario.feedback == "events":
        procedure = replace(simulator.procedure, learner=choose_learner("popularity"))
        singles = Request(tuple(alone_lineup(party, count) for party in range(count)))
        with Simulator(scenario, procedure) as baseline:
            [scores] = baseline.figures([singles], repeats)
        found["popularity"] = scores.mean(axis=0).diagonal().tolist()
    return found


def _beside(curves: Curves, found: dict[str, Any], learner: Learner) -> Curves:
    """With the ``baselines``, and a warning where they are clearly above the learner's scores."""
    popularity = found.get("popularity", [])
    weak = [
        Finding(
            "weak-learner",
            f"For {name}, its own bestsellers score {simple:.3f} and {learner.name} alone only "
            f"{own:.3f}, so a gain over that overstates what a partner is worth.",
            "warning",
            f"Use more events or another {flag('learner')}, with tuning on.",
        )
        for name, own, simple in zip(curves.parties, curves.alone.mean(0), popularity, strict=False)
        if simple > _CLEARLY * own
    ]
    stored = stored_findings([*curves.findings, *weak])
    return replace(curves, provenance={**curves.provenance, **found, **stored})


def _curves(
    simulator: Simulator, design: Design, repeats: range, alone: Floats, together: Floats
) -> Curves:
    scenario, metric = simulator.scenario, simulator.procedure.metric
    simulated = [SIMULATED_NOISE] if any(one.unit != "none" for one in design.mechanisms) else []
    return Curves(
        parties=(scenario.names[0], scenario.names[1]),
        mechanisms=(design.mechanisms[0].name, design.mechanisms[1].name),
        protocol=design.protocol,
        metric=metric.name,
        better=metric.better,
        levels=(np.array(design.levels[0]), np.array(design.levels[1])),
        **curves_scores(alone, together, metric.better, forward=scenario.holdout.is_forward),
        guarantees=design.guarantees(scenario.scale),
        provenance={
            **simulator.provenance(),
            "settings": _settings(simulator, design, repeats),
            **stored_findings([*scenario.findings, *simulated]),
        },
    )


def _settings(simulator: Simulator, design: Design, repeats: range) -> list[dict[str, Any]]:
    tuners: dict[str, int | None] = {"alone_1": 0, "alone_2": 1}
    if design.protocol == "joint":
        tuners["together"] = None
    return [
        {name: plain(simulator.tuned(repeat, party).settings) for name, party in tuners.items()}
        for repeat in repeats
    ]
