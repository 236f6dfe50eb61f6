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
from colgame.federated.interactions.design import BASELINES, Design, Method
from colgame.federated.interactions.network import Network, count_parameters
from colgame.federated.interactions.optinter import Search, search
from colgame.federated.interactions.training import Task, fit, prepare, tune

_ALONE_MODELS = {names.ALONE: names.OPTINTER, names.LINEAR_ALONE: "LR"}


@dataclass(frozen=True)
class Score:
    auc: float
    log_loss: float
    parameters: int
    penalty: float


@dataclass(frozen=True, eq=False)
class Repeat:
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
    def task(self) -> Task:
        return prepare(
            self.features.take(self.train),
            self.labels[self.train],
            self.features.take(self.validation),
            self.labels[self.validation],
            stream(self.seed, "interactions", self.number),
        )

    @cached_property
    def found(self) -> Search:
        return search(self.task)


def score_model(repeat: Repeat, name: str, penalty: float | None) -> Score:
    """Train the model ``name``, tuning its penalty on validation rows where that is None."""
    if name in _ALONE_MODELS:
        own = tuple(column for column in repeat.columns if column not in repeat.partner_columns)
        return score_model(replace(repeat, columns=own), _ALONE_MODELS[name], penalty)
    labels = repeat.labels[repeat.test]
    if name == names.BASE_RATE:
        rate = np.full(len(labels), repeat.labels[repeat.train].mean())
        return Score(auc(labels, rate), LOG_LOSS(labels, rate), parameters=1, penalty=0.0)
    if name == names.NO_RETRAINING:
        model = repeat.found.fit
    else:
        design = _design(repeat, name)
        model = tune(repeat.task, design) if penalty is None else fit(repeat.task, design, penalty)
    predicted = model(repeat.features.take(repeat.test))
    size = count_parameters(model.network)
    return Score(auc(labels, predicted), LOG_LOSS(labels, predicted), size, model.penalty)


def _design(repeat: Repeat, name: str) -> Design:
    if name in BASELINES:
        return BASELINES[name]
    if name in names.WIDENED:
        return _widened(repeat, BASELINES[names.WIDENED[name]])
    if name in (names.ADDITIVE, names.UNMEMORISED):
        return _restricted(repeat, additive=name == names.ADDITIVE)
    pairs = len(repeat.task.fields.pairs)
    methods = {
        names.OPTINTER: lambda: repeat.found.methods,
        names.BILEVEL: lambda: search(repeat.task, bilevel=True).methods,
        "OptInter-M": lambda: np.full(pairs, Method.MEMORISE),
        "OptInter-F": lambda: np.full(pairs, Method.FACTORISE),
        "Random": lambda: stream(repeat.seed, name, repeat.number).choice(len(Method), pairs),
    }
    return Design(deep=True, methods=methods[name]())


def _widened(repeat: Repeat, baseline: Design) -> Design:
    """The baseline with embeddings of the length that matches OptInter's parameter count."""
    target, one, two = (
        count_parameters(Network(repeat.task.fields, design))
        for design in (
            _design(repeat, names.OPTINTER),
            replace(baseline, width=1),
            replace(baseline, width=2),
        )
    )
    return replace(baseline, width=max(1, 1 + round((target - one) / (two - one))))


def _restricted(repeat: Repeat, *, additive: bool) -> Design:
    """A search with cross-party pairs never memorised, or with the parties kept wholly apart."""
    fields = repeat.task.fields
    partner: Mask = np.isin(fields.names, repeat.partner_columns)
    crossing = partner[fields.pairs[:, 0]] != partner[fields.pairs[:, 1]]
    allowed = np.ones((len(Method), len(crossing)), dtype=bool)
    allowed[Method.FACTORISE if additive else Method.MEMORISE :, crossing] = False
    sides = partner if additive else None
    methods = search(repeat.task, allowed=allowed, sides=sides).methods
    return Design(deep=True, methods=methods, sides=sides)
