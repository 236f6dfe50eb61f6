"""Local: A's features alone, on all of its labelled rows. Every gain is measured against this.

It alone searches both the penalty and the learning rate. The other methods start from its result.
"""

import torch
from torch import Tensor

from colgame.federated.vertical.bench import Bench
from colgame.federated.vertical.loop import Setting
from colgame.federated.vertical.model import (
    Fit,
    Model,
    Predictor,
    climb,
    fitted,
    with_tuned_penalty,
)

_RATE_STEP = 2.5


class LocalNetwork(Model):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.bottom = bench.architecture.bottom(self.active.inputs.schema)
        self.top = bench.architecture.top(0)

    def forward(self, rows: Tensor) -> Tensor:
        return self.top(self.bottom(self.active.inputs[rows]))


def local(bench: Bench) -> Fit[LocalNetwork]:
    start = local_from(bench, bench.architecture.start)
    return climb(bench, lambda setting: _fit(bench, setting), start, "rate", _RATE_STEP)


def local_from(bench: Bench, start: Setting) -> Fit[LocalNetwork]:
    """Local with the penalty tuned, and the rate as in ``start``."""
    return with_tuned_penalty(bench, lambda setting: _fit(bench, setting), start)


def or_local(bench: Bench, federated: Predictor) -> Predictor:
    """Serve aligned users by a model that knows only them, and everybody else by Local."""
    alone = bench.once(local)

    def predict(rows: Tensor) -> Tensor:
        aligned = bench.active.is_aligned(rows)
        return torch.masked_scatter(alone(rows), aligned, federated(rows[aligned]))

    return predict


def _fit(bench: Bench, setting: Setting) -> Fit[LocalNetwork]:
    return fitted(LocalNetwork(bench), bench.active.labelled, setting)
