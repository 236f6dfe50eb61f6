"""Matrix factorization on the very rows that the vertical methods get."""

import math
import time
from dataclasses import dataclass

import numpy as np

from colgame.data.trial import Rows, Trial
from colgame.evaluation.metrics import RMSE
from colgame.federated.vertical.methods import Role
from colgame.federated.vertical.ratings import ratings_trial
from colgame.federated.vertical.trial import MethodRun, VerticalTrial, error_on, group_scores
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.privacy.noise import SeededNoise
from colgame.recsys.bayes.learner import Bayes
from colgame.recsys.learner import Learner, Model, OwnRows, Predictor, Recipe
from colgame.recsys.model import Factorization
from colgame.recsys.trainer import Trainer
from colgame.simulation.lineups import Lineup, alone_lineup, receiver_of
from colgame.simulation.serving import serve, tune

ALONE, TOGETHER, PROTECTED = "mf-alone", "mf-together", "mf-protected"
_BYTES_A_RATING = 12  # user, item and value


@dataclass(frozen=True)
class Factorized:
    """One repeat's runs by name, and the vertical trial that is built on them.

    Attributes:
        partner_seconds: What the partner's user factors cost, which every method needs.
        start_seconds: What the head start costs.
    """

    runs: dict[str, MethodRun]
    trial: VerticalTrial
    partner_seconds: float
    start_seconds: float


def factorize(
    source: Trial, learner: Learner, mechanism: Mechanism, protected: Lineup | None
) -> Factorized:
    """Alone, pooled, and in the cell ``protected`` where the parties agree on one."""

    def strongest(rows: Rows, party: int = 0) -> Factorization:
        return Bayes().fit(Recipe(OwnRows(party, rows)), source.setup)

    started = time.thread_time()
    partner = strongest(source.training[1], 1)
    partner_seconds = time.thread_time() - started
    trial = ratings_trial(source, partner, strongest)
    start_seconds = time.thread_time() - started - partner_seconds

    def run(role: Role, model: Model, seconds: float, sent: float) -> MethodRun:
        assert isinstance(model, Predictor)
        validation, test = (
            np.clip(model.predict(rows.users, rows.items), *trial.scale)
            for rows in (source.validation[0], source.test[0])
        )
        error = error_on(trial, trial.problem.validation, validation)
        return MethodRun(
            role, error, *group_scores(trial, test), seconds, sent, partner_online=False
        )

    runs = {ALONE: run("alone", *_fitted(source, learner, None, alone_lineup(0, 2)), 0)}
    for name, cell in {TOGETHER: (0.0, 0.0), PROTECTED: protected}.items():
        if cell is not None:
            sent = _bytes_from_partner(source, mechanism, cell[1])
            runs[name] = run("pooled", *_fitted(source, learner, mechanism, cell), sent)
    return Factorized(runs, trial, partner_seconds, start_seconds)


def _fitted(
    source: Trial, learner: Learner, mechanism: Mechanism | None, cell: Lineup
) -> tuple[Model, float]:
    """The model that is served in ``cell``, and its CPU seconds with tuning."""
    started, party = time.thread_time(), receiver_of(cell)
    trainer, known = Trainer(learner, RMSE, source.setup), source.without_test_rows()
    mechanisms = (mechanism, mechanism) if mechanism else ()
    [model] = serve(trainer, known, {party: tune(trainer, known, party)}, mechanisms, [cell])
    return model, time.thread_time() - started


def _bytes_from_partner(source: Trial, mechanism: Mechanism, level: float | None) -> float:
    """NaN where it sends something other than ratings, which is not counted."""
    rows, setup = source.training[1], source.setup
    if level:
        if not isinstance(mechanism, ValueMechanism):
            return math.nan
        noise = SeededNoise(setup.stream("noise", 1))
        rows = mechanism.release(rows, setup.catalogue, level, noise).payload.rows
    return float(_BYTES_A_RATING * len(rows))
