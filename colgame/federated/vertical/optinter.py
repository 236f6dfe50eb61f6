"""OptInter on A's features: a stronger model alone, which a partner must then beat."""

import torch
from torch import Tensor

from colgame.federated.interactions.optinter import fit_optinter
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor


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
