"""Two-party grids: which cells an arrangement needs, and the curves that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.stored import plain
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.data.scale import Scale
from colgame.privacy.mechanism import SIMULATED_NOISE, UNPROTECTED, Mechanism
from colgame.recsys.learner import Learner
from colgame.simulation.cells import OWN, Cell, alone_cell
from colgame.simulation.simulator import Laboratory, Request
from colgame.simulation.workshop import TrainingMechanism

PROTOCOLS = ("joint", "exchange")
_STRIP = 4
ALONE = Request(None, (alone_cell(0, 2), alone_cell(1, 2)))


@dataclass(frozen=True)
class Design:
    mechanism: Mechanism
    protocol: str
    levels: tuple[float, ...]

    def cells_at(self, first: float, second: float) -> tuple[Cell, Cell]:
        """The cell whose model each party serves, where the two play these levels."""
        if self.protocol == "joint":
            return (first, second), (first, second)
        return (OWN, second), (first, OWN)

    @property
    def request(self) -> Request:
        """Under exchange that is one cell for each party and level, not one for each pair."""
        # In strips, so that the cells of one task need few versions of either party's ratings.
        strips = (self.levels[at : at + _STRIP] for at in range(0, len(self.levels), _STRIP))
        pairs = [
            self.cells_at(first, second)
            for strip in strips
            for second, first in product(self.levels, strip)
        ]
        cells = dict.fromkeys(pair[party] for party in (0, 1) for pair in pairs)
        return Request(self.mechanism, tuple(cells))

    def grid(self, errors: Floats) -> Floats:
        """The errors of ``request``, [repeat, cell, party], laid out as ``Curves.together``."""
        position = {cell: number for number, cell in enumerate(self.request.cells)}
        together = np.empty((len(errors), 2, len(self.levels), len(self.levels)))
        for (i, first), (j, second) in product(enumerate(self.levels), repeat=2):
            for party, cell in enumerate(self.cells_at(first, second)):
                together[:, party, i, j] = errors[:, position[cell], party]
        return together

    def check(self, *, by: str, learner: Learner) -> None:
        """Raise, before any long work, if the mechanism does not go with these options."""
        if isinstance(self.mechanism, TrainingMechanism):
            self.mechanism.check_setting(by=by, learner=learner, levels=self.levels)

    def guarantees(self, scale: Scale) -> tuple[Guarantee, ...]:
        return tuple(
            self.mechanism.guarantee(level, scale) if level else UNPROTECTED
            for level in self.levels
        )


def design_of(mechanism: Mechanism, protocol: str, levels: tuple[float, ...] | None) -> Design:
    if protocol not in PROTOCOLS:
        raise unknown_choice("--protocol", protocol, PROTOCOLS)
    return Design(mechanism, protocol, levels or mechanism.default_levels[protocol])


def measure_designs(
    laboratory: Laboratory, designs: Sequence[Design], repeats: range | None = None
) -> list[Curves]:
    """The curves of each design, all on the same repeats and against the same alone models."""
    names = laboratory.scenario.names
    if len(names) != 2:
        raise ColgameError(
            f"This takes two parties, but there are {len(names)}. Give one or two files and a "
            "--split such as 1:4, or use `colgame coalitions`."
        )
    repeats = range(laboratory.run.repeats) if repeats is None else repeats
    alone, *together = laboratory.errors([ALONE, *(design.request for design in designs)], repeats)
    return [
        _curves(laboratory, design, repeats, alone[:, [0, 1], [0, 1]], design.grid(errors))
        for design, errors in zip(designs, together, strict=True)
    ]


def _curves(
    laboratory: Laboratory, design: Design, repeats: range, alone: Floats, together: Floats
) -> Curves:
    scenario, levels = laboratory.scenario, np.array(design.levels)
    guarantees = design.guarantees(scenario.scale)
    simulated = [str(SIMULATED_NOISE)] if design.mechanism.unit != "none" else []
    return Curves(
        parties=(scenario.names[0], scenario.names[1]),
        mechanisms=(design.mechanism.name,) * 2,
        protocol=design.protocol,
        metric="rmse",
        levels=(levels, levels),
        alone=alone,
        together=together,
        guarantees=(guarantees, guarantees),
        provenance={
            **laboratory.provenance(),
            "settings": _settings(laboratory, design, repeats),
            "notes": [*scenario.notes, *simulated],
        },
    )


def _settings(laboratory: Laboratory, design: Design, repeats: range) -> list[dict[str, Any]]:
    tuners: dict[str, int | None] = {"alone_1": 0, "alone_2": 1}
    if design.protocol == "joint":
        tuners["together"] = None
    return [
        {name: plain(laboratory.tuned(repeat, party).settings) for name, party in tuners.items()}
        for repeat in repeats
    ]
