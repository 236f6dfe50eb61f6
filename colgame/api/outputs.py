"""The page and the picture that a function writes on request, and the command that repeats it."""

import inspect
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from colgame.api.commands import COMMANDS
from colgame.api.options import AudienceOptions, PictureOptions
from colgame.common.display import Result
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.files import PathLike, check_output, write_result
from colgame.common.flags import flag, spelled
from colgame.common.options import declared, filled
from colgame.common.progress import note

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", bound=Result)

_NOT_REPEATED = ("jobs", "scheduler", "cache", "out", "force", "audience", "plot", "nfg", "report")
_RATIOS = ("split", "scale")
_INNER = {":": ",", ",": ":"}


def reported(
    command: str,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Check ``report`` and ``plot`` before the function's work, and write them after it."""

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        @wraps(function)
        def with_outputs(*arguments: Any, **given: Any) -> Returned:
            call = inspect.signature(function).bind(*arguments, **given)
            sources = [one for one in call.args if one is not None]
            asked = filled(given, PictureOptions)
            page, picture, force = asked["report"], asked["plot"], asked["force"]
            audience = read_audience(given, "report")
            others = (*sources, given.get("out"), given.get("item_map"))
            if page is not None:
                _check_page(page, others, force=force)
            if picture is not None:
                _check_picture(picture, others)
            result = function(*arguments, **given)
            if page is not None:
                from colgame.report.page.any_result import page_of  # loads matplotlib

                line = f"{command_line(command, sources, call.kwargs)} --report report.html"
                text = page_of(result, audience, line).encode(errors="replace")
                write_result(page, text, force=force, flag=flag("report"))
                note(written_for(audience, page))
            if picture is not None:
                from colgame.report.canvas import save_figure

                save_figure(import_module(f"colgame.report.{result.kind}").figure(result), picture)
            return result

        return with_outputs

    return decorate


def read_audience(options: Mapping[str, object], page_option: str) -> str:
    """Whom the page is for. ``page_option`` is the option that asks for a page."""
    audience = filled(options, AudienceOptions)["audience"]
    if audience not in (known := declared(AudienceOptions)["audience"].choices):
        raise unknown_choice(flag("audience"), audience, known)
    if options.get("audience") is not None and options.get(page_option) is None:
        raise ColgameError(
            f"{flag('audience', audience)} is about a page, and none is written. Add "
            f"{flag(page_option, 'DIR' if page_option == 'out' else 'FILE.html')}."
        )
    return audience


def written_for(audience: str, path: PathLike) -> str:
    if audience == "own":
        return f"The full report is in {path}"
    return (
        f"The partner's page is {path}. Send that file alone: this output and the other files "
        "show your weights."
    )


def command_line(command: str, sources: Sequence[object], given: Mapping[str, object]) -> str:
    """Data and objects that came from Python appear as placeholders in capitals."""
    from colgame.planning.statements import source_word  # loads polars

    options = COMMANDS[command].options()
    words = ["colgame", command, *map(source_word, sources)]
    for name, value in given.items():
        if value is None or name in _NOT_REPEATED:
            continue
        if isinstance(value, bool):
            if value or options[name].default is not False:
                words.append(spelled("shell", name, value))
        elif name == "item_map" and not isinstance(value, str | os.PathLike):
            words.append(spelled("shell", name, "MAP"))
        else:
            words.append(spelled("shell", name, shlex.quote(_text(value, _separator(name, value)))))
    return " ".join(words)


def _text(value: object, separator: str) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}={'unrated' if one is None else one}" for key, one in value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return separator.join(_text(part, _INNER[separator]) for part in value)
    if isinstance(value, str | int | float | np.number | os.PathLike):
        return str(value)
    return "" if value is None else "YOUR_OBJECT"


def _separator(name: str, value: object) -> str:
    from colgame.data.meeting import party_scales
    from colgame.privacy.levels import is_by_party

    by_party = name in ("levels", "epsilons") and is_by_party(value)
    if name == "scale" and party_scales(value):
        return ","
    return ":" if name in _RATIOS or by_party else ","


def _check_page(path: PathLike, inputs: tuple[object, ...], *, force: bool) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ColgameError(f"{flag('report')}: {path} is no name for a page. End it in .html.")
    check_output(path, inputs=inputs, flag=flag("report"), force=force)


def _check_picture(path: PathLike, inputs: tuple[object, ...]) -> None:
    """A picture that is named outright may be replaced."""
    from colgame.report.canvas import picture_format

    picture_format(path)
    check_output(path, inputs=inputs, flag=flag("plot"), force=True)
