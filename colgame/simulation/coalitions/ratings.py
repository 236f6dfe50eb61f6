"""Training every coalition of a ratings scenario, and every profile of its privacy game."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common import progress
from colgame.common.arrays import Floats
from colgame.common.streams import stream
from colgame.curves.coalitions import CoalitionErrors, Profile, check_size, needed_profiles
from colgame.curves.guarantee import Guarantee
from colgame.data.parties import Parties
from colgame.data.scale import Scale
from colgame.privacy.mechanism import SIMULATED_NOISE, UNPROTECTED, Mechanism
from colgame.simulation.cells import ABSENT, OWN, Cell, alone_cell, receiver_of, served
from colgame.simulation.coalitions.cost import announce_models, announce_time
from colgame.simulation.simulator import Laboratory, Request, Run
from colgame.simulation.workshop import TrainingMechanism

_TIMED_BATCHES = 4  # for each job
_BRIEF_WORK = 1e6  # batches times ratings; a second or two, which is not worth timing


@dataclass(frozen=True)
class Sharing:
    """How members share: all at ``level``, and in the privacy game each at one of ``levels``."""

    mechanism: Mechanism
    protocol: str
    level: float
    levels: tuple[float, ...]

    def guarantee(self, level: float, scale: Scale) -> Guarantee:
        return self.mechanism.guarantee(level, scale) if level else UNPROTECTED

    def cell(self, profile: Profile, party: int) -> Cell:
        """The cell whose model a member serves."""
        if self.protocol == "joint":
            return profile
        return (*profile[:party], OWN, *profile[party + 1 :])


def measure_coalitions(parties: Parties, sharing: Sharing, run: Run) -> CoalitionErrors:
    count = len(parties.names)
    check_size(count, len(sharing.levels), run.repeats)
    profiles = needed_profiles(count, sharing.level, sharing.levels)
    cell_of = {
        (row, party): sharing.cell(profile, party)
        for row, profile in enumerate(profiles)
        for party in served(profile)
    }
    cells = in_batches(list(dict.fromkeys(cell_of.values())), _sizes(parties))
    announce_models(count, len(cells), run.repeats)
    with Laboratory(parties, run) as laboratory:
        alone, errors = _errors(laboratory, Request(sharing.mechanism, cells))
    position = {cell: number for number, cell in enumerate(cells)}
    together = np.full((run.repeats, len(profiles), count), np.nan)
    for (row, party), cell in cell_of.items():
        together[:, row, party] = errors[:, position[cell], party]
    levels = (sharing.level, *sharing.levels)
    simulated = [str(SIMULATED_NOISE)] if sharing.mechanism.unit != "none" and any(levels) else []
    return CoalitionErrors(
        parties=parties.names,
        mechanism=sharing.mechanism.name,
        protocol=sharing.protocol,
        metric="rmse",
        level=sharing.level,
        levels=sharing.levels,
        guarantees=tuple(sharing.guarantee(level, parties.scale) for level in levels),
        profiles=np.array(profiles),
        alone=alone,
        together=together,
        provenance={**laboratory.provenance(), "notes": [*parties.notes, *simulated]},
    )


def in_batches(cells: Sequence[Cell], sizes: Floats) -> tuple[Cell, ...]:
    """Ordered so that neighbours share a receiver and members, above all the large ones.

    A batch of lanes walks the rows of every party that any of its cells uses.
    """
    largest_first = np.argsort(-sizes, kind="stable").tolist()

    def key(cell: Cell) -> tuple[int, list[bool]]:
        return receiver_of(cell) or 0, [cell[party] != ABSENT for party in largest_first]

    return tuple(sorted(cells, key=key))


def _sizes(parties: Parties) -> Floats:
    return np.array(
        parties.shares if parties.owners is None else np.bincount(parties.owners), float
    )


def _errors(laboratory: Laboratory, request: Request) -> tuple[Floats, Floats]:
    """The errors alone, [repeat, party], and in the request's cells, [repeat, cell, party]."""
    count = len(laboratory.scenario.names)
    singles = Request(None, tuple(alone_cell(party, count) for party in range(count)))
    run, size = laboratory.run, laboratory.run.learner.fits_at_once
    work = run.repeats * len(request.cells) / size * laboratory.scenario.size[0]
    if (is_private := isinstance(request.mechanism, TrainingMechanism)) or work > _BRIEF_WORK:
        # With one real cell, all the tuning is over before anything is timed.
        laboratory.errors([singles, Request(request.mechanism, request.cells[:1])])
        announce_time(_expected_seconds(laboratory, request, 1 if is_private else size))
    alone, together = laboratory.errors([singles, request])
    return alone[:, range(count), range(count)], together


def _expected_seconds(laboratory: Laboratory, request: Request, size: int) -> float:
    """From the time that a few batches take. They are part of the work, so nothing is wasted."""
    run = laboratory.run
    batches = [request.cells[first : first + size] for first in range(0, len(request.cells), size)]
    chosen = stream(run.seed, "timed").permutation(len(batches))[: _TIMED_BATCHES * run.jobs]
    sample = tuple(cell for number in sorted(chosen) for cell in batches[number])
    start = time.perf_counter()
    with progress.stage("Timing a few coalitions", 1):
        laboratory.errors([Request(request.mechanism, sample)], range(1))
    return (time.perf_counter() - start) * (run.repeats * len(request.cells) / len(sample) - 1)
