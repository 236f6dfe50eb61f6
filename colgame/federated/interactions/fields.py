"""Columns and pairs of columns as positions in embedding tables.

A *field* is one column of the table. A numeric field is cut into quantile bins, so that it can
take part in pairs as a category does; the models also see the number itself.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import entr
from torch import Tensor, from_numpy

from colgame.common.arrays import Floats, Ints
from colgame.data.features import MISSING_SUFFIX, RARE, Features

MAX_PAIRS = 120
_MOST_PAIRED_FIELDS = 40
_MOST_BINS = 32
_ROWS_A_BIN = 50
_MIN_PAIR_COUNT = 2


class Batch(NamedTuple):
    """Rows as the networks read them. Rows run along the last axis, which is faster on a CPU.

    Attributes:
        values: Each field's position in a table of all fields' values, indexed [field, row].
        crosses: Each pair's code for its two values together, indexed [pair, row].
        numbers: Indexed [numeric field, row].
    """

    values: Tensor
    crosses: Tensor
    numbers: Tensor

    def take(self, rows: Tensor) -> "Batch":
        return Batch(*(part.gather(1, rows.expand(len(part), -1)) for part in self))


@dataclass(frozen=True, eq=False)
class Fields:
    """What the training rows say of the fields: categories first, then the numeric ones.

    Attributes:
        sizes: How many codes each field has.
        edges: Where each numeric field's bins meet.
        pairs: The two fields of each candidate pair, indexed [pair, 2].
        cross_keys: For each pair, the sorted combinations frequent enough to be memorised.
        information: Each pair's mutual information with the label, in nats.
    """

    names: tuple[str, ...]
    sizes: Ints
    edges: dict[str, Floats]
    pairs: Ints
    cross_keys: tuple[Ints, ...]
    information: Floats

    @property
    def cross_sizes(self) -> Ints:
        return np.array([len(keys) + 1 for keys in self.cross_keys], dtype=np.int64)


def fit_fields(train: Features, labels: Floats, generator: np.random.Generator) -> Fields:
    """Learn bins and pair vocabularies.

    Only the 40 most informative fields are paired, and past ``MAX_PAIRS`` pairs those are kept
    that add most information to their better field.
    """
    edges = _bin_edges(train)
    sizes = np.array([*train.sizes, *(len(cuts) + 2 for cuts in edges.values())])
    codes = _codes(train, edges)
    shuffled = generator.permutation(labels)
    single = np.array([information(column, labels, shuffled) for column in codes])
    varied = [field for field in np.argsort(-single, kind="stable") if np.ptp(codes[field])]
    paired = sorted(varied[:_MOST_PAIRED_FIELDS])
    pairs = np.array(list(combinations(paired, 2)), dtype=np.int64).reshape(-1, 2)
    joint = np.array([information(_keys(codes, sizes, pair), labels, shuffled) for pair in pairs])
    kept = np.sort(np.argsort(single[pairs].max(axis=1) - joint, kind="stable")[:MAX_PAIRS])
    counted = (np.unique(_keys(codes, sizes, pair), return_counts=True) for pair in pairs[kept])
    cross_keys = tuple(keys[counts >= _MIN_PAIR_COUNT] for keys, counts in counted)
    return Fields((*train.categories, *edges), sizes, edges, pairs[kept], cross_keys, joint[kept])


def inputs_of(fields: Fields, features: Features) -> Batch:
    codes = _codes(features, fields.edges)
    crosses = np.empty((len(fields.pairs), len(features)), dtype=np.int32)
    for cross, pair, known in zip(crosses, fields.pairs, fields.cross_keys, strict=True):
        keys = _keys(codes, fields.sizes, pair)
        position = np.searchsorted(known, keys)
        cross[:] = np.where(np.append(known, -1)[position] == keys, position + 1, RARE)
    numeric = [features.numeric.index(name) for name in fields.edges]
    numbers = np.ascontiguousarray(features.numbers[:, numeric].T, dtype=np.float32)
    return Batch(*map(from_numpy, (codes + offsets(fields.sizes)[:, None], crosses, numbers)))


def offsets(sizes: Ints) -> Ints:
    """Where each vocabulary starts when all share one table."""
    return np.cumsum(sizes) - sizes


def information(keys: Ints, labels: Floats, shuffled: Floats) -> float:
    """Mutual information in nats, less what the same count gives for ``shuffled`` labels.

    Uncorrected, a pair with a combination for each row would seem to determine the label.
    """
    _, cell, counts = np.unique(keys, return_inverse=True, return_counts=True)

    def conditional_entropy(targets: Floats) -> float:
        rates = np.clip(np.bincount(cell, targets) / counts, 0, 1)
        return float(np.average(entr(rates) + entr(1 - rates), weights=counts))

    return max(0.0, conditional_entropy(shuffled) - conditional_entropy(labels))


def _bin_edges(train: Features) -> dict[str, Floats]:
    bins = int(np.clip(len(train) // _ROWS_A_BIN, 2, _MOST_BINS))
    flags = {name + MISSING_SUFFIX for name in train.numeric}
    return {
        name: _edges(column, bins)
        for name, column in zip(train.numeric, train.numbers.T, strict=True)
        if name not in flags
    }


def _edges(column: Floats, bins: int) -> Floats:
    """Quantiles, with no value counted so often that it swallows the bins, as zero would."""
    distinct, counts = np.unique(column, return_counts=True)
    thinned = np.repeat(distinct, np.minimum(counts, len(column) // bins + 1))
    return np.unique(np.quantile(thinned, np.arange(1, bins) / bins, method="lower"))


def _codes(features: Features, edges: dict[str, Floats]) -> Ints:
    columns = dict(zip(features.numeric, features.numbers.T, strict=True))
    binned = [
        np.where(columns.get(name + MISSING_SUFFIX, 0), RARE, cuts.searchsorted(columns[name]) + 1)
        for name, cuts in edges.items()
    ]
    return np.array([*features.codes.T, *binned], dtype=np.int64)


def _keys(codes: Ints, sizes: Ints, pair: Ints) -> Ints:
    first, second = pair
    return codes[first] * sizes[second] + codes[second]
