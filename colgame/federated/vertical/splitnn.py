"""SplitNN, or vanilla vertical federated learning, and its zero-filled variant.

For each batch B sends hB = fB(xB), A computes p = sigmoid(g([fA(xA); hB])) and its loss, and
sends back dL/dhB. These are the baselines "Fed" and "Fed-Fill" of ReFer (SIGIR 2024, section 5.1).
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import (
    VerticalFit,
    VerticalNetwork,
    best_variant,
    fitted,
    with_tuned_penalty,
)
from colgame.federated.vertical.local import local
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.networks import WIDTH

_FINE_TUNING_RATES = (1.0, 0.1)  # relative to SplitNN's


class SplitNetwork(VerticalNetwork):
    """A's bottom and top, and the bottom that lives at B.

    Attributes:
        filler: Stands for hB where a user is unaligned. B's bottom would map zero-filled fields
            to one learned constant, so A learns that constant itself, with no traffic. It stays
            zero in a network that trains on aligned rows only.
    """

    def __init__(
        self, federation: Federation, *, aligned_only: bool = True, context: int = 1
    ) -> None:
        super().__init__(federation, aligned_only=aligned_only)
        self.bottom = federation.architecture.bottom(self.active.inputs.schema)
        self.partner_bottom = federation.architecture.bottom(self.passive.schema)
        self.top = federation.architecture.top(context)
        self.filler = nn.Parameter(torch.zeros(WIDTH))

    def own_embedding(self, rows: Tensor) -> Tensor:
        return self.bottom(self.active.inputs[rows])

    def partner_embedding(self, rows: Tensor) -> Tensor:
        places = self.active.is_aligned(rows).nonzero().squeeze(1)
        received = self.passive.embed(self.partner_bottom, self.active.links[rows[places]])
        if len(places) == len(rows):
            return received
        return self.filler.expand(len(rows), -1).index_copy(0, places, received)

    def forward(self, rows: Tensor) -> Tensor:
        return self.top(self.own_embedding(rows), self.partner_embedding(rows))


def splitnn(federation: Federation) -> VerticalFit[SplitNetwork]:
    """Trained on aligned rows; an unaligned user is scored with hB = 0."""
    rows = federation.active.aligned(federation.active.labelled)
    return with_tuned_penalty(
        federation,
        lambda setting: fitted(SplitNetwork(federation), rows, setting),
        federation.once(local).setting,
    )


def zero_fill(federation: Federation) -> VerticalFit[SplitNetwork]:
    """Trained on all of A's labelled rows."""
    if federation.problem.aligned.all():
        return federation.once(splitnn)
    return with_tuned_penalty(
        federation,
        lambda setting: zero_fill_at(federation, setting),
        federation.once(local).setting,
    )


def zero_fill_at(federation: Federation, setting: AdamSetting) -> VerticalFit[SplitNetwork]:
    return fitted(SplitNetwork(federation, aligned_only=False), federation.active.labelled, setting)


def fine_tuned(
    federation: Federation, bottom: nn.Module, partner_bottom: nn.Module
) -> VerticalFit[SplitNetwork]:
    """SplitNN with a new top, on copies of pre-trained bottoms."""
    rows = federation.active.aligned(federation.active.labelled)

    def fit(setting: AdamSetting, share: float) -> VerticalFit[SplitNetwork]:
        network = SplitNetwork(federation)
        network.bottom.load_state_dict(bottom.state_dict())
        network.partner_bottom.load_state_dict(partner_bottom.state_dict())
        return fitted(network, rows, replace(setting, rate=share * setting.rate))

    return best_variant(federation, fit, _FINE_TUNING_RATES, federation.once(splitnn).setting)
