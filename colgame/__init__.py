"""Should two organisations train a model together, at which privacy levels, and on what terms?

Only the names in ``__all__`` are public. They load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from colgame.common.errors import ColgameError
from colgame.common.version import VERSION

if TYPE_CHECKING:
    from colgame.api.coalitions import coalitions
    from colgame.api.compare import compare
    from colgame.api.inspect import inspect
    from colgame.api.interactions import interactions
    from colgame.api.load_curves import load_curves
    from colgame.api.measure import measure
    from colgame.api.multitask import multitask
    from colgame.api.nash import nash
    from colgame.api.pilot import (
        pilot_agree,
        pilot_open,
        pilot_receive,
        pilot_recommend,
        pilot_send,
        pilot_status,
    )
    from colgame.api.plan import plan
    from colgame.api.plot import plot
    from colgame.api.read_ratings import read_ratings
    from colgame.api.solve import solve
    from colgame.api.vertical import vertical
    from colgame.curves.result import Curves
    from colgame.game.solution import Solution
    from colgame.planning.result import Plan

__version__ = VERSION

_HOMES = {
    "Curves": "curves.result",
    "Plan": "planning.result",
    "Solution": "game.solution",
    "coalitions": "api.coalitions",
    "compare": "api.compare",
    "inspect": "api.inspect",
    "interactions": "api.interactions",
    "load_curves": "api.load_curves",
    "measure": "api.measure",
    "multitask": "api.multitask",
    "nash": "api.nash",
    "pilot_agree": "api.pilot",
    "pilot_open": "api.pilot",
    "pilot_receive": "api.pilot",
    "pilot_recommend": "api.pilot",
    "pilot_send": "api.pilot",
    "pilot_status": "api.pilot",
    "plan": "api.plan",
    "plot": "api.plot",
    "read_ratings": "api.read_ratings",
    "solve": "api.solve",
    "vertical": "api.vertical",
}

__all__ = [
    "ColgameError",
    "Curves",
    "Plan",
    "Solution",
    "__version__",
    "coalitions",
    "compare",
    "inspect",
    "interactions",
    "load_curves",
    "measure",
    "multitask",
    "nash",
    "pilot_agree",
    "pilot_open",
    "pilot_receive",
    "pilot_recommend",
    "pilot_send",
    "pilot_status",
    "plan",
    "plot",
    "read_ratings",
    "solve",
    "vertical",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'colgame' has no attribute {name!r}")
    return getattr(import_module(f"colgame.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
