"""Who should train with whom, among more than two parties, and on what terms."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers, number_list
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.coalitions_file import file_in, is_stored, load_coalition_errors
from colgame.curves.guarantee import Guarantee, level_of
from colgame.game.coalitions.analysis import analyse
from colgame.game.coalitions.result import Coalitions
from colgame.game.coalitions.stakes import allows, read_stakes
from colgame.game.terms import Terms


def coalitions(
    *sources: Any,
    out: PathLike | None = None,
    level: float | None = None,
    epsilon: float | None = None,
    privacy_weight: Numbers | None = None,
    accuracy_weight: Numbers | None = None,
    fixed_cost: Numbers | None = None,
    rivalry: Numbers | None = None,
    max_epsilon: float | None = None,
    **options: Any,
) -> Coalitions:
    """Measure every coalition, and find the stable groups, fair shares and payments.

    Weights and costs are those of ``solve``, with one value for all parties or one for each.

    Args:
        sources: One data set for each party, or one with ``split`` or ``party_column``: whatever
            ``read_ratings`` takes. Or an earlier result or its file, which is not trained again.
        out: A .json file or a folder to save the measurement in.
        level: The privacy level at which all members share, 0 by default; or give ``epsilon``.
        options: What to measure, as in ``measure``: ``mechanism``, ``protocol``, ``split``,
            ``by``, ``holdout``, and the options of the learner, the run and ``read_ratings``.
            ``levels`` or ``epsilons`` add the privacy game, in which each party picks its own.
            With ``learner`` "mocha", "kapuccino" or "multitask", the source is one table, and
            ``party_column``, ``label``, ``positive``, ``ignore``, ``parties``, ``train_rows`` and
            ``landmarks`` are those of ``multitask``.
    """
    terms: dict[str, Any] = {
        "privacy_weight": privacy_weight,
        "accuracy_weight": accuracy_weight,
        "fixed_cost": fixed_cost,
        "rivalry": rivalry,
        "max_epsilon": max_epsilon,
    }
    asked = _asked_level(level, epsilon)
    paths = tuple(one for one in sources if isinstance(one, str | os.PathLike))
    if out is not None:
        check_output(file_in(out), inputs=(*paths, *map(file_in, paths)))

    def checked(parties: Sequence[str], guarantee: Guarantee) -> tuple[Terms, ...]:
        stakes = read_stakes(parties, **terms)
        if not allows(stakes, guarantee):
            raise _too_weak(guarantee, stakes[0].max_epsilon)
        return stakes

    measured = _earlier(sources, options)
    if measured is None:
        from colgame.simulation.coalitions.inputs import prepare  # loads the kernel

        job = prepare(sources, asked or 0.0, has_epsilon=epsilon is not None, **options)
        checked(job.parties, job.guarantee)
        measured = job.measure()
    elif epsilon is not None and asked and measured.mechanism == "suppression":
        raise ColgameError(
            "--epsilon: the result is for suppression, which has none. Give --level."
        )
    chosen = _measured_level(measured, asked)
    stakes = checked(measured.parties, measured.guarantee(chosen))
    if out is not None:
        measured.save(file_in(out))
    return analyse(measured, stakes, chosen)


def _asked_level(level: float | None, epsilon: float | None) -> float | None:
    if level is not None and epsilon is not None:
        raise ColgameError("--level and --epsilon say the same thing in two ways. Give one.")
    option, value = ("--level", level) if epsilon is None else ("--epsilon", epsilon)
    if value is None:
        return None
    number, *others = number_list(option, value)
    if others:
        raise ColgameError(
            f"{option}: {value!r} holds several numbers, but all members share at one level. To "
            f"let each party choose among them, give {option}s."
        )
    if number >= 0 and (found := number if epsilon is None else level_of(number)) < 1:
        return found
    allowed = "from 0 (no protection) to below 1" if epsilon is None else "above 0"
    raise ColgameError(f"{option}: {number:g} is out of range. Give a number {allowed}.")


def _earlier(sources: Sequence[Any], options: Mapping[str, Any]) -> CoalitionErrors | None:
    """The measurement that ``sources`` is, if it is one."""
    source = sources[0] if len(sources) == 1 else None
    if isinstance(source, Coalitions):
        measured = source._measured
    elif isinstance(source, str | os.PathLike) and is_stored(source):
        measured = load_coalition_errors(source)
    else:
        return None
    for name in (name for name, value in options.items() if value is not None):
        raise ColgameError(
            f"--{name.replace('_', '-')} does not apply to a saved result, which is not trained "
            "again. Leave it out, or give the data instead."
        )
    return measured


def _measured_level(measured: CoalitionErrors, asked: float | None) -> float:
    if asked is None:
        return measured.level
    known = sorted({measured.level, *measured.levels})
    nearest = min(known, key=lambda level: abs(level - asked))
    if not math.isclose(nearest, asked, rel_tol=1e-3):  # as levels are shown
        raise ColgameError(
            f"Level {asked:.4g} was not measured. Choose from "
            f"{', '.join(f'{level:.4g}' for level in known)}, or give the data instead."
        )
    return nearest


def _too_weak(guarantee: Guarantee, limit: float | None) -> ColgameError:
    found = f"epsilon {guarantee.epsilon:.3g}" if guarantee.unit != "none" else "no guarantee"
    return ColgameError(
        f"--max-epsilon {limit:g}: coalitions would be compared at a level with {found}. Give "
        f"--epsilon {limit:g} or less, with a mechanism that has one."
    )
