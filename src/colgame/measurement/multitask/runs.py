"""Running every method in every repeat, and choosing among them without the test rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.progress import stage
from colgame.measurement.multitask.methods import (
    METHODS,
    Method,
    fit_group,
    party_scores,
    validation_errors,
)
from colgame.measurement.multitask.parties import Parties, form_group
from colgame.measurement.multitask.tuning import Tuned


@dataclass(frozen=True, eq=False)
class Runs:
    """One method's fits.

    Attributes:
        scores: Its ``party_scores``, stacked by repeat.
        validation: Its errors out of fold, indexed [repeat, party].
    """

    method: Method
    fits: list[Tuned]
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


def run_methods(parties: Parties, repeats: int, seed: int, landmarks: int | None) -> list[Runs]:
    names = parties.names
    fits: dict[Method, list[Tuned]] = {method: [] for method in METHODS}
    scores: dict[Method, list[Floats]] = {method: [] for method in METHODS}
    validation: dict[Method, list[Floats]] = {method: [] for method in METHODS}
    with stage(f"Tuning {len(METHODS)} methods {repeats} times", repeats * len(METHODS)) as advance:
        for repeat in range(repeats):
            apart = [form_group(parties, [name], [0], repeat, seed) for name in names]
            together = [form_group(parties, names, [0] * len(names), repeat, seed)]
            for method in METHODS:
                for group in apart if method.sharing == "alone" else together:
                    fit = fit_group(group, method, landmarks)
                    fits[method].append(fit)
                    scores[method].append(party_scores(group, fit.predictions))
                    validation[method].append(validation_errors(group, fit))
                advance(1)
    return [
        Runs(
            method,
            fits[method],
            np.concatenate(scores[method]).reshape(repeats, len(names), -1),
            np.concatenate(validation[method]).reshape(repeats, len(names)),
        )
        for method in METHODS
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
