"""The one training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from colgame.common.errors import ColgameError
from colgame.federated.vertical.channel import Channel

MAX_EPOCHS = 50
PATIENCE = 4
_STEPS_AN_EPOCH = 16
_BATCH_SIZES = (32, 1024)
_PROGRESS = 2e-4  # a smaller relative fall in validation error counts as none
_LAYER_SHARE = 1 / 8
_AVERAGING = 0.9
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Setting:
    """Adam's learning rate, and the L2 penalty on the summed (not the mean) loss."""

    rate: float
    penalty: float


def train(
    network: nn.Module,
    rows: Tensor,
    setting: Setting,
    *,
    loss: Callable[[Tensor], Tensor],
    error: Callable[[], float],
    channel: Channel | None = None,
) -> float:
    """Minimise ``loss`` over batches of ``rows``; keep the weights with the least ``error``.

    What is judged and kept is a moving average of the weights, which takes out most of the luck of
    the last few steps. An epoch without progress halves the rate; ``PATIENCE`` in a row end the run.
    Adam treats every weight by itself, so one optimiser over both parties' weights takes the
    very steps that one at each party would.
    """
    optimiser = _adam(network, setting.rate, setting.penalty / len(rows))
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    averages, blend = _copies(weights), get_ema_multi_avg_fn(_AVERAGING)
    least, best, misses = math.inf, averages, 0
    for _ in range(MAX_EPOCHS):
        network.train()
        for batch in _batches(rows):
            for weight in weights:
                weight.grad = None
            loss(batch).backward()
            if channel:
                channel.return_gradients()
            optimiser.step()
            blend(averages, weights, None)
        network.eval()
        latest = _swap_in(weights, averages)
        with torch.no_grad():
            now = error()
        _swap_in(weights, latest)
        if not math.isfinite(now):
            raise ColgameError("Training diverged. Check the data for extreme values.")
        misses = 0 if now < least * (1 - _PROGRESS) else misses + 1
        if now < least:
            least, best = now, _copies(averages)
        if misses == PATIENCE:
            break
        for group in optimiser.param_groups if misses else ():
            group["lr"] /= 2
    _swap_in(weights, best)
    return least


@torch.no_grad()
def evaluate(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """``function`` of all ``rows``, without gradients and in bounded memory."""
    return torch.cat([function(part) for part in rows.split(_ROWS_AT_ONCE)])


def draw(rows: Tensor, count: int) -> Tensor:
    """``count`` of ``rows`` at random, with replacement."""
    return rows[torch.randint(len(rows), (count,))]


def warm_up() -> None:
    """The first optimiser loads a second's worth of modules, which no method should be charged."""
    torch.optim.Adam([torch.zeros(1)]).step()


def _adam(network: nn.Module, rate: float, decay: float) -> torch.optim.Adam:
    """The decay that tables of IDs need would shrink stacked layers to nothing: those get less."""
    tables: list[nn.Parameter] = []
    layers: list[nn.Parameter] = []
    for name, weight in network.named_parameters():
        if weight.requires_grad and weight.numel():
            (tables if name.endswith("table") else layers).append(weight)
    groups = [
        {"params": tables, "weight_decay": decay},
        {"params": layers, "weight_decay": decay * _LAYER_SHARE},
    ]
    return torch.optim.Adam(groups, rate, fused=True)


def _copies(tensors: list[Tensor]) -> list[Tensor]:
    return [tensor.detach().clone() for tensor in tensors]


def _swap_in(weights: list[Tensor], values: list[Tensor]) -> list[Tensor]:
    """Give the weights these values, and return the ones that they had."""
    before = [weight.data for weight in weights]
    for weight, value in zip(weights, values, strict=True):
        weight.data, weight.grad = value, None
    return before


def _batches(rows: Tensor) -> tuple[Tensor, ...]:
    smallest, largest = _BATCH_SIZES
    size = min(max(len(rows) // _STEPS_AN_EPOCH, smallest), largest)
    return rows[torch.randperm(len(rows))].tensor_split(max(1, len(rows) // size))
