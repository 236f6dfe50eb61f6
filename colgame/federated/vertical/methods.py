"""The table of methods. A new one is a module with one function, and one line here.

The function takes a ``Bench`` and returns a function from A's rows to logits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

Role = Literal["alone", "pooled", "federated", "ceiling", "control"]


@dataclass(frozen=True)
class Method:
    """Where a method lives, as ``module.function``, and what kind it is.

    Attributes:
        needs_unlabelled: Whether it has nothing to do without aligned rows that lack a label.
    """

    home: str
    role: Role = "federated"
    needs_unlabelled: bool = False

    def load(self) -> Callable[[Any], Any]:
        module, function = self.home.split(".")
        return getattr(import_module(f"{__package__}.{module}"), function)


METHODS = {
    "local": Method("local.local", "alone"),
    "optinter": Method("optinter.optinter", "alone"),
    "splitnn": Method("splitnn.splitnn"),
    "zero-fill": Method("splitnn.zero_fill"),
    "self-training": Method("self_training.self_training", needs_unlabelled=True),
    "mpd": Method("mpd.mpd"),
    "fpd": Method("distillation.fpd"),
    "mpd-fpd": Method("distillation.mpd_fpd"),
    "jpl": Method("jpl.jpl"),
    "refer": Method("refer.refer"),
    "fedmix": Method("fedmix.full_at_a_time"),
    "fedmix-oa": Method("fedmix.one_and_aligned"),
    "completion": Method("completion.completion"),
    "autoencoder": Method("autoencoder.autoencoder"),
    "centralised": Method("centralised.centralised", "ceiling"),
}
