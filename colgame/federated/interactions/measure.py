"""Every model trained in every repeat and scored on its test rows, and what that adds up to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.findings import Finding
from colgame.common.intervals import bounded, clustered_interval, clustered_ratio, mean_interval
from colgame.common.streams import stream
from colgame.curves.gain import capped_gain, gain
from colgame.data.features import Features, encode_features, encoding_findings
from colgame.evaluation.checkpoints import identity_of
from colgame.evaluation.executors import Task
from colgame.evaluation.metrics import LOG_LOSS
from colgame.evaluation.runner import Runner, Workers
from colgame.evaluation.user_groups import auc_variants, row_variants
from colgame.federated.interactions import result as names
from colgame.federated.interactions.network import (
    BASELINES,
    Network,
    NetworkParts,
    PairMethod,
    count_parameters,
)
from colgame.federated.interactions.result import (
    Interactions,
    ModelScores,
    PairChoice,
    PartnerGains,
    SimplerAlone,
)
from colgame.federated.interactions.study import InteractionStudy, split_rows
from colgame.federated.interactions.training import FittingRows, Search, fit, prepare, search, tune

_ALONE_MODELS = {names.ALONE: names.OPTINTER, names.LINEAR_ALONE: "LR"}
_SIMPLE_MODELS = (names.BASE_RATE, names.LINEAR_ALONE)
_PARTNER_MODELS = (names.ALONE, names.ADDITIVE, names.UNMEMORISED, *_SIMPLE_MODELS)

# The positions of a pair's columns, its method, and its mutual information.
_FoundPair = tuple[int, int, int, float]
# Each repeat has test rows of its own.
_mean, _ratio = partial(clustered_interval, folds=True), partial(clustered_ratio, folds=True)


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


# Kept, since a worker's next task is mostly of the same repeat.
_split = lru_cache(maxsize=1)(TableSplit)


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


def measure_interactions(
    study: InteractionStudy, shown: Sequence[str], workers: Workers
) -> Interactions:
    """The first repeat tunes each model's penalty, and the others train with it."""
    trained = (*shown, *(_PARTNER_MODELS if study.partner_columns else ()))
    repeats, identity = range(study.repeats), identity_of(study, neural=True)
    with Runner(study, workers, identity=identity, exclusive=True) as runner:
        runner.run(f"Tuning {len(trained)} models", _tasks(repeats[:1], dict.fromkeys(trained)))
        penalties = {name: runner[f"{name} 0"]["penalty"] for name in trained}
        runner.run("Training the other repeats", _tasks(repeats[1:], penalties))
    scores = {name: [HeldOutScore(**runner[f"{name} {n}"]) for n in repeats] for name in trained}
    findings = _findings(_split(study, repeats[-1]))
    _split.cache_clear()
    return Interactions(
        table=study.table.name,
        label=study.target.column,
        positive=str(study.target.positive),
        rows=len(study.table),
        columns=study.columns,
        repeats=study.repeats,
        seed=study.seed,
        models=tuple(_summary(name, scores) for name in shown),
        pairs=_pairs(study, [pair for n in repeats for pair in runner[f"pairs {n}"]]),
        partnership=_partnership(study.partner_columns, scores) if study.partner_columns else None,
        findings=(*study.table.findings, *study.target.findings, *study.checks(), *findings),
    )


def _tasks(repeats: range, penalties: Mapping[str, float | None]) -> Iterator[Task]:
    for number in repeats:
        for name, penalty in penalties.items():
            keys = f"{name} {number}", *[f"pairs {number}"] * (name == names.OPTINTER)
            yield Task(keys, partial(_train, number, name, penalty))


def _train(number: int, name: str, penalty: float | None, study: InteractionStudy) -> list[Any]:
    split = _split(study, number)
    score = score_model(split, name, penalty)
    return [score, _found_pairs(split)] if name == names.OPTINTER else [score]


