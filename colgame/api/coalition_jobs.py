"""From the options of ``coalitions`` to work that is checked and ready to start.

This loads Numba, which ``coalitions`` does without for a saved result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from colgame.api.feedback import (
    checked_early,
    feedback_of,
    holdout_for,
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
from colgame.common.errors import ColgameError, WrongFeedback
from colgame.common.flags import flag
from colgame.common.options import filled, pick
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.guarantee import Guarantee, level_of
from colgame.data.options import MeetingOptions
from colgame.data.parties import form_parties
from colgame.game.limits import limits_for
from colgame.game.options import ProtectionOptions, RiskOptions, WeightOptions
from colgame.game.terms import read_terms
from colgame.privacy.levels import as_grid, asked_levels
from colgame.privacy.mechanisms import choose_mechanism, suited_pairs
from colgame.privacy.summed import Summed
from colgame.recsys.learner import Learner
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
    """``guarantee`` is that of the level at which coalitions are compared."""

    parties: tuple[str, ...]
    guarantee: Guarantee
    measure: Callable[[], CoalitionErrors]


def prepare(sources: Sequence[Any], level: float | None, options: CoalitionOptions) -> CoalitionJob:
    learner = options.get("learner")
    if isinstance(learner, str) and learner in TABLE_LEARNERS:
        if options.get("pooling") == "summed":
            raise WrongFeedback(flag("pooling", "summed"), "features")
        usual = "bounded-dp" if _has_epsilon(options) else "suppression", "joint"
        return _table_job(
            listed(sources), _sharing(level, options, "ratings", *usual), learner, options
        )
    return _ratings_job(listed(sources), level, options)


def _has_epsilon(options: CoalitionOptions) -> bool:
    return "epsilon" in options or "epsilons" in options


def _usual(feedback: str, learner: Learner, options: CoalitionOptions) -> tuple[str, str]:
    """The mechanism and protocol. They carry a guarantee, unless the options ask for none."""
    is_bare = options.get("protect") == "none" or "level" in options or "levels" in options
    is_guaranteed = _has_epsilon(options) or not is_bare
    if feedback == "events" or "mechanism" in options or not is_guaranteed:
        has_epsilon = _has_epsilon(options)
        return usual_mechanism(feedback, learner, has_epsilon=has_epsilon), usual_protocol(feedback)
    needs_training = options.get("protect") in ("rating", "user")
    return "dp-als" if needs_training else "randomized-response", "exchange"


def _sharing(
    level: float | None, options: CoalitionOptions, feedback: str, mechanism: str, protocol: str
) -> Sharing:
    chosen = choose_mechanism(options.get("mechanism", mechanism))
    if chosen.name == "suppression" and _has_epsilon(options):
        raise ColgameError(
            f"Suppression has no epsilon. Give {flag('level')} or {flag('levels')}, the share "
            "withheld."
        )
    [(chosen, _)] = suited_pairs([(chosen, chosen)], feedback, options.get("shared_items"))
    if level is None:
        limits = limits_for(feedback, read_terms(**pick(options, ProtectionOptions)))
        level = 0.0 if chosen.unit == "none" else level_of(limits.epsilon_for(chosen.unit))
    design = design_of(chosen, options.get("protocol", protocol), (level,))
    levels = asked_levels(options.get("levels"), options.get("epsilons")) or ()
    sharing = Sharing(chosen, design.protocol, level, levels)
    if options.get("pooling") != "summed":
        return sharing
    _check_summed(sharing, feedback)
    return replace(sharing, summed=Summed(options.get("shared_items")))


def _check_summed(sharing: Sharing, feedback: str) -> None:
    summed = flag("pooling", "summed")
    if feedback != "events":
        raise WrongFeedback(summed, feedback)
    if (sharing.mechanism.name, sharing.protocol) != (Summed.name, "exchange"):
        raise ColgameError(
            f"{summed} adds up releases of {Summed.name} under exchange, not of "
            f"{sharing.mechanism.name} under {sharing.protocol}. Give "
            f"{flag('mechanism', Summed.name)} and {flag('protocol', 'exchange')}."
        )
    if sharing.levels or not sharing.level:
        raise ColgameError(
            f"{summed} shares out the noise of one epsilon for all members. Give one, as in "
            f"{flag('epsilon', 10)}, and no {flag('levels')} or {flag('epsilons')}."
        )


def _ratings_job(
    sources: Sequence[Any], level: float | None, options: CoalitionOptions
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
        sharing = _sharing(level, options, feedback, *_usual(feedback, procedure.learner, options))
        grid = as_grid((sharing.level, *sharing.levels))
        design = design_of(sharing.mechanism, sharing.protocol, grid)
        design.check(by=division["by"], learner=procedure.learner)
        return sharing, procedure

    data = read_all(sources, pick(options, MeetingOptions))
    sharing, procedure = checked(feedback_of(data))
    if len(data) == 1 and data[0].parties is None and "split" not in options:
        raise ColgameError(
            f"{data[0].name}: who are the parties? Give a file for each, name their column with "
            f"{flag('party_column')}, or deal the file out with a {flag('split')} such as 1:2:4:8."
        )
    holdout, procedure = holdout_for(data, procedure, options)
    parties = form_parties(data, split=division["split"], by=division["by"], holdout=holdout)
    measure = partial(measure_coalitions, parties, sharing, procedure)
    guarantee = sharing.mechanism.guarantee_at(sharing.level, parties.scale)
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
