"""The models that A can have by itself, and the head start that the best gives the methods.

A method's network adds to that model's logit, so it learns only what the partner adds. On a
training row the logit comes from a fit that left the row out: otherwise it would look so good that
nothing was left to learn.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.federated.interactions.training import fit_optinter
from colgame.federated.vertical import table_models
from colgame.federated.vertical.fallback import with_fallback
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import (
    Footing,
    Predictor,
    VerticalFit,
    VerticalNetwork,
    fitted,
    with_tuned_penalty,
)
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.networks import CORRECTION
from colgame.federated.vertical.parties import FeatureTensors
from colgame.federated.vertical.problem import UNALIGNED, joined, out_of_fold
from colgame.federated.vertical.table_models import TableModel


class LocalNetwork(VerticalNetwork):
    def __init__(self, federation: Federation, footing: Footing) -> None:
        super().__init__(federation, footing)
        self.top = footing.architecture.top(0)

    def forward(self, rows: Tensor) -> Tensor:
        return self.start[rows] + self.top(self.own_embedding(rows))


def no_head_start(federation: Federation) -> Footing:
    """Every row starts at the mean label."""
    active, architecture = federation.active, federation.architecture
    mean = active.labels[active.labelled].mean().logit(1e-3)
    return Footing(active.inputs, mean.expand(len(active.labels)), architecture, architecture.start)


def local(federation: Federation) -> VerticalFit[LocalNetwork]:
    """A network on A's features alone, and on all of its labelled rows."""
    footing = no_head_start(federation)
    return with_tuned_penalty(federation, partial(local_at, federation, footing), footing.setting)


def local_at(
    federation: Federation, footing: Footing, setting: AdamSetting, rows: Tensor | None = None
) -> VerticalFit[LocalNetwork]:
    rows = federation.active.labelled if rows is None else rows
    return fitted(LocalNetwork(federation, footing), rows, setting)


def crossed_linear(federation: Federation) -> TableModel:
    return table_models.crossed_linear(federation.problem)


def boosted_trees(federation: Federation) -> TableModel:
    return table_models.boosted_trees(federation.problem, federation.seed)


def head_start(federation: Federation) -> Footing:
    """From the ratings' own model, or from the table's best on validation rows."""
    problem, active = federation.problem, federation.active
    if problem.from_scratch:
        return replace(no_head_start(federation), setting=federation.once(local).setting)
    if tastes := problem.tastes:
        numbers = np.hstack([tastes.factors, problem.features.numbers])
        inputs = FeatureTensors.of(replace(problem.features, numbers=numbers))
        return Footing(inputs, _tensor(tastes.logits), CORRECTION, CORRECTION.start)
    models = [federation.once(stage) for stage in (_network, crossed_linear, boosted_trees)]
    best = min(models, key=lambda model: problem.validation_error(model.logits))
    logits = best.logits.copy()
    folds = stream(federation.seed, "head start")
    for kept, left_out in out_of_fold(problem.labelled, problem.people, folds):
        logits[left_out] = best.refit(kept)[left_out]
    architecture = federation.architecture
    return Footing(active.inputs, _tensor(logits), architecture, architecture.start)


def best_alone(federation: Federation) -> Predictor:
    """The head start, with a network on top where that helps: the partner gets no credit for it."""
    if federation.problem.from_scratch:
        return federation.once(local)
    footing = federation.once(head_start)
    corrected = with_tuned_penalty(
        federation, partial(local_at, federation, footing), footing.setting
    )
    return with_fallback(federation.problem, corrected, footing.logits.__getitem__, apart=False)


def centralised(federation: Federation) -> Predictor:
    """The ceiling: B hands over its raw features, and A finds the best model of every field."""
    problem, links = federation.problem, federation.problem.ceiling_links
    handed_over = problem.partner.take(np.unique(links[links != UNALIGNED]))
    for part in (handed_over.codes, handed_over.numbers):
        federation.channel.send("raw features", torch.as_tensor(part))
    pooled = replace(problem, features=joined(problem.features, problem.partner, links))
    return Federation(pooled, federation.seed).once(best_alone)


def _network(federation: Federation) -> TableModel:
    tuned, footing = federation.once(local), no_head_start(federation)
    everybody = torch.arange(len(footing.logits))

    def refit(rows: Ints) -> Floats:
        return local_at(federation, footing, tuned.setting, torch.as_tensor(rows))(
            everybody
        ).numpy()

    return TableModel(tuned(everybody).numpy(), refit)


def _tensor(numbers: Floats) -> Tensor:
    return torch.as_tensor(numbers, dtype=torch.float32)


def optinter(federation: Federation) -> Predictor:
    features, labels = federation.problem.features, federation.problem.labels
    train, validation = federation.active.labelled.numpy(), federation.problem.validation
    chances = fit_optinter(
        features.take(train),
        labels[train],
        features.take(validation),
        labels[validation],
        seed=federation.seed,
    )

    def predict(rows: Tensor) -> Tensor:
        return torch.as_tensor(chances(features.take(rows.numpy()))).logit(1e-7)

    return predict
