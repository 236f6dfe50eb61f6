"""The table of methods. A new one is a module with one function, and one line here.

The function takes a ``Federation`` and returns a function from A's rows to logits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import Names
from colgame.data.target import name_list
from colgame.federated.vertical.problem import VerticalProblem

Role = Literal["alone", "pooled", "federated", "ceiling", "control"]


@dataclass(frozen=True)
class VerticalMethod:
    """Where a method lives, as ``module.function``, and what kind it is.

    Attributes:
        fallback: The same method without its key part, which serves where that is no help.
        rival: The baseline in its own paper.
        uses_other_users: Whether B also sends embeddings and labels of users whom A lacks.
        needs_unlabelled: Whether it has nothing to do without aligned rows that lack a label.
    """

    home: str
    role: Role = "federated"
    fallback: str | None = None
    rival: str | None = None
    needs_unlabelled: bool = False
    tables_only: bool = False
    uses_other_users: bool = False

    def load(self) -> Callable[[Any], Any]:
        module, function = self.home.split(".")
        return getattr(import_module(f"{__package__}.{module}"), function)


def _on_zero_fill(home: str, rival: str = "splitnn", **traits: Any) -> VerticalMethod:
    return VerticalMethod(home, fallback="zero-fill", rival=rival, **traits)


METHODS = {
    "local": VerticalMethod("alone.local", "alone"),
    "optinter": VerticalMethod("alone.optinter", "alone"),
    "crossed-linear": VerticalMethod("alone.crossed_linear", "alone", tables_only=True),
    "boosted-trees": VerticalMethod("alone.boosted_trees", "alone", tables_only=True),
    "best-alone": VerticalMethod("alone.best_alone", "alone"),
    "splitnn": VerticalMethod("splitnn.splitnn", rival="local"),
    "zero-fill": VerticalMethod("splitnn.zero_fill", fallback="best-alone", rival="splitnn"),
    "self-training": _on_zero_fill("self_training.self_training", needs_unlabelled=True),
    "mpd": _on_zero_fill("mpd.mpd"),
    "fpd": VerticalMethod("distillation.fpd", fallback="best-alone", rival="local"),
    "mpd-fpd": VerticalMethod("distillation.mpd_fpd", fallback="fpd", rival="fpd"),
    "jpl": VerticalMethod("jpl.jpl", fallback="best-alone", rival="fpd"),
    "refer": _on_zero_fill("refer.refer", "zero-fill"),
    "fedmix": _on_zero_fill("fedmix.full_at_a_time", uses_other_users=True),
    "fedmix-oa": _on_zero_fill("fedmix.one_and_aligned", uses_other_users=True),
    "completion": _on_zero_fill("completion.completion"),
    "autoencoder": _on_zero_fill("autoencoder.autoencoder"),
    "centralised": VerticalMethod("alone.centralised", "ceiling", fallback="best-alone"),
}
QUICK_METHODS = ("splitnn", "zero-fill", "fpd")


def read_methods(methods: Names | None, alone: str, *, quick: bool) -> list[str]:
    """In the table's order. The models alone always run, but OptInter only if it is named."""
    models_alone = [name for name, method in METHODS.items() if method.role == "alone"]
    if alone not in models_alone:
        raise unknown_choice(flag("alone"), alone, models_alone)
    others = [name for name in METHODS if name not in models_alone]
    wanted = name_list((QUICK_METHODS if quick else others) if methods is None else methods)
    for name in wanted:
        if name not in METHODS:
            raise unknown_choice(flag("methods"), name, METHODS)
    if not any(METHODS[name].role == "federated" for name in wanted):
        raise ColgameError(
            f"{flag('methods')}: {methods!r} has no federated method. Add one, such as zero-fill."
        )
    always = set(models_alone) - {"optinter"}
    return [name for name in METHODS if name in {*always, alone, *wanted}]


def applicable(names: Sequence[str], problem: VerticalProblem) -> tuple[list[str], list[Finding]]:
    """The methods that have something to work on, and a note for each of the others."""
    if problem.has_unlabelled_aligned_rows:
        return list(names), []
    idle = [name for name in names if METHODS[name].needs_unlabelled]
    kept = [name for name in names if name not in idle]
    reason = "needs shared users without a label, and there are none"
    if not any(METHODS[name].role == "federated" for name in kept):
        raise ColgameError(
            f"{flag('methods')}: {idle[0]} {reason}. Try {flag('labelled', 0.2)}, or another "
            "method."
        )
    remedy = f"Hide some labels with {flag('labelled')}."
    return kept, [
        Finding("method-left-out", f"{name} was left out: it {reason}.", remedy=remedy)
        for name in idle
    ]
