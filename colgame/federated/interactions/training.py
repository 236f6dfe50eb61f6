"""Training with early stopping, and the tuning that every model gets alike."""

import math
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.features import Features
from colgame.evaluation.tuner import descend_ladder
from colgame.federated.interactions.fields import Fields, fit_fields, inputs_of
from colgame.federated.interactions.network import Batch, Lookup, Network, NetworkParts
from colgame.federated.one_thread import one_thread

_MOST_EPOCHS = 40
_GRACE_STEPS = 200  # a pure interaction shows no progress at first
_ROWS_AT_ONCE = 4096
_PENALTY_STEP = 4.0
_MOST_STEPS = 4


@dataclass(frozen=True, eq=False)
class LabelledBatch:
    batch: Batch
    labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def loss(self, network: Network, rows: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(network(self.batch.take(rows)), self.labels[rows])


@dataclass(frozen=True, eq=False)
class FittingRows:
    """Rows to learn from and rows to stop on. All models trained on them share its ``seed``."""

    fields: Fields
    train: LabelledBatch
    validation: LabelledBatch
    seed: int


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    network: Network
    fields: Fields
    penalty: float
    validation_loss: float

    def __call__(self, features: Features) -> Floats:
        """The probability of the positive class for each row."""
        with one_thread():
            return _logits(self.network, _batch(self.fields, features)).double().sigmoid().numpy()


class Steering(Protocol):
    """What a search adds to plain training."""

    def start_epoch(self, network: Network, epoch: int) -> None: ...

    def after_backward(self, network: Network, batch_size: int) -> None: ...


def prepare(
    train: Features,
    labels: Floats,
    validation: Features,
    validation_labels: Floats,
    generator: np.random.Generator,
) -> FittingRows:
    fields = fit_fields(train, labels, generator)
    train_rows, validation_rows = (
        LabelledBatch(_batch(fields, features), torch.tensor(targets, dtype=torch.float32))
        for features, targets in ((train, labels), (validation, validation_labels))
    )
    return FittingRows(fields, train_rows, validation_rows, int(generator.integers(2**62)))


def tune(data: FittingRows, architecture: NetworkParts) -> TrainedNetwork:
    """The best fit on a ladder of penalties, climbed or descended while validation improves."""
    return descend_ladder(
        fit(data, architecture, 64.0 if architecture.deep else 1.0),
        lambda last, factor: fit(data, architecture, last.penalty * factor),
        _PENALTY_STEP,
        lambda fits: [one.validation_loss for one in fits],
        steps=_MOST_STEPS,
    )


def fit(
    data: FittingRows, architecture: NetworkParts, penalty: float, steering: Steering | None = None
) -> TrainedNetwork:
    """Minimise the summed log loss + (penalty / 2) |embedding tables|^2 with Adam.

    When an epoch does not improve the validation loss, training returns to the best weights at a
    quarter of the rate; the second time, it stops there.
    """
    with one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(data.seed)
        network = Network(data.fields, architecture)
        network.bias.data.fill_(data.train.labels.mean().logit(1e-6))
        optimiser = _adam(network, penalty / len(data.train))
        batches = math.ceil(len(data.train) / np.clip(len(data.train) // 64, 32, 1024))
        best_loss, best_weights, slowed = math.inf, {}, False
        for epoch in range(_MOST_EPOCHS):
            if steering:
                steering.start_epoch(network, epoch)
            _run_epoch(network, optimiser, data.train, batches, steering)
            loss = _validation_loss(network, data.validation)
            if loss < best_loss - 1e-4:
                best_loss, best_weights = loss, deepcopy(network.state_dict())
            elif slowed:
                break
            elif (epoch + 1) * batches >= _GRACE_STEPS:
                network.load_state_dict(best_weights)
                slowed = True
                for group in optimiser.param_groups:
                    group["lr"] /= 4
        network.load_state_dict(best_weights)
    return TrainedNetwork(network, data.fields, penalty, best_loss)


def _run_epoch(
    network: Network,
    optimiser: torch.optim.Optimizer,
    train: LabelledBatch,
    batches: int,
    steering: Steering | None,
) -> None:
    network.train()
    for rows in torch.randperm(len(train)).tensor_split(batches):
        optimiser.zero_grad()
        train.loss(network, rows).backward()
        if steering:
            steering.after_backward(network, len(rows))
        optimiser.step()


def _adam(network: Network, decay: float) -> torch.optim.Adam:
    tables = [module.table for module in network.modules() if isinstance(module, Lookup)]
    others = [part for part in network.parameters() if all(part is not table for table in tables)]
    linear_only = not (
        network.architecture.deep or network.architecture.machine or network.architecture.crosses
    )
    groups: list[dict[str, Any]] = [{"params": tables, "weight_decay": decay}, {"params": others}]
    return torch.optim.Adam(groups, lr=0.04 if linear_only else 0.01, fused=True)


def _validation_loss(network: Network, validation: LabelledBatch) -> float:
    logits = _logits(network, validation.batch)
    loss = float(binary_cross_entropy_with_logits(logits, validation.labels))
    if not math.isfinite(loss):
        raise ColgameError(
            f"Training diverged. Try another {flag('seed')}, and check for extreme values."
        )
    return loss


def _logits(network: Network, batch: Batch) -> Tensor:
    network.eval()
    with torch.no_grad():
        pieces = torch.arange(batch.values.shape[1]).split(_ROWS_AT_ONCE)
        return torch.cat([network(batch.take(rows)) for rows in pieces])


def _batch(fields: Fields, features: Features) -> Batch:
    inputs = inputs_of(fields, features)
    return Batch(*map(torch.from_numpy, (inputs.values, inputs.crosses, inputs.numbers)))
