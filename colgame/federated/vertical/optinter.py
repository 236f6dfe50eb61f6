"""OptInter on A's features: a stronger model alone, which a partner must then beat."""

import torch
from torch import Tensor

from colgame.federated.interactions.optinter import fit_optinter
from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.model import Predictor


def optinter(bench: Bench) -> Predictor:
    features, labels = bench.problem.features, bench.problem.labels
    train, validation = bench.active.labelled.numpy(), bench.problem.validation
    chances = fit_optinter(
        features.take(train),
        labels[train],
        features.take(validation),
        labels[validation],
        seed=bench.seed,
    )

    def predict(rows: Tensor) -> Tensor:
        return torch.as_tensor(chances(features.take(rows.numpy()))).logit(1e-7)

    return predict
