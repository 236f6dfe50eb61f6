"""Errors of parties that train multi-task models while suppressing rows, and two parties' curves.

A *profile* gives each party's level, with ``LEAVE`` for one that takes no part.
"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import compress, product
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding, stored_findings
from colgame.common.flags import flag
from colgame.common.options import Numbers, number_list
from colgame.common.version import VERSION
from colgame.curves.coalitions import LEAVE
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.curves.sampling import curves_scores
from colgame.evaluation.runner import Runner
from colgame.evaluation.user_groups import GROUPS
from colgame.federated.multitask.methods import METHODS, MultitaskStudy, fit_group, party_scores
from colgame.federated.multitask.parties import TableParties, form_group

LEVELS = (0.0, 0.2, 0.4, 0.6)


def checked_levels(parties: TableParties, levels: Numbers) -> Floats:
    """The grid of suppression levels, ascending from 0."""
    if len(parties.names) != 2:
        raise ColgameError(
            f"Curves are for two parties, and there are {len(parties.names)}. Choose two, as in "
            f"{flag('parties', ','.join(parties.names[:2]))}."
        )
    shares = number_list(flag("levels"), levels)
    for share in shares:
        if not 0 <= share < 1:
            raise ColgameError(
                f"{flag('levels')}: {share:g} is out of range. Give shares from 0 to below 1."
            )
    return np.unique([0.0, *shares])


def profile_works(
    repeats: int, profiles: Floats, kernel: bool | None
) -> dict[str, Callable[[MultitaskStudy], Floats]]:
    """For a runner: the errors under each profile, [variant, party], repeat after repeat."""
    return {
        f"kernel {kernel} {repeat} {profile.tolist()}": partial(
            profile_errors, profile, repeat, kernel
        )
        for repeat in range(repeats)
        for profile in profiles
    }


def profile_errors(
    profile: Floats, repeat: int, kernel: bool | None, study: MultitaskStudy
) -> Floats:
    """The held-out errors when those who stay train together, as [variant, party].

    A party's test rows depend only on the repeat and the seed. A coalition of one is the party
    alone, and suppresses nothing.

    Args:
        kernel: True for Kapuccino, False for MOCHA; with None, cross-validation chooses.
    """
    stays, errors = profile != LEAVE, np.full((len(profile), 1 + GROUPS), np.nan)
    members = list(compress(study.parties.names, stays))
    levels = profile[stays].tolist() if len(members) > 1 else [0.0]
    group = form_group(study.parties, members, levels, repeat, study.seed)
    related = (method for method in METHODS if method.sharing == "multitask")
    fits = (
        fit_group(group, one, study.landmarks) for one in related if kernel in (None, one.kernel)
    )
    best = min(fits, key=lambda fit: fit.validation_error)
    errors[stays] = party_scores(group, best.predictions)[:, 0]
    return errors.T


def stacked(found: Mapping[str, Any], repeats: int) -> Floats:
    """The results of ``profile_works`` as [repeat, variant, profile, party]."""
    errors = np.array([*found.values()], float)
    return errors.reshape(repeats, -1, *errors.shape[1:]).swapaxes(1, 2)


def errors_alone(study: MultitaskStudy, runner: Runner, kernel: bool | None) -> Floats:
    """Indexed [repeat, variant, party]. An error that no gain can be relative to is refused."""
    parties = study.parties
    singles = np.where(np.eye(len(parties.names)), 0.0, LEAVE)
    found = runner.each("Training alone", profile_works(study.repeats, singles, kernel))
    alone = stacked(found, study.repeats).diagonal(0, 2, 3)
    if not (alone > 0).all():
        raise ColgameError(
            f"{parties.table.name}: party {parties.names[alone.min((0, 1)).argmin()]!r} makes no "
            f"error alone, so it has no gain to measure. Choose other {flag('parties')}."
        )
    return alone


def measure_curves(study: MultitaskStudy, runner: Runner, levels: Floats) -> Curves:
    parties, landmarks = study.parties, study.landmarks
    first, second = parties.names
    alone = errors_alone(study, runner, None)
    works = profile_works(study.repeats, np.array([*product(levels, repeat=2)]), None)
    found = stacked(runner.each("Measuring under suppression", works), study.repeats)
    together = found.swapaxes(2, 3).reshape(*alone.shape, len(levels), len(levels))
    warnings = [one for one in parties.findings if one.is_warning]
    settings = {"learner": "multitask", "landmarks": landmarks, "train_rows": parties.train_rows}
    return Curves(
        parties=(first, second),
        mechanisms=("suppression", "suppression"),
        protocol="joint",
        metric=parties.metric.name,
        levels=(levels, levels),
        **curves_scores(alone, together, folds=True),
        guarantees=((guarantee_of(landmarks),) * len(levels),) * 2,
        provenance={
            "version": VERSION,
            "seed": study.seed,
            "settings": settings,
            "sizes": [len(rows) for rows in parties.rows.values()],
            **stored_findings([*warnings, *alone_findings(alone[:, 0])]),
        },
    )


def guarantee_of(landmarks: int | None) -> Guarantee:
    shares = "model updates and centroids" if landmarks else "support vectors, which are raw rows"
    return Guarantee(shares=shares, leaks="the rows that are not suppressed")


def alone_findings(alone: Floats) -> list[Finding]:
    if (alone.max(axis=0) <= 5 * alone.min(axis=0)).all():
        return []
    message = (
        "A party's error alone varies more than fivefold between repeats. Gains are relative to "
        "it, so the repeats where it is nearly zero pull their mean down."
    )
    return [Finding("unsteady-alone", message)]
