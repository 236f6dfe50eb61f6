"""One repeat of ``interactions``: each model trained, then scored on the repeat's test rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.streams import stream
from colgame.data.features import Features, encode_features
from colgame.evaluation.metrics import LOG_LOSS
from colgame.evaluation.user_groups import auc_variants, row_variants
from colgame.federated.interactions import result as names
from colgame.federated.interactions.network import (
    BASELINES,
    Network,
    NetworkParts,
    PairMethod,
    count_parameters,
)
from colgame.federated.interactions.study import InteractionStudy, split_rows
from colgame.federated.interactions.training import FittingRows, Search, fit, prepare, search, tune

_ALONE_MODELS = {names.ALONE: names.OPTINTER, names.LINEAR_ALONE: "LR"}


@dataclass(frozen=True)
class HeldOutScore:
    """``auc`` and ``log_loss`` are each followed by their variants."""

    auc: list[float]
    log_loss: list[float]
    parameters: int
    penalty: float


class TableSplit:
    """One repeat's rows, with what its models share worked out once."""

    def __init__(self, study: InteractionStudy, number: int) -> None:
        self.study, self.number, self.labels = study, number, study.target.values
        self.people = study.people
        rows = split_rows(self.labels, number, study.repeats, study.seed, self.people)
        self.train, self.validation, self.test = rows

    @cached_property
    def features(self) -> Features:
        return encode_features(self.study.table, self.study.columns, self.train)

    @cached_property
    def data(self) -> FittingRows:
        return prepare(
            self.features.take(self.train),
            self.labels[self.train],
            self.features.take(self.validation),
            self.labels[self.validation],
            stream(self.study.seed, "interactions", self.number),
        )

    @cached_property
    def found(self) -> Search:
        return search(self.data)


def score_model(split: TableSplit, name: str, penalty: float | None) -> HeldOutScore:
    """Train the model ``name``, tuning its penalty on validation rows where that is None."""
    if name in _ALONE_MODELS:
        study = split.study
        own = tuple(column for column in study.columns if column not in study.partner_columns)
        alone = TableSplit(replace(study, columns=own), split.number)
        return score_model(alone, _ALONE_MODELS[name], penalty)
    if name == names.BASE_RATE:
        rate = np.full(len(split.test), split.labels[split.train].mean())
        return _scored(split, rate, parameters=1, penalty=0.0)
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
    return _scored(split, predicted, count_parameters(model.network), model.penalty)


def _scored(split: TableSplit, predicted: Floats, parameters: int, penalty: float) -> HeldOutScore:
    tested = split.labels[split.test], predicted, split.people.numbers[split.test]
    aucs, losses = auc_variants(*tested), row_variants(LOG_LOSS, *tested)
    return HeldOutScore(aucs.tolist(), losses.tolist(), parameters, penalty)


def _architecture(split: TableSplit, name: str) -> NetworkParts:
    if name in BASELINES:
        return BASELINES[name]
    if name in names.WIDENED:
        return _widened(split, BASELINES[names.WIDENED[name]])
    if name in (names.ADDITIVE, names.UNMEMORISED):
        return _restricted(split, additive=name == names.ADDITIVE)
    pairs, seed = len(split.data.fields.pairs), split.study.seed
    methods = {
        names.OPTINTER: lambda: split.found.methods,
        names.BILEVEL: lambda: search(split.data, bilevel=True).methods,
        "OptInter-M": lambda: np.full(pairs, PairMethod.MEMORISE),
        "OptInter-F": lambda: np.full(pairs, PairMethod.FACTORISE),
        "Random": lambda: stream(seed, name, split.number).choice(len(PairMethod), pairs),
    }
    return NetworkParts(deep=True, methods=methods[name]())


def _widened(split: TableSplit, baseline: NetworkParts) -> NetworkParts:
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


def _restricted(split: TableSplit, *, additive: bool) -> NetworkParts:
    """A search with cross-party pairs never memorised, or with the parties kept wholly apart."""
    fields = split.data.fields
    partner: Mask = np.isin(fields.names, split.study.partner_columns)
    crossing = partner[fields.pairs[:, 0]] != partner[fields.pairs[:, 1]]
    allowed = np.ones((len(PairMethod), len(crossing)), dtype=bool)
    allowed[PairMethod.FACTORISE if additive else PairMethod.MEMORISE :, crossing] = False
    sides = partner if additive else None
    methods = search(split.data, allowed=allowed, sides=sides).methods
    return NetworkParts(deep=True, methods=methods, sides=sides)
