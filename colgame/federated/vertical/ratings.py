"""Ratings as a vertical problem: the parties have their own items, and users in common."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import orthogonal_procrustes

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.features import Features
from colgame.data.parties import Parties
from colgame.data.trial import Rows, Trial
from colgame.federated.vertical.problem import (
    UNALIGNED,
    Tastes,
    VerticalProblem,
    logits_of,
    numeric_features,
    out_of_fold,
)
from colgame.federated.vertical.trial import VerticalTrial, network_seed, scaled_labels
from colgame.recsys.model import Factorization

_UNRATED_SHARE = 0.5  # pairs without a rating, as a share of the training ratings
_RANK = 14  # with a bias and a constant, half of a network's embedding
_HALF_KNOWN = 50  # ratings

Fit = Callable[[Rows], Factorization]


@dataclass(frozen=True, eq=False)
class PartlyShared(Parties):
    """Only ``overlap`` of the users can be matched. To the partner, the others are new people."""

    overlap: float = 1.0

    def fingerprint(self) -> str:
        return f"{super().fingerprint()} {self.overlap}"

    def trial(self, seed: int, repeat: int) -> Trial:
        whole, count = super().trial(seed, repeat), self.shape[0]
        unmatched = stream(seed, repeat, "overlap").permutation(count) >= self.overlap * count

        def renamed(rows: Rows) -> Rows:
            moved = unmatched[rows.users]
            return replace(rows, users=np.where(moved, rows.users + count, rows.users))

        catalogue = replace(whole.setup.catalogue, user_count=2 * count)
        return Trial(
            replace(whole.setup, catalogue=catalogue),
            (whole.training[0], renamed(whole.training[1])),
            (whole.validation[0], renamed(whole.validation[1])),
            (whole.test[0], renamed(whole.test[1])),
        )


def ratings_trial(source: Trial, partner: Factorization, fit: Fit) -> VerticalTrial:
    """The first party's task. ``partner`` is B's model alone, and ``fit`` makes A's.

    A's rows are (user, item) pairs: its training ratings, then pairs drawn by frequency that serve
    as rows without a label, then validation and test. B has one row for each user.
    """
    setup, catalogue = source.setup, source.setup.catalogue
    rated, random = source.training[0], setup.stream("unrated")
    drawn = random.integers(len(rated), size=(2, round(_UNRATED_SHARE * len(rated))))
    blank = np.full(drawn.shape[1], math.nan, np.float32)
    unrated = Rows(rated.users[drawn[0]], rated.items[drawn[1]], blank)
    parts = rated, unrated, source.validation[0], source.test[0]
    users, items, truth = (
        np.concatenate([getattr(part, column) for part in parts])
        for column in ("users", "items", "values")
    )
    ends = np.cumsum([len(part) for part in parts])
    train, validation, test = np.split(np.arange(len(truth)), ends[1:3])
    partner_users, partner_features = _partner_rows(source.training[1], partner)
    row_of_user = np.full(catalogue.user_count, UNALIGNED)
    row_of_user[partner_users] = np.arange(len(partner_users))
    scale = catalogue.scale.low, catalogue.scale.high
    problem = VerticalProblem(
        features=_pairs(users, items),
        labels=scaled_labels(truth, np.concatenate([train, validation]), scale),
        binary=False,
        train=train,
        validation=validation,
        partner=partner_features,
        links=row_of_user[users],
        ceiling_links=row_of_user[users],
        partner_train=np.arange(len(partner_users)),
        partner_labels=np.full(len(partner_users), math.nan),
        tastes=_tastes(source, users, items, fit),
    )
    _check_aligned(problem)
    return VerticalTrial(problem, test, truth, scale, network_seed(setup.seed, setup.repeat), users)


def _tastes(source: Trial, users: Ints, items: Ints, fit: Fit) -> Tastes:
    """A's factor model for each row; for a training rating, from a fit that left it out."""
    rated, catalogue = source.training[0], source.setup.catalogue
    own = fit(rated)
    user_vectors, axes = _principal(own)

    def described(model: Factorization, seen: Ints, rows: Ints) -> tuple[Floats, Floats]:
        who, what = users[rows], items[rows]
        of_users, of_items = _principal(model)
        turn = orthogonal_procrustes(of_items, axes)[0]  # every fit has axes of its own
        counts = np.bincount(rated.users[seen], minlength=catalogue.user_count)
        item = np.column_stack([np.ones(len(of_items)), _standardised(of_items @ turn)])
        user = np.column_stack([model.user_biases, of_users @ turn])
        # The less A knows of a user, the more a partner can change about them.
        doubt = _HALF_KNOWN / (_HALF_KNOWN + counts[who, None])
        factors = [np.zeros((len(rows), 1)), doubt * item[what], _standardised(user)[who]]
        scaled = (model.predict(who, what) - catalogue.scale.low) / catalogue.scale.width
        return logits_of(scaled), np.hstack(factors, dtype=np.float32)

    training = np.arange(len(rated))
    logits, factors = described(own, training, np.arange(len(users)))
    for kept, left_out in out_of_fold(training, None, source.setup.stream("head start")):
        logits[left_out], factors[left_out] = described(fit(rated.take(kept)), kept, left_out)
    return Tastes(users, user_vectors, logits, factors)


def _principal(model: Factorization) -> tuple[Floats, Floats]:
    """The users' and the items' vectors along the ``_RANK`` axes that carry most of the product."""
    (users, first), (items, second) = map(np.linalg.qr, (model.user_factors, model.item_factors))
    left, sizes, right = np.linalg.svd(first @ second.T, full_matrices=False)
    roots = np.eye(len(sizes), _RANK) * np.sqrt(sizes)[:, None]
    return users @ left @ roots, items @ right.T @ roots


def _check_aligned(problem: VerticalProblem) -> None:
    """Refuse a repeat in which the federated methods would have nothing to learn or stop on."""
    known = problem.aligned & ~np.isnan(problem.labels)
    if known[problem.train].sum() < 2 or not known[problem.validation].any():
        raise ColgameError(
            "Too few ratings are by users whom both parties know. Use more data, or raise "
            f"{flag('overlap')} if you set it."
        )


def _pairs(users: Ints, items: Ints) -> Features:
    codes = np.column_stack([np.unique(ids, return_inverse=True)[1] for ids in (users, items)])
    sizes = tuple(int(size) for size in codes.max(axis=0) + 1)
    return Features(("user", "item"), sizes, codes, (), np.zeros((len(codes), 0), np.float32))


def _partner_rows(rows: Rows, model: Factorization) -> tuple[Ints, Features]:
    """B's users, each with its factors, its bias and the logarithm of its number of ratings."""
    users, counts = np.unique(rows.users, return_counts=True)
    factors = _principal(model)[0][users]
    groups = factors, model.user_biases[users, None], np.log(counts)[:, None]
    return users, numeric_features(np.hstack([_standardised(group) for group in groups]))


def _standardised(columns: Floats) -> Floats:
    """One scale for all the columns, so that a factor that hardly varies stays small."""
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0).max() or 1.0)
