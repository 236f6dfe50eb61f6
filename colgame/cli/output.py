"""What all commands share: the result goes to stdout, progress and notes to stderr."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from colgame.common.progress import Advance, watched_by

if TYPE_CHECKING:
    from colgame.common.display import Result

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
cache_option = click.option(
    "--cache/--no-cache", default=None, help="Keep and reuse finished work.  [default: cache]"
)
force_option = click.option(
    "--force", is_flag=True, help="Replace files even if colgame did not write them."
)
audience_option = click.option(
    "--audience",
    metavar="own|partner",
    help="Whom the page is for. The partner's leaves out your weights, costs and walk-away point.  "
    "[default: own]",
)
verbose_option = click.option("--verbose", is_flag=True, help="Show a plan with all its detail.")
seed_option = click.option("--seed", type=int, help="Seed of all random draws.  [default: 0]")


def bundle(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several click options as one decorator, shown in the order given."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


report_options = bundle(
    click.option("--report", metavar="FILE.html", help="Also write the result as a page."),
    audience_option,
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that defaults live in the Python function alone."""
    return {name: value for name, value in options.items() if value is not None}


def print_result(result: "Result", *, as_json: bool, verbose: bool = False) -> None:
    if as_json:
        from colgame.common.stored import to_json

        click.echo(to_json(result.to_dict()), nl=False)
    else:
        from colgame.report.notebook import blocks_of
        from colgame.report.terminal import show

        show(blocks_of(result, fully=verbose))


def progress_on_stderr() -> AbstractContextManager[None]:
    return watched_by(_Stderr())


class _Stderr:
    def __init__(self) -> None:
        from rich.console import Console

        self._console = Console(stderr=True)
        self._in_stage = False
        self._noted: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._print(text)

    def _print(self, text: str) -> None:
        from colgame.report.terminal import as_text

        self._console.print(as_text(text, "dim"), soft_wrap=True)

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Advance]:
        from rich.progress import (
            BarColumn,
            Progress,
            TaskProgressColumn,
            TextColumn,
            TimeRemainingColumn,
        )

        if self._in_stage:  # the outer bar already covers this work
            yield lambda _: None
            return
        if not self._console.is_terminal:
            self._print(f"{title}...")
        columns = TextColumn("{task.description}", markup=False), BarColumn()
        self._in_stage = True
        try:
            with Progress(
                *columns,
                TaskProgressColumn(),
                TimeRemainingColumn(),
                console=self._console,
                transient=True,
                disable=not self._console.is_terminal,
            ) as bar:
                task = bar.add_task(title, total=steps)
                yield lambda done: bar.advance(task, done)
        finally:
            self._in_stage = False
