"""Making a function's ``**options: Unpack[Group]`` as real at run time as it is to an editor."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from colgame.common.errors import unknown_choice

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_EXAMPLE = "\n\n>>>"


def typed_options(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Refuse unknown keywords, treat None as not given, and show each option to ``help()``.

    Every field of the group is ``Annotated`` with its description.
    """
    return _typed(function, keep_none=False)


def typed_overrides(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """``typed_options`` for options that replace stored ones: None gets through, to undo one."""
    return _typed(function, keep_none=True)


def _typed(
    function: Callable[Arguments, Returned], *, keep_none: bool
) -> Callable[Arguments, Returned]:
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    [group] = get_args(rest.annotation)
    fields = {name: get_args(hint) for name, hint in group.__annotations__.items()}
    spelled_out = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, (hint, _) in fields.items()
    ]
    known = sorted(one.name for one in (*named, *spelled_out) if one.kind != one.VAR_POSITIONAL)

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Returned:
        for name in options:
            if name not in known:
                raise unknown_choice("Option", name, known)
        unset = {name for name in fields if options.get(name) is None and not keep_none}
        return function(*arguments, **{k: v for k, v in options.items() if k not in unset})

    described = (
        textwrap.fill(f"{name}: {text}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, (_, text) in fields.items()
    )
    head, prompt, example = inspect.cleandoc(function.__doc__ or "").partition(_EXAMPLE)
    checked.__doc__ = "\n".join([head, *described]) + prompt + example
    checked.__signature__ = signature.replace(parameters=[*named, *spelled_out])  # type: ignore[attr-defined]
    return checked
