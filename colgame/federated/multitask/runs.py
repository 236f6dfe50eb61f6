"""Running every method in every repeat, and choosing among them without the test rows."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.evaluation.runner import Runner
from colgame.federated.multitask.methods import (
    METHODS,
    MultitaskStudy,
    SharingMethod,
    fit_group,
    party_scores,
    validation_errors,
)
from colgame.federated.multitask.parties import PartyGroup, form_group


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
    """Kept, since a worker's next task mostly needs the same."""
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
