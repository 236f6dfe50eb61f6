"""Local: a network on A's features alone, and on all of its labelled rows."""

from functools import partial

from torch import Tensor

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.fitting import (
    Footing,
    VerticalFit,
    VerticalNetwork,
    fitted,
    with_tuned_penalty,
)
from colgame.federated.vertical.loop import AdamSetting


class LocalNetwork(VerticalNetwork):
    def __init__(self, federation: Federation, footing: Footing) -> None:
        super().__init__(federation, footing)
        self.top = footing.architecture.top(0)

    def forward(self, rows: Tensor) -> Tensor:
        return self.start[rows] + self.top(self.own_embedding(rows))


def no_head_start(federation: Federation) -> Footing:
    """Every row starts at the mean label."""
    active, architecture = federation.active, federation.architecture
    mean = active.labels[active.labelled].mean().logit(1e-3)
    return Footing(active.inputs, mean.expand(len(active.labels)), architecture, architecture.start)


def local(federation: Federation) -> VerticalFit[LocalNetwork]:
    footing = no_head_start(federation)
    return with_tuned_penalty(federation, partial(local_at, federation, footing), footing.setting)


def local_at(
    federation: Federation, footing: Footing, setting: AdamSetting, rows: Tensor | None = None
) -> VerticalFit[LocalNetwork]:
    rows = federation.active.labelled if rows is None else rows
    return fitted(LocalNetwork(federation, footing), rows, setting)
