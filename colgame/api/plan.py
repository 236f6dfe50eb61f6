"""``colgame.plan``."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from colgame.api.feedback import checked_early, feedback_of, holdout_for, procedure_for
from colgame.api.options import PartnerOptions, PartyOptions, PlanOptions, ProcedureOptions
from colgame.api.outputs import command_line, read_audience
from colgame.api.public import public
from colgame.api.sources import listed, read_all
from colgame.common.options import filled, pick
from colgame.data.options import MeetingOptions
from colgame.data.synthetic import synthetic_events, synthetic_ratings
from colgame.game.options import SolveOptions, TermsOptions
from colgame.game.terms import read_terms
from colgame.planning.candidates import (
    choose_designs,
    choose_mechanisms,
    for_people,
    suiting,
    with_bins,
)
from colgame.planning.plan import Question, make_plan
from colgame.planning.result import Plan
from colgame.planning.statements import preface
from colgame.privacy.mechanisms import choose_pair, suited_pairs, unit_of
from colgame.simulation.unseen.partner import Partner, read_partners


@public
def plan(*ratings: Any, **options: Unpack[PlanOptions]) -> Plan:
    """Should two parties collaborate, how, at which privacy levels, and how sure is that?

    Args:
        ratings: One data set to split, or one for each party: whatever ``read_ratings`` takes.
            With none, a synthetic example: of a shop, if ``feedback`` is "events".

    >>> result = plan(mechanism="randomized-response", max_epsilon=5, repeats=2, tune=False)
    >>> [one.curves.protocol for one in result.arrangements], result.max_epsilon
    (['joint', 'exchange'], 5.0)
    """
    sources, data = listed(ratings), None
    command = command_line("plan", sources, options)
    audience, settings = read_audience(options, "out"), filled(options, PlanOptions)
    out, force = settings["out"], settings["force"]
    if (card := options.get("partner")) is not None:
        from colgame.api.pilot_card import with_card

        reading = pick(options, MeetingOptions)
        data, figures = with_card(sources, card, reading, by=settings["by"])
        options = pick({**figures, **options}, PlanOptions)
    partners = read_partners(**pick(options, PartnerOptions))
    checked = checked_early(partial(_question, options, partners))
    if out is not None:
        from colgame.report.folder import check_plan_folder, write_plan  # loads matplotlib

        inputs = *sources, card, options.get("item_map")
        check_plan_folder(out, unseen=bool(partners), force=force, inputs=inputs)
    is_shop = options.get("feedback") == "events" and "min_rating" not in options
    data = data or read_all(
        sources or [synthetic_events() if is_shop else synthetic_ratings()],
        pick(options, MeetingOptions),
    )
    question = checked(feedback_of(data))
    holdout, procedure = holdout_for(data, question.procedure, options, rounds=2)
    question = replace(question, holdout=holdout, procedure=procedure)
    sizes = [partner.size for partner in question.partners]
    in_halves = len(data) == 1 and data[0].parties is None and not sizes and "split" not in options
    result = make_plan(
        data,
        question,
        preface=preface(sources, data[0], in_halves=in_halves, sizes=sizes),
        command=command,
    )
    if out is not None:
        write_plan(result, out, force=force, audience=audience)
    return result


def _question(options: PlanOptions, partners: Sequence[Partner], feedback: str) -> Question:
    procedure = procedure_for(feedback, pick(options, ProcedureOptions))
    pairs, protect = choose_mechanisms(options.get("mechanism"), options.get("protect"), feedback)
    is_log = feedback == "events"
    levels, epsilons = options.get("levels"), options.get("epsilons")
    game = pick(options, SolveOptions)
    if is_log and protect != "none":  # so that the paper's game is played within it too
        game["protect"] = protect
    terms = read_terms(**pick(game, TermsOptions))
    by, named = filled(options, PartyOptions)["by"], "mechanism" in options
    is_open = not (named or is_log)
    if is_open and terms.max_risk is not None:  # records break most limits at any level
        pairs = list(dict.fromkeys([*pairs, choose_pair("dp-als")]))
    parsed = {name: getattr(terms, name) for name in pick(game, TermsOptions)}
    designs = choose_designs(
        suited_pairs(pairs, feedback, options.get("shared_items")),
        protocol=options.get("protocol", "exchange" if is_log else None),
        levels=levels,
        epsilons=epsilons,
        max_epsilon=terms.max_epsilon,
    )
    if not named:
        designs = with_bins(designs, protect, terms.max_epsilon)
    # A learner of events that cannot use a guarantee is still measured, though not recommended.
    needed = options.get("protect") or "none" if is_log else protect
    designs = suiting(designs, needed, named=named, by=by, learner=procedure.learner)
    if is_log and not named and protect != "none":  # what cannot be advised is not worth its fits
        designs = [one for one in designs if unit_of(one.mechanisms) != "none"] or designs
    extra = for_people(designs, terms.max_epsilon, by=by, learner=procedure.learner)
    return Question(
        designs=designs,
        extra_designs=extra if is_open else (),
        procedure=procedure,
        game_options=pick({**game, **parsed, "seed": procedure.seed}, SolveOptions),
        partners=partners,
        split=options.get("split"),
        by=by,
    )
