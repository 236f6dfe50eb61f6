"""One repeat: a problem for the methods, and the test labels that are kept from them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.features import Features, encode_features, encoding_findings
from colgame.evaluation.user_groups import GROUPS, auc_variants, row_variants
from colgame.federated.vertical.methods import Role
from colgame.federated.vertical.partnership import TableHolder, VerticalPartnership
from colgame.federated.vertical.problem import UNALIGNED, VerticalProblem, label_metric

TEST_FOLDS = 5
_VALIDATION_EVERY = 8  # of the rows outside the test fold: 70/10/20 in all
_SPIKE_ROWS = 10
_LEAST_ALIGNED = 40
_LEAST_OF_A_CLASS = 10
_FEW_VALIDATING = 25


@dataclass(frozen=True, eq=False)
class VerticalTrial:
    """What is needed to train and to score.

    Attributes:
        truth: The labels of A's rows, test rows included, on their own ``scale``.
        scale: The labels that the problem's 0 and 1 stand for.
        users: Whom each of A's rows is about; by default every row has a user of its own.
    """

    problem: VerticalProblem
    test: Ints
    truth: Floats
    scale: tuple[float, float]
    seed: int
    users: Ints | None = None


@dataclass(frozen=True, eq=False)
class MethodRun:
    """One model in one repeat. The variants are on test rows, as ``group_scores``.

    Attributes:
        fell_back: For aligned and for unaligned users; None for a model without a fallback.
        key_part_variants: Its gain over its fallback on all users, were neither to fall back.
    """

    role: Role
    validation_error: float
    error_variants: Floats
    auc_variants: Floats
    seconds: float
    bytes_sent: float
    partner_online: bool
    fell_back: tuple[bool, bool] | None = None
    key_part_variants: Floats | None = None

    @property
    def served_somebody(self) -> bool:
        """Whether some group of test users was served by the method, and not by its fallback."""
        has_users = np.isfinite(self.errors[1:])
        return bool((has_users & ~np.array(self.fell_back or (False, False))).any())

    @property
    def errors(self) -> Floats:
        return self.error_variants[:, 0]


def scaled_labels(truth: Floats, known: Ints, scale: tuple[float, float]) -> Floats:
    """The rows ``known`` scaled into [0, 1], and NaN for all others."""
    labels = np.full(len(truth), math.nan)
    labels[known] = (truth[known] - scale[0]) / (scale[1] - scale[0] or 1.0)
    return labels


def network_seed(seed: int, repeat: int) -> int:
    return int(stream(seed, "vertical networks", repeat).integers(2**62))


def error_on(trial: VerticalTrial, rows: Ints, predicted: Floats) -> float:
    metric = label_metric(binary=trial.problem.binary)
    return metric(trial.truth[rows], predicted) if len(rows) else math.nan


def group_scores(trial: VerticalTrial, predicted: Floats) -> tuple[Floats, Floats]:
    """The error and the AUC of test predictions, as [all, aligned or unaligned users, variant]."""
    aligned, truth = trial.problem.aligned[trial.test], trial.truth[trial.test]
    users = trial.test if trial.users is None else trial.users[trial.test]
    metric = label_metric(binary=trial.problem.binary)
    errors, aucs = np.full((2, 3, 1 + GROUPS), math.nan)
    for place, rows in enumerate((np.ones_like(aligned), aligned, ~aligned)):
        errors[place] = row_variants(metric, truth[rows], predicted[rows], users[rows])
        if trial.problem.binary:
            aucs[place] = auc_variants(truth[rows], predicted[rows], users[rows])
    return errors, aucs


def check_size(partnership: VerticalPartnership, labelled: float) -> None:
    """Refuse a task that has too few rows for a split into training, validation and test."""
    own, task = partnership.own, partnership.task
    known = own.held & ~np.isnan(task.values)
    aligned = int(labelled * (known & (partnership.links != UNALIGNED)).sum())
    if aligned < _LEAST_ALIGNED:
        raise ColgameError(
            f"{own.table.name}: only {aligned} users have a label in {task.column!r} and are "
            f"known to both parties, and at least {_LEAST_ALIGNED} are needed. Use more rows, or "
            f"raise {flag('overlap')} or {flag('labelled')} if you set them."
        )
    own.people.require(
        np.flatnonzero(known & (partnership.links != UNALIGNED)),
        2 * TEST_FOLDS,
        f"what both parties know of {own.table.name}",
    )
    rarer = int(min(task.values[known].sum(), (1 - task.values[known]).sum()))
    if task.binary and rarer < _LEAST_OF_A_CLASS:
        raise ColgameError(
            f"{own.table.name}, column {task.column!r}: the rarer class has {rarer} rows, and at "
            f"least {_LEAST_OF_A_CLASS} are needed. Use more rows."
        )


def size_findings(partnership: VerticalPartnership, problem: VerticalProblem) -> list[Finding]:
    """A warning of few validation rows, on which tuning, the head start and falling back rest."""
    if (count := len(problem.validation)) >= _FEW_VALIDATING:
        return []
    message = (
        f"{partnership.own.table.name} has only {count} validation rows to choose models on, so "
        "a partner that helps may well be missed."
    )
    remedy = f"Use more rows, or raise {flag('labelled')} if you set it."
    return [Finding("few-validation-rows", message, "warning", remedy)]


def table_trial(
    partnership: VerticalPartnership, labelled: float, seed: int, repeat: int
) -> VerticalTrial:
    """Split A's rows, and encode both tables from their training rows."""
    own, partner, links = partnership.own, partnership.partner, partnership.links
    task = partnership.task
    fitted, validation, test = _split(partnership, labelled, seed, repeat)
    held_out = np.concatenate([validation, test])
    unseen = own.people.numbers[held_out]
    train, partner_train = (
        np.flatnonzero(side.held & ~np.isin(side.people.numbers, unseen)) for side in (own, partner)
    )
    partner_train = np.setdiff1d(partner_train, links[held_out])
    known = np.concatenate([fitted, validation])
    seen = task.values[known]
    scale = (0.0, 1.0) if task.binary else (float(seen.min()), float(seen.max()))
    same_task = partner.task if partner.task and partner.task.is_same_as(task) else None
    partner_truth = same_task.values if same_task else np.full(len(partner.table), math.nan)
    problem = VerticalProblem(
        features=_encoded(own, train),
        labels=scaled_labels(task.values, known, scale),
        binary=task.binary,
        train=train,
        validation=validation,
        partner=_encoded(partner, partner_train),
        links=links,
        ceiling_links=np.where(own.held, partnership.matches, UNALIGNED),
        partner_train=partner_train,
        partner_labels=scaled_labels(partner_truth, np.setdiff1d(partner_train, links), scale).clip(
            0, 1
        ),
        people=own.people.numbers,
    )
    users = own.people.numbers
    return VerticalTrial(problem, test, task.values, scale, network_seed(seed, repeat), users)


