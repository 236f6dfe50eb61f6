"""``colgame solve``."""

from typing import TYPE_CHECKING, Any

import click

from colgame.cli.game_options import game_options, risk_options
from colgame.cli.output import (
    force_option,
    given,
    json_option,
    print_result,
    progress_on_stderr,
    report_options,
    seed_option,
    verbose_option,
)
from colgame.cli.reader_options import encoding_option
from colgame.common.files import check_output, write_result

if TYPE_CHECKING:
    from colgame.game.solution import Solution
    from colgame.planning.result import Plan


@click.command("solve")
@click.argument("source", metavar="CURVES")
@game_options
@risk_options
@click.option("--nfg", metavar="FILE", help="Also write the game in Gambit's .nfg format.")
@report_options
@force_option
@encoding_option
@seed_option
@verbose_option
@json_option
def command(
    source: str, nfg: str | None, force: bool, verbose: bool, as_json: bool, **options: Any
) -> None:
    """Find the deals, contract and Price of Privacy in measured curves.

    CURVES is a file that `colgame measure` wrote, a folder that `colgame plan` wrote, or a CSV
    with the columns level_1, level_2, gain_1 and gain_2. Nothing is trained again. Where an
    option takes two values, one value serves both parties.
    """
    from colgame.api.solve import solved
    from colgame.planning.result import Plan

    if nfg is not None:
        check_output(nfg, inputs=(source, options["report"]), flag="--nfg", force=force)
    with progress_on_stderr():
        result = solved(source, force=force, **given(options))
    if isinstance(result, Plan):
        _export(result.featured.solution, nfg, force=force)
        _print_plan(result, as_json=as_json, verbose=verbose)
    else:
        _export(result, nfg, force=force)
        print_result(result, as_json=as_json)


def _export(solution: "Solution", path: str | None, *, force: bool) -> None:
    from colgame.curves.gains import gains_of
    from colgame.game.mixed import normal_form
    from colgame.game.normal_form.nfg import nfg_text
    from colgame.game.payoffs import game_of

    if path is not None:
        game = game_of(gains_of(solution.curves), solution.terms)
        text = nfg_text(normal_form(game, solution.curves.parties, game.allowed))
        write_result(path, text, force=force, flag="--nfg")
        click.echo(f"Wrote the game to {path}.", err=True)


def _print_plan(plan: "Plan", *, as_json: bool, verbose: bool) -> None:
    from colgame.common.stored import to_json

    if not as_json:
        print_result(plan, as_json=False, verbose=verbose)
        return
    whole = plan.to_dict()
    choice = {key: whole[key] for key in ("recommended", "arrangements", "warnings")}
    click.echo(to_json({**plan.featured.solution.to_dict(), **choice}), nl=False)
