"""The networks that all methods are built from, in one form for tables and one for ratings.

Tables get the sizes of ReFer's experiments: embeddings of 10, bottoms 64 -> 32, top 16 -> 1.
Such a network cannot learn a dot product from a few thousand ratings, so ratings get

    logit = mean + b_user + b_item + p_user . q_item

with whatever the partner sends added, through a linear map, to (b_user, p_user).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor, nn

from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.parties import FeatureTensors, Schema

WIDTH = 32  # of hA and of hB
HIDDEN = 64
_HALF = WIDTH // 2
_BIAS_SCALE = 2.0  # biases need a weaker penalty than factors, and one decay serves both
_NUMBER_SCALE = 0.5  # likewise, one linear map needs a stronger penalty than each of two in a row


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs)
    )


class Bottom(nn.Module):
    """Features to an embedding of ``WIDTH``. All categories share one table: one lookup a step."""

    def __init__(self, schema: Schema, dimension: int, layers: nn.Module) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(sum(schema.sizes), dimension))
        self.offsets = torch.tensor([0, *accumulate(schema.sizes)][:-1], dtype=torch.int64)
        self.layers = layers

    def look_up(self, inputs: FeatureTensors) -> Tensor:
        """The first layer's input. Mixing these equals mixing one-hot codes."""
        if not inputs.schema.sizes:
            return inputs.numbers
        # The backward pass of index_select is three times as fast as that of nn.Embedding.
        vectors = self.table.index_select(0, (inputs.codes + self.offsets).flatten())
        vectors = vectors.unflatten(0, inputs.codes.shape).flatten(1)
        return torch.cat([vectors, inputs.numbers], 1) if inputs.schema.numeric else vectors

    def forward(self, inputs: FeatureTensors) -> Tensor:
        return self.layers(self.look_up(inputs))


class DenseTop(nn.Module):
    """One hidden layer on hA and ``context`` further embeddings, side by side."""

    def __init__(self, context: int, hidden: int = 16) -> None:
        super().__init__()
        self.layers = perceptron(WIDTH * (1 + context), hidden, 1)

    def forward(self, own: Tensor, *context: Tensor) -> Tensor:
        return self.layers(torch.cat([own, *context], 1) if context else own).squeeze(1)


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


def _dense_bottom(schema: Schema, dimension: int = 10) -> Bottom:
    layers = perceptron(dimension * len(schema.sizes) + schema.numeric, HIDDEN, WIDTH)
    return Bottom(schema, dimension, layers.append(nn.ReLU()))


def _factor_bottom(schema: Schema) -> Bottom:
    layers = _UserAndItem(schema.numeric) if schema.sizes else nn.Linear(schema.numeric, WIDTH)
    return Bottom(schema, _HALF, layers)


@dataclass(frozen=True)
class Architecture:
    """How to build bottoms and tops, and where tuning starts.

    Attributes:
        top: Takes the number of embeddings that stand beside hA.
        penalty_step: The ratio between neighbouring penalties that tuning tries.
    """

    bottom: Callable[[Schema], Bottom]
    top: Callable[[int], nn.Module]
    start: AdamSetting
    penalty_step: float


DENSE = Architecture(
    _dense_bottom, DenseTop, AdamSetting(rate=0.025, penalty=32.0), penalty_step=4.0
)
FACTORS = Architecture(
    _factor_bottom,
    _FactorTop,
    AdamSetting(rate=0.01, penalty=2.6, layer_share=64.0, least_rows=1),
    penalty_step=1.25,
)
