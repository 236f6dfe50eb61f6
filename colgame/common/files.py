"""Writing files without ever leaving half of one, and checking paths before long work."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from colgame.common.errors import ColgameError

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: str | bytes) -> Path:
    """Replace ``path`` by ``content`` in one step; on failure the old file is untouched."""
    target = Path(path)
    data = content.encode() if isinstance(content, str) else content
    draft = target.with_name(f".colgame-{secrets.token_hex(6)}.tmp")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a device or a pipe must be written to, not replaced
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(target)
    except OSError as error:
        raise ColgameError(
            f"{target}: cannot be written ({error.strerror}). Free some space or choose "
            "another path."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    return target


def check_output(
    path: PathLike, *, folder: bool = False, inputs: tuple[object, ...] = (), flag: str = "--out"
) -> Path:
    """Refuse an output path that cannot be written, or that is one of ``inputs``."""
    target = Path(path)
    if target.exists() and target.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise ColgameError(f"{flag}: {target} is a {found}. Name a {wanted}.")
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(source).resolve() == target.resolve():
            raise ColgameError(f"{flag}: {target} is also an input. Choose another name.")
    start = target.absolute() if folder else target.absolute().parent
    nearest = next(place for place in (start, *start.parents) if place.exists())
    if not nearest.is_dir():
        raise ColgameError(f"{flag}: {nearest} is a file, so it cannot hold {target}. Rename one.")
    probe = nearest / f".colgame-{secrets.token_hex(6)}.tmp"
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise ColgameError(
            f"{flag}: cannot write in {nearest} ({error.strerror}). Choose another path."
        ) from error
    return target


def read_small_file(path: PathLike, *, limit: int = 256 * 2**20) -> bytes:
    """The bytes of a file that is read whole, with clear errors."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise ColgameError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise ColgameError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if len(data) > limit:
        raise ColgameError(f"{path}: larger than {limit // 2**20} MB. Is it the right file?")
    if not data.strip():
        raise ColgameError(f"{path}: the file is empty. Check the path, or write the file again.")
    return data
