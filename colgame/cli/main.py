"""The ``colgame`` command: finds the subcommand, and turns failures into one message."""

import gc
import sys
from importlib import import_module
from typing import Any

import click

from colgame.common.errors import ColgameError
from colgame.common.text import printable
from colgame.common.version import VERSION

# Each is a module here with a ``command``; the summaries spare ``--help`` from importing them.
COMMANDS = {
    "plan": "Measure, solve and report: should two parties collaborate?",
    "measure": "Measure scores alone and together over a grid of privacy levels.",
    "solve": "Find the deals, contract and Price of Privacy in measured curves.",
    "pilot": "Measure a deal between two real sites that keep their data.",
    "plot": "Draw curves or the game played on them.",
    "inspect": "Show what the reader understood of a file.",
    "coalitions": "Gains, stable groups and payments for more than two parties.",
    "vertical": "Measure vertical federated learning on two tables.",
    "compare": "Compare pooling ratings with vertical federated learning.",
    "interactions": "Find the best model alone, and the feature pairs that matter.",
    "multitask": "Measure multi-task learning for parties whose data differ.",
    "nash": "List the equilibria of a game in Gambit's .nfg format.",
    "cache": "Show or clear the checkpoints of finished work.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"colgame.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ColgameError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            sys.exit(2)
        except MemoryError:
            click.echo("Error: out of memory. Use less data, or fewer --jobs.", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="colgame")
def main() -> None:
    """Should two organisations train a model together, how privately, and on what terms?

    Start with `colgame plan` for an example, or `colgame plan RATINGS` for your own data.
    """


def run() -> None:
    """``main`` as a process, which need not search all that it imports for garbage."""
    gc.set_threshold(30_000)
    try:
        main()
    finally:
        gc.freeze()
