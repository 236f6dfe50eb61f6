"""The one training loop."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from colgame.common.errors import ColgameError
from colgame.federated.vertical.parties import Channel

MAX_EPOCHS = 50
PATIENCE = 4
_STEPS_AN_EPOCH = 16
_LEAST_STEPS = 6
_BATCH_SIZES = (32, 1024)
_PROGRESS = 2e-4  # a smaller relative fall in validation error counts as none
_AVERAGING = 0.9
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class AdamSetting:
    """Adam's learning rate and the L2 penalties, which weigh against the summed loss.

    Attributes:
        penalty: On the tables of categories.
        layer_share: The penalty on the layers' weights, relative to that. By default it is small:
            what a table of IDs needs would shrink stacked layers to nothing.
        least_rows: Fewer rows count as this many, for the same reason.
        bottom_pace: The rate of the bottom networks, relative to ``rate``.
        epochs: Fewer than the most, for pre-training, whose loss would go on falling.
        penalty_step: The ratio between neighbouring penalties that tuning tries.
    """

    rate: float
    penalty: float
    layer_share: float = 1 / 16
    least_rows: int = 8000
    bottom_pace: float = 1.0
    epochs: int = MAX_EPOCHS
    penalty_step: float = 4.0


def train(
    network: nn.Module,
    rows: Tensor,
    setting: AdamSetting,
    *,
    loss: Callable[[Tensor], Tensor],
    error: Callable[[], float],
    channel: Channel | None = None,
) -> float:
    """Minimise ``loss`` over batches of ``rows``; keep the weights with the least ``error``.

    What is judged and kept is a moving average of the weights, which takes out most of the luck of
    the last few steps. An epoch without progress halves the rate, and ``PATIENCE`` in a row end the
    run. Adam treats every weight by itself, so one optimiser over both parties' weights takes the
    very steps that one at each party would.
    """
    optimiser = _adam(network, setting, len(rows))
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    averages, blend = _copies(weights), get_ema_multi_avg_fn(_AVERAGING)

    @torch.no_grad()
    def judged() -> float:
        network.eval()
        latest = _swap_in(weights, averages)
        found = error()
        _swap_in(weights, latest)
        if not math.isfinite(found):
            raise ColgameError("Training diverged. Check the data for extreme values.")
        return found

    least, best, misses = judged(), _copies(averages), 0
    for _ in range(min(setting.epochs, MAX_EPOCHS)):
        network.train()
        for batch in _batches(rows):
            for weight in weights:
                weight.grad = None
            loss(batch).backward()
            if channel:
                channel.return_gradients()
            optimiser.step()
            blend(averages, weights, None)
        now = judged()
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


def _adam(network: nn.Module, setting: AdamSetting, rows: int) -> torch.optim.Adam:
    alike: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, weight in network.named_parameters():
        if weight.requires_grad and weight.numel():
            layer_share = setting.layer_share if weight.ndim > 1 else 0.0
            share = 1.0 if name.endswith("table") else layer_share
            alike[share, setting.bottom_pace if "bottom." in name else 1.0].append(weight)
    decay = setting.penalty / max(rows, setting.least_rows)
    groups = [
        {"params": weights, "weight_decay": share * decay, "lr": pace * setting.rate}
        for (share, pace), weights in alike.items()
    ]
    return torch.optim.Adam(groups, setting.rate, fused=True)


def _copies(tensors: list[Tensor]) -> list[Tensor]:
    return [tensor.detach().clone() for tensor in tensors]


def _swap_in(weights: list[Tensor], values: list[Tensor]) -> list[Tensor]:
    """Give the weights these values, and return the ones that they had."""
    before = [weight.data for weight in weights]
    for weight, value in zip(weights, values, strict=True):
        weight.data, weight.grad = value, None
    return before


def _batches(rows: Tensor) -> list[Tensor]:
    """One pass over the rows, or several where they are too few for ``_LEAST_STEPS``."""
    smallest, largest = _BATCH_SIZES
    size = min(max(len(rows) // _STEPS_AN_EPOCH, smallest), largest)
    steps = max(1, len(rows) // size)
    passes = [rows[torch.randperm(len(rows))] for _ in range(math.ceil(_LEAST_STEPS / steps))]
    return [batch for shuffled in passes for batch in shuffled.tensor_split(steps)]
