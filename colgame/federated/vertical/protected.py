"""The model that A serves when both parties protect their data.

With withholding alone it is the method itself, on the users that are left. Under the other
mechanisms it takes two stages. First B gets an encoder, and releases one embedding or score for
each aligned user. Then A runs the method by itself, on its true labels, with what was released in
place of B's features. B sees nothing of the second stage, so A's guarantee rests on the first,
which has only flipped labels: for gradients and for early stopping alike, with a setting that was
not tuned, and with no head start.
"""

from dataclasses import replace

import numpy as np
import torch

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.curves.guarantee import epsilon_of
from colgame.federated.vertical.alone import best_alone, no_head_start
from colgame.federated.vertical.fallback import served
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor
from colgame.federated.vertical.loop import evaluate
from colgame.federated.vertical.parties import InHouse
from colgame.federated.vertical.problem import UNALIGNED, VerticalProblem, numeric_features
from colgame.federated.vertical.splitnn import zero_fill_at
from colgame.federated.vertical.table_models import crossed_linear
from colgame.privacy.encoders import fixed_release, private_release
from colgame.privacy.noise import SeededNoise
from colgame.privacy.score_response import TeachingRows, released_scores
from colgame.privacy.vertical import (
    FIXED_ENCODER,
    LABEL_RESPONSE,
    SCORE_RESPONSE,
    WITHHOLDING,
    MechanismAtLevel,
    flipped,
)

Released = tuple[Ints, Floats]  # some of A's rows, and the numbers that B sent about each

_LEAST_ROWS = 4  # aligned and labelled: so that half can teach, and half are left to learn from


def protected(
    federation: Federation,
    method: str,
    choices: tuple[MechanismAtLevel, MechanismAtLevel],
    partner_codes: Ints,
    draws: Floats,
) -> Predictor:
    """A's model at its own and at B's choice.

    Args:
        partner_codes: ``blind_codes`` of B's table, for its private encoders.
        draws: Indexed [A or B, A's row]. A party withholds the users below its level.
    """
    own, partner = choices
    if not own.level and not partner.level:
        return federation.once(served(method))
    problem = _what_remains(federation.problem, choices, draws)
    aligned = problem.aligned
    if aligned[problem.labelled].sum() < _LEAST_ROWS or not aligned[problem.validation].any():
        return federation.once(best_alone)
    flips = own.level if own.mechanism is LABEL_RESPONSE else 0.0
    noisy = bool(partner.level) and partner.mechanism.guards == "features"
    if not flips and not noisy:
        return federation.varied(problem, keeping=best_alone).once(served(method))

    labels = flipped(problem.labels, flips, stream(federation.seed, "flips"))
    first = Federation(replace(problem, labels=labels), federation.seed)
    if not noisy:
        released = first.seeded(_learned_embeddings, first)
    else:
        release = _noisy_scores if partner.mechanism is SCORE_RESPONSE else _noisy_embeddings
        released = first.seeded(release, first, partner, partner_codes[problem.links])
    second = federation.varied(_in_house(problem, *released), keeping=best_alone, channel=InHouse())
    return second.once(served(method))


def _what_remains(
    problem: VerticalProblem, choices: tuple[MechanismAtLevel, MechanismAtLevel], draws: Floats
) -> VerticalProblem:
    """A withheld user is unaligned, in training and serving, at this level and all above it.

    B offers no other users and none of its labels, which FedMix would otherwise ask for.
    """
    links = problem.links
    for choice, drawn in zip(choices, draws, strict=True):
        if choice.mechanism is WITHHOLDING:
            links = np.where(drawn < choice.level, UNALIGNED, links)
    return replace(problem, links=links, partner_train=np.intersect1d(problem.partner_train, links))


def _learned_embeddings(federation: Federation) -> Released:
    footing, rows = no_head_start(federation), np.flatnonzero(federation.problem.aligned)
    network = zero_fill_at(federation, footing, footing.setting).model
    return rows, evaluate(network.partner_embedding, torch.as_tensor(rows)).numpy()


def _noisy_embeddings(federation: Federation, choice: MechanismAtLevel, codes: Ints) -> Released:
    problem, send, epsilon = federation.problem, federation.channel.send, epsilon_of(choice.level)
    rows = np.flatnonzero(problem.aligned)
    cells = torch.as_tensor(codes[rows])
    if choice.mechanism is FIXED_ENCODER:
        return rows, send("embedding", fixed_release(cells, epsilon=epsilon)).numpy()
    taught = np.isin(rows, problem.labelled)
    labels = send("label", federation.active.labels[rows[taught]])
    embeddings = private_release(cells, torch.as_tensor(taught), labels, epsilon=epsilon)
    return rows, send("embedding", embeddings).numpy()


def _noisy_scores(federation: Federation, choice: MechanismAtLevel, codes: Ints) -> Released:
    """Half of the aligned training users with a label teach B's model, and get no score.

    With their labels A sends what it predicts for them, so that the score tells it only news.
    """
    problem, send = federation.problem, federation.channel.send
    known = problem.labelled[problem.aligned[problem.labelled]]
    teaching = stream(federation.seed, "teaching").permutation(known)[::2]
    rows = np.setdiff1d(np.flatnonzero(problem.aligned), teaching)
    others = replace(problem, train=np.setdiff1d(problem.train, teaching))
    labels, logits = (
        send("label", torch.as_tensor(numbers[teaching])).numpy()
        for numbers in (problem.labels, crossed_linear(others).logits)
    )
    scores = released_scores(
        codes[rows],
        TeachingRows(codes[teaching], labels, logits),
        epsilon=epsilon_of(choice.level),
        noise=SeededNoise(stream(federation.seed, "scores")),
    )
    return rows, send("embedding", torch.as_tensor(scores[:, None])).numpy()


def _in_house(problem: VerticalProblem, rows: Ints, numbers: Floats) -> VerticalProblem:
    """The problem in which the partner's table is what it has released."""
    training = np.isin(rows, problem.train)
    spread = numbers[training].std(axis=0).max() or 1.0
    links = np.full(len(problem.links), UNALIGNED)
    links[rows] = np.arange(len(rows))
    return replace(
        problem,
        partner=numeric_features((numbers - numbers[training].mean(axis=0)) / spread),
        links=links,
        partner_train=np.flatnonzero(training),
        partner_labels=np.full(len(rows), np.nan),
    )
