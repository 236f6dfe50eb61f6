"""Printing: the result goes to stdout, progress and notes to stderr."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import click

from colgame.common.progress import Advance, watched_by

if TYPE_CHECKING:
    from colgame.common.display import Result


def print_json(content: dict[str, Any]) -> None:
    from colgame.common.stored import to_json

    click.echo(to_json(content), nl=False)


def print_result(result: "Result", *, as_json: bool, verbose: bool = False) -> None:
    if as_json:
        print_json(result.to_dict())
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
