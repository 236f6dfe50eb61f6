"""Running every method in every repeat, and choosing among them without the test rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.progress import stage
from colgame.evaluation.checkpoints import Checkpoints
from colgame.federated.multitask.methods import (
    METHODS,
    Method,
    fit_group,
    party_scores,
    validation_errors,
)
from colgame.federated.multitask.parties import Group, Parties, form_group


@dataclass(frozen=True, eq=False)
class Fit:
    """What is reported of a ``Tuned``, which leaves out all that is about single rows."""

    cost: float
    sharpness: float | None
    relationship: list[list[float]]
    gap: float
    traffic: int


@dataclass(frozen=True, eq=False)
class Runs:
    """One method's fits.

    Attributes:
        scores: Its ``party_scores``, stacked by repeat.
        validation: Its errors out of fold, indexed [repeat, party].
    """

    method: Method
    fits: list[Fit]
    scores: Floats
    validation: Floats

    @property
    def errors(self) -> Floats:
        return self.scores[:, :, 0]


@dataclass(frozen=True, eq=False)
class Chosen:
    """How often each method was chosen, and the test errors so got, indexed [repeat, party]."""

    votes: dict[str, int]
    errors: Floats


def run_methods(
    parties: Parties, repeats: int, seed: int, landmarks: int | None, done: Checkpoints
) -> list[Runs]:
    names = parties.names
    records: dict[Method, list[dict[str, Any]]] = {method: [] for method in METHODS}
    with stage(f"Tuning {len(METHODS)} methods {repeats} times", repeats * len(METHODS)) as advance:
        for repeat in range(repeats):
            apart = [form_group(parties, [name], [0], repeat, seed) for name in names]
            together = [form_group(parties, names, [0] * len(names), repeat, seed)]
            for method in METHODS:
                groups = apart if method.sharing == "alone" else together
                key = f"{method.name} {repeat}"
                records[method] += done.once(key, _records, groups, method, landmarks)
                advance(1)

    def stacked(method: Method, field: str) -> Floats:
        return np.concatenate([np.array(record[field], float) for record in records[method]])

    return [
        Runs(
            method,
            [Fit(**record["fit"]) for record in records[method]],
            stacked(method, "scores").reshape(repeats, len(names), -1),
            stacked(method, "validation").reshape(repeats, len(names)),
        )
        for method in METHODS
    ]


def _records(groups: list[Group], method: Method, landmarks: int | None) -> list[dict[str, Any]]:
    fits = (fit_group(group, method, landmarks) for group in groups)
    return [
        {
            "fit": Fit(fit.cost, fit.sharpness, fit.relationship.tolist(), fit.gap, fit.traffic),
            "scores": party_scores(group, fit.predictions),
            "validation": validation_errors(group, fit),
        }
        for group, fit in zip(groups, fits, strict=True)
    ]


def choose_alone(runs: list[Runs]) -> Chosen:
    """Each party's own pick in each repeat: the model alone with the lower validation error."""
    among = [run for run in runs if run.method.sharing == "alone"]
    return _chosen(among, np.argmin([run.validation for run in among], axis=0))


def choose_together(runs: list[Runs]) -> Chosen:
    """One collaboration for all parties in each repeat, by their mean validation error.

    Each repeat chooses for itself, since its test rows are the other repeats' validation rows.
    """
    among = [run for run in runs if run.method.sharing != "alone"]
    means = [run.validation.mean(axis=1, keepdims=True) for run in among]
    return _chosen(among, np.argmin(means, axis=0))


def _chosen(runs: list[Runs], picks: Ints) -> Chosen:
    votes = Counter(runs[pick].method.name for pick in picks.flat)
    return Chosen(dict(votes.most_common()), np.choose(picks, [run.errors for run in runs]))
