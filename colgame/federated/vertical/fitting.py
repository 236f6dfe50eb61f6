"""What every method trains, and how it is tuned: on validation rows only."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from colgame.federated.vertical.federation import Federation
from colgame.federated.vertical.loop import AdamSetting, evaluate, train

Option = TypeVar("Option")
Trained = TypeVar("Trained", bound="VerticalNetwork")
Predictor = Callable[[Tensor], Tensor]  # from A's rows to logits

_MAX_STEPS = 4
_LEARNED = 0.99  # of the error of the best constant
_GENTLER_RATE = 0.4  # of the default one
_WORTH_A_STEP = 1e-3  # the relative fall in validation error that earns a further try


class VerticalNetwork(nn.Module):
    """Maps A's rows to logits.

    Attributes:
        targets: What the default loss fits, for each of A's rows; soft values are allowed.
        validation: The rows that decide when to stop.
    """

    def __init__(self, federation: Federation, *, aligned_only: bool = False) -> None:
        super().__init__()
        self.active, self.passive, self.channel = (
            federation.active,
            federation.passive,
            federation.channel,
        )
        self.targets = self.active.labels
        rows = self.active.validation
        self.validation = self.active.aligned(rows) if aligned_only else rows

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


def best_of(
    federation: Federation, fit: Callable[[Option], VerticalFit[Trained]], options: Iterable[Option]
) -> VerticalFit[Trained]:
    return min((federation.seeded(fit, option) for option in options), key=lambda one: one.error)


def best_variant(
    federation: Federation,
    fit: Callable[[AdamSetting, Option], VerticalFit[Trained]],
    options: Sequence[Option],
    inherited: AdamSetting,
) -> VerticalFit[Trained]:
    """Search one knob of a method's own, at a setting that was tuned for another network."""
    return with_second_chance(
        federation, lambda setting: best_of(federation, partial(fit, setting), options), inherited
    )


def climb(
    federation: Federation,
    fit: Callable[[AdamSetting], VerticalFit[Trained]],
    start: VerticalFit[Trained],
    knob: str,
    step: float,
) -> VerticalFit[Trained]:
    """Move one field of the setting up and down by ``step``; go on the better way while it pays."""

    def moved(origin: VerticalFit[Trained], factor: float) -> VerticalFit[Trained]:
        value = getattr(origin.setting, knob) * factor
        return federation.seeded(fit, replace(origin.setting, **{knob: value}))

    up, down = moved(start, step), moved(start, 1 / step)
    best, tried, factor = (start, up, step) if up.error < down.error else (start, down, 1 / step)
    for _ in range(_MAX_STEPS):
        if tried.error > best.error * (1 - _WORTH_A_STEP):
            break
        best, tried = tried, moved(tried, factor)
    return tried if tried.error < best.error else best


def with_tuned_penalty(
    federation: Federation, fit: Callable[[AdamSetting], VerticalFit[Trained]], start: AdamSetting
) -> VerticalFit[Trained]:
    def search(origin: AdamSetting) -> VerticalFit[Trained]:
        first = federation.seeded(fit, origin)
        return climb(federation, fit, first, "penalty", federation.architecture.penalty_step)

    return with_second_chance(federation, search, start)


def with_second_chance(
    federation: Federation,
    fit: Callable[[AdamSetting], VerticalFit[Trained]],
    inherited: AdamSetting,
) -> VerticalFit[Trained]:
    """Fit at an inherited setting; while that learns nothing, at the default and at a gentler one.

    The high rate or penalty that was best for one network can leave another with only dead units.
    So can the default where each category has few rows, and then a search sees no slope.
    """
    best, default = fit(inherited), federation.architecture.start
    penalty = default.penalty / federation.architecture.penalty_step**2
    gentler = replace(default, rate=_GENTLER_RATE * default.rate, penalty=penalty)
    model = best.model
    labels = model.active.labels[model.validation]
    constant = model.error_of(labels.mean().logit(1e-6).expand(len(labels)))
    for setting in (default, gentler):
        if best.error >= _LEARNED * constant and setting != inherited:
            best = min(best, federation.seeded(fit, setting), key=lambda one: one.error)
    return best
