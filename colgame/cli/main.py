"""The ``colgame`` command: parses what ``api/commands.py`` declares, and shows its help."""

import errno
import gc
import os
import sys
import textwrap
from collections.abc import Sequence
from itertools import groupby
from types import NoneType
from typing import Annotated, Any, TypedDict, get_args

import click

from colgame.api.commands import COMMANDS, MENUS, Subcommand
from colgame.common.errors import ColgameError
from colgame.common.flags import called_from, spelled
from colgame.common.options import Option, Topic, declared
from colgame.common.version import VERSION


class ShellOptions(TypedDict, total=False):
    """The flags that no function has, since they are about the terminal."""

    verbose: Annotated[
        bool, Option(Topic.OUTPUT, "Show a plan with all its detail.", default=False)
    ]
    json: Annotated[bool, Option(Topic.OUTPUT, "Print one JSON object.", default=False)]


_HELP_COLUMN = 28
_SHELL_OPTIONS = {"plan": ("verbose",), "solve": ("verbose",)}


def flags_of(command: Subcommand) -> dict[str, Option]:
    """The options that the shell has for a command, by keyword and in the order of its help."""
    shell = declared(ShellOptions)
    options = {name: one for name, one in command.options().items() if not one.python_only}
    options |= {name: shell[name] for name in (*_SHELL_OPTIONS.get(command.name, ()), "json")}
    return dict(sorted(options.items(), key=lambda pair: list(Topic).index(pair[1].topic)))


def _flag(name: str, option: Option) -> click.Option:
    """It has no default, so that the function learns which options were given."""
    word, text = spelled("shell", name), option.described("shell")
    types = set(get_args(option.hint) or [option.hint]) - {NoneType}
    if types == {bool}:
        words = word if option.default is False else f"{word}/{spelled('shell', name, False)}"
        return click.Option([words], is_flag=True, default=None, help=text)
    return click.Option(
        [word],
        type=types.pop() if types in ({int}, {float}) else str,
        metavar=option.metavar or "|".join(option.choices),
        required=option.required,
        help=text,
    )


def _argument(position: int, word: str) -> click.Argument:
    return click.Argument(
        [f"argument_{position}"],
        metavar=word,
        required=not word.startswith("["),
        nargs=-1 if "..." in word else 1,
    )


def _write_examples(formatter: click.HelpFormatter, name: str, examples: Sequence[str]) -> None:
    with formatter.section("Examples"):
        for example in examples:  # unwrapped, to be copied
            formatter.write(f"  {' '.join(filter(None, ['colgame', name, example]))}\n")


def _write_flag(formatter: click.HelpFormatter, flag: click.Option) -> None:
    """Unlike click's own rows, these line up across sections and break no name at its hyphen."""
    words = "  " + ", ".join([*flag.opts, *flag.secondary_opts])
    words += "" if flag.is_flag else f" {flag.metavar}"
    if len(words) + 2 > _HELP_COLUMN:
        formatter.write(f"{words}\n")
        words = ""
    text = textwrap.fill(
        flag.help or "",
        formatter.width,
        initial_indent=words.ljust(_HELP_COLUMN),
        subsequent_indent=" " * _HELP_COLUMN,
        break_on_hyphens=False,
    )
    formatter.write(f"{text}\n")


class _Runnable(click.Command):
    def __init__(self, command: Subcommand) -> None:
        self.command, self.options = command, flags_of(command)
        self.arguments = [_argument(*one) for one in enumerate(command.arguments.split())]
        self.flags = {name: _flag(name, option) for name, option in self.options.items()}
        super().__init__(
            command.name.split()[-1],
            params=[*self.arguments, *self.flags.values()],
            help=f"{command.summary}\n\n{command.details}",
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write_examples(formatter, self.command.name, self.command.examples)
        for topic, options in groupby(self.options.items(), lambda pair: pair[1].topic):
            with formatter.section(topic.value):
                for name, _ in options:
                    _write_flag(formatter, self.flags[name])

    def invoke(self, ctx: click.Context) -> None:
        from colgame.cli.calls import call

        given = {name: value for name, value in ctx.params.items() if value is not None}
        arguments: list[str] = []
        for one in self.arguments:
            value = given.pop(str(one.name), ())
            arguments += value if isinstance(value, tuple) else [value]
        call(self.command, arguments, given)


class _Choice(click.Group):
    """The commands whose names start with ``prefix``. Each is built only when it is asked for."""

    def __init__(self, prefix: str) -> None:
        self.prefix, self.menu = prefix, MENUS[prefix]
        super().__init__(
            prefix or "colgame",
            help=f"{self.menu.summary}\n\n{self.menu.details}",
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        )

    def list_commands(self, ctx: click.Context) -> list[str]:
        rests = (
            name.removeprefix(self.prefix) for name in COMMANDS if name.startswith(self.prefix)
        )
        return list(dict.fromkeys(rest.split()[0] for rest in rests))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = self._full_name(cmd_name)
        return _Choice(name) if name in MENUS else _Runnable(COMMANDS[name])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = {word: self._full_name(word) for word in self.list_commands(ctx)}
        rows = [(word, (MENUS.get(name) or COMMANDS[name]).summary) for word, name in names.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)
        _write_examples(formatter, self.prefix, self.menu.examples)

    def _full_name(self, word: str) -> str:
        return f"{self.prefix} {word}".strip()

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with called_from("shell"):
                return super().invoke(ctx)
        except ColgameError as error:
            from colgame.common.text import printable

            click.echo(f"Error: {printable(str(error))}", err=True)
            sys.exit(2)
        except MemoryError:
            click.echo("Error: out of memory. Use less data, or fewer --jobs.", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(130)


main = click.version_option(VERSION, prog_name="colgame")(_Choice(""))


def run() -> None:
    """``main`` as a process, which need not search all that it imports for garbage."""
    gc.set_threshold(30_000)
    try:
        main()
    except OSError as error:
        if error.filename or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries again as it exits
        message = f"the output cannot be written ({error.strerror}). Free some space and run again."
        click.echo(f"Error: {message}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()
