"""How long work reports to whoever is watching, without knowing who that is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol

Advance = Callable[[int], None]


class Watcher(Protocol):
    def stage(self, title: str, steps: int) -> AbstractContextManager[Advance]: ...

    def note(self, text: str) -> None: ...


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def stage(title: str, steps: int) -> Iterator[Advance]:
    """A stretch of work; call what it yields with the number of steps just finished."""
    watcher = _watcher.get()
    if watcher is None:
        yield lambda _: None
    else:
        with watcher.stage(title, steps) as advance:
            yield advance


def note(text: str) -> None:
    """Tell the watcher something now. What must last belongs in the result's own notes."""
    watcher = _watcher.get()
    if watcher is not None:
        watcher.note(text)
