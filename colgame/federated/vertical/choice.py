"""Which methods to run."""

from collections.abc import Sequence

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.options import number_list, whole_number
from colgame.data.target import Names, name_list
from colgame.federated.vertical.methods import METHODS
from colgame.federated.vertical.problem import Problem

QUICK_METHODS = ("splitnn", "zero-fill", "fpd")
QUICK_REPEATS = 3
REPEATS = 5
MOST_REPEATS = 50


def read_methods(methods: Names | None, alone: str, *, quick: bool) -> list[str]:
    """In the table's order. Local always runs, and so does the stronger model alone if named."""
    models_alone = [name for name, method in METHODS.items() if method.role == "alone"]
    if alone not in models_alone:
        raise unknown_choice("--alone", alone, models_alone)
    others = [name for name in METHODS if name not in models_alone]
    wanted = name_list((QUICK_METHODS if quick else others) if methods is None else methods)
    for name in wanted:
        if name not in METHODS:
            raise unknown_choice("--methods", name, METHODS)
    if not any(METHODS[name].role == "federated" for name in wanted):
        raise ColgameError(
            f"--methods: {methods!r} has no federated method. Add one, such as zero-fill."
        )
    return [name for name in METHODS if name in {"local", alone, *wanted}]


def read_repeats(repeats: int | None, *, quick: bool) -> int:
    """At least two, as every verdict rests on an interval."""
    if repeats is None:
        return QUICK_REPEATS if quick else REPEATS
    return whole_number("--repeats", repeats, least=2, most=MOST_REPEATS)


def read_share(option: str, value: float) -> float:
    share, *others = number_list(option, value)
    if others or not 0 < share <= 1:
        raise ColgameError(f"{option}: {value!r} is out of range. Give a share above 0, up to 1.")
    return share


def applicable(names: Sequence[str], problem: Problem) -> tuple[list[str], list[str]]:
    """The methods that have something to work on, and a note for each of the others."""
    if problem.has_unlabelled_aligned_rows:
        return list(names), []
    idle = [name for name in names if METHODS[name].needs_unlabelled]
    kept = [name for name in names if name not in idle]
    reason = "needs shared users without a label, and there are none"
    if not any(METHODS[name].role == "federated" for name in kept):
        raise ColgameError(f"--methods: {idle[0]} {reason}. Try --labelled 0.2, or another method.")
    return kept, [f"{name} was left out: it {reason} (--labelled hides some)." for name in idle]
