"""Problems built so that one method's idea must pay off."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from colgame.data.features import Features
from colgame.federated.vertical.problem import UNALIGNED, VerticalProblem, numeric_features
from colgame.federated.vertical.trial import VerticalTrial, scaled_labels

VALIDATION, TEST = 300, 1500
HELD_OUT = VALIDATION + TEST


def features(*, codes=None, numbers=None):
    count = len(codes if numbers is None else numbers)
    plain = numeric_features(
        np.zeros((count, 0)) if numbers is None else numbers.reshape(count, -1)
    )
    if codes is None:
        return plain
    codes = codes.reshape(count, -1)
    sizes = tuple(int(size) + 1 for size in codes.max(axis=0))
    return Features(tuple(map(str, sizes)), sizes, codes, plain.numeric, plain.numbers)


def trial_of(own, partner, labels, *, labelled, aligned, partner_only=0, held_out_aligned=1.0):
    """The rows are validation, test, training, and last those that only the partner has.

    ``labelled`` and ``aligned`` count training rows from the first on.
    """
    rows = np.arange(len(labels))
    validation, test, train, theirs = np.split(
        rows, [VALIDATION, HELD_OUT, len(rows) - partner_only]
    )
    shared = np.isin(rows, train[:aligned]) | (rows < HELD_OUT) & (
        rows % 10 < 10 * held_out_aligned
    )
    unit = (0.0, 1.0)
    problem = VerticalProblem(
        features=own,
        labels=scaled_labels(labels, np.r_[validation, train[:labelled]], unit),
        binary=True,
        train=train,
        validation=validation,
        partner=partner,
        links=np.where(shared, rows, UNALIGNED),
        ceiling_links=rows,
        partner_train=np.r_[train[:aligned], theirs],
        partner_labels=scaled_labels(labels, theirs, unit),
        from_scratch=True,
    )
    return VerticalTrial(problem, test, labels, unit, seed=0)


def coin(random, logits):
    return (random.random(len(logits)) < expit(logits)).astype(float)


def telling_partner(rows=300):
    """Both sides matter, half of the users are shared, and a third have no label."""
    random, count = np.random.default_rng(0), HELD_OUT + rows + 60
    own, partner = random.normal(size=(2, count, 2))
    colour, shape = random.integers(4, size=(2, count))
    labels = coin(random, 1.5 * own[:, 0] + 3 * partner[:, 0] + colour - shape)
    trial = trial_of(
        features(codes=colour, numbers=own),
        features(codes=shape, numbers=partner),
        labels,
        labelled=rows,
        aligned=rows // 2,
        partner_only=60,
        held_out_aligned=0.5,
    )
    return changed(without_labels(trial, trial.problem.train[::3]), from_scratch=False)


def scarce_overlap():
    """Many weak columns and 60 shared users, while each side has 1,200 labelled ones of its own."""
    random, count = np.random.default_rng(0), HELD_OUT + 2460
    own, partner = random.normal(size=(2, count, 30))
    labels = coin(random, 0.8 * own.sum(axis=1) + 0.4 * partner.sum(axis=1))
    sides = features(numbers=own), features(numbers=partner)
    return trial_of(*sides, labels, labelled=1260, aligned=60, partner_only=1200)


def common_cause(*, independent=False):
    """The label follows the one faint direction that both sides share; 60 rows have one."""
    random, count = np.random.default_rng(0), HELD_OUT + 2500
    cause, other = random.normal(size=(2, count))
    own, partner = random.normal(size=(2, count, 30))
    own[:, 0], partner[:, 0] = cause, other if independent else cause + 0.2 * other
    own, partner = (side @ np.linalg.qr(random.normal(size=(30, 30)))[0] for side in (own, partner))
    sides = features(numbers=own), features(numbers=partner)
    return trial_of(*sides, coin(random, 4 * cause), labelled=60, aligned=2500)


def revealing_partner():
    """The label hangs on one of 200 shops, seen four times each. The partner knows how."""
    random, count = np.random.default_rng(0), HELD_OUT + 800
    shop = random.integers(200, size=count)
    effect = random.normal(size=200)[shop]
    sides = features(codes=shop), features(numbers=effect)
    return trial_of(*sides, coin(random, 1.5 * effect), labelled=800, aligned=800)


def two_views():
    """Each side's category alone decides the class, but most of the 200 have no labelled row."""
    random, count = np.random.default_rng(0), HELD_OUT + 1500
    labels = random.integers(2, size=count)
    own, partner = 2 * random.integers(100, size=(2, count)) + labels
    sides = features(codes=own), features(codes=partner)
    return trial_of(*sides, labels.astype(float), labelled=80, aligned=1500)


