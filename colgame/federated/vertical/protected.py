"""The model that A serves when both parties protect their data.

With withholding alone it is SplitNN with zero fill, on the users that are left. Under the other
mechanisms it takes two stages. First B gets an encoder, and releases one embedding for each aligned
user. Then A trains by itself, on its true labels, with those embeddings as further columns. B sees
nothing of the second stage, so A's guarantee rests on the first, which has only flipped labels:
for gradients and for early stopping alike, and with a setting that was not tuned.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.curves.guarantee import epsilon_of
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import Predictor
from colgame.federated.vertical.local import local, local_from
from colgame.federated.vertical.loop import evaluate
from colgame.federated.vertical.problem import UNALIGNED, VerticalProblem, joined, numeric_features
from colgame.federated.vertical.splitnn import zero_fill, zero_fill_at
from colgame.privacy.encoders import fixed_release, private_release
from colgame.privacy.vertical import (
    FIXED_ENCODER,
    LABEL_RESPONSE,
    WITHHOLDING,
    MechanismAtLevel,
    flipped,
)


def protected(
    federation: Federation,
    own: MechanismAtLevel,
    partner: MechanismAtLevel,
    partner_codes: Ints,
    draws: Floats,
) -> Predictor:
    """A's model at these choices.

    Args:
        partner_codes: ``blind_codes`` of B's table, for its private encoders.
        draws: Indexed [A or B, A's row]. A party withholds the users below its level.
    """
    if not own.level and not partner.level:
        return federation.once(zero_fill)
    problem = replace(federation.problem, links=_remaining_links(federation, (own, partner), draws))
    if not problem.aligned[federation.active.labelled.numpy()].any():
        return federation.once(local)
    flips = own.level if own.mechanism is LABEL_RESPONSE else 0.0
    noisy = bool(partner.level) and partner.mechanism.guards == "features"
    if not flips and not noisy:
        return federation.varied(problem, keeping=local).once(zero_fill)

    labels = flipped(problem.labels, flips, stream(federation.seed, "flips"))
    first = Federation(replace(problem, labels=labels), federation.seed)
    if noisy:
        embeddings = first.seeded(_noisy_embeddings, first, partner, partner_codes)
    else:
        embeddings = first.seeded(_learned_embeddings, first)
    second = Federation(_with_embeddings(problem, embeddings.numpy()), federation.seed)
    return local_from(second, federation.once(local).setting)


def _remaining_links(
    federation: Federation, choices: tuple[MechanismAtLevel, MechanismAtLevel], draws: Floats
) -> Ints:
    """A withheld user is unaligned, in training and serving, at this level and all above it."""
    links = federation.problem.links
    for choice, drawn in zip(choices, draws, strict=True):
        if choice.mechanism is WITHHOLDING:
            links = np.where(drawn < choice.level, UNALIGNED, links)
    return links


def _learned_embeddings(federation: Federation) -> Tensor:
    network = zero_fill_at(federation, federation.architecture.start).model
    return evaluate(network.partner_embedding, _aligned_rows(federation))


def _noisy_embeddings(
    federation: Federation, choice: MechanismAtLevel, partner_codes: Ints
) -> Tensor:
    active, rows, epsilon = federation.active, _aligned_rows(federation), epsilon_of(choice.level)
    codes = torch.as_tensor(partner_codes)[active.links[rows]]
    if choice.mechanism is FIXED_ENCODER:
        return federation.channel.send("embedding", fixed_release(codes, epsilon=epsilon))
    taught = torch.isin(rows, active.labelled)
    labels = federation.channel.send("label", active.labels[rows[taught]])
    return federation.channel.send(
        "embedding", private_release(codes, taught, labels, epsilon=epsilon)
    )


def _aligned_rows(federation: Federation) -> Tensor:
    return torch.as_tensor(np.flatnonzero(federation.problem.aligned))


def _with_embeddings(problem: VerticalProblem, embeddings: Floats) -> VerticalProblem:
    """A's features, then the embedding of each aligned row, then a mark that there is one."""
    trained_on = embeddings[np.isin(np.flatnonzero(problem.aligned), problem.train)]
    centred = (embeddings - trained_on.mean(axis=0)) / (trained_on.std(axis=0).max() or 1.0)
    received = numeric_features(np.column_stack([centred, np.ones(len(centred))]))
    places = np.where(problem.aligned, np.cumsum(problem.aligned) - 1, UNALIGNED)
    return replace(problem, features=joined(problem.features, received, places))
