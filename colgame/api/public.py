"""What makes a function public: its ``**options: Unpack[Group]`` become real keywords."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, get_args

from colgame.api.commands import COMMANDS
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import called_from, flag
from colgame.common.options import Option, declared
from colgame.common.threads import one_blas_thread

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_EXAMPLE = "\n\n>>>"


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Show each option to ``help()``, refuse others, and have messages name keywords.

    The function gets only the options that were given, and None counts as not given.
    """
    return _public(function, keep_none=False)


def public_with_overrides(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """``public`` for options that replace stored ones: None gets through, to undo one."""
    return _public(function, keep_none=True)


def refuse(names: Iterable[str], reason: str) -> None:
    """Raise if there is any option in ``names``. ``reason`` follows the first one's name."""
    for name in sorted(names):
        raise ColgameError(f"{flag(name)} {reason}")


def outside(given: Iterable[str], *groups: type) -> set[str]:
    """The options that are in none of these groups."""
    return set(given).difference(*(group.__annotations__ for group in groups))


def _public(
    function: Callable[Arguments, Returned], *, keep_none: bool
) -> Callable[Arguments, Returned]:
    written = inspect.signature(function)
    *positional, rest = written.parameters.values()
    command = COMMANDS.get(function.__name__.replace("_", " "))
    options = command.options() if command else declared(*get_args(rest.annotation))
    keywords = [_keyword(name, option) for name, option in options.items()]
    signature = written.replace(parameters=[*positional, *keywords])
    known = [name for name, one in signature.parameters.items() if one.kind != one.VAR_POSITIONAL]

    @wraps(function)
    def checked(*arguments: Any, **given: Any) -> Returned:
        for name in given:
            if name not in known:
                raise unknown_choice("Option", name, sorted(known))
        if not keep_none:
            given = {k: v for k, v in given.items() if v is not None or k not in options}
        signature.bind(*arguments, **given)
        with called_from("python"), one_blas_thread():
            return function(*arguments, **given)

    head, prompt, example = inspect.cleandoc(function.__doc__ or "").partition(_EXAMPLE)
    checked.__doc__ = "\n".join([head, *_help(options)]) + prompt + example
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked


def _keyword(name: str, option: Option) -> inspect.Parameter:
    default = inspect.Parameter.empty if option.required else option.default
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=option.hint)


def _help(options: dict[str, Option]) -> list[str]:
    fill = partial(textwrap.fill, width=96, initial_indent=" " * 4, subsequent_indent=" " * 8)
    lines, topic = [], None
    for name, option in options.items():
        if option.topic is not topic:
            topic = option.topic
            lines.append(f"\n{topic.value}:")
        lines.append(fill(f"{name}: {option.described('python')}"))
    return lines
