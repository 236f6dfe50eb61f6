"""Training every coalition of a ratings scenario, and every profile of its privacy game."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from colgame.common import progress
from colgame.common.arrays import Floats
from colgame.common.findings import stored_findings
from colgame.common.intervals import clustered_interval
from colgame.common.streams import stream
from colgame.curves.coalitions import CoalitionErrors, Profile, check_size, needed_profiles
from colgame.curves.gain import repeat_gains
from colgame.curves.sampling import CoalitionScores, coalition_scores
from colgame.data.parties import Parties
from colgame.privacy.mechanism import SIMULATED_NOISE, Mechanism, TrainingMechanism
from colgame.simulation.coalitions.cost import announce_models, announce_time
from colgame.simulation.designs import baselines, require_scores
from colgame.simulation.lineups import (
    ABSENT,
    OWN,
    Lineup,
    alone_lineup,
    receiver_of,
    senders,
    served,
)
from colgame.simulation.risk import measure_risks
from colgame.simulation.simulator import Procedure, Request, Simulator

_TIMED_BATCHES = 4  # for each job
_BRIEF_WORK = 1e6  # batches times ratings; a second or two, which is not worth timing


@dataclass(frozen=True)
class Sharing:
    """How members share: all at ``level``, and in the privacy game each at one of ``levels``.

    Attributes:
        summed: What adds the releases up, if that is to be measured as well.
    """

    mechanism: Mechanism
    protocol: str
    level: float
    levels: tuple[float, ...]
    summed: Mechanism | None = None

    def lineup(self, profile: Profile, party: int) -> Lineup:
        """The lineup whose model a member serves."""
        if self.protocol == "joint":
            return profile
        return (*profile[:party], OWN, *profile[party + 1 :])


def measure_coalitions(parties: Parties, sharing: Sharing, procedure: Procedure) -> CoalitionErrors:
    count = len(parties.names)
    check_size(count, len(sharing.levels) + bool(sharing.summed), procedure.repeats)
    profiles = needed_profiles(count, sharing.level, sharing.levels)
    lineup_of = {
        (row, party): sharing.lineup(profile, party)
        for row, profile in enumerate(profiles)
        for party in served(profile)
    }
    unprotected = [sharing.lineup((0.0,) * count, party) for party in range(count)]
    lineups = in_batches(list(dict.fromkeys([*lineup_of.values(), *unprotected])), _sizes(parties))
    requests = [Request(lineups, (sharing.mechanism,) * count)]
    sums = tuple(one for one in lineups if len(senders(one)) > 1 and one not in unprotected)
    if sharing.summed and sums:  # all else is the same as apart
        requests.append(Request(sums, (sharing.summed,) * count))
    announce_models(count, sum(len(one.lineups) for one in requests), procedure.repeats)
    levels = (sharing.level, *sharing.levels)
    with Simulator(parties, procedure) as simulator:
        [risk] = measure_risks(simulator, [[(n, sharing.mechanism, levels) for n in range(count)]])
        alone, errors = _errors(simulator, requests)
        beside = baselines(simulator, range(procedure.repeats))
    better, forward = procedure.metric.better, parties.holdout.is_forward

    def scores(found: Mapping[Lineup, Floats]) -> CoalitionScores:
        together = np.full((*alone.shape[:2], len(profiles), count), np.nan)
        for (row, party), lineup in lineup_of.items():
            together[..., row, party] = found[lineup][..., party]
        return coalition_scores(alone, together, better, forward=forward)

    pooled = np.stack([errors[0][one][..., n] for n, one in enumerate(unprotected)], axis=-1)
    gains = np.moveaxis(repeat_gains(alone, pooled, better, forward=forward), -1, 0)
    ceiling = {"ceiling": [astuple(clustered_interval(own, folds=forward)) for own in gains]}
    simulated = [SIMULATED_NOISE] if sharing.mechanism.unit != "none" and any(levels) else []
    apart = CoalitionErrors(
        parties=parties.names,
        mechanism=sharing.mechanism.name,
        protocol=sharing.protocol,
        metric=procedure.metric.name,
        better=better,
        level=sharing.level,
        levels=sharing.levels,
        guarantees=tuple(sharing.mechanism.guarantee_at(level, parties.scale) for level in levels),
        profiles=np.array(profiles),
        **scores(errors[0]),
        risk=risk,
        provenance={
            **simulator.provenance(),
            **ceiling,
            **beside,
            **stored_findings([*parties.findings, *simulated]),
        },
    )
    if sharing.summed is None:
        return apart
    guarantee = sharing.summed.guarantee(sharing.level, parties.scale)
    return replace(apart, guarantees=(guarantee,), **scores(errors[0] | errors[-1]), apart=apart)


def in_batches(lineups: Sequence[Lineup], sizes: Floats) -> tuple[Lineup, ...]:
    """Ordered so that neighbours share a receiver and members, above all the large ones.

    A batch of lanes walks the rows of every party that any of its lineups uses.
    """
    largest_first = np.argsort(-sizes, kind="stable").tolist()

    def key(lineup: Lineup) -> tuple[int, list[bool]]:
        return receiver_of(lineup) or 0, [lineup[party] != ABSENT for party in largest_first]

    return tuple(sorted(lineups, key=key))


def _sizes(parties: Parties) -> Floats:
    return np.array(
        parties.shares if parties.owners is None else np.bincount(parties.owners), float
    )


def _errors(
    simulator: Simulator, requests: Sequence[Request]
) -> tuple[Floats, list[dict[Lineup, Floats]]]:
    """The errors alone, and in each request's lineups, as [repeat, variant, party]."""
    count, procedure, first = len(simulator.scenario.names), simulator.procedure, requests[0]
    singles = Request(tuple(alone_lineup(party, count) for party in range(count)))
    size = first.lineups_at_once(procedure.learner)
    work = procedure.repeats * len(first.lineups) / size * simulator.scenario.size[0]
    if isinstance(first.mechanisms[0], TrainingMechanism) or work > _BRIEF_WORK:
        # With one real lineup, all the tuning is over before anything is timed.
        simulator.figures([singles, Request(first.lineups[:1], first.mechanisms)])
        announce_time(sum(_expected_seconds(simulator, one, size) for one in requests))
    alone, *together = simulator.variants([singles, *requests])
    alone = alone.diagonal(0, 2, 3)
    require_scores(simulator, alone[:, 0])
    return alone, [
        dict(zip(one.lineups, np.moveaxis(found, 2, 0), strict=True))
        for one, found in zip(requests, together, strict=True)
    ]


def _expected_seconds(simulator: Simulator, request: Request, size: int) -> float:
    """The time that the remaining batches will take, judged by running a few of them now."""
    procedure = simulator.procedure
    batches = [
        request.lineups[first : first + size] for first in range(0, len(request.lineups), size)
    ]
    chosen = stream(procedure.seed, "timed").permutation(len(batches))[
        : _TIMED_BATCHES * procedure.workers.jobs
    ]
    sample = tuple(lineup for number in sorted(chosen) for lineup in batches[number])
    start = time.perf_counter()
    with progress.stage("Timing a few coalitions", 1):
        simulator.figures([Request(sample, request.mechanisms)], range(1))
    return (time.perf_counter() - start) * (
        procedure.repeats * len(request.lineups) / len(sample) - 1
    )
