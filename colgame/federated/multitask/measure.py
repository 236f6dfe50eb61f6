"""Every method in every repeat, the choice among them on validation rows, and their errors."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.intervals import Estimate, bounded, clustered_interval, clustered_ratio
from colgame.curves.gain import capped_gain, improvement
from colgame.evaluation.runner import Runner
from colgame.federated.multitask.curves import measure_curves
from colgame.federated.multitask.methods import (
    METHODS,
    MultitaskStudy,
    SharingMethod,
    fit_group,
    party_scores,
    validation_errors,
)
from colgame.federated.multitask.parties import PartyGroup, form_group, split_party
from colgame.federated.multitask.result import ChosenErrors, MethodErrors, Multitask
from colgame.federated.multitask.solver import Schedule

_MOST_EXACT_ROWS = 3000


@dataclass(frozen=True, eq=False)
class FitSummary:
    """What is reported of a ``TunedFit``, which leaves out all that is about single rows."""

    cost: float
    sharpness: float | None
    relationship: list[list[float]]
    gap: float
    traffic: int


@dataclass(frozen=True, eq=False)
class MethodRuns:
    """One method's fits.

    Attributes:
        scores: Its ``party_scores``, as [score, repeat, variant, party].
        validation: Its errors out of fold, indexed [repeat, party].
    """

    method: SharingMethod
    fits: list[FitSummary]
    scores: Floats
    validation: Floats

    @property
    def errors(self) -> Floats:
        return np.asarray(self.scores[0])


@dataclass(frozen=True, eq=False)
class MethodPicks:
    """How often each method was chosen, and the test errors so got, [repeat, variant, party]."""

    votes: dict[str, int]
    errors: Floats


def run_methods(study: MultitaskStudy, runner: Runner) -> list[MethodRuns]:
    repeats, names = study.repeats, study.parties.names
    works = {
        f"{method.name} {repeat}": partial(_records, method, repeat)
        for repeat in range(repeats)
        for method in METHODS
    }
    found = runner.each(f"Tuning {len(METHODS)} methods {repeats} times", works)
    _groups.cache_clear()
    records = {
        method: [record for n in range(repeats) for record in found[f"{method.name} {n}"]]
        for method in METHODS
    }

    def stacked(method: SharingMethod, field: str) -> Floats:
        rows = np.concatenate([np.array(record[field], float) for record in records[method]])
        return rows.reshape(repeats, len(names), *rows.shape[1:])

    return [
        MethodRuns(
            method,
            [FitSummary(**record["fit"]) for record in records[method]],
            stacked(method, "scores").transpose(2, 0, 3, 1),
            stacked(method, "validation"),
        )
        for method in METHODS
    ]


@lru_cache(maxsize=1)
def _groups(study: MultitaskStudy, repeat: int, *, apart: bool) -> list[PartyGroup]:
    """One group of all parties, or one for each. Cached for the worker's next task."""
    parties = study.parties
    coalitions = [(name,) for name in parties.names] if apart else [parties.names]
    return [form_group(parties, one, [0] * len(one), repeat, study.seed) for one in coalitions]


def _records(method: SharingMethod, repeat: int, study: MultitaskStudy) -> list[dict[str, Any]]:
    groups = _groups(study, repeat, apart=method.sharing == "alone")
    fits = (fit_group(group, method, study.landmarks) for group in groups)
    return [
        {
            "fit": FitSummary(
                fit.cost, fit.sharpness, fit.relationship.tolist(), fit.gap, fit.traffic
            ),
            "scores": party_scores(group, fit.predictions),
            "validation": validation_errors(group, fit),
        }
        for group, fit in zip(groups, fits, strict=True)
    ]


def choose_alone(runs: list[MethodRuns]) -> MethodPicks:
    """Each party's own pick in each repeat: the model alone with the lower validation error."""
    among = [run for run in runs if run.method.sharing == "alone"]
    return _chosen(among, np.argmin([run.validation for run in among], axis=0))


def choose_together(runs: list[MethodRuns]) -> MethodPicks:
    """One collaboration for all parties in each repeat, by their mean validation error.

    Each repeat chooses for itself, since its test rows are the other repeats' validation rows.
    """
    among = [run for run in runs if run.method.sharing != "alone"]
    means = [run.validation.mean(axis=1, keepdims=True) for run in among]
    return _chosen(among, np.argmin(means, axis=0))


def _chosen(runs: list[MethodRuns], picks: Ints) -> MethodPicks:
    votes = Counter(runs[pick].method.name for pick in picks.flat)
    errors = np.choose(picks[:, None], [run.errors for run in runs])
    return MethodPicks(dict(votes.most_common()), errors)


