"""Playing both sides of a cell: each sender releases its own rows, and a model is trained."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.trial import Trial
from colgame.privacy.mechanism import Mechanism, ReleaseMechanism, TrainingMechanism
from colgame.privacy.noise import SeededNoise, paired_noise
from colgame.privacy.release import Release, unprotected
from colgame.privacy.summed import Summed
from colgame.recsys.learner import Learner, Model, OwnRows, Recipe, Releases
from colgame.recsys.private.protocols import (
    Participant,
    receive_tables,
    release_table,
    train_jointly,
)
from colgame.recsys.trainer import Diverged, Receiver, Trainer, Tuned
from colgame.simulation.lineups import OWN, Lineup, alone_lineup, receiver_of, senders

# One for each party; none at all will do for cells in which nobody protects anything.
Mechanisms = tuple[Mechanism, ...]
# For each party alone and, under None, for all together without protection.
Tunings = Mapping[int | None, Tuned]


def tune(trainer: Trainer, trial: Trial, party: int | None) -> Tuned:
    parties, catalogue = range(trial.setup.party_count), trial.setup.catalogue
    if party is None:
        recipe = Recipe(None, {n: unprotected(trial.training[n], catalogue) for n in parties})
    else:
        recipe = Recipe(OwnRows(party, trial.training[party]))
    try:
        return trainer.tune(recipe, [trial.validation_of(n) for n in parties if party in (None, n)])
    except Diverged:
        cell = (0.0,) * len(parties) if party is None else alone_lineup(party, len(parties))
        raise diverged(trainer.learner, cell) from None


def serve(
    trainer: Trainer,
    trial: Trial,
    tunings: Tunings,
    mechanisms: Mechanisms,
    cells: Sequence[Lineup],
) -> list[Model]:
    """The model that is served in each cell."""
    validation = [trial.validation_of(n) for n in range(trial.setup.party_count)]
    receivers = {
        n: Receiver(n, validation[n], tuned) for n, tuned in tunings.items() if n is not None
    }
    sending = Senders(trainer, trial, mechanisms)
    models: dict[Lineup, Model] = {}
    received: dict[Lineup, tuple[Receiver, Releases]] = {}
    joint: dict[Lineup, Releases] = {}
    for cell in cells:
        party, private = receiver_of(cell), training_mechanism(mechanisms, cell)
        if party is None and private:
            members = {n: sending.participant(n, level) for n, level in senders(cell).items()}
            models[cell] = train_jointly(private, members, trainer)
        elif party is None:
            joint[cell] = sending.releases(cell)
        elif private:
            models[cell] = receive_tables(trainer, receivers[party], sending.releases(cell))
        else:
            received[cell] = receivers[party], sending.releases(cell)
    if received:
        models.update(zip(received, trainer.receive(list(received.values())), strict=True))
    if joint:
        trained = trainer.join(list(joint.values()), tunings[None], validation)
        models.update(zip(joint, trained, strict=True))
    return [models[cell] for cell in cells]


class Senders:
    """The parties' releases in one repeat. A party's levels all share its draws of noise."""

    def __init__(self, trainer: Trainer, trial: Trial, mechanisms: Mechanisms) -> None:
        self._trainer, self._trial, self._mechanisms = trainer, trial, mechanisms
        self._noise = [paired_noise(trial.setup.stream("noise", n)) for n in range(len(mechanisms))]
        self._made: dict[tuple[int, float], Release[Any]] = {}

    def releases(self, cell: Lineup) -> Releases:
        if len(protected := [n for n, level in senders(cell).items() if level]) > 1:
            first, rows, setup = protected[0], self._trial.training, self._trial.setup
            if isinstance(pool := self._mechanisms[first], Summed):
                parts = [rows[cell.index(OWN)]], [rows[n] for n in protected]
                noise = SeededNoise(setup.stream("noise", "summed"))
                return {first: pool.seen_by(*parts, setup.catalogue, senders(cell)[first], noise)}
        for sender in senders(cell).items():
            if sender not in self._made:
                self._made[sender] = self.release(*sender)
        return {party: self._made[party, level] for party, level in senders(cell).items()}

    def participant(self, party: int, level: float) -> Participant:
        noise = SeededNoise(self._trial.setup.stream("noise", party))
        return Participant(self._trial.training[party], level, noise)

    def release(self, party: int, level: float) -> Release[Any]:
        own, catalogue = self._trial.training[party], self._trial.setup.catalogue
        if not level:
            return unprotected(own, catalogue)
        mechanism = self._mechanisms[party]
        if isinstance(mechanism, TrainingMechanism):
            return release_table(mechanism, self.participant(party, level), self._trainer)
        assert isinstance(mechanism, ReleaseMechanism)
        catalogue = replace(catalogue, scale=catalogue.scale.sent_by(party))
        return mechanism.release(own, catalogue, level, next(self._noise[party]))


def training_mechanism(mechanisms: Mechanisms, cell: Lineup) -> TrainingMechanism | None:
    """The one that acts in ``cell`` during training, if any does."""
    acting = (mechanisms[party] for party, level in senders(cell).items() if level)
    return next((one for one in acting if isinstance(one, TrainingMechanism)), None)


def diverged(learner: Learner, cell: Lineup) -> ColgameError:
    levels = ", ".join("own data" if level is OWN else f"{level:.3g}" for level in cell)
    return ColgameError(
        f"The learner {learner.name} diverged at levels ({levels}), so there is no error to "
        f"report. Use lower {flag('levels')}, another {flag('learner')}, or leave tuning on."
    )
