"""``colgame.plan``."""

from collections.abc import Sequence
from typing import Annotated, Any, Unpack

from colgame.api.command_line import command_line
from colgame.api.keywords import typed_options
from colgame.api.measure import MeasureOptions
from colgame.api.options import PartnerOptions, PartyOptions, ProcedureOptions, ReaderOptions
from colgame.api.sources import listed, read_all
from colgame.common.files import PathLike
from colgame.common.options import pick
from colgame.data.synthetic import synthetic_ratings
from colgame.game.options import GameOptions, SolveOptions, TermsOptions
from colgame.game.terms import read_terms
from colgame.planning.candidates import choose_designs, choose_mechanisms, implied_limit, suiting
from colgame.planning.plan import Question, make_plan
from colgame.planning.result import Plan
from colgame.planning.statements import preface
from colgame.privacy.levels import asked_by_party
from colgame.simulation.simulator import read_procedure
from colgame.simulation.unseen.partner import read_partners


class PlanOptions(GameOptions, MeasureOptions, total=False):
    protect: Annotated[
        str | None,
        'What the recommended mechanism must be able to protect: "none", "value", "rating" or '
        '"user". Giving it also makes a guarantee compulsory; "value".',
    ]
    mechanism: Annotated[
        object,
        "One or several to compare, each a name, your own object, or a pair with one for each "
        "party; suppression, bounded DP, randomized response and whatever ``protect`` needs.",
    ]
    protocol: Annotated[str | Sequence[str] | None, '"joint" or "exchange"; both.']


@typed_options
def plan(
    *ratings: Any, out: PathLike | None = None, force: bool = False, **options: Unpack[PlanOptions]
) -> Plan:
    """Should two parties collaborate, how, at which privacy levels, and how sure is that?

    Args:
        ratings: One data set to split, or one for each party: whatever ``read_ratings`` takes.
            With none, a synthetic example.
        out: A folder for ``report.html``, ``plan.json``, the curves and the plots.
        force: Replace what ``out`` would overwrite, even if colgame did not write it.

    >>> result = plan(mechanism="randomized-response", max_epsilon=5, repeats=2, tune=False)
    >>> [one.curves.protocol for one in result.arrangements], result.max_epsilon
    (['joint', 'exchange'], 5.0)
    """
    sources, question = listed(ratings), _question(options)
    if out is not None:
        from colgame.report.folder import check_plan_folder, write_plan  # loads matplotlib

        check_plan_folder(out, unseen=bool(question.partners), force=force, inputs=sources)
    data = read_all(sources or [synthetic_ratings()], pick(options, ReaderOptions))
    sizes = [partner.size for partner in question.partners]
    in_halves = len(data) == 1 and data[0].parties is None and not sizes and "split" not in options
    result = make_plan(
        data,
        question,
        preface=preface(sources, data[0].name, in_halves=in_halves, sizes=sizes),
        command=command_line(sources, options),
    )
    if out is not None:
        write_plan(result, out, force=force)
    return result


def _question(options: PlanOptions) -> Question:
    """Every option is checked here, before the data is read."""
    levels, epsilons = options.get("levels"), options.get("epsilons")
    game, implied = pick(options, SolveOptions), None
    if "max_epsilon" not in game:
        implied = implied_limit(options.get("protect"), asked_by_party(levels, epsilons))
    if implied is not None:
        game["max_epsilon"] = implied
    terms = read_terms(**pick(game, TermsOptions))
    parsed = {name: getattr(terms, name) for name in pick(game, TermsOptions)}
    procedure = read_procedure(**pick(options, ProcedureOptions))
    partners = read_partners(**pick(options, PartnerOptions))
    pairs, protect = choose_mechanisms(options.get("mechanism"), options.get("protect"))
    designs = choose_designs(
        pairs,
        protocol=options.get("protocol"),
        levels=levels,
        epsilons=epsilons,
        max_epsilon=terms.max_epsilon,
    )
    by, named = options.get("by", "users"), "mechanism" in options
    return Question(
        designs=suiting(designs, protect, named=named, by=by, learner=procedure.learner),
        protect=protect,
        implied_limit=implied,
        procedure=procedure,
        game_options=pick({**game, **parsed, "seed": procedure.seed}, SolveOptions),
        partners=partners,
        **pick(options, PartyOptions),
    )
