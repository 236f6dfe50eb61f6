"""Every model in every repeat, and what their scores add up to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.common.intervals import bounded, clustered_interval, clustered_ratio, mean_interval
from colgame.curves.gain import capped_gain, gain
from colgame.data.features import encoding_findings
from colgame.evaluation.checkpoints import identity_of
from colgame.evaluation.executors import Task
from colgame.evaluation.runner import Runner, Workers
from colgame.federated.interactions import result as names
from colgame.federated.interactions.network import PairMethod
from colgame.federated.interactions.repeat import HeldOutScore, TableSplit, score_model
from colgame.federated.interactions.result import (
    Interactions,
    ModelScores,
    PairChoice,
    PartnerGains,
    SimplerAlone,
)
from colgame.federated.interactions.study import InteractionStudy

_SIMPLE_MODELS = (names.BASE_RATE, names.LINEAR_ALONE)
_PARTNER_MODELS = (names.ALONE, names.ADDITIVE, names.UNMEMORISED, *_SIMPLE_MODELS)

# The positions of a pair's columns, its method, and its mutual information.
_FoundPair = tuple[int, int, int, float]
# Kept, since a worker's next task is mostly of the same repeat.
_split = lru_cache(maxsize=1)(TableSplit)
# Each repeat has test rows of its own.
_mean, _ratio = partial(clustered_interval, folds=True), partial(clustered_ratio, folds=True)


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
