"""Writing strict JSON, and opening stored files, which all carry a ``kind`` and a ``format``."""

import dataclasses
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file
from colgame.common.schema import Damage, checked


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


@dataclasses.dataclass(frozen=True, kw_only=True)
class StoredFile:
    """Base of the schemas of whole files. A new kind is a subclass, and a new key is a field.

    Attributes:
        remedy: What to do about a part that breaks a rule.
    """

    kind: ClassVar[str]
    newest_format: ClassVar[int]
    remedy: ClassVar[str]

    format: int


Schema = TypeVar("Schema", bound=StoredFile)


@contextmanager
def opened(path: PathLike, schema: type[Schema]) -> Iterator[Schema]:
    """The file's checked content. Further checks within the block may raise ``Damage`` too."""
    content = _readable_content(path, schema.kind, schema.newest_format)
    try:
        yield checked(content, schema)
    except Damage as damage:
        raise ColgameError(f"{path}: {damage}. {schema.remedy}") from None


def _readable_content(path: PathLike, kind: str, newest_format: int) -> dict[str, Any]:
    remedy = "Restore it, or run the command that wrote it again."
    data = read_small_file(path)
    try:
        content = json.loads(data)
    except json.JSONDecodeError as error:
        raise ColgameError(
            f"{path}, line {error.lineno}: not a valid {kind} file ({error.msg}). {remedy}"
        ) from None
    except (ValueError, RecursionError):
        raise ColgameError(f"{path}: not a {kind} file, which is JSON text. {remedy}") from None
    found = content.get("kind") if isinstance(content, dict) else None
    if found != kind:
        other = ", or give the plan's whole folder to solve or plot" if found == "plan" else ""
        raise ColgameError(f'{path}: "kind" is {found!r}, not {kind!r}. Pass a {kind} file{other}.')
    version = content.get("format")
    if type(version) is not int or version < 1:
        raise ColgameError(f'{path}: "format" is {version!r}, not a version number. {remedy}')
    if version > newest_format:
        raise ColgameError(
            f"{path}: format {version} is newer than this colgame reads (up to {newest_format}). "
            "Upgrade colgame."
        )
    return content
