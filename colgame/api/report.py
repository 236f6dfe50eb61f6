"""The ``report`` and ``audience`` of every function that can write its result as a page."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypedDict, TypeVar

from colgame.common.display import Result
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.files import PathLike, check_output, write_result
from colgame.common.progress import note

AUDIENCES = ("own", "partner")

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", bound=Result)


class AudienceOptions(TypedDict, total=False):
    audience: Annotated[
        str,
        'Whom the page is for: "own", the first party, or "partner", whose page has none of your '
        'weights or costs, though every other output has; "own".',
    ]


class ReportOptions(AudienceOptions, total=False):
    report: Annotated[PathLike | None, "An .html file to write the result to, as a page."]


class ForcedReportOptions(ReportOptions, total=False):
    force: Annotated[bool, "Replace what ``report`` would overwrite, even if it is not a result."]


def read_audience(audience: str | None, page: object, flag: str) -> str:
    """``page`` is the value of the ``flag`` that asks for one."""
    if audience is not None and audience not in AUDIENCES:
        raise unknown_choice("--audience", audience, AUDIENCES)
    if audience is not None and page is None:
        raise ColgameError(
            f"--audience {audience} is about a page, and none is written. Add {flag}."
        )
    return audience or "own"


def reported(
    command: str,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Check ``report`` before the function's work, and write the page after it."""

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        parameters = inspect.signature(function).parameters
        positional = [name for name, one in parameters.items() if one.kind < one.VAR_POSITIONAL]

        @wraps(function)
        def with_report(*arguments: Any, **options: Any) -> Returned:
            path = options.pop("report", None)
            audience = read_audience(options.pop("audience", None), path, "--report FILE.html")
            force = bool((options.get if "force" in parameters else options.pop)("force", False))
            if path is None:
                return function(*arguments, **options)
            named = (options.get(name) for name in positional)
            sources = [one for one in (*arguments, *named) if one is not None]
            _check(path, (*sources, options.get("out"), options.get("item_map")), force=force)
            result = function(*arguments, **options)

            from colgame.api.command_line import command_line  # these load polars and matplotlib
            from colgame.report.page.any_result import page_of

            flags = {name: one for name, one in options.items() if name not in positional}
            line = command_line(sources, {**flags, "report": "report.html"}, command)
            page = page_of(result, audience, line).encode(errors="replace")
            write_result(path, page, force=force, flag="--report")
            note(written_for(audience, path))
            return result

        return with_report

    return decorate


def written_for(audience: str, path: PathLike) -> str:
    if audience == "own":
        return f"The full report is in {path}"
    return (
        f"The partner's page is {path}. Send that file alone: this output and the other files "
        "show your weights."
    )


def _check(path: PathLike, inputs: tuple[object, ...], *, force: bool) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ColgameError(f"--report: {path} is no name for a page. End it in .html.")
    check_output(path, inputs=inputs, flag="--report", force=force)
