"""Training the model that is served in a cell, under either protocol."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from colgame.data.trial import Training
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.recsys.learner import UNUSED, Fit, Model, Use, Versions
from colgame.recsys.receiver import informed_use
from colgame.simulation.cells import (
    ABSENT,
    OWN,
    Cell,
    alone_cell,
    is_protected,
    receiver_of,
)
from colgame.simulation.workshop import TrainingMechanism, Workshop

# A partner's rows may be less telling than one's own, so lower weights are tried as well.
TRUSTS = (1.0, 0.5, 0.2)


def models(workshop: Workshop, mechanism: Mechanism | None, cells: Sequence[Cell]) -> list[Model]:
    """The model that is served in each cell: the best of a few on the validation rows."""
    if isinstance(mechanism, TrainingMechanism):
        private = [cell for cell in cells if is_protected(cell)]
        plain = [cell for cell in cells if not is_protected(cell)]
        in_order = [*mechanism.models(workshop, private), *models(workshop, None, plain)]
        by_cell = dict(zip([*private, *plain], in_order, strict=True))
        return [by_cell[cell] for cell in cells]
    assert mechanism is None or isinstance(mechanism, ValueMechanism)
    versions, columns = _release(workshop.training, mechanism, cells)
    alone = [alone_cell(r, len(cell)) for cell in cells if (r := receiver_of(cell)) is not None]
    candidates = {
        cell: _candidates(workshop, mechanism, cell, columns) for cell in [*alone, *cells]
    }
    trained = workshop.learner.train(versions, [f for fits in candidates.values() for f in fits])
    chosen: dict[Cell, Model] = {}
    for cell, fits in candidates.items():
        options, receiver = list(islice(trained, len(fits))), receiver_of(cell)
        if receiver is None or cell in alone:
            chosen[cell] = workshop.best(options, cell)
        else:
            own = chosen[alone_cell(receiver, len(cell))]
            chosen[cell] = workshop.trusted(options, own, receiver)
    return [chosen[cell] for cell in cells]


_Columns = list[dict[tuple[float, bool], int]]


def _release(
    training: Training, mechanism: ValueMechanism | None, cells: Sequence[Cell]
) -> tuple[Versions, _Columns]:
    """What the cells need of each party's rows, and where: by level, and whether corrected."""
    columns: _Columns = [{} for _ in range(training.party_count)]
    for cell in cells:
        for own, level in zip(columns, cell, strict=True):
            if level and level != ABSENT:
                own.setdefault((level, OWN in cell), len(own) + 1)
    versions = Versions.raw(training, 1 + max(len(own) for own in columns))
    for party, own in enumerate(columns):
        if mechanism is None or not own:
            continue
        rows = np.flatnonzero(training.owners == party)
        levels, rng = [level for level, _ in own], training.stream("noise", party)
        releases = mechanism.releases(training.rows.values[rows], levels, training.scale, rng)
        for ((level, corrected), column), released in zip(own.items(), releases, strict=True):
            if corrected:
                released = mechanism.correct(released, level, training.scale)
            versions.table[rows, column] = released
    return versions, columns


def _candidates(
    workshop: Workshop, mechanism: ValueMechanism | None, cell: Cell, columns: _Columns
) -> list[Fit]:
    receiver = receiver_of(cell)
    tuned, scale = workshop.tuned[receiver], workshop.training.scale
    uses = []
    for party, level in enumerate(cell):
        if level == ABSENT:
            uses.append(UNUSED)
        elif not level or mechanism is None:
            uses.append(Use())
        elif receiver is None:
            uses.append(Use(columns[party][level, False]))
        else:
            noise = mechanism.noise(level, scale)
            uses.append(informed_use(columns[party][level, True], noise, tuned.variance, scale))
    if receiver is None:
        return [Fit(tuple(uses), settings) for settings in workshop.learner.nearby(tuned.settings)]
    # The receiver keeps its own settings, so that only the partner's rows set it apart from alone.
    trusted = dict.fromkeys(_trusted(uses, receiver, trust) for trust in TRUSTS)
    return [Fit(one, tuned.settings, receiver) for one in trusted]


def _trusted(uses: Sequence[Use], receiver: int, trust: float) -> tuple[Use, ...]:
    return tuple(
        use if party == receiver else replace(use, weight=trust * use.weight)
        for party, use in enumerate(uses)
    )
