"""Matrix factorization on the very rows that the vertical methods get."""

import time
from dataclasses import dataclass, replace

import numpy as np

from colgame.data.trial import Trial as RatingsTrial
from colgame.federated.vertical.methods import Role
from colgame.measurement.cells import Cell, alone_cell, receiver_of
from colgame.measurement.serving import models
from colgame.measurement.vertical.ratings import ratings_trial
from colgame.measurement.vertical.standings import Run
from colgame.measurement.vertical.trial import Trial, error_on, group_scores
from colgame.measurement.workshop import Workshop, tune
from colgame.privacy.mechanism import Mechanism
from colgame.recsys.learner import Learner
from colgame.recsys.model import Factorization

ALONE, TOGETHER, PROTECTED = "mf-alone", "mf-together", "mf-protected"
_BYTES_A_RATING = 12  # user, item and value


@dataclass(frozen=True)
class Factorized:
    """One repeat's runs by name, and the vertical trial that is built on them.

    Attributes:
        partner_seconds: What the partner's user factors cost, which every network needs.
    """

    runs: dict[str, Run]
    trial: Trial
    partner_seconds: float


def factorize(
    source: RatingsTrial, learner: Learner, mechanism: Mechanism, protected: Cell | None
) -> Factorized:
    """Alone, pooled, and in the cell ``protected`` where the parties agree on one."""

    def fitted(cell: Cell) -> tuple[Factorization, float]:
        started, party = time.thread_time(), receiver_of(cell)
        workshop = Workshop(source.training, source.validation, learner, {})
        tuners = {party} if cell != protected else {party, 0, 1}
        workshop = replace(workshop, tuned={one: tune(workshop, one) for one in tuners})
        (model,) = models(workshop, mechanism, [cell])
        assert isinstance(model, Factorization)
        return model, time.thread_time() - started

    (partner, partner_seconds), alone = fitted(alone_cell(1, 2)), fitted(alone_cell(0, 2))
    trial = ratings_trial(source, alone[0], partner)
    sent = _BYTES_A_RATING * len(source.training.rows_of(1))

    def run(role: Role, model: Factorization, seconds: float) -> Run:
        validation, test = (
            np.clip(model.predict(rows.users, rows.items), *trial.scale)
            for rows in (source.validation[0], source.test[0])
        )
        error = error_on(trial, trial.problem.validation, validation)
        bytes_sent = 0 if role == "alone" else sent
        return Run(role, error, *group_scores(trial, test), seconds, bytes_sent, False)

    runs = {ALONE: run("alone", *alone), TOGETHER: run("pooled", *fitted((0.0, 0.0)))}
    if protected is not None:
        runs[PROTECTED] = run("pooled", *fitted(protected))
    return Factorized(runs, trial, partner_seconds)
