"""From the options of ``coalitions`` to work that is checked and ready to start.

This loads Numba, which ``coalitions`` does without for a saved result.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from colgame.api.feedback import (
    checked_early,
    feedback_of,
    procedure_for,
    usual_mechanism,
    usual_protocol,
)
from colgame.api.options import (
    CoalitionLevelOptions,
    CoalitionOptions,
    CoalitionOutputOptions,
    PartyOptions,
    ProcedureOptions,
    SharingOptions,
    StudyOptions,
)
from colgame.api.public import outside, refuse
from colgame.api.sources import listed, read_all
from colgame.api.tables import multitask_study
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.guarantee import Guarantee
from colgame.data.options import MeetingOptions
from colgame.data.parties import form_parties
from colgame.game.options import ProtectionOptions, RiskOptions, WeightOptions
from colgame.privacy.levels import as_grid, asked_levels
from colgame.privacy.mechanisms import choose_mechanism, suited_pairs
from colgame.simulation.coalitions.ratings import Sharing, measure_coalitions
from colgame.simulation.coalitions.tables import TABLE_LEARNERS, measure_table_coalitions
from colgame.simulation.designs import design_of
from colgame.simulation.simulator import Procedure

_FOR_ANY_DATA = (
    WeightOptions,
    ProtectionOptions,
    SharingOptions,
    CoalitionLevelOptions,
    CoalitionOutputOptions,
)


@dataclass(frozen=True)
class CoalitionJob:
    """``guarantee`` is that of the level at which coalitions are compared.

    Attributes:
        measure_alternative: Exchange with randomized response, where only an epsilon was given.
            The default arrangement often loses where this one gains.
    """

    parties: tuple[str, ...]
    guarantee: Guarantee
    measure: Callable[[], CoalitionErrors]
    measure_alternative: Callable[[], CoalitionErrors] | None = None


def prepare(
    sources: Sequence[Any], level: float, options: CoalitionOptions, *, has_epsilon: bool
) -> CoalitionJob:
    has_epsilon |= "epsilons" in options
    learner = options.get("learner")
    if isinstance(learner, str) and learner in TABLE_LEARNERS:
        usual = "bounded-dp" if has_epsilon else "suppression"
        sharing = _sharing(level, options, "ratings", usual, has_epsilon=has_epsilon)
        return _table_job(listed(sources), sharing, learner, options)
    return _ratings_job(listed(sources), level, options, has_epsilon=has_epsilon)


def _sharing(
    level: float, options: CoalitionOptions, feedback: str, usual: str, *, has_epsilon: bool
) -> Sharing:
    mechanism = options.get("mechanism", usual)
    if mechanism == "suppression" and has_epsilon:
        raise ColgameError(
            f"Suppression has no epsilon. Give {flag('level')} or {flag('levels')}, the share "
            "withheld."
        )
    chosen = choose_mechanism(mechanism)
    [(chosen, _)] = suited_pairs([(chosen, chosen)], feedback, options.get("shared_items"))
    design = design_of(chosen, options.get("protocol", usual_protocol(feedback)), (level,))
    levels = asked_levels(options.get("levels"), options.get("epsilons")) or ()
    return Sharing(chosen, design.protocol, level, levels)


def _ratings_job(
    sources: Sequence[Any], level: float, options: CoalitionOptions, *, has_epsilon: bool
) -> CoalitionJob:
    groups = *_FOR_ANY_DATA, RiskOptions, PartyOptions, ProcedureOptions, MeetingOptions
    refuse(
        outside(options, *groups),
        "is for a table of features, not for ratings. Leave it out, or give "
        f"{flag('learner', '|'.join(TABLE_LEARNERS))}.",
    )
    if len(sources) > 1 and "party_column" in options:
        refuse(["party_column"], "is for one file that holds all parties. Leave it out.")
    division = filled(options, PartyOptions)

    @checked_early
    def checked(feedback: str) -> tuple[Sharing, Procedure]:
        procedure = procedure_for(feedback, pick(options, ProcedureOptions))
        usual = usual_mechanism(feedback, procedure.learner, has_epsilon=has_epsilon)
        sharing = _sharing(level, options, feedback, usual, has_epsilon=has_epsilon)
        design = design_of(sharing.mechanism, sharing.protocol, as_grid((level, *sharing.levels)))
        design.check(by=division["by"], learner=procedure.learner)
        return sharing, procedure

    data = read_all(sources, pick(options, MeetingOptions))
    sharing, procedure = checked(feedback_of(data))
    if len(data) == 1 and data[0].parties is None and "split" not in options:
        raise ColgameError(
            f"{data[0].name}: who are the parties? Give a file for each, name their column with "
            f"{flag('party_column')}, or deal the file out with a {flag('split')} such as 1:2:4:8."
        )
    parties = form_parties(data, **division)
    measure = partial(measure_coalitions, parties, sharing, procedure)
    guarantee = sharing.mechanism.guarantee_at(sharing.level, parties.scale)
    is_open = has_epsilon and level > 0 and not options.keys() & {"mechanism", "protocol"}
    if is_open and feedback_of(data) == "ratings":
        other = Sharing(choose_mechanism("randomized-response"), "exchange", level, ())
        with suppress(ColgameError):  # it does not suit every learner and division
            design = design_of(other.mechanism, other.protocol, (level,))
            design.check(by=division["by"], learner=procedure.learner)
            alternative = partial(measure_coalitions, parties, other, procedure)
            return CoalitionJob(parties.names, guarantee, measure, alternative)
    return CoalitionJob(parties.names, guarantee, measure)


def _table_job(
    sources: Sequence[Any], sharing: Sharing, learner: str, options: CoalitionOptions
) -> CoalitionJob:
    others = options.keys() - {"learner", "party_column"}
    chosen = flag("learner", learner)
    refuse(
        outside(others, *_FOR_ANY_DATA, StudyOptions), f"does not apply to {chosen}. Leave it out."
    )
    if (sharing.mechanism.name, sharing.protocol) != ("suppression", "joint"):
        raise ColgameError(
            f"{chosen} trains jointly under suppression, not by {sharing.protocol} under "
            f"{sharing.mechanism.name}. Give {flag('level')} or {flag('levels')}, and no "
            "mechanism, protocol or epsilon."
        )
    if len(sources) != 1 or "party_column" not in options:
        raise ColgameError(
            f"{chosen} takes one table with all parties' rows. Give that, and name the column that "
            f"says whose row it is with {flag('party_column')}."
        )
    column = str(options["party_column"])
    study = multitask_study(sources[0], column, pick(options, StudyOptions))
    measure = partial(measure_table_coalitions, study, learner, sharing.level, sharing.levels)
    return CoalitionJob(study.parties.names, Guarantee(), measure)
