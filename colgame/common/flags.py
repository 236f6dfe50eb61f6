"""An option as its user types it: a flag on the command line, a keyword in Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Interface = Literal["shell", "python"]

_interface: ContextVar[Interface | None] = ContextVar("interface", default=None)


@contextmanager
def called_from(interface: Interface) -> Iterator[None]:
    """The outermost call decides, since the command line calls the Python functions."""
    token = _interface.set(_interface.get() or interface)
    try:
        yield
    finally:
        _interface.reset(token)


def flag(name: str, value: object = None) -> str:
    """The option with this keyword, and perhaps a value, for a message.

    >>> flag("max_epsilon", 3), flag("tune", False), flag("scale")
    ('--max-epsilon 3', '--no-tune', '--scale')
    """
    return spelled(_interface.get() or "shell", name, value)


def spelled(interface: Interface, name: str, value: object = None) -> str:
    """``flag`` for one interface, whoever calls."""
    if interface == "python":
        return f"`{name}`" if value is None else f"{name}={_shown(value, quoted=True)}"
    dashed = name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{dashed}" if value is False else f"--{dashed}"
    return f"--{dashed} {_shown(value, quoted=False)}"


def _shown(value: object, *, quoted: bool) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return f'"{value}"' if quoted and not isinstance(value, int) else str(value)
