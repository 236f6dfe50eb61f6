"""OptInter's two stages: search for each pair's method, then retrain from new weights.

The paper searches for about one pass over tens of millions of rows. Two additions make the search
work on smaller tables, where it would otherwise memorise every pair:

- The memorised vectors are erased before each epoch, so no row's loss benefits from that row's
  own label.
- Factorising a pair costs ``_EVIDENCE`` nats of summed log loss and memorising twice that, so a
  pair that does nothing is ignored. For each row this cost vanishes as the table grows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.streams import stream
from colgame.data.features import Features
from colgame.federated.interactions.network import Mixture, Network, NetworkParts, PairMethod
from colgame.federated.interactions.training import FittingRows, TrainedNetwork, fit, prepare, tune

_EVIDENCE = 16.0
_SEARCH_PENALTY = 20.0
_COOLING = 0.8
_LOWEST_TEMPERATURE = 0.2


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
    found = fit(data, architecture, _SEARCH_PENALTY, _Steering(data, bilevel))
    mixture = _mixture(found.network)
    methods = np.full(pairs, PairMethod.IGNORE)
    methods[mixture.chosen] = mixture.chances().argmax(dim=0).numpy()
    return Search(methods, found)


@dataclass(frozen=True)
class _Steering:
    data: FittingRows
    bilevel: bool

    def start_epoch(self, network: Network, epoch: int) -> None:
        mixture = _mixture(network)
        mixture.temperature = max(_LOWEST_TEMPERATURE, _COOLING**epoch)
        mixture.memorised.lookup.table.data.zero_()

    def after_backward(self, network: Network, batch_size: int) -> None:
        mixture, validation = _mixture(network), self.data.validation
        _, factorise, memorise = mixture.chances().sum(dim=1)
        cost = (factorise + 2 * memorise) * _EVIDENCE / len(self.data.train)
        if self.bilevel:
            mixture.alpha.grad = None
            cost = cost + validation.loss(network, torch.randint(len(validation), (batch_size,)))
        cost.backward(inputs=[mixture.alpha])


def _mixture(network: Network) -> Mixture:
    return next(part for part in network.pair_parts if isinstance(part, Mixture))
