"""The base class of all vertical networks, and the tuning of their penalty on validation rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.evaluation.tuner import descend_ladder
from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.loop import AdamSetting, evaluate, train
from colgame.federated.vertical.networks import Architecture
from colgame.federated.vertical.parties import FeatureTensors

Trained = TypeVar("Trained", bound="VerticalNetwork")
Predictor = Callable[[Tensor], Tensor]  # from A's rows to logits

_MAX_STEPS = 4
_WORTH_A_STEP = 1e-3  # the relative fall in validation error that earns a further try


@dataclass(frozen=True, eq=False)
class Footing:
    """A network's inputs at A, the logits that it adds to, its kind, and where tuning starts."""

    inputs: FeatureTensors
    logits: Tensor
    architecture: Architecture
    setting: AdamSetting


class VerticalNetwork(nn.Module):
    """Maps A's rows to logits.

    Attributes:
        targets: What the default loss fits, for each of A's rows; soft values are allowed.
        validation: The rows that decide when to stop.
    """

    def __init__(self, federation: Federation, footing: Footing) -> None:
        super().__init__()
        self.active, self.passive = federation.active, federation.passive
        self.channel = federation.channel
        self.inputs, self.start = footing.inputs, footing.logits
        self.targets, self.validation = self.active.labels, self.active.validation
        self.bottom = footing.architecture.bottom(footing.inputs.schema)

    def own_embedding(self, rows: Tensor) -> Tensor:
        return self.bottom(self.inputs[rows])

    def loss(self, rows: Tensor) -> Tensor:
        return cross_entropy(self(rows), self.targets[rows])

    def error(self) -> float:
        return self.error_of(evaluate(self, self.validation))

    def error_of(self, logits: Tensor) -> float:
        """Log loss, or RMSE for numeric labels, of logits for the validation rows."""
        labels = self.active.labels[self.validation]
        if self.active.binary:
            return float(cross_entropy(logits, labels))
        return float((logits.sigmoid() - labels).square().mean().sqrt())


@dataclass(frozen=True)
class VerticalFit(Generic[Trained]):
    """A trained model, with its setting and its validation error."""

    model: Trained
    setting: AdamSetting
    error: float

    def __call__(self, rows: Tensor) -> Tensor:
        return evaluate(self.model, rows)


def fitted(model: Trained, rows: Tensor, setting: AdamSetting) -> VerticalFit[Trained]:
    error = train(model, rows, setting, loss=model.loss, error=model.error, channel=model.channel)
    return VerticalFit(model, setting, error)


def with_tuned_penalty(
    federation: Federation, fit: Callable[[AdamSetting], VerticalFit[Trained]], start: AdamSetting
) -> VerticalFit[Trained]:
    """Move the penalty up from ``start`` while that pays; if it does not at once, down."""

    def scaled(last: VerticalFit[Trained], factor: float) -> VerticalFit[Trained]:
        return federation.seeded(fit, replace(last.setting, penalty=last.setting.penalty * factor))

    return descend_ladder(
        federation.seeded(fit, start),
        scaled,
        start.penalty_step,
        lambda fits: [one.error for one in fits],
        steps=_MAX_STEPS,
        to_go_on=_WORTH_A_STEP,
    )
