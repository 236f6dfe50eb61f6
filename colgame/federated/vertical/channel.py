"""The only way from one party to the other."""

from typing import Literal

import torch
from torch import Tensor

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
