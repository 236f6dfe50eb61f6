"""From the options of ``coalitions`` to work that is checked and ready to start."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.options import Numbers, whole_number
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.guarantee import Guarantee
from colgame.data.parties import form_parties
from colgame.data.read_ratings import READER_OPTIONS
from colgame.federated.multitask.methods import LANDMARKS
from colgame.federated.multitask.parties import read_parties
from colgame.privacy.levels import as_grid, asked_levels
from colgame.simulation.coalitions.ratings import Sharing, measure_coalitions
from colgame.simulation.coalitions.tables import TABLE_LEARNERS, measure_table_coalitions
from colgame.simulation.designs import Design, design_of
from colgame.simulation.inputs import RUN_OPTIONS, listed, read_all, sort_options
from colgame.simulation.mechanisms import choose_mechanism
from colgame.simulation.simulator import read_run

_PARTY_OPTIONS = frozenset(form_parties.__kwdefaults__ or ())
_TABLE_OPTIONS = frozenset({"party_column", "landmarks", *(read_parties.__kwdefaults__ or ())})
_RATING_OPTIONS = READER_OPTIONS | RUN_OPTIONS | _PARTY_OPTIONS


@dataclass(frozen=True)
class Job:
    """``guarantee`` is that of the level at which coalitions are compared."""

    parties: tuple[str, ...]
    guarantee: Guarantee
    measure: Callable[[], CoalitionErrors]


def prepare(
    sources: Sequence[Any],
    level: float,
    *,
    has_epsilon: bool,
    mechanism: object = None,
    protocol: str = "joint",
    levels: Numbers | None = None,
    epsilons: Numbers | None = None,
    **options: Any,
) -> Job:
    [options] = sort_options(options, _RATING_OPTIONS | _TABLE_OPTIONS)
    has_epsilon |= epsilons is not None
    if mechanism is None:
        mechanism = "bounded-dp" if has_epsilon else "suppression"
    if mechanism == "suppression" and has_epsilon:
        raise ColgameError(
            "Suppression has no epsilon. Give --level or --levels, the share withheld."
        )
    design = design_of(choose_mechanism(mechanism), protocol, (level,))
    sharing = Sharing(design.mechanism, protocol, level, asked_levels(levels, epsilons) or ())
    learner = options.get("learner")
    if isinstance(learner, str) and learner in TABLE_LEARNERS:
        return _table_job(listed(sources), sharing, **options)
    return _ratings_job(listed(sources), sharing, **options)


def _ratings_job(sources: Sequence[Any], sharing: Sharing, **options: Any) -> Job:
    for name in sorted(options.keys() - _RATING_OPTIONS):
        raise ColgameError(
            f"{_flag(name)} is for a table of features, not for ratings. Leave it out, or give "
            f"--learner {'|'.join(TABLE_LEARNERS)}."
        )
    reading, running, forming = sort_options(options, READER_OPTIONS, RUN_OPTIONS, _PARTY_OPTIONS)
    if len(sources) > 1 and "party_column" in reading:
        raise ColgameError("--party-column is for one file that holds all parties. Leave it out.")
    run = read_run(**running)
    design = Design(sharing.mechanism, sharing.protocol, as_grid((sharing.level, *sharing.levels)))
    design.check(by=forming.get("by", "users"), learner=run.learner)
    data = read_all(sources, reading)
    if len(data) == 1 and data[0].parties is None and "split" not in forming:
        raise ColgameError(
            f"{data[0].name}: who are the parties? Give a file for each, name their column with "
            "--party-column, or deal the file out with a --split such as 1:2:4:8."
        )
    parties = form_parties(data, **forming)
    measure = partial(measure_coalitions, parties, sharing, run)
    return Job(parties.names, sharing.guarantee(sharing.level, parties.scale), measure)


def _table_job(
    sources: Sequence[Any],
    sharing: Sharing,
    *,
    learner: str,
    landmarks: int = LANDMARKS,
    repeats: int = 5,
    seed: int = 0,
    cache: bool = True,
    **reading: Any,
) -> Job:
    for name in sorted(reading.keys() - _TABLE_OPTIONS):
        raise ColgameError(f"{_flag(name)} does not apply to --learner {learner}. Leave it out.")
    if (sharing.mechanism.name, sharing.protocol) != ("suppression", "joint"):
        raise ColgameError(
            f"--learner {learner} trains jointly under suppression, not by {sharing.protocol} "
            f"under {sharing.mechanism.name}. Give --level or --levels, and no mechanism, "
            "protocol or epsilon."
        )
    if len(sources) != 1 or "party_column" not in reading:
        raise ColgameError(
            f"--learner {learner} takes one table with all parties' rows. Give that, and name "
            "the column that says whose row it is with --party-column."
        )
    run = {
        "landmarks": whole_number("--landmarks", landmarks, least=2, most=2000),
        "repeats": whole_number("--repeats", repeats),
        "seed": whole_number("--seed", seed, least=0),
    }
    parties = read_parties(sources[0], **reading)
    measure = partial(
        measure_table_coalitions,
        parties,
        sharing.level,
        sharing.levels,
        learner=learner,
        cache=cache,
        **run,
    )
    return Job(parties.names, Guarantee(), measure)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
