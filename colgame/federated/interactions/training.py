"""Training with early stopping, the tuning that every model gets alike, and OptInter's search.

OptInter has two stages: search for each pair's method, then retrain from new weights.

The paper searches for about one pass over tens of millions of rows. Two additions make the search
work on smaller tables, where it would otherwise memorise every pair:

- The memorised vectors are erased before each epoch, so no row's loss benefits from that row's
  own label.
- Factorising a pair costs ``_EVIDENCE`` nats of summed log loss and memorising twice that, so a
  pair that does nothing is ignored. For each row this cost vanishes as the table grows.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.features import Features
from colgame.evaluation.tuner import descend_ladder
from colgame.federated.interactions.fields import Batch, Fields, fit_fields, inputs_of
from colgame.federated.interactions.network import Lookup, Network, NetworkParts, PairMethod
from colgame.federated.one_thread import one_thread

_MOST_EPOCHS = 40
_GRACE_STEPS = 200  # a pure interaction shows no progress at first
_ROWS_AT_ONCE = 4096
_PENALTY_STEP = 4.0
_MOST_STEPS = 4
_EVIDENCE = 16.0
_SEARCH_PENALTY = 20.0
_COOLING = 0.8
_LOWEST_TEMPERATURE = 0.2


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
            return (
                _logits(self.network, inputs_of(self.fields, features)).double().sigmoid().numpy()
            )


def prepare(
    train: Features,
    labels: Floats,
    validation: Features,
    validation_labels: Floats,
    generator: np.random.Generator,
) -> FittingRows:
    fields = fit_fields(train, labels, generator)
    train_rows, validation_rows = (
        LabelledBatch(inputs_of(fields, features), torch.tensor(targets, dtype=torch.float32))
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
    data: FittingRows, architecture: NetworkParts, penalty: float, *, bilevel: bool = False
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
            for mixture in network.mixtures:
                mixture.temperature = max(_LOWEST_TEMPERATURE, _COOLING**epoch)
                mixture.memorised.lookup.table.data.zero_()
            _run_epoch(network, optimiser, data, batches, bilevel)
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
    network: Network, optimiser: torch.optim.Adam, data: FittingRows, batches: int, bilevel: bool
) -> None:
    train, validation = data.train, data.validation
    network.train()
    for rows in torch.randperm(len(train)).tensor_split(batches):
        optimiser.zero_grad()
        train.loss(network, rows).backward()
        for mixture in network.mixtures:
            _, factorise, memorise = mixture.chances().sum(dim=1)
            cost = (factorise + 2 * memorise) * _EVIDENCE / len(train)
            if bilevel:
                mixture.alpha.grad = None
                cost = cost + validation.loss(network, torch.randint(len(validation), rows.shape))
            cost.backward(inputs=[mixture.alpha])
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


@dataclass(frozen=True, eq=False)
class Search:
    """Each pair's ``PairMethod``, and the network that found them, with all its candidates."""

    methods: Ints
    fit: TrainedNetwork


def fit_optinter(
    train: Features,
    labels: Floats,
    validation: Features,
    validation_labels: Floats,
    *,
    seed: int,
) -> Callable[[Features], Floats]:
    """Search, retrain and tune; the result gives probabilities. Labels may be soft."""
    data = prepare(train, labels, validation, validation_labels, stream(seed, "optinter"))
    return tune(data, NetworkParts(deep=True, methods=search(data).methods))


def search(
    data: FittingRows,
    *,
    allowed: Mask | None = None,
    sides: Mask | None = None,
    bilevel: bool = False,
) -> Search:
    """Learn the weights and each pair's logits together, and keep each pair's likeliest method.

    Args:
        allowed: The candidates, indexed [method, pair]; all of them by default.
        sides: As in ``NetworkParts``.
        bilevel: Learn the logits from validation batches rather than the weights' own batch.
    """
    pairs = len(data.fields.pairs)
    if allowed is None:
        allowed = np.ones((len(PairMethod), pairs), dtype=bool)
    architecture = NetworkParts(deep=True, allowed=allowed, sides=sides)
    found = fit(data, architecture, _SEARCH_PENALTY, bilevel=bilevel)
    [mixture] = found.network.mixtures
    methods = np.full(pairs, PairMethod.IGNORE)
    methods[mixture.chosen] = mixture.chances().argmax(dim=0).numpy()
    return Search(methods, found)