def measure_multitask(study: MultitaskStudy, levels: Floats | None) -> Multitask:
    """With ``levels``, two parties' curves are measured too."""
    data, repeats, seed = study.parties, study.repeats, study.seed
    sizes = tuple(len(split_party(data, name, 0, seed)[0]) for name in data.names)
    if study.landmarks is None and sum(sizes) > _MOST_EXACT_ROWS:
        raise ColgameError(
            f"{flag('exact')}: {sum(sizes):,} training rows are more than the "
            f"{_MOST_EXACT_ROWS:,} it can take. Leave it out, or use {flag('parties')} or "
            f"{flag('train_rows')}."
        )
    with study.runner() as runner:
        runs = run_methods(study, runner)
        curves = None if levels is None else measure_curves(study, runner, levels)
    alone, together = choose_alone(runs), choose_together(runs)
    lowest = min((run.errors for run in runs), key=lambda errors: errors[:, 0].mean())
    methods = tuple(_summary(run, alone.errors, lowest) for run in runs)
    return Multitask(
        table=data.table.name,
        label=data.target.column,
        positive=data.target.positive,
        metric=data.metric.name,
        parties=data.names,
        training_rows=sizes,
        repeats=repeats,
        seed=seed,
        methods=methods,
        alone=_choice(alone),
        together=_choice(together),
        gain=_gain(together.errors.mean(axis=-1), alone.errors.mean(axis=-1)),
        party_gains=tuple(map(_gain, _by_party(together.errors), _by_party(alone.errors))),
        resemblance=_resemblance(runs),
        curves=curves,
        findings=(*data.findings, *_open_gaps(methods)),
    )


def _choice(chosen: MethodPicks) -> ChosenErrors:
    return ChosenErrors(
        votes=chosen.votes,
        error=_score(chosen.errors.mean(axis=-1)),
        party_errors=tuple(map(_score, _by_party(chosen.errors))),
    )


def _summary(run: MethodRuns, alone: Floats, lowest: Floats) -> MethodErrors:
    errors, fits = run.errors.mean(axis=-1), run.fits
    _, aucs, mistakes = np.ma.masked_invalid(run.scores).mean(axis=-1).filled(np.nan)
    sharpnesses = [fit.sharpness for fit in fits if fit.sharpness]
    federated = run.method.sharing == "multitask"
    return MethodErrors(
        name=run.method.name,
        sharing=run.method.sharing,
        error=_score(errors),
        validation_error=float(run.validation.mean()),
        gain=_gain(errors, alone.mean(axis=-1)),
        excess=clustered_interval(errors - lowest.mean(axis=-1), folds=True),
        auc=_score(aucs, highest=1),
        mistakes=_score(mistakes, highest=1),
        party_errors=tuple(map(_score, _by_party(run.errors))),
        party_gains=tuple(map(_gain, _by_party(run.errors), _by_party(alone))),
        cost=_middle([fit.cost for fit in fits]),
        sharpness=_middle(sharpnesses) if sharpnesses else None,
        gap=max(fit.gap for fit in fits),
        traffic=float(np.mean([fit.traffic for fit in fits])) if federated else None,
    )


def _by_party(errors: Floats) -> Floats:
    return np.moveaxis(errors, -1, 0)


def _score(scores: Floats, *, highest: float = math.inf) -> Estimate:
    return bounded(clustered_interval(scores, folds=True), highest=highest)


def _gain(errors: Floats, alone: Floats) -> Estimate:
    """A ratio of means, since one repeat's error alone can be next to nothing."""
    return capped_gain(clustered_ratio(improvement(alone, errors), alone, folds=True))


def _middle(settings: list[float]) -> float:
    return sorted(settings)[len(settings) // 2]


def _resemblance(runs: list[MethodRuns]) -> Floats:
    related = (run for run in runs if run.method.sharing == "multitask")
    fits = min(related, key=lambda run: run.validation.mean()).fits
    relationship = np.mean([fit.relationship for fit in fits], axis=0)
    scales = np.sqrt(np.diag(relationship))
    return relationship / np.outer(scales, scales)


def _open_gaps(methods: tuple[MethodErrors, ...]) -> list[Finding]:
    return [
        Finding(
            "not-converged",
            f"{method.name}: a fit ran out of rounds with a duality gap of {method.gap:.0%}.",
        )
        for method in methods
        if method.gap > 2 * Schedule.gap
    ]
