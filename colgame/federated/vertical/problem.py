"""What the two parties hold in one repeat. Test labels are not part of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.data.features import Features
from colgame.evaluation.metrics import LOG_LOSS, RMSE, RowMetric

UNALIGNED = -1
FOLDS = 5
_EDGE = 0.005  # a scaled number stays this far inside [0, 1], so that it has a logit


@dataclass(frozen=True, eq=False)
class Tastes:
    """What ratings have and tables lack: many rows a user, each coded as (user, item).

    Attributes:
        users: The user of each of A's rows.
        vectors: One for each user, fitted on A's training ratings.
        logits: For each row, what a model of A's ratings that never saw the row predicts.
        factors: For each row, that model's vector for the item and then for the user.
    """

    users: Ints
    vectors: Floats
    logits: Floats
    factors: Floats


@dataclass(frozen=True, eq=False)
class VerticalProblem:
    """One learning task.

    Attributes:
        features: All of A's rows, held-out ones included.
        labels: 0 or 1 if ``binary``, else numbers scaled into [0, 1]; NaN for a test row and
            for a row that has no label.
        train: A's training rows, with a label or not.
        partner: All of B's rows.
        links: For each of A's rows, B's row about the same user, or ``UNALIGNED``.
        ceiling_links: The same, with the rows that a simulation hides from B put back.
        partner_train: The rows that B may learn from by itself.
        partner_labels: B's own labels for A's task, NaN where it has none.
        from_scratch: Whether the methods do without a head start, as in their papers.
        people: Whom each of A's rows is about, where a person's rows must stay in one fold.
    """

    features: Features
    labels: Floats
    binary: bool
    train: Ints
    validation: Ints
    partner: Features
    links: Ints
    ceiling_links: Ints
    partner_train: Ints
    partner_labels: Floats
    tastes: Tastes | None = None
    from_scratch: bool = False
    people: Ints | None = None

    @property
    def labelled(self) -> Ints:
        """The training rows that have a label."""
        return self.train[~np.isnan(self.labels[self.train])]

    @property
    def aligned(self) -> Mask:
        return self.links != UNALIGNED

    @property
    def has_unlabelled_aligned_rows(self) -> bool:
        return bool((self.aligned & np.isnan(self.labels))[self.train].any())

    def validation_error(self, logits: Floats) -> float:
        """Of logits for all rows."""
        chances = (1 + np.tanh(logits[self.validation] / 2)) / 2
        return label_metric(binary=self.binary)(self.labels[self.validation], chances)


def out_of_fold(
    rows: Ints, people: Ints | None, random: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """The rows to fit on and the rows left out, so that each is left out once."""
    owners = np.unique(rows if people is None else people[rows], return_inverse=True)[1]
    folds = random.permutation(owners.max() + 1)[owners] % FOLDS
    return ((rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds))


def logits_of(scaled: Floats) -> Floats:
    inside = np.clip(scaled, _EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))


def label_metric(*, binary: bool) -> RowMetric:
    return LOG_LOSS if binary else RMSE


def with_shuffled_partner(problem: VerticalProblem, random: np.random.Generator) -> VerticalProblem:
    """The control: the same users are aligned, but each to somebody else's row."""
    shared = np.unique(problem.links[problem.aligned])
    order = np.arange(len(problem.partner))
    order[shared] = random.permutation(shared)
    return replace(problem, partner=problem.partner.take(order))


def joined(own: Features, partner: Features, links: Ints) -> Features:
    """A's rows with the partner's columns beside them, zero where there is no link."""
    linked = (links != UNALIGNED)[:, None]
    return Features(
        categories=own.categories + partner.categories,
        sizes=own.sizes + partner.sizes,
        codes=np.hstack([own.codes, partner.codes[links] * linked]),
        numeric=own.numeric + partner.numeric,
        numbers=np.hstack([own.numbers, partner.numbers[links] * linked]),
    )


def numeric_features(numbers: Floats) -> Features:
    """Features that are just these columns of numbers, indexed [row, column]."""
    names = tuple(f"number {column + 1}" for column in range(numbers.shape[1]))
    no_codes = np.zeros((len(numbers), 0), dtype=np.int64)
    return Features((), (), no_codes, names, numbers.astype(np.float32))
