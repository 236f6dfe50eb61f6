"""Dataclasses that hold arrays, as bytes: MessagePack, deflated. Unpacking runs no code."""

import hashlib
import json
import zlib
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike, NDArray

from colgame.common.errors import ColgameError
from colgame.common.schema import Damage, checked

MOST_BYTES = 2**29

Content = TypeVar("Content")
Digest = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z", description="64 hexadecimal digits")]


def packed(content: object) -> bytes:
    if len(encoded := msgspec.msgpack.encode(content)) > MOST_BYTES:
        raise ColgameError(
            f"That would make a file of over {MOST_BYTES >> 20} MB, which no site reads. Use less "
            "data, or a smaller step."
        )
    return zlib.compress(encoded, 3)


def unpacked(data: bytes, schema: type[Content]) -> Content:
    inflater = zlib.decompressobj()
    try:
        inflated = inflater.decompress(data, MOST_BYTES)
        if inflater.unconsumed_tail:
            raise Damage("the content", "larger", f"at most {MOST_BYTES >> 20} MB")
        content: Content = checked(msgspec.msgpack.decode(inflated), schema)
    except (zlib.error, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Damage("the content", "unreadable", "as colgame packs it") from None
    return content


def as_bytes(array: ArrayLike, kind: str) -> bytes:
    """``kind`` is a NumPy type with its byte order, such as "<i4"."""
    return np.asarray(array).astype(kind).tobytes()


def as_array(data: bytes, kind: str, place: str, length: int | None = None) -> NDArray[Any]:
    width = np.dtype(kind).itemsize
    if len(data) % width or length not in (None, len(data) // width):
        wanted = f"a multiple of {width}" if length is None else f"{length * width:,}"
        raise Damage(f'the size of "{place}"', len(data), f"{wanted} bytes")
    return np.frombuffer(data, kind).astype(np.dtype(kind).newbyteorder("="))


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def canonical_bytes(content: object) -> bytes:
    """JSON that is the same on every machine, to be hashed or signed."""
    builtins = msgspec.to_builtins(content)
    return json.dumps(builtins, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()