def two_kinds_of_shop():
    """300 shops, seen under three times each, are good or bad. The partner knows which."""
    random, count = np.random.default_rng(0), HELD_OUT + 800
    shop = random.integers(300, size=count)
    good = 2.0 * (shop % 2) - 1
    sides = features(codes=shop), features(numbers=np.c_[2 * good, -2 * good])
    return trial_of(*sides, coin(random, 1.2 * good), labelled=800, aligned=800)


def predictable_partner():
    """The partner's fact follows from a user's group, of 16. Only 12 rows have a label.

    The other 2,000 shared rows show which group has which fact, to a model that looks at pairs.
    """
    random, count = np.random.default_rng(0), HELD_OUT + 2012
    group = random.integers(16, size=count)
    fact = 2.0 * (group % 2) - 1
    sides = features(numbers=random.normal(size=(16, 6))[group]), features(numbers=fact)
    return trial_of(*sides, coin(random, 5 * fact), labelled=12, aligned=2012, held_out_aligned=0.5)


def words_of_a_class():
    """A row is four of its class's 100 words a side, and the 40 labelled rows miss most words.

    A known word gives away the class of a row without a label, and so that of its other words.
    """
    random, count = np.random.default_rng(0), HELD_OUT + 3040
    labels = random.integers(2, size=count)
    words = 2 * random.integers(100, size=(2, count, 4)) + labels[:, None]
    sides = (features(codes=side) for side in words)
    trial = trial_of(*sides, labels.astype(float), labelled=40, aligned=40, partner_only=1500)
    return changed(trial, partner_labels=np.full(count, np.nan))


def neighbourhoods(*, known_to):
    """Users lie in 150 tight clusters with effects of their own, and 200 of them have a label.

    Where the effect is known to the partner, no held-out user is aligned. Where it is known to the
    label holder, each row holds a noisy reading of it.
    """
    random, count = np.random.default_rng(0), HELD_OUT + 2000
    cluster = random.integers(150, size=count)
    place = random.normal(size=(150, 8))[cluster]
    effect, noise = random.choice([-1.0, 1.0], size=150)[cluster], random.normal(size=count)
    if known_to == "partner":
        sides = features(numbers=place), features(numbers=effect)
    else:
        reading = 0.3 * (effect + 1.5 * noise)
        sides = features(numbers=np.c_[place, reading]), features(numbers=noise[::-1])
    trial = trial_of(
        *sides, coin(random, 3 * effect), labelled=200, aligned=2000, held_out_aligned=0
    )
    links = trial.problem.links.copy()
    links[trial.problem.train[:200]] = UNALIGNED
    return changed(trial, links=links)


def changed(trial, **fields):
    return replace(trial, problem=replace(trial.problem, **fields))


def with_unrelated_columns(trial):
    """Each column is shuffled by itself over the unaligned rows, which then show no pattern."""
    problem, random = trial.problem, np.random.default_rng(0)

    def scrambled(side):
        codes = side.codes.copy()
        codes[~problem.aligned] = random.permuted(codes[~problem.aligned], axis=0)
        return replace(side, codes=codes)

    return changed(trial, features=scrambled(problem.features), partner=scrambled(problem.partner))


def without_labels(trial, rows):
    labels = trial.problem.labels.copy()
    labels[rows] = np.nan
    return changed(trial, labels=labels)
