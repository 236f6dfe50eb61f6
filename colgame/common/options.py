"""How an option is declared, and checks for values that arrive as text or from Python.

Options are the fields of a ``TypedDict``, each ``Annotated`` with an ``Option``. Type checkers
and editors read the field; the flag, the signature and both kinds of help are made from it.

>>> from typing import Annotated, TypedDict
>>> class Draws(TypedDict, total=False):
...     repeats: Annotated[int, Option(Topic.RUN, "How many to average.", default=5)]
...     seed: Annotated[int, Option(Topic.RUN, "Of the first of the {repeats}.", default=0)]
>>> declared(Draws)["seed"].described("shell")
'Of the first of the --repeats.  [default: 0]'
>>> pick({"seed": 7, "jobs": 2}, Draws), filled({"seed": 7, "jobs": 2}, Draws)
({'seed': 7}, {'repeats': 5, 'seed': 7})
"""

import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from string import Formatter
from typing import Any, Required, TypeVar, get_args

from colgame.common.errors import ColgameError
from colgame.common.flags import Interface, spelled

Numbers = str | float | Iterable[float]
PartyNumbers = Numbers | Sequence[Numbers | None]
Names = str | Iterable[str]
Location = str | os.PathLike[str]
Group = TypeVar("Group")


class Topic(Enum):
    """The headings under which help lists options, in this order."""

    COMMON = "Common options"
    PROTECTION = "Protection"
    WORTH = "What gain and privacy are worth"
    GAME = "The game"
    PARTIES = "The parties"
    PARTNER = "A partner whose data you cannot see"
    SHARING = "How data is shared"
    MODELS = "Models"
    TABLES = "Tables of features"
    READING = "Reading files"
    RUN = "Running"
    OUTPUT = "Output"


@dataclass(frozen=True)
class Option:
    """All that there is to say about an option, other than its name and type.

    Attributes:
        help: It names another option in braces, which become a flag or a keyword.
        metavar: What stands for the value in the shell's help.
        default: The value that holds unless one is given.
        otherwise: What holds where no plain value can say it, as in "all cores".
        choices: The values that it takes, if they are few.
        python: What Python takes beyond text, such as objects. Only its help says this.
        python_only: Whether it has no flag, as it takes a function.
        hint: Its type. ``declared`` fills this in from the field, and ``required`` too.
    """

    topic: Topic
    help: str
    metavar: str | None = None
    default: Any = None
    otherwise: str = ""
    choices: tuple[str, ...] = ()
    python: str = ""
    python_only: bool = False
    hint: Any = None
    required: bool = False

    def described(self, interface: Interface) -> str:
        """The help with the default, as the users of this interface read it."""
        sentences = [self.help]
        if interface == "python":
            sentences += [f"One of {', '.join(map(repr, self.choices))}."] * bool(self.choices)
            sentences += [self.python] * bool(self.python)
        text = " ".join(sentences)
        if self.required:
            text += "  [required]"
        elif default := self.otherwise or self._plain_default(interface):
            text += f"  [default: {default}]"
        names = (name for _, name, _, _ in Formatter().parse(text) if name)
        return text.format_map({name: spelled(interface, name) for name in names})

    def _plain_default(self, interface: Interface) -> str:
        if self.default is None or self.default is False:
            return ""
        if self.default is True and interface == "shell":
            return "on"
        return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)


def declared(group: Callable[..., object]) -> dict[str, Option]:
    """The options of ``group``, a ``TypedDict``, by keyword."""
    options = {}
    for name, field in group.__annotations__.items():
        required = getattr(field, "__origin__", None) is Required
        hint, option = get_args(get_args(field)[0] if required else field)
        options[name] = replace(option, hint=hint, required=required)
    return options


def pick(options: Mapping[str, object], group: Callable[..., Group]) -> Group:
    """Those of ``options`` that belong to ``group``."""
    return group(**{name: options[name] for name in options if name in group.__annotations__})


def filled(options: Mapping[str, object], group: Callable[..., Group]) -> Group:
    """Every option of ``group``: as it is given, or else its declared default, or else None."""
    defaults = {name: option.default for name, option in declared(group).items()}
    given = {name: value for name, value in options.items() if value is not None}
    return pick(defaults | given, group)


def number_list(option: str, value: Numbers, *, separator: str = ",") -> tuple[float, ...]:
    """``"0,0.1"``, ``0.1`` or ``[0, 0.1]`` as floats. Infinity passes; NaN does not."""
    parts: Iterable[str | float]
    if isinstance(value, str):
        parts = value.split(separator)
    else:
        parts = value if isinstance(value, Iterable) else [value]
    try:
        result = tuple(float(part) for part in parts)
    except (TypeError, ValueError):
        result = ()
    if not result or any(math.isnan(number) for number in result):
        raise ColgameError(
            f"{option}: cannot read {value!r}. Give numbers separated by {separator!r}."
        )
    return result


def whole_number(option: str, value: object, *, least: int = 1, most: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise ColgameError(f"{option}: {value!r} is out of range. Give a whole number {allowed}.")
