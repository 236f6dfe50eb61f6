"""Training the model that is served in a cell, under either protocol."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from colgame.data.trial import Training
from colgame.measurement.cells import (
    ABSENT,
    OWN,
    Cell,
    alone_cell,
    is_protected,
    receiver_of,
    served,
)
from colgame.measurement.receiver import informed_use
from colgame.measurement.workshop import TrainingMechanism, Workshop, diverged
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.recsys.learner import UNUSED, Fit, Model, Use, Versions

# A partner's rows may be less telling than one's own, so lower weights are tried as well.
TRUSTS = (1.0, 0.5, 0.2)


def models(workshop: Workshop, mechanism: Mechanism | None, cells: Sequence[Cell]) -> list[Model]:
    """The model that is served in each cell: the best of a few on the validation rows."""
    if isinstance(mechanism, TrainingMechanism):
        private = [cell for cell in cells if is_protected(cell)]
        plain = [cell for cell in cells if not is_protected(cell)]
        trained = [*mechanism.models(workshop, private), *models(workshop, None, plain)]
        by_cell = dict(zip([*private, *plain], trained, strict=True))
        return [by_cell[cell] for cell in cells]
    assert mechanism is None or isinstance(mechanism, ValueMechanism)
    versions, columns = _release(workshop.training, mechanism, cells)
    candidates = {cell: _candidates(workshop, mechanism, cell, columns) for cell in cells}
    receivers = dict.fromkeys(r for cell in cells if (r := receiver_of(cell)) is not None)
    alone = [alone_cell(receiver, len(cells[0])) for receiver in receivers]
    candidates |= {cell: _candidates(workshop, None, cell, columns) for cell in alone}
    best = _best_models(workshop, versions, candidates)
    for cell in cells:
        receiver = receiver_of(cell)
        fallback = cell if receiver is None else alone_cell(receiver, len(cell))
        if fallback not in best:
            raise diverged(workshop.learner, fallback)
        if receiver is not None and not (
            cell in best and workshop.is_clearly_better(best[cell], best[fallback], receiver)
        ):
            best[cell] = best[fallback]
    return [best[cell] for cell in cells]


def _best_models(
    workshop: Workshop, versions: Versions, candidates: dict[Cell, list[Fit]]
) -> dict[Cell, Model]:
    """Cells in which every candidate diverged are left out."""
    owners = [cell for cell, fits in candidates.items() for _ in fits]
    trained = workshop.learner.train(versions, [f for fits in candidates.values() for f in fits])
    best: dict[Cell, Model] = {}
    lowest = dict.fromkeys(candidates, math.inf)
    for cell, model in zip(owners, trained, strict=True):
        error = workshop.error(model, served(cell))
        if error < lowest[cell]:
            best[cell], lowest[cell] = model, error
    return best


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
        values = training.rows.values[rows]
        for (level, corrected), column in own.items():
            rng = training.stream("noise", party)
            released = mechanism.protect(values, level, training.scale, rng)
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
