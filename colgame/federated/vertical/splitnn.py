"""SplitNN, or vanilla vertical federated learning, and its zero-filled variant.

For each batch B sends hB = fB(xB), A computes p = sigmoid(g([fA(xA); hB])) and its loss, and
sends back dL/dhB. These are the baselines "Fed" and "Fed-Fill" of ReFer (SIGIR 2024, section 5.1).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn

from colgame.federated.vertical.alone import head_start, local, no_head_start
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import (
    Footing,
    Trained,
    VerticalFit,
    VerticalNetwork,
    fitted,
    with_tuned_penalty,
)
from colgame.federated.vertical.loop import AdamSetting
from colgame.federated.vertical.networks import WIDTH, DenseTop

Option = TypeVar("Option")

_FINE_TUNING_RATES = (1.0, 0.1)  # of the bottoms, relative to the top's


class SplitNetwork(VerticalNetwork):
    """A's bottom and top, and the bottom that lives at B. By default it has the head start.

    Attributes:
        filler: Stands for hB where a user is unaligned. B's bottom would map zero-filled fields
            to one learned constant, so A learns that constant itself, with no traffic. It stays
            zero in a network that trains on aligned rows only.
    """

    def __init__(
        self, federation: Federation, footing: Footing | None = None, *, context: int = 1
    ) -> None:
        footing = footing or federation.once(head_start)
        super().__init__(federation, footing)
        self.partner_bottom = federation.architecture.bottom(self.passive.schema)
        self.top = footing.architecture.top(context)
        self.filler = nn.Parameter(torch.zeros(WIDTH))

    def partner_embedding(self, rows: Tensor) -> Tensor:
        places = self.active.is_aligned(rows).nonzero().squeeze(1)
        received = self.passive.embed(self.partner_bottom, self.active.links[rows[places]])
        if len(places) == len(rows):
            return received
        return self.filler.expand(len(rows), -1).index_copy(0, places, received)

    def forward(self, rows: Tensor) -> Tensor:
        return self.start[rows] + self.top(self.own_embedding(rows), self.partner_embedding(rows))


class _FineTuned(SplitNetwork):
    """Pre-trained embeddings are large, so the new top is faded in from nothing."""

    def __init__(self, federation: Federation) -> None:
        super().__init__(federation)
        self.volume = nn.Parameter(torch.zeros(()))
        if isinstance(self.top, DenseTop):
            nn.init.zeros_(self.top.product)

    def forward(self, rows: Tensor) -> Tensor:
        added = self.top(self.own_embedding(rows), self.partner_embedding(rows))
        return self.start[rows] + self.volume * added


def splitnn(federation: Federation) -> VerticalFit[SplitNetwork]:
    """As in the papers: no head start, aligned rows only, and hB = 0 for an unaligned user."""
    active, footing = federation.active, no_head_start(federation)

    def fit(setting: AdamSetting) -> VerticalFit[SplitNetwork]:
        network = SplitNetwork(federation, footing)
        network.validation = active.aligned(active.validation)
        if isinstance(network.top, DenseTop):  # with a product, hB = 0 would silence hA as well
            nn.init.zeros_(network.top.product).requires_grad_(False)
        return fitted(network, active.aligned(active.labelled), setting)

    return with_tuned_penalty(federation, fit, federation.once(local).setting)


def zero_fill(federation: Federation) -> VerticalFit[SplitNetwork]:
    """Trained on all of A's labelled rows. The other methods start from its setting."""
    footing = federation.once(head_start)
    return with_tuned_penalty(
        federation, partial(zero_fill_at, federation, footing), footing.setting
    )


def zero_fill_at(
    federation: Federation, footing: Footing, setting: AdamSetting
) -> VerticalFit[SplitNetwork]:
    return fitted(SplitNetwork(federation, footing), federation.active.labelled, setting)


def best_variant(
    federation: Federation,
    fit: Callable[[AdamSetting, Option], VerticalFit[Trained]],
    options: Sequence[Option],
) -> VerticalFit[Trained]:
    """Search one knob of a method's own, at zero fill's setting.

    Where zero fill has little to learn, its search drifts far, to a penalty that would stifle a
    method with more. Those on the way back to the default are then tried as well.
    """
    inherited = federation.once(zero_fill).setting
    first = federation.once(head_start).architecture.start
    steps = round(math.log(inherited.penalty / first.penalty, first.penalty_step))
    back = range(min(steps, 0), max(steps, 0) + 1) if abs(steps) > 1 else [steps]
    settings = [replace(first, penalty=first.penalty * first.penalty_step**n) for n in back]
    fits = (federation.seeded(fit, setting, option) for setting in settings for option in options)
    return min(fits, key=lambda one: one.error)


def fine_tuned(
    federation: Federation, bottom: nn.Module, partner_bottom: nn.Module
) -> VerticalFit[SplitNetwork]:
    """Zero fill with a new top, on copies of pre-trained bottoms."""

    def fit(setting: AdamSetting, share: float) -> VerticalFit[SplitNetwork]:
        network = _FineTuned(federation)
        network.bottom.load_state_dict(bottom.state_dict())
        network.partner_bottom.load_state_dict(partner_bottom.state_dict())
        return fitted(network, federation.active.labelled, replace(setting, bottom_pace=share))

    return best_variant(federation, fit, _FINE_TUNING_RATES)
