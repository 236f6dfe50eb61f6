"""From the options of ``coalitions`` to work that is checked and ready to start."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from colgame.common.errors import ColgameError
from colgame.common.options import Numbers
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.guarantee import Guarantee
from colgame.data.parties import form_parties
from colgame.data.read_ratings import READER_OPTIONS
from colgame.measurement.coalitions import Sharing, measure_coalitions
from colgame.measurement.designs import design_of
from colgame.measurement.inputs import RUN_OPTIONS, listed, read_all, sort_options
from colgame.measurement.laboratory import read_run
from colgame.measurement.mechanisms import asked_levels, choose_mechanism

_PARTY_OPTIONS = frozenset(form_parties.__kwdefaults__ or ())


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
    reading, running, forming = sort_options(options, READER_OPTIONS, RUN_OPTIONS, _PARTY_OPTIONS)
    has_epsilon |= epsilons is not None
    if mechanism is None:
        mechanism = "bounded-dp" if has_epsilon else "suppression"
    if mechanism == "suppression" and has_epsilon:
        raise ColgameError(
            "Suppression has no epsilon. Give --level or --levels, the share withheld."
        )
    design = design_of(choose_mechanism(mechanism), protocol, (level,))
    sharing = Sharing(design.mechanism, protocol, level, asked_levels(levels, epsilons) or ())
    run, data = read_run(**running), read_all(listed(sources), reading)
    if len(data) == 1 and data[0].parties is None and "split" not in forming:
        raise ColgameError(
            f"{data[0].name}: who are the parties? Give a file for each, name their column with "
            "--party-column, or deal the file out with a --split such as 1:2:4:8."
        )
    if len(data) > 1 and "party_column" in reading:
        raise ColgameError("--party-column is for one file that holds all parties. Leave it out.")
    parties = form_parties(data, **forming)
    measure = partial(measure_coalitions, parties, sharing, run)
    return Job(parties.names, sharing.guarantee(level, parties.scale), measure)
