"""The network that every model here is a special case of.

With embeddings e (a field's), f (for factorising) and m (a combination's), pair (i, j) has the
candidates 0 (ignore), f_i * f_j (factorise) and m_ij (memorise). A search mixes them with weights
softmax((alpha + G) / T), where G is Gumbel noise drawn for each row. Source: Lyu et al.,
"Memorize, Factorize, or be Naive", ICDE 2022.

Tensors are indexed [embedding coordinate, field or pair, row].
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from colgame.common.arrays import Ints, Mask
from colgame.federated.interactions.fields import Batch, Fields, offsets

PAIR_WIDTH = 8
_HIDDEN = (64, 32)
# A product of small vectors has almost no gradient; unscaled, weight decay erases it first.
_PRODUCT_SCALE = 16.0


class PairMethod(IntEnum):
    """How a pair of fields enters the network, cheapest first."""

    IGNORE = 0
    FACTORISE = 1
    MEMORISE = 2


@dataclass(frozen=True, eq=False)
class NetworkParts:
    """The logit is the sum of the parts that are switched on.

    Attributes:
        linear: One weight for each value of each field.
        crosses: One weight for each frequent combination of two values.
        machine: The factorisation machine's sum of inner products of embeddings.
        deep: A perceptron on the embeddings and the pair vectors.
        products: That perceptron also reads each pair's inner product.
        methods: The ``PairMethod`` that makes each pair's vector.
        allowed: In a search, in place of ``methods``: the candidates, indexed [method, pair].
        sides: Marks one party's fields. Each party then has its own perceptron, and the two
            meet only in the sum, so no field of one can interact with a field of the other.
        width: The length of a field's embedding.
    """

    linear: bool = False
    crosses: bool = False
    machine: bool = False
    deep: bool = False
    products: bool = False
    methods: Ints | None = None
    allowed: Mask | None = None
    sides: Mask | None = None
    width: int = 16


BASELINES = {
    "LR": NetworkParts(linear=True),
    "Poly2": NetworkParts(linear=True, crosses=True),
    "FM": NetworkParts(linear=True, machine=True),
    "FNN": NetworkParts(deep=True),
    "IPNN": NetworkParts(deep=True, products=True),
    "DeepFM": NetworkParts(linear=True, machine=True, deep=True),
}


class Lookup(nn.Module):
    """An embedding table. On a CPU ``gather`` trains many times faster than ``nn.Embedding``."""

    def __init__(self, entries: int, width: int, spread: float) -> None:
        super().__init__()
        self.table = nn.Parameter(spread * torch.randn(width, entries))

    def forward(self, positions: Tensor) -> Tensor:
        width = len(self.table)
        found = self.table.gather(1, positions.reshape(1, -1).expand(width, -1))
        return found.view(width, *positions.shape)


class FieldVectors(nn.Module):
    """The vector of each field's value or bin; a numeric field adds its number times another."""

    def __init__(self, fields: Fields, width: int, spread: float) -> None:
        super().__init__()
        self.lookup = Lookup(int(fields.sizes.sum()), width, spread)
        self.directions = nn.Parameter(spread * torch.randn(width, len(fields.edges), 1))

    def forward(self, batch: Batch) -> Tensor:
        vectors = self.lookup(batch.values)
        if not len(batch.numbers):
            return vectors
        categories = len(batch.values) - len(batch.numbers)
        return vectors + nn.functional.pad(self.directions * batch.numbers, (0, 0, categories, 0))


class Memorised(nn.Module):
    """A vector for each frequent combination of values, for the pairs ``chosen``."""

    def __init__(self, fields: Fields, chosen: Ints, width: int = PAIR_WIDTH) -> None:
        super().__init__()
        sizes = fields.cross_sizes[chosen]
        self.chosen, self.starts = torch.tensor(chosen), torch.tensor(offsets(sizes))[:, None]
        self.lookup = Lookup(int(sizes.sum()), width, spread=0.0)

    def forward(self, batch: Batch) -> Tensor:
        return self.lookup(batch.crosses.index_select(0, self.chosen) + self.starts)


class Factorised(nn.Module):
    """The elementwise product of two fields' vectors, for the pairs ``chosen``."""

    def __init__(self, fields: Fields, chosen: Ints) -> None:
        super().__init__()
        self.pairs = torch.tensor(fields.pairs[chosen])
        self.vectors = FieldVectors(fields, PAIR_WIDTH, spread=0.1)

    def forward(self, batch: Batch) -> Tensor:
        return _products(self.vectors(batch) * _PRODUCT_SCALE**0.5, self.pairs)


