"""SplitNN, or vanilla vertical federated learning, and its zero-filled variant.

For each batch B sends hB = fB(xB), A computes p = sigmoid(g([fA(xA); hB])) and its loss, and
sends back dL/dhB. These are the baselines "Fed" and "Fed-Fill" of ReFer (SIGIR 2024, section 5.1).
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.local import local
from colgame.federated.vertical.loop import Setting
from colgame.federated.vertical.model import Fit, Model, best_variant, fitted, with_tuned_penalty
from colgame.federated.vertical.networks import WIDTH

_FINE_TUNING_RATES = (1.0, 0.1)  # relative to SplitNN's


class SplitNetwork(Model):
    """A's bottom and top, and the bottom that lives at B.

    Attributes:
        filler: Stands for hB where a user is unaligned. B's bottom would map zero-filled fields
            to one learned constant, so A learns that constant itself, with no traffic. It stays
            zero in a network that trains on aligned rows only.
    """

    def __init__(self, bench: Bench, *, aligned_only: bool = True, context: int = 1) -> None:
        super().__init__(bench, aligned_only=aligned_only)
        self.bottom = bench.architecture.bottom(self.active.inputs.schema)
        self.partner_bottom = bench.architecture.bottom(self.passive.schema)
        self.top = bench.architecture.top(context)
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


def splitnn(bench: Bench) -> Fit[SplitNetwork]:
    """Trained on aligned rows; an unaligned user is scored with hB = 0."""
    rows = bench.active.aligned(bench.active.labelled)
    return with_tuned_penalty(
        bench, lambda setting: fitted(SplitNetwork(bench), rows, setting), bench.once(local).setting
    )


def zero_fill(bench: Bench) -> Fit[SplitNetwork]:
    """Trained on all of A's labelled rows."""
    if bench.problem.aligned.all():
        return bench.once(splitnn)
    return with_tuned_penalty(
        bench, lambda setting: zero_fill_at(bench, setting), bench.once(local).setting
    )


def zero_fill_at(bench: Bench, setting: Setting) -> Fit[SplitNetwork]:
    return fitted(SplitNetwork(bench, aligned_only=False), bench.active.labelled, setting)


def fine_tuned(bench: Bench, bottom: nn.Module, partner_bottom: nn.Module) -> Fit[SplitNetwork]:
    """SplitNN with a new top, on copies of pre-trained bottoms."""
    rows = bench.active.aligned(bench.active.labelled)

    def fit(setting: Setting, share: float) -> Fit[SplitNetwork]:
        network = SplitNetwork(bench)
        network.bottom.load_state_dict(bottom.state_dict())
        network.partner_bottom.load_state_dict(partner_bottom.state_dict())
        return fitted(network, rows, replace(setting, rate=share * setting.rate))

    return best_variant(bench, fit, _FINE_TUNING_RATES, bench.once(splitnn).setting)
