"""Optional dependencies."""

from importlib.util import find_spec

from colgame.common.errors import ColgameError

_MODULES = {
    "neural": ("torch", "opacus"),
    "cluster": ("distributed",),
    "notebook": ("ipywidgets",),
    "pilot": ("nacl", "filelock", "opendp"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Raise the one line that names the install command, unless ``extra`` is installed."""
    if not all(find_spec(module) for module in _MODULES[extra]):
        raise ColgameError(
            f"{purpose} needs the '{extra}' extra. In a clone of colgame, run: "
            f'pip install ".[{extra}]"'
        )