def _found_pairs(split: TableSplit) -> list[_FoundPair]:
    fields = split.data.fields
    places = np.array([split.study.columns.index(name) for name in fields.names], dtype=int)
    found = zip(np.sort(places[fields.pairs]), split.found.methods, fields.information, strict=True)
    return [(first, second, method, nats) for (first, second), method, nats in found]


def _findings(split: TableSplit) -> list[Finding]:
    findings = encoding_findings(split.study.table, split.features)
    searched, count = len(split.data.fields.pairs), len(split.study.columns)
    if searched < (possible := count * (count - 1) // 2):
        message = (
            f"{searched:,} of the {possible:,} pairs were searched: the rest add the least "
            "information, or hold a column that tells no rows apart."
        )
        findings.append(Finding("pairs-unsearched", message))
    return findings


def _pairs(study: InteractionStudy, found: list[_FoundPair]) -> tuple[PairChoice, ...]:
    choices = defaultdict(list)
    for one, other, method, nats in found:
        choices[study.columns[one], study.columns[other]].append((PairMethod(method), nats))
    pairs, partner, repeats = [], study.partner_columns, study.repeats
    for (first, second), seen in choices.items():
        methods = [method for method, _ in seen] + [PairMethod.IGNORE] * (repeats - len(seen))
        votes = {method.name.lower(): methods.count(method) for method in PairMethod}
        information = float(np.mean([nats for _, nats in seen]))
        crossing = (first in partner) != (second in partner)
        winner = max(votes, key=votes.__getitem__)
        pairs.append(PairChoice((first, second), winner, votes, information, crossing))
    return tuple(sorted(pairs, key=lambda pair: -pair.information))


def _values(scores: list[HeldOutScore], measure: str) -> Floats:
    return np.array([getattr(score, measure) for score in scores], dtype=float)


def _summary(name: str, scores: dict[str, list[HeldOutScore]]) -> ModelScores:
    own, reference = scores[name], scores[names.OPTINTER]
    aucs, losses = _values(own, "auc"), _values(own, "log_loss")
    return ModelScores(
        name=name,
        auc=bounded(_mean(aucs), highest=1),
        log_loss=bounded(_mean(losses)),
        parameters=bounded(mean_interval(_values(own, "parameters"))),
        auc_difference=_mean(aucs - _values(reference, "auc")),
        log_loss_difference=_mean(losses - _values(reference, "log_loss")),
        penalty=own[0].penalty,
    )


def _partnership(columns: tuple[str, ...], scores: dict[str, list[HeldOutScore]]) -> PartnerGains:
    alone = _values(scores[names.ALONE], "log_loss")
    full, additive, unmemorised = (
        gain(alone, _values(scores[name], "log_loss"))
        for name in (names.OPTINTER, names.ADDITIVE, names.UNMEMORISED)
    )
    return PartnerGains(
        columns=columns,
        alone_auc=bounded(_mean(_values(scores[names.ALONE], "auc")), highest=1),
        alone_log_loss=bounded(_mean(alone)),
        gain=capped_gain(_mean(full)),
        gain_additive=capped_gain(_mean(additive)),
        gain_unmemorised=capped_gain(_mean(unmemorised)),
        cross_party_share=_ratio(full - additive, full),
        unmemorised_share=_ratio(unmemorised, full),
        simpler_alone=_simpler_alone(scores),
    )


def _simpler_alone(scores: dict[str, list[HeldOutScore]]) -> SimplerAlone | None:
    """The simple model that beats OptInter alone on test rows, or None."""
    losses = {name: _values(own, "log_loss") for name, own in scores.items()}
    best = min((*_SIMPLE_MODELS, names.ALONE), key=lambda name: losses[name][:, 0].mean())
    if best == names.ALONE:
        return None
    gained = capped_gain(_mean(gain(losses[best], losses[names.OPTINTER])))
    return SimplerAlone(best, bounded(_mean(losses[best])), gained)
