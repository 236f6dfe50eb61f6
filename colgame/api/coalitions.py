"""Who should train with whom, among more than two parties, and on what terms."""

import math
import os
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Annotated, Any, Unpack

from colgame.api.keywords import typed_options
from colgame.api.options import (
    MeetingOptions,
    PartyOptions,
    ProcedureOptions,
    ReleaseOptions,
)
from colgame.api.report import ReportOptions, reported
from colgame.api.tables import FederationOptions, TargetOptions
from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, check_output
from colgame.common.options import Numbers, number_list, pick
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.coalitions_file import file_in, is_stored, load_coalition_errors
from colgame.curves.guarantee import Guarantee, level_of
from colgame.game.coalitions.alternative import to_store, with_alternative
from colgame.game.coalitions.analysis import analyse
from colgame.game.coalitions.result import Coalitions
from colgame.game.coalitions.stakes import allowed_levels, allows, read_stakes
from colgame.game.options import RiskOptions, TermsOptions, WeightOptions
from colgame.game.terms import Terms


class SharingOptions(ReleaseOptions, total=False):
    mechanism: Annotated[object, "As in ``measure``, and with its default."]
    protocol: Annotated[str, '"joint" or "exchange"; "joint", or "exchange" for events.']
    levels: Annotated[Numbers | None, "Add the privacy game, in which each picks one of these."]
    epsilons: Annotated[Numbers | None, "Those levels as epsilons."]


class CoalitionOptions(
    WeightOptions,
    RiskOptions,
    SharingOptions,
    PartyOptions,
    ProcedureOptions,
    MeetingOptions,
    TargetOptions,
    FederationOptions,
    ReportOptions,
    total=False,
):
    pass


@typed_options
@reported("coalitions")
def coalitions(
    *sources: Any,
    out: PathLike | None = None,
    force: bool = False,
    level: float | None = None,
    epsilon: float | None = None,
    **options: Unpack[CoalitionOptions],
) -> Coalitions:
    """Measure every coalition, and find the stable groups, fair shares and payments.

    Weights and costs take one value for all parties, or one for each. With ``learner`` "mocha",
    "kapuccino" or "multitask", the source is one table of features, as in ``multitask``.

    Args:
        sources: One data set for each party, or one with ``split`` or ``party_column``: whatever
            ``read_ratings`` takes. Or an earlier result or its file, which is not trained again.
        out: A .json file or a folder to save the measurement in.
        force: Replace what ``out`` would overwrite, even if colgame did not write it.
        level: The privacy level at which all members share, 0 by default.
        epsilon: That level as an epsilon.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(2, 60))
    >>> table = {"site": ["a", "b", "c"] * 20, "x": x[0], "label": x.sum(axis=0)}
    >>> result = coalitions(table, learner="mocha", party_column="site", repeats=2, cache=False)
    >>> result.parties, len(result.coalitions)
    (('a', 'b', 'c'), 7)
    >>> coalitions(result, privacy_weight=100).verdict  # no new training
    'alone'
    """
    asked, weights = _asked_level(level, epsilon), pick(options, TermsOptions)
    paths = tuple(one for one in sources if isinstance(one, str | os.PathLike))
    if out is not None:
        inputs = *paths, *map(file_in, paths), options.get("item_map")
        check_output(file_in(out), inputs=inputs, force=force)

    def checked(parties: Sequence[str], guarantee: Guarantee) -> tuple[Terms, ...]:
        stakes = read_stakes(parties, **weights)
        if not allows(stakes, guarantee):
            raise _too_weak(guarantee, stakes[0].max_epsilon)
        return stakes

    measured, other = _earlier(sources), None
    if measured is None:
        from colgame.api.coalition_jobs import prepare  # loads Numba

        job = prepare(sources, asked or 0.0, options, has_epsilon=epsilon is not None)
        checked(job.parties, job.guarantee)
        measured = job.measure()
        other = job.measure_alternative() if job.measure_alternative else None
    elif flag := first_flag(options, other_than=[TermsOptions]):
        raise ColgameError(
            f"{flag} does not apply to a saved result, which is not trained again. Leave it out, "
            "or give the data instead."
        )
    elif epsilon is not None and asked and measured.mechanism == "suppression":
        raise ColgameError(
            "--epsilon: the result is for suppression, which has none. Give --level."
        )
    chosen = _measured_level(measured, asked)
    stakes = checked(measured.parties, measured.guarantee(chosen))
    refusal, result = _too_risky(stakes, measured, chosen), analyse(measured, stakes, chosen)
    if other is not None and not _too_risky(stakes, other, chosen):
        result = with_alternative(result, analyse(other, stakes, chosen))
    if out is not None:
        to_store(result).save(file_in(out), force=force)
    if refusal:
        raise refusal
    return result


def first_flag(given: Iterable[str], *, other_than: Iterable[type]) -> str | None:
    """The flag of the first option that is in none of these groups."""
    names = sorted(set(given).difference(*(group.__annotations__ for group in other_than)))
    return f"--{names[0].replace('_', '-')}" if names else None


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


def _earlier(sources: Sequence[Any]) -> CoalitionErrors | None:
    """The measurement that ``sources`` is, if it is one."""
    source = sources[0] if len(sources) == 1 else None
    if isinstance(source, Coalitions):
        return source._measured
    if isinstance(source, str | os.PathLike) and is_stored(source):
        return load_coalition_errors(source)
    return None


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


def _too_risky(
    stakes: Sequence[Terms], measured: CoalitionErrors, level: float
) -> ColgameError | None:
    allowed = [own.all() for own in allowed_levels(stakes, measured).T]
    if allowed[measured.all_levels.index(level)]:
        return None
    fitting = sorted(set(compress(measured.all_levels, allowed)))
    remedy = f"--level {fitting[0]:.4g}" if fitting else "a higher --level or a lower --epsilon"
    return ColgameError(
        f"--max-risk: coalitions would be compared at level {level:.4g}, where an attack achieves "
        f"more than that. Give {remedy}, or limit one attack only, as in --max-risk values=0.5."
    )


def _too_weak(guarantee: Guarantee, limit: float | None) -> ColgameError:
    found = f"epsilon {guarantee.epsilon:.3g}" if guarantee.unit != "none" else "no guarantee"
    return ColgameError(
        f"--max-epsilon {limit:g}: coalitions would be compared at a level with {found}. Give "
        f"--epsilon {limit:g} or less, with a mechanism that has one."
    )
