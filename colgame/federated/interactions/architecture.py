"""Which building blocks a network has. The baselines are fixed choices among them."""

from dataclasses import dataclass
from enum import IntEnum

from colgame.common.arrays import Ints, Mask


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
