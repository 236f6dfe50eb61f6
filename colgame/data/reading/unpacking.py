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

from colgame.data.reading.sheet import Source, listed

CHUNK = 4 * 2**20
GREATEST_EXPANSION = 100

_WINDOW = 8  # chunks over which expansion is judged
_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.|readme|licen[cs]e)|/$", re.IGNORECASE)
_RATINGS = re.compile(r"rating|^u\.data$", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def open_file(source: Source, stack: ExitStack) -> IO[bytes]:
    """The file, open until ``stack`` closes. What comes through a pipe is first put on disk."""
    path = Path(source.place).expanduser()
    try:
        if path.is_dir():
            names = sorted(child.name for child in path.iterdir())
            remedy = f"Name one file in it: {listed(names) or 'it is empty'}."
            if any(name.startswith("mv_0") for name in names):
                remedy = f"Join its Netflix files first: cat {path}/mv_*.txt > netflix.txt"
            raise source.error(f"a folder. {remedy}")
        if path.is_char_device():
            raise source.error("a device, not a file of data. Check the path.")
        file = stack.enter_context(path.open("rb"))
        if file.seekable():
            return file
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        copy.seek(0)
    except FileNotFoundError:
        raise source.error("no such file. Check the path.") from None
    except OSError as error:
        raise source.error(f"cannot be read ({error.strerror}). Check the path.") from None
    return copy


def unpacked(file: IO[bytes], source: Source) -> Iterator[bytes]:
    """The content in chunks. A workbook, though it is a zip archive, stays as it is."""
    chunks = _chunks(file, source)
    # Reading ahead finds a bomb before any time goes into parsing it.
    ahead = deque(islice(chunks, _WINDOW))
    return chain((ahead.popleft() for _ in range(len(ahead))), chunks)


def _chunks(file: IO[bytes], source: Source) -> Iterator[bytes]:
    try:
        with _content(file, source) as content:
            positions = deque([file.tell()], maxlen=_WINDOW + 1)
            while chunk := content.read(CHUNK):
                positions.append(file.tell())
                refuse_bomb(source, (len(positions) - 1) * CHUNK, abs(positions[-1] - positions[0]))
                yield chunk
    except _DAMAGE as error:
        raise source.error(
            f"damaged or cut short ({error}). Download or export it again."
        ) from None


def _content(file: IO[bytes], source: Source) -> IO[bytes]:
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
        return archive.open(_member(archive, source))
    except RuntimeError as error:  # encrypted, or packed by an unknown method
        raise source.error(f"cannot be unpacked ({error}). Unpack it first.") from None


def _member(archive: zipfile.ZipFile, source: Source) -> str:
    names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
    if len(names) == 1:
        return names[0]
    likely = [name for name in names if _RATINGS.search(PurePosixPath(name).name)]
    found = f"an archive of {len(names)} files"
    if len(likely) != 1:
        raise source.error(f"{found} ({listed(names)}). Unpack it and name one.")
    source.notes.add("file-chosen", f"Of {found}, {likely[0]} was read.")
    return likely[0]


def refuse_bomb(source: Source, size: int, packed_size: int) -> None:
    if size >= _WINDOW * CHUNK and size > GREATEST_EXPANSION * packed_size:
        raise source.error(
            f"unpacks to over {GREATEST_EXPANSION} times its size, like a compression bomb. If "
            "you trust it, unpack it first."
        )
