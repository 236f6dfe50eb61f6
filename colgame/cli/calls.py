"""Calling a command's function and printing its result, and what a few commands add to that."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import colgame
from colgame.api.commands import Subcommand
from colgame.cli.output import print_json, print_result, progress_on_stderr
from colgame.common.errors import ColgameError
from colgame.common.findings import is_undermined
from colgame.common.flags import flag


@dataclass(frozen=True)
class Call:
    """A parsed command line. ``options`` are those for the function that were given."""

    command: Subcommand
    arguments: Sequence[str]
    options: dict[str, Any]
    as_json: bool
    verbose: bool


def call(command: Subcommand, arguments: Sequence[str], given: dict[str, Any]) -> None:
    as_json, verbose = (given.pop(name, False) for name in ("json", "verbose"))
    parsed = Call(command, arguments, given, as_json, verbose)
    _SPECIAL.get(command.name, _usual)(parsed)


def _result(call: Call, **changes: object) -> Any:
    function = getattr(colgame, call.command.function)
    with progress_on_stderr():
        return function(*call.arguments, **call.options | changes)


def _usual(call: Call, **changes: object) -> None:
    print_result(_result(call, **changes), as_json=call.as_json, verbose=call.verbose)


def _advise(text: str) -> None:
    click.echo(f"\n{text}", err=True)


def _need_out(call: Call, files: str) -> None:
    if "out" not in call.options:
        raise ColgameError(f"{flag('out')} is missing. Name {files}.")


def _plan(call: Call) -> None:
    from colgame.api.outputs import read_audience, written_for

    _usual(call)
    if out := call.options.get("out"):
        _advise(written_for(read_audience(call.options, "out"), Path(out) / "report.html"))
    else:
        detail = "" if call.verbose else f" or {flag('verbose')} for the detail"
        _advise(f"Add {flag('out', 'DIR')} for the report{detail}; finished work is reused.")


def _measure(call: Call) -> None:
    _usual(call)
    if out := call.options.get("out"):
        _advise(f"Wrote {out}. Next: colgame solve {out}")


def _vertical(call: Call) -> None:
    _usual(call)
    if out := call.options.get("out"):
        _advise(f"Wrote {out}. For other weights: colgame solve {out}")


def _solve(call: Call) -> None:
    """A plan is shown as a plan, though ``colgame.solve`` returns only its solution."""
    from colgame.api.solve import solved
    from colgame.planning.result import Plan

    with progress_on_stderr():
        result = solved(*call.arguments, **call.options)
    if isinstance(result, Plan) and call.as_json:
        whole = result.to_dict()
        choice = {key: whole[key] for key in ("recommended", "arrangements", "warnings")}
        print_json(result.featured.solution.to_dict() | choice)
    else:
        print_result(result, as_json=call.as_json, verbose=call.verbose)


def _plot(call: Call) -> None:
    if not call.as_json:
        _need_out(call, f"a .png, .svg, .pdf or .csv file, or add {flag('json')}")
    _usual(call)


def _coalitions(call: Call) -> None:
    """What is saved gets a picture beside it."""
    from colgame.common.files import check_output
    from colgame.curves.coalitions_file import file_in

    if (out := call.options.get("out")) is None:
        return _usual(call)
    if (picture := call.options.get("plot")) is None:
        picture = file_in(out).with_suffix(".png")
        inputs = *call.arguments, call.options.get("item_map")
        check_output(picture, inputs=inputs, force="force" in call.options)
    _usual(call, plot=picture)
    again = f"colgame coalitions {out} --privacy-weight 0.5"
    return _advise(f"Wrote {file_in(out)} and {picture}. For other weights: {again}")


def _pilot_send(call: Call) -> None:
    if sys.stdin and sys.stdin.isatty() and not call.options.keys() & {"yes", "dry_run"}:
        preview = _result(call, dry_run=True)
        if preview.is_new and not is_undermined(preview.findings):  # which stops it anyway
            click.echo(f"{preview}\n", err=True)
            click.confirm("Spend this, and write the file?", abort=True, err=True)
    _usual(call)


def _pilot_recommend(call: Call) -> None:
    _need_out(call, "a .csv or .parquet file for the lists")
    _usual(call)


def _cache(call: Call) -> None:
    from colgame.common.cache_folder import cache_folder, checkpoint_sizes, clear_checkpoints
    from colgame.report.numbers import byte_size

    sizes, clear = checkpoint_sizes(), "clear" in call.options
    if clear:
        clear_checkpoints()
    folder, count, size = str(cache_folder()), len(sizes), sum(sizes)
    if call.as_json:
        facts = {"folder": folder, "checkpoints": count, "bytes": size, "cleared": clear}
        click.echo(json.dumps({**facts, "warnings": []}))
    else:
        click.echo(f"{'Deleted ' * clear}{count:,} checkpoints ({byte_size(size)}) in {folder}")


_SPECIAL: dict[str, Callable[[Call], None]] = {
    "plan": _plan,
    "measure": _measure,
    "solve": _solve,
    "plot": _plot,
    "coalitions": _coalitions,
    "vertical": _vertical,
    "pilot send": _pilot_send,
    "pilot recommend": _pilot_recommend,
    "cache": _cache,
}
