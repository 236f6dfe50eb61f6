"""Strict JSON, and the ``kind`` and ``format`` header that every stored result carries."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file


def plain(value: Any) -> Any:
    """``value`` as JSON's own types, with null for NaN and infinity."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {part.name: plain(getattr(value, part.name)) for part in dataclasses.fields(value)}
    return value


def to_json(value: Any) -> str:
    return json.dumps(plain(value), indent=1, allow_nan=False) + "\n"


def read_stored(path: PathLike, *, kind: str, newest_format: int) -> dict[str, Any]:
    """The content of a stored result, once its kind and format are known to be readable."""
    remedy = "Restore it, or run the command that wrote it again."
    try:
        content = json.loads(read_small_file(path))
    except json.JSONDecodeError as error:
        raise ColgameError(
            f"{path}, line {error.lineno}: not a valid {kind} file ({error.msg}). {remedy}"
        ) from None
    except (UnicodeDecodeError, RecursionError):
        raise ColgameError(f"{path}: not a {kind} file, which is JSON text. {remedy}") from None
    found = content.get("kind") if isinstance(content, dict) else None
    if found != kind:
        raise ColgameError(f'{path}: "kind" is {found!r}, not {kind!r}. Pass a {kind} file.')
    version = content.get("format")
    if type(version) is not int or version < 1:
        raise ColgameError(f'{path}: "format" is {version!r}, not a version number. {remedy}')
    if version > newest_format:
        raise ColgameError(
            f"{path}: format {version} is newer than this colgame reads (up to {newest_format}). "
            "Upgrade colgame."
        )
    return content
