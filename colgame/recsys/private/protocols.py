"""Both protocols, for the mechanisms that train a private item table.

Under ``joint`` the parties train one table together, and each solves for its own users at home.
Under ``exchange`` each sender trains a table alone, and the receiver takes it as a prior. Where
the parties have users in common instead of items, the two change places throughout.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.curves.guarantee import epsilon_of
from colgame.data.trial import Rows, Setup
from colgame.privacy.mechanism import TrainingMechanism
from colgame.privacy.noise import NoiseSource
from colgame.privacy.release import Release
from colgame.recsys.als import USERS, Als, LeastSquares, factorization, standardised
from colgame.recsys.learner import Learner, Model, Releases
from colgame.recsys.model import Factorization
from colgame.recsys.private.dp_als import train_dp_als
from colgame.recsys.private.dp_sgd import train_dp_sgd
from colgame.recsys.private.item_table import SETTINGS, Contribution, ItemTable
from colgame.recsys.private.prior import Informed, informed_models
from colgame.recsys.receiver import trusted
from colgame.recsys.sgd import Sgd
from colgame.recsys.trainer import Receiver, Trainer

TRAININGS = {"dp-als": train_dp_als, "dp-sgd": train_dp_sgd}
# What the receiver tries on its validation rows, beside 0: ignoring the release.
STRENGTHS = (1.0, 0.4)
# More would only add noise, and DP-ALS holds a square of them for every item.
MOST_FACTORS = 16


@dataclass(frozen=True, eq=False)
class Participant:
    """One party's side of a private training. Nothing but noised messages leaves it."""

    rows: Rows
    level: float
    noise: NoiseSource


def factors_of(mechanism: TrainingMechanism, learner: Learner) -> int:
    """How wide the table is. Raises for a learner that it cannot be compared with fairly."""
    if not isinstance(learner, Sgd | Als):
        raise ColgameError(
            f"{flag('learner', learner.name)}: {mechanism.name} trains colgame's own matrix "
            "factorization, so a gain over another learner would not be the partner's doing. Use "
            f"{flag('learner', 'sgd')} or als."
        )
    return min(learner.factors, MOST_FACTORS)


def release_table(
    mechanism: TrainingMechanism, sender: Participant, trainer: Trainer
) -> Release[ItemTable]:
    catalogue = trainer.setup.catalogue
    guarantee = mechanism.guarantee(sender.level, catalogue.scale)
    return Release(_train(mechanism, [sender], trainer), catalogue, guarantee)


def receive_tables(trainer: Trainer, receiver: Receiver, releases: Releases) -> Model:
    """What ``Trainer.receive`` gives, where some of the releases are item tables."""
    tables = [one.payload for one in releases.values() if isinstance(one.payload, ItemTable)]
    others = {n: one for n, one in releases.items() if not isinstance(one.payload, ItemTable)}
    [unaided] = trainer.receive([(receiver, others)])
    assert isinstance(unaided, Factorization)
    parts = {party: release.payload.slots for party, release in others.items()}
    rows, _ = trainer.setup.in_turn({receiver.party: receiver.validation.training, **parts})
    candidates: list[Model]
    if _is_transposed(trainer.setup):
        informed = informed_models(_transposed(unaided), rows.transposed(), tables, STRENGTHS)
        candidates = [
            Informed(unaided, _transposed(one.with_prior), _transposed(one.without))
            for one in informed
        ]
    else:
        candidates = list(informed_models(unaided, rows, tables, STRENGTHS))
    return trusted(trainer.metric, candidates, unaided, receiver.validation)


def train_jointly(
    mechanism: TrainingMechanism, members: Mapping[int, Participant], trainer: Trainer
) -> Model:
    table, setup = _train(mechanism, list(members.values()), trainer), trainer.setup
    # No user has rows at two parties, so one solve is each party's solve at home.
    rows, _ = setup.in_turn({party: member.rows for party, member in members.items()})
    if flip := _is_transposed(setup):
        rows, setup = rows.transposed(), setup.transposed()
    rows = standardised(rows, table.mean, table.spread)
    problem = LeastSquares(rows, np.ones(len(rows), np.float32), setup.catalogue.shape)
    users = problem.solve(USERS, table.items, SETTINGS)
    model = factorization(table.mean, table.spread, users, table.items)
    return _transposed(model) if flip else model


def _train(
    mechanism: TrainingMechanism, members: Sequence[Participant], trainer: Trainer
) -> ItemTable:
    flip = _is_transposed(trainer.setup)
    contributions = [
        Contribution(
            member.rows.transposed() if flip else member.rows,
            mechanism.multiplier(epsilon_of(member.level)),
            member.noise,
        )
        for member in members
    ]
    setup = trainer.setup.transposed() if flip else trainer.setup
    return TRAININGS[mechanism.name](contributions, setup, factors_of(mechanism, trainer.learner))


def _is_transposed(setup: Setup) -> bool:
    return setup.catalogue.by == "items"


def _transposed(model: Factorization) -> Factorization:
    """The same model with users and items in each other's place."""
    return replace(
        model,
        user_biases=model.item_biases,
        item_biases=model.user_biases,
        user_factors=model.item_factors,
        item_factors=model.user_factors,
    )
