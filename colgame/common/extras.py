"""Dependencies that may be absent, or awkward to import."""

import os
import tempfile
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from colgame.common.errors import ColgameError

_MODULES = {
    "neural": ("torch", "opacus"),
    "cluster": ("distributed",),
    "notebook": ("ipywidgets",),
    "pilot": ("nacl",),
}


def require_extra(extra: str, purpose: str) -> None:
    """Raise the one line that names the install command, unless ``extra`` is installed."""
    if not all(find_spec(module) for module in _MODULES[extra]):
        raise ColgameError(
            f"{purpose} needs the '{extra}' extra. In a clone of colgame, run: "
            f'pip install ".[{extra}]"'
        )


def import_surprise() -> Any:
    """Surprise fails to import where it cannot create a folder in the home directory."""
    try:
        return import_module("surprise")
    except OSError:
        os.environ["SURPRISE_DATA_FOLDER"] = tempfile.mkdtemp(prefix="surprise-")
        return import_module("surprise")
