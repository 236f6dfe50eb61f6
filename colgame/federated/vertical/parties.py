"""The parties and their channel. Methods take A's side, and reach B's data only by asking."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from colgame.data.features import Features
from colgame.federated.vertical.problem import UNALIGNED, VerticalProblem

Kept = TypeVar("Kept", bound=nn.Module)
Message = Literal["request", "embedding", "gradient", "label", "raw features"]


class Channel:
    """Copies tensors across, cutting the autograd graph, and counts their bytes."""

    def __init__(self) -> None:
        self.bytes_sent = 0
        self._awaiting_gradient: list[tuple[Tensor, Tensor]] = []

    def send(self, kind: Message, content: Tensor) -> Tensor:
        self.bytes_sent += content.nbytes
        return content.detach().clone()

    def send_embedding(self, embedding: Tensor) -> Tensor:
        """B's output as A receives it. In training, ``return_gradients`` completes the trip."""
        received = self.send("embedding", embedding)
        if embedding.requires_grad:
            self._awaiting_gradient.append((embedding, received.requires_grad_()))
        return received

    def return_gradients(self) -> None:
        """After A's backward pass, send dL/dhB to B, which carries on from there."""
        trips, self._awaiting_gradient = self._awaiting_gradient, []
        for embedding, received in trips:
            if received.grad is not None:
                torch.autograd.backward(embedding, self.send("gradient", received.grad))


class InHouse(Channel):
    """A channel that counts no bytes, for when A trains by itself on what B has released."""

    def send(self, kind: Message, content: Tensor) -> Tensor:
        return content.detach().clone()


@dataclass(frozen=True)
class Schema:
    """How many codes each category has, and how many numeric columns there are."""

    sizes: tuple[int, ...]
    numeric: int

    @property
    def fields(self) -> int:
        return len(self.sizes) + self.numeric


@dataclass(frozen=True, eq=False)
class FeatureTensors:
    """Rows of features as tensors."""

    schema: Schema
    codes: Tensor
    numbers: Tensor

    @classmethod
    def of(cls, features: Features) -> Self:
        schema = Schema(features.sizes, features.numbers.shape[1])
        numbers = torch.as_tensor(features.numbers, dtype=torch.float32)
        return cls(schema, torch.as_tensor(features.codes, dtype=torch.int64), numbers)

    def __getitem__(self, rows: Tensor) -> "FeatureTensors":
        return FeatureTensors(
            self.schema, self.codes.index_select(0, rows), self.numbers.index_select(0, rows)
        )


class Active:
    """A: its features, its labels, and which of its users the partner knows.

    Attributes:
        labelled: The training rows that have a label; ``unlabelled`` holds the others.
    """

    def __init__(self, problem: VerticalProblem) -> None:
        self.inputs = FeatureTensors.of(problem.features)
        self.labels = torch.as_tensor(problem.labels, dtype=torch.float32)
        self.binary = problem.binary
        self.tastes = problem.tastes
        self.links = torch.as_tensor(problem.links, dtype=torch.int64)
        self.train = torch.as_tensor(problem.train, dtype=torch.int64)
        self.validation = torch.as_tensor(problem.validation, dtype=torch.int64)
        unknown = self.labels[self.train].isnan()
        self.labelled, self.unlabelled = self.train[~unknown], self.train[unknown]

    def is_aligned(self, rows: Tensor) -> Tensor:
        return self.links[rows] != UNALIGNED

    def aligned(self, rows: Tensor) -> Tensor:
        return rows[self.is_aligned(rows)]

    def unaligned(self, rows: Tensor) -> Tensor:
        return rows[~self.is_aligned(rows)]


class Passive:
    """B: it keeps its features, and computes on them when asked.

    Attributes:
        own_rows: Handles of B's training rows about users whom A does not know.
    """

    def __init__(self, problem: VerticalProblem, channel: Channel) -> None:
        self._inputs = FeatureTensors.of(problem.partner)
        self._labels = torch.as_tensor(problem.partner_labels, dtype=torch.float32)
        self._train = torch.as_tensor(problem.partner_train, dtype=torch.int64)
        self._channel = channel
        self.schema = self._inputs.schema
        own_rows = np.setdiff1d(problem.partner_train, problem.links)
        self.own_rows = torch.as_tensor(own_rows, dtype=torch.int64)

    def answer(self, job: Callable[..., Tensor], *request: Tensor) -> Tensor:
        """Run ``job(inputs, *request)`` at B. The request and the answer cross."""
        received = [self._channel.send("request", part) for part in request]
        return self._channel.send_embedding(job(self._inputs, *received))

    def embed(self, bottom: nn.Module, rows: Tensor) -> Tensor:
        """hB for some of B's rows."""
        return self.answer(lambda inputs, asked: bottom(inputs[asked]), rows)

    def prepare(self, job: Callable[[FeatureTensors], Kept]) -> Kept:
        """Have B fit a network on its training rows. Nothing crosses; the network stays B's."""
        return job(self._inputs[self._train])

    def disclose_labels(self) -> Tensor:
        """The labels of ``own_rows``; all NaN, and nothing sent, where B has none."""
        labels = self._labels[self.own_rows]
        return labels if labels.isnan().all() else self._channel.send("label", labels)
