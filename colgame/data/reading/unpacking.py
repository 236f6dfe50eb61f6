"""From a path to its bytes: pipes, archives, and the refusal of compression bombs."""

import bz2
import gzip
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from colgame.common.errors import ColgameError
from colgame.data.reading.sheet import Notes, listed

CHUNK = 4 * 2**20
GREATEST_EXPANSION = 100

_WINDOW = 8  # chunks over which expansion is judged
_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.|readme|licen[cs]e)|/$", re.IGNORECASE)
_RATINGS = re.compile(r"rating|^u\.data$", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def open_file(place: str, stack: ExitStack) -> IO[bytes]:
    """The file, open until ``stack`` closes. What comes through a pipe is first put on disk."""
    path = Path(place).expanduser()
    try:
        if path.is_dir():
            raise _folder(path)
        if path.is_char_device():
            raise ColgameError(f"{place}: a device, not a file of data. Check the path.")
        file = stack.enter_context(path.open("rb"))
        if file.seekable():
            return file
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        copy.seek(0)
    except FileNotFoundError:
        raise ColgameError(f"{place}: no such file. Check the path.") from None
    except OSError as error:
        raise ColgameError(f"{place}: cannot be read ({error.strerror}). Check the path.") from None
    return copy


def _folder(path: Path) -> ColgameError:
    names = sorted(child.name for child in path.iterdir())
    if any(name.startswith("mv_0") for name in names):
        return ColgameError(
            f"{path}: a folder. Join its Netflix files first: cat {path}/mv_*.txt > netflix.txt"
        )
    return ColgameError(f"{path}: a folder. Name one file in it: {listed(names) or 'it is empty'}.")


def unpacked(file: IO[bytes], place: str, notes: Notes) -> Iterator[bytes]:
    """The content in chunks. A workbook, though it is a zip archive, stays as it is."""
    chunks = _chunks(file, place, notes)
    # Reading ahead finds a bomb before any time goes into parsing it.
    ahead = deque(islice(chunks, _WINDOW))
    return chain((ahead.popleft() for _ in range(len(ahead))), chunks)


def _chunks(file: IO[bytes], place: str, notes: Notes) -> Iterator[bytes]:
    try:
        with _content(file, place, notes) as content:
            positions = deque([file.tell()], maxlen=_WINDOW + 1)
            while chunk := content.read(CHUNK):
                positions.append(file.tell())
                if len(positions) > _WINDOW:
                    _refuse_bomb(place, _WINDOW * CHUNK, abs(positions[-1] - positions[0]))
                yield chunk
    except _DAMAGE as error:
        raise ColgameError(
            f"{place}: damaged or cut short ({error}). Download or export it again."
        ) from None


def _content(file: IO[bytes], place: str, notes: Notes) -> IO[bytes]:
    start = file.read(8)
    file.seek(0)
    for magic, module in _COMPRESSED.items():
        if re.match(magic, start):
            return module.open(file)
    if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return file
    archive = zipfile.ZipFile(file)
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        file.seek(0)
        return file
    try:
        return archive.open(_member(archive, place, notes))
    except RuntimeError as error:  # encrypted, or packed by an unknown method
        raise ColgameError(f"{place}: cannot be unpacked ({error}). Unpack it first.") from None


def _member(archive: zipfile.ZipFile, place: str, notes: Notes) -> str:
    names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
    if len(names) == 1:
        return names[0]
    likely = [name for name in names if _RATINGS.search(PurePosixPath(name).name)]
    if len(likely) != 1:
        raise ColgameError(
            f"{place}: an archive of {len(names)} files ({listed(names)}). Unpack it and name one."
        )
    notes.add("file-chosen", f"Of the {len(names)} files in the archive, {likely[0]} was read.")
    return likely[0]


def refuse_bomb_in(archive: zipfile.ZipFile, place: str) -> None:
    """Judge an archive that another library will unpack, by the sizes that it declares."""
    for member in archive.infolist():
        if member.file_size >= _WINDOW * CHUNK:
            _refuse_bomb(place, member.file_size, member.compress_size)


def _refuse_bomb(place: str, size: int, packed_size: int) -> None:
    if size > GREATEST_EXPANSION * packed_size:
        raise ColgameError(
            f"{place}: unpacks to over {GREATEST_EXPANSION} times its size, like a compression "
            "bomb. If you trust it, unpack it first."
        )