def column_findings(partnership: VerticalPartnership, problem: VerticalProblem) -> list[Finding]:
    """How each party's columns were read, where that was a guess."""
    findings = []
    for side, features in (
        (partnership.own, problem.features),
        (partnership.partner, problem.partner),
    ):
        real = sum(name in side.columns for name in features.categories)
        as_read = replace(
            features, categories=features.categories[:real], sizes=features.sizes[:real]
        )
        findings += encoding_findings(side.table, as_read)
    return findings


def _encoded(side: TableHolder, train: Ints) -> Features:
    """Numbers that often recur, such as round amounts, are categories as well.

    A small network cannot carve such spikes out of one scaled input. Without them Local falls well
    short of boosted trees, and a partner would be credited with the difference.
    """
    features = encode_features(side.table, side.columns, train)
    numeric = [name for name in side.columns if name not in features.categories]
    exact = encode_features(side.table, numeric, train, min_count=_SPIKE_ROWS, categorical=numeric)
    spiky = [place for place, size in enumerate(exact.sizes) if size > 2]
    return replace(
        features,
        categories=(*features.categories, *(f"{numeric[place]} exactly" for place in spiky)),
        sizes=(*features.sizes, *(exact.sizes[place] for place in spiky)),
        codes=np.hstack([features.codes, exact.codes[:, spiky]]),
    )


def _split(partnership: VerticalPartnership, labelled: float, seed: int, repeat: int) -> list[Ints]:
    """Labelled training, validation and test rows. Five repeats in a row test each row once.

    Aligned and unaligned rows are split apart, so that each set has its share of both. The classes
    are not: the partner sees which rows train, and must not learn labels from that.
    """
    people = partnership.own.people
    known = np.flatnonzero(partnership.own.held & ~np.isnan(partnership.task.values))
    order = stream(seed, "vertical folds", repeat // TEST_FOLDS).permutation(people.firsts(known))
    linked = known[partnership.links[known] != UNALIGNED]
    aligned = np.isin(people.numbers[order], people.numbers[linked])
    random, parts = stream(seed, "vertical validation", repeat), []
    for group in (order[aligned], order[~aligned]):
        tested = np.arange(len(group)) % TEST_FOLDS == repeat % TEST_FOLDS
        rest = random.permutation(group[~tested])[: round(labelled * (~tested).sum())]
        validating = np.arange(len(rest)) % _VALIDATION_EVERY == 0
        parts.append((rest[~validating], rest[validating], group[tested]))
    return [people.following(np.concatenate(groups), known) for groups in zip(*parts, strict=True)]
