"""The model that A serves when both parties protect their data.

With withholding alone it is SplitNN with zero fill, on the users that are left. Under the other
mechanisms it takes two stages. First B gets an encoder, and releases one embedding for each aligned
user. Then A trains by itself, on its true labels, with those embeddings as further columns. B sees
nothing of the second stage, so A's guarantee rests on the first, which has only flipped labels:
for gradients and for early stopping alike, and with a setting that was not tuned.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from colgame.common.arrays import Floats, Ints
from colgame.common.streams import stream
from colgame.curves.guarantee import epsilon_of
from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.encoders import fixed_release, private_release
from colgame.federated.vertical.local import local, local_from
from colgame.federated.vertical.loop import evaluate
from colgame.federated.vertical.model import Predictor
from colgame.federated.vertical.problem import UNALIGNED, Problem, joined, numeric_features
from colgame.federated.vertical.protection import (
    FIXED_ENCODER,
    LABEL_RESPONSE,
    WITHHOLDING,
    Protection,
    flipped,
)
from colgame.federated.vertical.splitnn import zero_fill, zero_fill_at


@dataclass(frozen=True)
class Choice:
    """One party's mechanism and level."""

    protection: Protection
    level: float


def protected(
    bench: Bench, own: Choice, partner: Choice, partner_codes: Ints, draws: Floats
) -> Predictor:
    """A's model at these choices.

    Args:
        partner_codes: ``blind_codes`` of B's table, for its private encoders.
        draws: Indexed [A or B, A's row]. A party withholds the users below its level.
    """
    if not own.level and not partner.level:
        return bench.once(zero_fill)
    problem = replace(bench.problem, links=_remaining_links(bench, (own, partner), draws))
    if not problem.aligned[bench.active.labelled.numpy()].any():
        return bench.once(local)
    flips = own.level if own.protection is LABEL_RESPONSE else 0.0
    noisy = bool(partner.level) and partner.protection.guards == "features"
    if not flips and not noisy:
        return bench.varied(problem, keeping=local).once(zero_fill)

    labels = flipped(problem.labels, flips, stream(bench.seed, "flips"))
    first = Bench(replace(problem, labels=labels), bench.seed)
    if noisy:
        embeddings = first.seeded(_noisy_embeddings, first, partner, partner_codes)
    else:
        embeddings = first.seeded(_learned_embeddings, first)
    second = Bench(_with_embeddings(problem, embeddings.numpy()), bench.seed)
    return local_from(second, bench.once(local).setting)


def _remaining_links(bench: Bench, choices: tuple[Choice, Choice], draws: Floats) -> Ints:
    """A withheld user is unaligned, in training and serving, at this level and all above it."""
    links = bench.problem.links
    for choice, drawn in zip(choices, draws, strict=True):
        if choice.protection is WITHHOLDING:
            links = np.where(drawn < choice.level, UNALIGNED, links)
    return links


def _learned_embeddings(bench: Bench) -> Tensor:
    network = zero_fill_at(bench, bench.architecture.start).model
    return evaluate(network.partner_embedding, _aligned_rows(bench))


def _noisy_embeddings(bench: Bench, choice: Choice, partner_codes: Ints) -> Tensor:
    active, rows, epsilon = bench.active, _aligned_rows(bench), epsilon_of(choice.level)
    codes = torch.as_tensor(partner_codes)[active.links[rows]]
    if choice.protection is FIXED_ENCODER:
        return bench.channel.send("embedding", fixed_release(codes, epsilon=epsilon))
    taught = torch.isin(rows, active.labelled)
    labels = bench.channel.send("label", active.labels[rows[taught]])
    return bench.channel.send("embedding", private_release(codes, taught, labels, epsilon=epsilon))


def _aligned_rows(bench: Bench) -> Tensor:
    return torch.as_tensor(np.flatnonzero(bench.problem.aligned))


def _with_embeddings(problem: Problem, embeddings: Floats) -> Problem:
    """A's features, then the embedding of each aligned row, then a mark that there is one."""
    trained_on = embeddings[np.isin(np.flatnonzero(problem.aligned), problem.train)]
    centred = (embeddings - trained_on.mean(axis=0)) / (trained_on.std(axis=0).max() or 1.0)
    received = numeric_features(np.column_stack([centred, np.ones(len(centred))]))
    places = np.where(problem.aligned, np.cumsum(problem.aligned) - 1, UNALIGNED)
    return replace(problem, features=joined(problem.features, received, places))
