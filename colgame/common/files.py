"""Writing files without losing one or leaving half of one, and checking paths before long work."""

import mmap
import os
import platform
import re
import secrets
import tempfile
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from colgame.common import flags
from colgame.common.errors import ColgameError

PathLike = str | os.PathLike[str]

DRAFT_PREFIX = ".colgame-tmp-"
_LONGEST_WRITE = 3600  # seconds
# A spreadsheet may also start a cell after a semicolon, a tab or a line break.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s'\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")

# What can be worked out again. A file of any other ``kind`` is as precious as data.
_RESULTS = (
    *("coalitions", "comparison", "curves", "inspection", "interactions", "multitask"),
    *("nash", "plan", "plot", "solution", "vertical"),
)
_STORED = re.compile(rb'\s*\{\s*"format":\s*\d+,\s*"kind":\s*"([\w-]+)"')
_OTHER_OUTPUT = (
    rb"(?s)\s*<!doctype html>.*<footer>Made by colgame ",
    rb"user,rank,item,score(,arm)?\n|item,rank,related\n",
    rb"PAR1(?s:.*)colgame-(recommendations|model)(?s:.{,4096})PAR1\Z",
    rb'NFG 1 R "Collaborative learning game" ',
    rb"curves(\n|,level_1,level_2,(party|epsilon|partner_size)|,privacy_weight)",  # plot's CSV
    rb"(?s)\x89PNG.{,64}Software\0Matplotlib.{,128}pHYs\0\0\x13\xfe",  # at our 130 dots per inch
)


def write_result(
    path: PathLike,
    content: str | bytes,
    *,
    force: bool = False,
    flag: str = "",
    kinds: Collection[str] = (),
) -> Path:
    """Write to a path that the user named, if ``check_output`` allows it."""
    return write_atomically(check_output(path, force=force, flag=flag, kinds=kinds), content)


def write_atomically(
    path: PathLike, content: str | bytes, *, private: bool = False, sync: bool = True
) -> Path:
    """Replace ``path`` by ``content`` in one step; on failure the old file is untouched.

    Args:
        private: For keys and ledgers: only the owner can read it, and it outlives a power cut.
        sync: Wait for the disk, since some file systems admit only then that they are full.
    """
    target = Path(path)
    # A file name that is not valid UTF-8 can reach a page through the command.
    data = content.encode(errors="replace") if isinstance(content, str) else content
    draft = target.with_name(f"{DRAFT_PREFIX}{_machine()}-{os.getpid()}-{secrets.token_hex(6)}")
    with writing(target):
        if _is_stream(target):
            target.write_bytes(data)
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(target.parent)
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        try:
            draft.write_bytes(data)
            if sync:
                _sync(draft, os.O_WRONLY)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        if private and os.name == "posix":
            _sync(target.parent, os.O_RDONLY)
    return target


def _machine() -> int:
    return zlib.crc32(os.fsencode(platform.node()))


def _remove_abandoned_drafts(folder: Path) -> None:
    """What a killed run left. Of another machine's, on a shared disk, only the age can tell."""
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        import psutil

        writer = re.search(r"-(\d+)-(\d{1,9})-", draft.name)
        is_dead = not writer or (
            int(writer[1]) == _machine() and not psutil.pid_exists(int(writer[2]))
        )
        with suppress(OSError):
            if is_dead or time.time() - draft.stat().st_mtime > _LONGEST_WRITE:
                draft.unlink()


def csv_cell(text: str) -> str:
    """Users' text for a CSV file. After an apostrophe, a spreadsheet runs no formula.

    >>> csv_cell("=1+1"), csv_cell("a;@SUM(A1)"), csv_cell("sku-1")
    ("'=1+1", "a;'@SUM(A1)", 'sku-1')
    """
    return _FORMULA.sub(r"\1'", text)


def _sync(path: Path, access: int) -> None:
    handle = os.open(path, access)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn the system's errors into ours."""
    try:
        yield
    except OSError as error:
        raise ColgameError(
            f"{place}: cannot be written ({error.strerror}). Free some space or choose "
            "another path."
        ) from error


def check_output(
    path: PathLike,
    *,
    folder: bool = False,
    inputs: tuple[object, ...] = (),
    flag: str = "",
    force: bool = False,
    kinds: Collection[str] = (),
) -> Path:
    """Refuse a path that cannot be written, is one of ``inputs``, or holds something to lose.

    An empty file, an earlier result and stored JSON of one of ``kinds`` may be replaced. With
    ``force`` so may any other file that is no input. Messages name the option ``flag``, or "out".
    """
    flag = flag or flags.flag("out")
    with writing(Path(path)):
        target = _writable(path, folder=folder, inputs=inputs, flag=flag)
        if not force and target.is_file() and target.stat().st_size and not is_own(target, kinds):
            raise ColgameError(
                f"{flag}: {target} exists, and is not a result that colgame wrote. Choose another "
                f"name, or add {flags.flag('force', True)} to replace it."
            )
    return target


def is_own(path: Path, kinds: Collection[str] = ()) -> bool:
    """Whether ``path`` is a result that some release of colgame wrote, or JSON of ``kinds``."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if stored := _STORED.match(data[:256]):
                return stored[1].decode() in (*_RESULTS, *kinds)
            return any(re.match(pattern, data) for pattern in _OTHER_OUTPUT)
    except (OSError, ValueError):  # unreadable or empty
        return False


def stored_kind(path: PathLike) -> str | None:
    """The ``kind`` that a file names at its start, if it can be read."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                found = re.search(rb'"kind"\s*:\s*"([\w-]+)"', file.read(256))
            return found[1].decode() if found else None
    return None


def _is_stream(path: Path) -> bool:
    """A device or a pipe must be written to, not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def is_same_file(one: object, other: object) -> bool:
    """Whether both are paths and name one file, also on a file system that ignores case."""
    if not (isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike)):
        return False
    with suppress(OSError):
        return Path(one).samefile(other)
    return Path(one).resolve() == Path(other).resolve()


def _writable(path: PathLike, *, folder: bool, inputs: tuple[object, ...], flag: str) -> Path:
    target = Path(path)
    if target.exists() and target.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise ColgameError(f"{flag}: {target} is a {found}. Name a {wanted}.")
    for source in inputs:
        if is_same_file(source, target):
            raise ColgameError(f"{flag}: {target} is also an input. Choose another name.")
    if _is_stream(target):
        return target
    start = target.absolute() if folder else target.absolute().parent
    nearest = next(place for place in (start, *start.parents) if place.exists())
    if not nearest.is_dir():
        raise ColgameError(f"{flag}: {nearest} is a file, so it cannot hold {target}. Rename one.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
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
