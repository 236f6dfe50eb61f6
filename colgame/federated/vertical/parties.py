"""The two parties. Methods are written from A's side, and reach B's data only by asking."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from colgame.data.features import Features
from colgame.federated.vertical.channel import Channel
from colgame.federated.vertical.problem import UNALIGNED, Problem

Kept = TypeVar("Kept", bound=nn.Module)


@dataclass(frozen=True)
class Schema:
    """How many codes each category has, and how many numeric columns there are."""

    sizes: tuple[int, ...]
    numeric: int

    @property
    def fields(self) -> int:
        return len(self.sizes) + self.numeric


@dataclass(frozen=True, eq=False)
class Inputs:
    """Rows of features as tensors."""

    schema: Schema
    codes: Tensor
    numbers: Tensor

    @classmethod
    def of(cls, features: Features) -> Self:
        schema = Schema(features.sizes, features.numbers.shape[1])
        numbers = torch.as_tensor(features.numbers, dtype=torch.float32)
        return cls(schema, torch.as_tensor(features.codes, dtype=torch.int64), numbers)

    def __getitem__(self, rows: Tensor) -> "Inputs":
        return Inputs(
            self.schema, self.codes.index_select(0, rows), self.numbers.index_select(0, rows)
        )


class Active:
    """A: its features, its labels, and which of its users the partner knows.

    Attributes:
        labelled: The training rows that have a label; ``unlabelled`` holds the others.
    """

    def __init__(self, problem: Problem) -> None:
        self.inputs = Inputs.of(problem.features)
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

    def __init__(self, problem: Problem, channel: Channel) -> None:
        self._inputs = Inputs.of(problem.partner)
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

    def prepare(self, job: Callable[[Inputs], Kept]) -> Kept:
        """Have B fit a network on its training rows. Nothing crosses; the network stays B's."""
        return job(self._inputs[self._train])

    def disclose_labels(self) -> Tensor:
        """The labels of ``own_rows``; all NaN, and nothing sent, where B has none."""
        labels = self._labels[self.own_rows]
        return labels if labels.isnan().all() else self._channel.send("label", labels)
