"""The networks that all methods are built from, in one form for tables and one for ratings.

Tables get the sizes of ReFer's experiments: embeddings of 10, bottoms 64 -> 32, top 16 -> 1, each
with a linear shortcut. Such a network cannot learn a dot product from a few thousand ratings, so
ratings get

    logit = mean + b_user + b_item + p_user . q_item

with whatever the partner sends added, through a linear map, to (b_user, p_user). On top of a
head start, q_i is that model's own and only the change in p_user is learned.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import torch
from torch import Tensor, nn

from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.parties import FeatureTensors, Schema

WIDTH = 32  # of hA and of hB
HIDDEN = 64
_HALF = WIDTH // 2
_PRODUCT = 2.0  # lets small embeddings, which the penalty favours, have a large product
_QUIET_START = 0.5
_BIAS_SCALE = 2.0  # biases need a weaker penalty than factors, and one decay serves both
_NUMBER_SCALE = 0.5  # likewise, one linear map needs a stronger penalty than each of two in a row


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs)
    )


class Bottom(nn.Module):
    """Features to an embedding of ``WIDTH``. All categories share one table: one lookup a step."""

    def __init__(
        self, schema: Schema, dimension: int, layers: nn.Module, number_scale: float = 1.0
    ) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(sum(schema.sizes), dimension))
        self.offsets = torch.tensor([0, *accumulate(schema.sizes)][:-1], dtype=torch.int64)
        self.layers, self.number_scale = layers, number_scale

    def look_up(self, inputs: FeatureTensors) -> Tensor:
        """The first layer's input. Mixing these equals mixing one-hot codes."""
        numbers = self.number_scale * inputs.numbers
        if not inputs.schema.sizes:
            return numbers
        # The backward pass of index_select is three times as fast as that of nn.Embedding.
        vectors = self.table.index_select(0, (inputs.codes + self.offsets).flatten())
        vectors = vectors.unflatten(0, inputs.codes.shape).flatten(1)
        return torch.cat([vectors, numbers], 1) if inputs.schema.numeric else vectors

    def forward(self, inputs: FeatureTensors) -> Tensor:
        return self.layers(self.look_up(inputs))


class _WithShortcut(nn.Module):
    """A perceptron plus a linear map, which goes on learning even if all hidden units die."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden + outputs), nn.Linear(hidden, outputs)
        self.sizes = [hidden, outputs]
        with torch.no_grad():  # outputs start small, so that a head start is not drowned in noise
            for start in (
                *self.second.parameters(),
                self.first.weight[hidden:],
                self.first.bias[hidden:],
            ):
                start *= _QUIET_START

    def forward(self, inputs: Tensor) -> Tensor:
        hidden, direct = self.first(inputs).split(self.sizes, 1)
        return direct + self.second(hidden.relu())


class DenseTop(nn.Module):
    """One hidden layer on hA and ``context`` further embeddings, plus the product of hA and hB.

    A small perceptron does not find by itself that a user of B's likes an item of A's.
    """

    def __init__(self, context: int, hidden: int = 16) -> None:
        super().__init__()
        self.layers = _WithShortcut(WIDTH * (1 + context), hidden, 1)
        self.product = nn.Parameter(torch.tensor(_PRODUCT))

    def forward(self, own: Tensor, *context: Tensor) -> Tensor:
        if not context:
            return self.layers(own).squeeze(1)
        products = own * context[0]
        dense = self.layers(torch.cat([own, *context], 1)).squeeze(1)
        return dense + self.product * products.sum(1)


class _FactorTop(nn.Module):
    def __init__(self, context: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(()))
        self.to_user = nn.Parameter(0.05 * torch.randn(WIDTH * context, _HALF))

    def forward(self, own: Tensor, *context: Tensor) -> Tensor:
        user, item = own.split(_HALF, 1)
        if context:
            user = user + torch.cat(context, 1) @ self.to_user
        biases = _BIAS_SCALE * (self.mean + user[:, 0] + item[:, 0])
        return biases + (user[:, 1:] * item[:, 1:]).sum(1)


class _UserAndItem(nn.Module):
    """The user's and the item's vector, with any numeric columns mapped onto the user's."""

    def __init__(self, numeric: int) -> None:
        super().__init__()
        self.to_user = nn.Parameter(torch.zeros(numeric, _HALF))

    def forward(self, looked_up: Tensor) -> Tensor:
        if not len(self.to_user):
            return looked_up
        user, item, numbers = looked_up.tensor_split([_HALF, WIDTH], 1)
        return torch.cat([user + _NUMBER_SCALE * numbers @ self.to_user, item], 1)


class _KnownFactors(nn.Module):
    """The same, where the first numeric columns are the item's vector in another model."""

    def __init__(self, numeric: int) -> None:
        super().__init__()
        self.to_user = nn.Parameter(torch.zeros(numeric - _HALF, _HALF))

    def forward(self, looked_up: Tensor) -> Tensor:
        user, _, item, numbers = looked_up.tensor_split([_HALF, WIDTH, WIDTH + _HALF], 1)
        return torch.cat([user + numbers @ self.to_user, item], 1)


def _dense_bottom(schema: Schema, dimension: int = 10) -> Bottom:
    inputs = dimension * len(schema.sizes) + schema.numeric
    # Adam moves every weight alike, so at full size many columns would make each step a leap.
    scale = min(1.0, 1.5 / math.sqrt(schema.numeric or 1))
    return Bottom(schema, dimension, _WithShortcut(inputs, HIDDEN, WIDTH), scale)


def _factor_bottom(schema: Schema, layers: Callable[[int], nn.Module] = _UserAndItem) -> Bottom:
    if not schema.sizes:
        return Bottom(schema, _HALF, nn.Linear(schema.numeric, WIDTH))
    return Bottom(schema, _HALF, layers(schema.numeric))


@dataclass(frozen=True)
class Architecture:
    """How to build bottoms and tops, and where tuning starts.

    Attributes:
        top: Takes the number of embeddings that stand beside hA, of which hB is the first.
    """

    bottom: Callable[[Schema], Bottom]
    top: Callable[[int], nn.Module]
    start: AdamSetting


DENSE = Architecture(_dense_bottom, DenseTop, AdamSetting(rate=0.02, penalty=32.0))
FACTORS = Architecture(
    _factor_bottom,
    _FactorTop,
    AdamSetting(rate=0.01, penalty=2.6, layer_share=64.0, least_rows=1, penalty_step=1.25),
)
CORRECTION = Architecture(
    partial(_factor_bottom, layers=_KnownFactors),
    _FactorTop,
    AdamSetting(rate=0.005, penalty=128, layer_share=0.25, least_rows=1),
)
