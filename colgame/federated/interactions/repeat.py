"""One repeat of ``interactions``: each model trained, then scored on the repeat's test rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.streams import stream
from colgame.data.features import Features, encode_features
from colgame.data.table import Table
from colgame.evaluation.metrics import LOG_LOSS, auc
from colgame.federated.interactions import result as names
from colgame.federated.interactions.architecture import BASELINES, Architecture, PairMethod
from colgame.federated.interactions.network import Network, count_parameters
from colgame.federated.interactions.optinter import Search, search
from colgame.federated.interactions.training import TrainingData, fit, prepare, tune

_ALONE_MODELS = {names.ALONE: names.OPTINTER, names.LINEAR_ALONE: "LR"}


@dataclass(frozen=True)
class HeldOutScore:
    auc: float
    log_loss: float
    parameters: int
    penalty: float


@dataclass(frozen=True, eq=False)
class TableSplit:
    """One split of a table, with what its models share worked out once."""

    table: Table
    labels: Floats
    columns: tuple[str, ...]
    partner_columns: tuple[str, ...]
    train: Ints
    validation: Ints
    test: Ints
    seed: int
    number: int

    @cached_property
    def features(self) -> Features:
        return encode_features(self.table, self.columns, self.train)

    @cached_property
    def data(self) -> TrainingData:
        return prepare(
            self.features.take(self.train),
            self.labels[self.train],
            self.features.take(self.validation),
            self.labels[self.validation],
            stream(self.seed, "interactions", self.number),
        )

    @cached_property
    def found(self) -> Search:
        return search(self.data)


def score_model(split: TableSplit, name: str, penalty: float | None) -> HeldOutScore:
    """Train the model ``name``, tuning its penalty on validation rows where that is None."""
    if name in _ALONE_MODELS:
        own = tuple(column for column in split.columns if column not in split.partner_columns)
        return score_model(replace(split, columns=own), _ALONE_MODELS[name], penalty)
    labels = split.labels[split.test]
    if name == names.BASE_RATE:
        rate = np.full(len(labels), split.labels[split.train].mean())
        return HeldOutScore(auc(labels, rate), LOG_LOSS(labels, rate), parameters=1, penalty=0.0)
    if name == names.NO_RETRAINING:
        model = split.found.fit
    else:
        architecture = _architecture(split, name)
        model = (
            tune(split.data, architecture)
            if penalty is None
            else fit(split.data, architecture, penalty)
        )
    predicted = model(split.features.take(split.test))
    size = count_parameters(model.network)
    return HeldOutScore(auc(labels, predicted), LOG_LOSS(labels, predicted), size, model.penalty)


def _architecture(split: TableSplit, name: str) -> Architecture:
    if name in BASELINES:
        return BASELINES[name]
    if name in names.WIDENED:
        return _widened(split, BASELINES[names.WIDENED[name]])
    if name in (names.ADDITIVE, names.UNMEMORISED):
        return _restricted(split, additive=name == names.ADDITIVE)
    pairs = len(split.data.fields.pairs)
    methods = {
        names.OPTINTER: lambda: split.found.methods,
        names.BILEVEL: lambda: search(split.data, bilevel=True).methods,
        "OptInter-M": lambda: np.full(pairs, PairMethod.MEMORISE),
        "OptInter-F": lambda: np.full(pairs, PairMethod.FACTORISE),
        "Random": lambda: stream(split.seed, name, split.number).choice(len(PairMethod), pairs),
    }
    return Architecture(deep=True, methods=methods[name]())


def _widened(split: TableSplit, baseline: Architecture) -> Architecture:
    """The baseline with embeddings of the length that matches OptInter's parameter count."""
    target, one, two = (
        count_parameters(Network(split.data.fields, architecture))
        for architecture in (
            _architecture(split, names.OPTINTER),
            replace(baseline, width=1),
            replace(baseline, width=2),
        )
    )
    return replace(baseline, width=max(1, 1 + round((target - one) / (two - one))))


def _restricted(split: TableSplit, *, additive: bool) -> Architecture:
    """A search with cross-party pairs never memorised, or with the parties kept wholly apart."""
    fields = split.data.fields
    partner: Mask = np.isin(fields.names, split.partner_columns)
    crossing = partner[fields.pairs[:, 0]] != partner[fields.pairs[:, 1]]
    allowed = np.ones((len(PairMethod), len(crossing)), dtype=bool)
    allowed[PairMethod.FACTORISE if additive else PairMethod.MEMORISE :, crossing] = False
    sides = partner if additive else None
    methods = search(split.data, allowed=allowed, sides=sides).methods
    return Architecture(deep=True, methods=methods, sides=sides)
