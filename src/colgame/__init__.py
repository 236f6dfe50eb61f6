"""Should two organisations train a model together, at which privacy levels, and on what terms?

Only the names in ``__all__`` are public. They load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from colgame.common.errors import ColgameError
from colgame.common.version import VERSION as __version__

if TYPE_CHECKING:
    from colgame.curves.file import load_curves
    from colgame.curves.result import Curves

_HOMES = {
    "Curves": "curves.result",
    "Plan": "planning.result",
    "Solution": "game.solution",
    "coalitions": "planning.coalitions",
    "compare": "planning.compare",
    "interactions": "measurement.interactions",
    "load_curves": "curves.file",
    "measure": "measurement.measure",
    "multitask": "measurement.multitask",
    "nash": "game.nash",
    "plan": "api",
    "plot": "report.plot",
    "read_ratings": "data.read_ratings",
    "solve": "api",
    "vertical": "planning.vertical",
}

__all__ = ["ColgameError", "Curves", "__version__", "load_curves"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'colgame' has no attribute {name!r}")
    return getattr(import_module(f"colgame.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
