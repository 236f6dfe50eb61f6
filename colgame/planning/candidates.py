"""Which arrangements a plan measures."""

import math
from collections.abc import Sequence
from dataclasses import replace

from colgame.common import progress
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.common.options import PartyNumbers
from colgame.curves.guarantee import UNITS, covers, level_of
from colgame.planning.choices import USUAL_EPSILON
from colgame.planning.result import pair_name
from colgame.privacy.levels import Levels, as_grid, asked_by_party, by_party
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.privacy.mechanisms import MECHANISMS, MechanismPair, choose_pair, unit_of
from colgame.recsys.learner import Learner
from colgame.simulation.designs import PROTOCOLS, Design, design_of, paired_design

_FEWEST_PLAYABLE = 3
_LEAST_ADDED_EPSILON = 0.05
_BINS_HELP_BELOW = 5.0  # from this epsilon on, randomized response keeps most of the gain


def choose_mechanisms(
    mechanism: object, protect: str | None, feedback: str
) -> tuple[list[MechanismPair], str]:
    """The parties' mechanisms in each arrangement, and what the recommended one must protect."""
    if protect is not None and protect not in UNITS:
        raise unknown_choice(flag("protect"), protect, UNITS)
    wanted: Sequence[object]
    if mechanism is None and feedback == "events":
        protect, wanted = protect or "user", ["co-occurrence", "suppression"]
    elif mechanism is None:
        protect = protect or "value"
        needs_training = covers(protect, "rating")
        wanted = [
            one
            for one in MECHANISMS.values()
            if one.in_default_plan
            and feedback in one.feedbacks
            and (isinstance(one, ValueMechanism) or (needs_training and covers(one.unit, protect)))
        ]
    else:
        wanted = _several(mechanism)
    chosen = list(dict.fromkeys(map(choose_pair, wanted)))
    names = [pair_name([one.name for one in pair]) for pair in chosen]
    if len(set(names)) < len(names):
        raise ColgameError(f"mechanism: some of {names} share a name. Give each its own `name`.")
    if protect is None:
        usual = "user" if feedback == "events" else "value"
        return chosen, usual if any(covers(unit_of(one), usual) for one in chosen) else "none"
    if not any(covers(unit_of(one), protect) for one in chosen):
        usable = [one for one in MECHANISMS.values() if feedback in one.feedbacks]
        able = ", ".join(one.name for one in usable if covers(one.unit, protect))
        raise ColgameError(
            f"{flag('protect', protect)}: none of the given mechanisms does that. Leave "
            f"{flag('mechanism')} out, or choose from {able}."
        )
    return chosen, protect


def choose_designs(
    pairs: Sequence[MechanismPair],
    *,
    protocol: str | Sequence[str] | None,
    levels: PartyNumbers | None,
    epsilons: PartyNumbers | None,
    max_epsilon: float | None,
) -> list[Design]:
    asked, in_epsilons = asked_by_party(levels, epsilons), by_party(flag("epsilons"), epsilons)

    def levels_of(party: int, mechanism: Mechanism, protocol: str) -> Levels | None:
        if mechanism.unit == "none":
            return asked[party] if in_epsilons[party] is None else None
        if asked[party] is None and max_epsilon is not None:
            return _reaching(design_of(mechanism, protocol).levels[party], max_epsilon)
        return asked[party]

    protocols = PROTOCOLS if protocol is None else dict.fromkeys(map(str, _several(protocol)))
    designs = [
        paired_design(pair, name, (levels_of(0, pair[0], name), levels_of(1, pair[1], name)))
        for pair in pairs
        for name in protocols
    ]
    if max_epsilon is not None and not any(_meets(one, max_epsilon) for one in designs):
        raise ColgameError(
            f"{flag('max_epsilon', max_epsilon)}: no level that would be measured guarantees that. "
            f"Use a mechanism with a guarantee, and leave out {flag('levels')} and "
            f"{flag('epsilons')} or add one within the limit."
        )
    return designs


def with_bins(designs: Sequence[Design], protect: str, max_epsilon: float | None) -> list[Design]:
    """The default designs, and binned-response where a strict limit lets it keep more."""
    if max_epsilon is None or max_epsilon >= _BINS_HELP_BELOW or covers(protect, "rating"):
        return list(designs)
    plain, binned = MECHANISMS["randomized-response"], MECHANISMS["binned-response"]
    twins = [one for one in designs if one.protocol == "exchange" and plain in one.mechanisms]
    return [*designs, *(replace(one, mechanisms=(binned, binned)) for one in twins)]


def suiting(
    designs: Sequence[Design], protect: str, *, named: bool, by: str, learner: Learner
) -> list[Design]:
    """Without the mechanisms that were brought in unasked and do not go with the other options."""
    kept, refusals = [], []
    for design in designs:
        try:
            design.check(by=by, learner=learner)
            kept.append(design)
        except ColgameError as refusal:
            refusals.append(refusal)
    if refusals and (named or not any(covers(unit_of(one.mechanisms), protect) for one in kept)):
        raise refusals[0]
    for reason in dict.fromkeys(map(str, refusals)):
        progress.note(f"One mechanism is left out. {reason}")
    return kept


def for_people(
    designs: Sequence[Design], limit: float | None, *, by: str, learner: Learner
) -> list[Design]:
    """What the table of choices needs to show whole users protected, if ``designs`` do not."""
    if any(unit_of(one.mechanisms) == "user" for one in designs):
        return []
    epsilon = min(USUAL_EPSILON["user"], limit or math.inf)
    design = design_of(MECHANISMS["dp-als"], "exchange", as_grid([level_of(epsilon)]))
    try:
        design.check(by=by, learner=learner)
    except ColgameError:  # the table then says that it was not measured
        return []
    return [design]


def _reaching(defaults: Levels, limit: float) -> Levels:
    """The default levels, with the limit itself and enough stricter ones to have a game."""
    levels = as_grid([*defaults, level_of(limit)])
    if sum(level >= level_of(limit) for level in levels) >= _FEWEST_PLAYABLE:
        return levels
    stricter = [level_of(one) for one in (limit / 2, limit / 4) if one >= _LEAST_ADDED_EPSILON]
    return as_grid([*levels, *stricter])


def _meets(design: Design, limit: float) -> bool:
    """Whether each party has a level that guarantees ``limit`` or less."""
    return all(
        mechanism.unit != "none" and min(map(mechanism.epsilon, levels)) <= limit
        for mechanism, levels in zip(design.mechanisms, design.levels, strict=True)
    )


def _several(choice: object) -> list[object]:
    if isinstance(choice, str):
        return [name.strip() for name in choice.split(",")]
    return list(choice) if isinstance(choice, list | tuple) and choice else [choice]