class Mixture(nn.Module):
    """All candidates of all pairs, weighted by the Gumbel-softmax of the logits ``alpha``."""

    def __init__(self, fields: Fields, allowed: Mask) -> None:
        super().__init__()
        self.chosen = np.flatnonzero(allowed[PairMethod.FACTORISE :].any(axis=0))
        self.factorised = Factorised(fields, self.chosen)
        self.memorised = Memorised(fields, self.chosen)
        self.barred = torch.tensor(np.where(allowed[:, self.chosen], 0, -np.inf)).float()
        self.alpha = nn.Parameter(torch.zeros_like(self.barred))
        self.temperature = 1.0

    def chances(self) -> Tensor:
        """How often each method is drawn, indexed [method, chosen pair]."""
        return (self.alpha + self.barred).softmax(dim=0)

    def forward(self, batch: Batch) -> Tensor:
        if self.training:
            uniform = torch.rand(*self.alpha.shape, batch.values.shape[1]).clamp_(min=1e-10)
            gumbel = uniform.log_().neg_().log_().neg_()
            logits = (self.alpha + self.barred)[..., None] + gumbel
            _, factorise, memorise = (logits / self.temperature).softmax(dim=0)
        else:
            _, factorise, memorise = self.chances()[..., None]
        return factorise * self.factorised(batch) + memorise * self.memorised(batch)


class Perceptron(nn.Module):
    """Blocks of Linear, LayerNorm and ReLU, then one logit."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in zip((inputs, *_HIDDEN), _HIDDEN, strict=False):
            layers += [nn.Linear(before, after), nn.LayerNorm(after), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Linear(_HIDDEN[-1], 1))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs.T).squeeze(1)


class Network(nn.Module):
    """The logit of each row, from the parts that ``architecture`` switches on."""

    def __init__(self, fields: Fields, architecture: NetworkParts) -> None:
        super().__init__()
        self.architecture, self.pairs = architecture, torch.tensor(fields.pairs)
        self.bias = nn.Parameter(torch.zeros(1))
        if architecture.linear:
            self.weights = FieldVectors(fields, 1, spread=0.0)
        if architecture.crosses:
            self.crosses = Memorised(fields, np.arange(len(fields.pairs)), width=1)
        if architecture.machine or architecture.deep:
            self.embeddings = FieldVectors(fields, architecture.width, spread=0.01)
        parts = list(_pair_parts(fields, architecture))
        self.pair_parts = nn.ModuleList(part for part, _ in parts)
        self.mixtures = [part for part, _ in parts if isinstance(part, Mixture)]  # one, in a search
        if architecture.deep:
            owners = _input_owners(fields, architecture, [chosen for _, chosen in parts])
            sides = (
                np.zeros(len(owners), bool)
                if architecture.sides is None
                else architecture.sides[owners]
            )
            self.reads = [torch.tensor(np.flatnonzero(sides == side)) for side in np.unique(sides)]
            self.towers = nn.ModuleList(Perceptron(len(read)) for read in self.reads)

    def forward(self, batch: Batch) -> Tensor:
        architecture = self.architecture
        logit = self.bias.expand(batch.values.shape[1])
        if architecture.linear:
            logit = logit + self.weights(batch).sum((0, 1))
        if architecture.crosses:
            logit = logit + self.crosses(batch).sum((0, 1))
        if not (architecture.machine or architecture.deep):
            return logit
        embedded = self.embeddings(batch)
        if architecture.machine:
            logit = logit + (embedded.sum(1).square().sum(0) - embedded.square().sum((0, 1))) / 2
        return logit + self._deep(batch, embedded) if architecture.deep else logit

    def _deep(self, batch: Batch, embedded: Tensor) -> Tensor:
        parts = [embedded.flatten(0, 1), *(part(batch).flatten(0, 1) for part in self.pair_parts)]
        if self.architecture.products:
            parts.append(_products(embedded, self.pairs).sum(0))
        inputs = torch.cat(parts)
        if len(self.towers) == 1:
            return self.towers[0](inputs)
        first, second = (inputs.index_select(0, read) for read in self.reads)
        return self.towers[0](first) + self.towers[1](second)


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def _products(vectors: Tensor, pairs: Tensor) -> Tensor:
    return vectors.index_select(1, pairs[:, 0]) * vectors.index_select(1, pairs[:, 1])


def _pair_parts(fields: Fields, architecture: NetworkParts) -> Iterator[tuple[nn.Module, Ints]]:
    """The modules that make pair vectors, each with the pairs it covers."""
    if architecture.allowed is not None:
        mixture = Mixture(fields, architecture.allowed)
        yield mixture, mixture.chosen
    elif architecture.methods is not None:
        for method, module in (
            (PairMethod.FACTORISE, Factorised),
            (PairMethod.MEMORISE, Memorised),
        ):
            if len(chosen := np.flatnonzero(architecture.methods == method)):
                yield module(fields, chosen), chosen


def _input_owners(fields: Fields, architecture: NetworkParts, covered: list[Ints]) -> Ints:
    """For each input of the perceptron, in order, a field that it comes from."""
    everyone, firsts = np.arange(len(fields.names)), fields.pairs[:, 0]
    owners = [np.tile(everyone, architecture.width)]
    owners += [np.tile(firsts[chosen], PAIR_WIDTH) for chosen in covered]
    return np.concatenate([*owners, firsts] if architecture.products else owners)
