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
    from colgame.api.load_model import load_model
    from colgame.api.measure import measure
    from colgame.api.multitask import multitask
    from colgame.api.nash import nash
    from colgame.api.pilot import (
        pilot_agree,
        pilot_export,
        pilot_forget,
        pilot_offer,
        pilot_open,
        pilot_receive,
        pilot_recommend,
        pilot_refresh,
        pilot_review,
        pilot_send,
        pilot_sign,
        pilot_status,
        pilot_verify,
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

_CLASSES = {"Curves": "curves.result", "Plan": "planning.result", "Solution": "game.solution"}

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
    "load_model",
    "measure",
    "multitask",
    "nash",
    "pilot_agree",
    "pilot_export",
    "pilot_forget",
    "pilot_offer",
    "pilot_open",
    "pilot_receive",
    "pilot_recommend",
    "pilot_refresh",
    "pilot_review",
    "pilot_send",
    "pilot_sign",
    "pilot_status",
    "pilot_verify",
    "plan",
    "plot",
    "read_ratings",
    "solve",
    "vertical",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'colgame' has no attribute {name!r}")
    home = _CLASSES.get(name) or ("api.pilot" if name.startswith("pilot_") else f"api.{name}")
    return getattr(import_module(f"colgame.{home}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
