"""How the methods did over the repeats, each against the best model alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import Estimate, clustered_interval
from colgame.common.stored import plain
from colgame.curves.gain import capped_gain, gain, improvement
from colgame.evaluation.metrics import Metric
from colgame.federated.vertical.methods import METHODS, Role
from colgame.federated.vertical.trial import MethodRun

GROUPS = ("all", "aligned", "unaligned")
Verdict = Literal["partner helps", "not from the partner", "no gain"]


@dataclass(frozen=True)
class GroupScores:
    """One group of test users. NaN where the group is empty, and for AUC of numeric labels.

    Attributes:
        gain: Over the model alone, paired over the repeats.
        auc_gain: The AUC minus that of the model alone.
    """

    error: Estimate
    gain: Estimate
    auc: Estimate
    auc_gain: Estimate


@dataclass(frozen=True)
class MethodSummary:
    """One method. Its costs are a repeat's, with tuning and every stage that it rests on.

    Attributes:
        partner_online: Whether anything crossed the channel while the test rows were scored.
        fallback: The same method without its key part. ``fell_back`` counts the repeats in which
            that served the "aligned" and the "unaligned" users instead.
        key_part: The gain over the fallback, were neither ever to fall back.
        rival: The baseline in its own paper, if that ran; ``over_rival`` is the gain over it.
    """

    name: str
    role: Role
    scores: dict[str, GroupScores]
    validation_error: float
    seconds: float
    bytes_sent: float
    partner_online: bool
    fallback: str | None = None
    fell_back: dict[str, int] | None = None
    key_part: Estimate | None = None
    rival: str | None = None
    over_rival: Estimate | None = None


@dataclass(frozen=True)
class MethodResults:
    """All methods' results; ``results[name]`` is one of them.

    Attributes:
        baseline: The model alone with the least test error; all gains are against it.
        best: The federated method with the least validation error. That guards against picking
            the luckiest of many, though one repeat's validation rows are another's test rows.
        over_control: The best method's gain minus that with the partner's rows shuffled.
    """

    metric: str
    repeats: int
    entries: tuple[MethodSummary, ...]
    baseline: str
    best: str
    over_control: Estimate

    def __getitem__(self, name: str) -> MethodSummary:
        return {entry.name: entry for entry in self.entries}[name]

    def never_served(self, name: str) -> bool:
        """Whether it fell back for all test users in every repeat."""
        entry = self[name]
        return entry.fell_back is not None and all(
            count == self.repeats or math.isnan(entry.scores[group].error.mean)
            for group, count in entry.fell_back.items()
        )

    @property
    def verdict(self) -> Verdict:
        if not self[self.best].scores["all"].gain.low > 0:
            return "no gain"
        return "partner helps" if self.over_control.low > 0 else "not from the partner"


Runs = Mapping[str, Sequence[MethodRun]]


def control_name(method: str) -> str:
    return f"{method}, shuffled"


def best_on_validation(runs: Runs, role: Role) -> str:
    """A method that builds on another counts only if it served somebody in most repeats.

    Otherwise one lucky repeat would be enough to put it ahead of its own fallback.
    """
    names = [name for name, repeats in runs.items() if repeats[0].role == role]

    def counts(name: str) -> bool:
        if name not in METHODS or METHODS[name].fallback not in names:
            return True
        return 2 * sum(run.served_somebody for run in runs[name]) > len(runs[name])

    return min(
        filter(counts, names), key=lambda name: sum(run.validation_error for run in runs[name])
    )


def overall_errors(repeats: Sequence[MethodRun]) -> Floats:
    """Indexed [repeat, variant]."""
    return np.array([run.error_variants[0] for run in repeats])


def best_alone(runs: Runs) -> str:
    """The name of the model alone with the least test error, which can only understate gains.

    Validation error would favour the models that stop early on those rows.
    """
    names = [name for name, repeats in runs.items() if repeats[0].role == "alone"]
    return min(names, key=lambda name: overall_errors(runs[name])[:, 0].sum())


def summarise(runs: Runs, metric: Metric, *, folds: bool = False) -> MethodResults:
    """With ``folds``, the repeats took turns at testing the rows."""
    baseline, best = best_alone(runs), best_on_validation(runs, "federated")
    alone, winner, control = (
        overall_errors(runs[name]) for name in (baseline, best, control_name(best))
    )
    entries = tuple(
        _with_contrasts(_entry(name, repeats, runs[baseline], folds), runs, folds)
        for name, repeats in runs.items()
    )
    over_control = capped_gain(_known_mean(gain(alone, winner) - gain(alone, control), folds))
    return MethodResults(metric.name, len(alone), entries, baseline, best, over_control)


def gain_over(runs: Runs, name: str, other: str, *, folds: bool = False) -> Estimate:
    gains = gain(overall_errors(runs[other]), overall_errors(runs[name]))
    return capped_gain(clustered_interval(gains, folds=folds))


def as_dict(results: MethodResults) -> dict[str, Any]:
    fields = plain(results)
    return {"verdict": results.verdict, "methods": fields.pop("entries"), **fields}


def as_records(results: MethodResults) -> list[dict[str, Any]]:
    """One for each method and group of users."""
    return [
        {
            "method": entry.name,
            "role": entry.role,
            "users": group,
            "error": scores.error.mean,
            "auc": scores.auc.mean,
            "gain": scores.gain.mean,
            "gain_low": scores.gain.low,
            "gain_high": scores.gain.high,
            "seconds": entry.seconds,
            "bytes_sent": entry.bytes_sent,
            "partner_online": entry.partner_online,
        }
        for entry in results.entries
        for group, scores in entry.scores.items()
    ]


def _entry(
    name: str, runs: Sequence[MethodRun], alone: Sequence[MethodRun], folds: bool
) -> MethodSummary:
    errors, errors_alone = (
        np.array([run.error_variants for run in some]) for some in (runs, alone)
    )
    aucs, aucs_alone = (np.array([run.auc_variants for run in some]) for some in (runs, alone))
    measures = errors, gain(errors_alone, errors), aucs, improvement(aucs_alone, aucs, "higher")
    return MethodSummary(
        name=name,
        role=runs[0].role,
        scores={
            group: _group_scores(*(_known_mean(measure[:, place], folds) for measure in measures))
            for place, group in enumerate(GROUPS)
        },
        validation_error=float(np.mean([run.validation_error for run in runs])),
        seconds=float(np.mean([run.seconds for run in runs])),
        bytes_sent=float(np.mean([run.bytes_sent for run in runs])),
        partner_online=any(run.partner_online for run in runs),
    )


def _with_contrasts(entry: MethodSummary, runs: Runs, folds: bool) -> MethodSummary:
    """A method against its own baselines."""
    if (method := METHODS.get(entry.name)) is None:
        return entry
    if method.rival and method.rival in runs:
        over_rival = gain_over(runs, entry.name, method.rival, folds=folds)
        entry = replace(entry, rival=method.rival, over_rival=over_rival)
    if method.fallback is None:
        return entry
    counts = np.sum(np.array([run.fell_back for run in runs[entry.name]]), axis=0).tolist()
    key_parts = np.array([run.key_part_variants for run in runs[entry.name]])
    return replace(
        entry,
        fallback=method.fallback,
        fell_back=dict(zip(GROUPS[1:], counts, strict=True)),
        key_part=capped_gain(_known_mean(key_parts, folds)),
    )


def _group_scores(error: Estimate, gained: Estimate, auc: Estimate, rise: Estimate) -> GroupScores:
    return GroupScores(error, capped_gain(gained), capped_gain(auc), capped_gain(rise))


def _known_mean(values: Floats, folds: bool) -> Estimate:
    """A small group may be absent from a test fold, or have one class there."""
    known = values[np.isfinite(values[:, 0])]
    return clustered_interval(known, folds=folds) if len(known) else Estimate(math.nan)
