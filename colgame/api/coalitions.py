"""Who should train with whom, among more than two parties, and on what terms."""

import math
import os
from collections.abc import Sequence
from itertools import compress
from typing import Any, Unpack

from colgame.api.options import CoalitionLevelOptions, CoalitionOptions, CoalitionOutputOptions
from colgame.api.outputs import reported
from colgame.api.public import outside, public, refuse
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.files import check_output
from colgame.common.flags import flag
from colgame.common.options import filled, number_list, pick
from colgame.curves.coalitions import POOLINGS, CoalitionErrors
from colgame.curves.coalitions_file import file_in, is_stored, load_coalition_errors
from colgame.curves.guarantee import Guarantee, level_of
from colgame.game.coalitions.analysis import analyse
from colgame.game.coalitions.result import Coalitions
from colgame.game.coalitions.stakes import allowed_levels, allows, limits_of, read_stakes
from colgame.game.options import TermsOptions
from colgame.game.terms import Terms


@public
@reported("coalitions")
def coalitions(*sources: Any, **options: Unpack[CoalitionOptions]) -> Coalitions:
    """Measure every coalition, and find the stable groups, fair shares and payments.

    Weights and costs take one value for all parties, or one for each. With ``learner`` "mocha",
    "kapuccino" or "multitask", the source is one table of features, as in ``multitask``.

    Args:
        sources: One data set for each party, or one with ``split`` or ``party_column``: whatever
            ``read_ratings`` takes. Or an earlier result or its file, which is not trained again.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(2, 60))
    >>> table = {"site": ["a", "b", "c"] * 20, "x": x[0], "label": x.sum(axis=0)}
    >>> result = coalitions(table, learner="mocha", party_column="site", repeats=2, cache=False)
    >>> result.parties, len(result.coalitions)
    (('a', 'b', 'c'), 7)
    >>> coalitions(result, privacy_weight=100).verdict  # no new training
    'alone'
    """
    settings = filled(options, CoalitionOptions)
    out, force, epsilon = settings["out"], settings["force"], settings["epsilon"]
    asked, weights = _asked_level(settings["level"], epsilon), pick(options, TermsOptions)
    paths = tuple(one for one in sources if isinstance(one, str | os.PathLike))
    if out is not None:
        inputs = *paths, *map(file_in, paths), options.get("item_map")
        check_output(file_in(out), inputs=inputs, force=force)

    def checked(parties: Sequence[str], guarantee: Guarantee) -> tuple[Terms, ...]:
        stakes = read_stakes(parties, **weights)
        if not allows(stakes, guarantee):
            raise _too_weak(guarantee, stakes[0].max_epsilon)
        return stakes

    if (pooling := options.get("pooling")) not in (None, *POOLINGS):
        raise unknown_choice(flag("pooling"), pooling, POOLINGS)
    measured = _earlier(sources)
    if measured is None:
        from colgame.api.coalition_jobs import prepare  # loads Numba

        job = prepare(sources, asked, options)
        checked(job.parties, job.guarantee)
        measured = job.measure()
    else:
        refuse(
            outside(options, TermsOptions, CoalitionLevelOptions, CoalitionOutputOptions),
            "does not apply to a saved result, which is not trained again. Leave it out, or give "
            "the data instead.",
        )
        if epsilon is not None and asked and measured.mechanism == "suppression":
            raise ColgameError(
                f"{flag('epsilon')}: the result is for suppression, which has none. Give "
                f"{flag('level')}."
            )
        if pooling == "summed" and not measured.apart:
            raise ColgameError(
                f"{flag('pooling', pooling)} was not measured for this result. Give the data "
                "instead."
            )
        if pooling == "apart":
            measured = measured.apart or measured
    chosen = _measured_level(measured, asked, read_stakes(measured.parties, **weights)[0])
    stakes = checked(measured.parties, measured.guarantee(chosen))
    if out is not None:
        measured.save(file_in(out), force=force)
    if refusal := _too_risky(stakes, measured, chosen):
        raise refusal
    return analyse(measured, stakes, chosen)


def _asked_level(level: float | str | None, epsilon: float | str | None) -> float | None:
    if level is not None and epsilon is not None:
        raise ColgameError(
            f"{flag('level')} and {flag('epsilon')} say the same thing in two ways. Give one."
        )
    name, value = ("level", level) if epsilon is None else ("epsilon", epsilon)
    if value is None:
        return None
    number, *others = number_list(flag(name), value)
    if others:
        raise ColgameError(
            f"{flag(name)}: {value!r} holds several numbers, but all members share at one level. "
            f"To let each party choose among them, give {flag(f'{name}s')}."
        )
    if number >= 0 and (found := number if epsilon is None else level_of(number)) < 1:
        return found
    allowed = "from 0 (no protection) to below 1" if epsilon is None else "above 0"
    raise ColgameError(f"{flag(name)}: {number:g} is out of range. Give a number {allowed}.")


def _earlier(sources: Sequence[Any]) -> CoalitionErrors | None:
    """The measurement that ``sources`` is, if it is one."""
    source = sources[0] if len(sources) == 1 else None
    if isinstance(source, Coalitions):
        return source._measured
    if isinstance(source, str | os.PathLike) and is_stored(source):
        return load_coalition_errors(source)
    return None


def _measured_level(measured: CoalitionErrors, asked: float | None, terms: Terms) -> float:
    """Unless one is asked for, the first that is within the limits."""
    if asked is None:
        limits = limits_of(terms, measured)
        within = (one for one in measured.all_levels if limits.admit(measured.guarantee(one)))
        return next(within, measured.level)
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
    stricter = f"a higher {flag('level')} or a lower {flag('epsilon')}"
    remedy = flag("level", float(f"{fitting[0]:.4g}")) if fitting else stricter
    return ColgameError(
        f"{flag('max_risk')}: coalitions would be compared at level {level:.4g}, where an attack "
        f"achieves more than that. Give {remedy}, or limit one attack only, as in "
        f"{flag('max_risk', 'values=0.5')}."
    )


def _too_weak(guarantee: Guarantee, limit: float | None) -> ColgameError:
    found = f"epsilon {guarantee.epsilon:.3g}" if guarantee.unit != "none" else "no guarantee"
    return ColgameError(
        f"{flag('max_epsilon', limit)}: coalitions would be compared at a level with {found}. Give "
        f"{flag('epsilon', limit)} or less, with a mechanism that has one."
    )
