"""Which arrangements a plan measures."""

from collections.abc import Sequence
from dataclasses import replace

from colgame.common import progress
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.options import Numbers
from colgame.curves.guarantee import UNITS, covers, epsilon_of, level_of
from colgame.privacy.levels import as_grid, asked_levels
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.recsys.learner import Learner
from colgame.simulation.designs import PROTOCOLS, Design, design_of
from colgame.simulation.mechanisms import MECHANISMS, choose_mechanism

_FEWEST_PLAYABLE = 3
_LEAST_ADDED_EPSILON = 0.05
_LOOSEST_EPSILON = 10.0


def choose_mechanisms(mechanism: object, protect: str | None) -> tuple[list[Mechanism], str]:
    """The mechanisms to measure, and what the recommended one must protect."""
    if protect is not None and protect not in UNITS:
        raise unknown_choice("--protect", protect, UNITS)
    if mechanism is None:
        protect = protect or "value"
        needs_training = covers(protect, "rating")
        wanted: Sequence[object] = [
            one
            for one in MECHANISMS.values()
            if isinstance(one, ValueMechanism) or (needs_training and covers(one.unit, protect))
        ]
    else:
        wanted = _several(mechanism)
    chosen = list(dict.fromkeys(map(choose_mechanism, wanted)))
    names = [one.name for one in chosen]
    if len(set(names)) < len(names):
        raise ColgameError(f"mechanism: some of {names} share a name. Give each its own `name`.")
    if protect is None:
        return chosen, "value" if any(covers(one.unit, "value") for one in chosen) else "none"
    if not any(covers(one.unit, protect) for one in chosen):
        able = ", ".join(name for name, one in MECHANISMS.items() if covers(one.unit, protect))
        raise ColgameError(
            f"--protect {protect}: none of the given mechanisms does that. Leave --mechanism "
            f"out, or choose from {able}."
        )
    return chosen, protect


def choose_designs(
    mechanisms: Sequence[Mechanism],
    *,
    protocol: str | Sequence[str] | None,
    levels: Numbers | None,
    epsilons: Numbers | None,
    max_epsilon: float | None,
) -> list[Design]:
    asked = asked_levels(levels, epsilons)
    protocols = PROTOCOLS if protocol is None else dict.fromkeys(map(str, _several(protocol)))
    designs = []
    for mechanism in mechanisms:
        has_epsilon = mechanism.unit != "none"
        own_levels = asked if has_epsilon or epsilons is None else None
        for name in protocols:
            design = design_of(mechanism, name, own_levels)
            if has_epsilon and asked is None and max_epsilon is not None:
                design = _reaching(design, max_epsilon)
            designs.append(design)
    if max_epsilon is not None and not any(
        one.mechanism.unit != "none" and epsilon_of(one.levels[-1]) <= max_epsilon
        for one in designs
    ):
        raise ColgameError(
            f"--max-epsilon {max_epsilon:g}: no level that would be measured guarantees that. "
            "Use a mechanism with a guarantee, and leave out --levels and --epsilons or add one "
            "within the limit."
        )
    return designs


def implied_limit(protect: str | None, asked: tuple[float, ...] | None) -> float | None:
    """The limit on epsilon that ``--protect`` brings, since level 0 would protect nothing."""
    if protect in (None, "none"):
        return None
    return epsilon_of(asked[1]) if asked and len(asked) > 1 else _LOOSEST_EPSILON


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
    if refusals and (named or not any(covers(one.mechanism.unit, protect) for one in kept)):
        raise refusals[0]
    for reason in dict.fromkeys(map(str, refusals)):
        progress.note(f"One mechanism is left out. {reason}")
    return kept


def _reaching(design: Design, limit: float) -> Design:
    """The default levels, with the limit itself and enough stricter ones to have a game."""
    levels = as_grid([*design.levels, level_of(limit)])
    if sum(level >= level_of(limit) for level in levels) < _FEWEST_PLAYABLE:
        stricter = [level_of(one) for one in (limit / 2, limit / 4) if one >= _LEAST_ADDED_EPSILON]
        levels = as_grid([*levels, *stricter])
    return replace(design, levels=levels)


def _several(choice: object) -> list[object]:
    if isinstance(choice, str):
        return [name.strip() for name in choice.split(",")]
    return list(choice) if isinstance(choice, list | tuple) and choice else [choice]
