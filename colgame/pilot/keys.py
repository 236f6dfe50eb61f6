"""A site's one secret, and what is derived from it. The cryptography is libsodium's."""

import hashlib
import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
import polars as pl
from msgspec import Meta
from numpy.typing import NDArray

if TYPE_CHECKING:  # loaded on use, so that a missing extra is one clear line
    from nacl.public import Box
    from nacl.signing import SigningKey

PublicKey = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z", description="a key in hexadecimal")]

_NONCE_BYTES = 24


@dataclass(frozen=True)
class Secret:
    """It signs with Ed25519, and seals with X25519, XSalsa20 and Poly1305."""

    seed: bytes = field(repr=False)

    @classmethod
    def new(cls) -> Self:
        return cls(secrets.token_bytes(32))

    @property
    def public_key(self) -> str:
        return bytes(self._signer().verify_key).hex()

    def sign(self, message: bytes) -> str:
        return self._signer().sign(message).signature.hex()

    def seal(self, message: bytes, partner_key: str) -> bytes:
        """The nonce is a keyed hash of the message, so sealing it again gives the same bytes."""
        nonce = self._hash("nonce", message, _NONCE_BYTES)
        return bytes(self._box(partner_key).encrypt(message, nonce))

    def unseal(self, sealed: bytes, partner_key: str) -> bytes | None:
        """None unless exactly these bytes were sealed between this site and that key."""
        from nacl.exceptions import CryptoError

        try:
            return self._box(partner_key).decrypt(sealed)
        except CryptoError:
            return None

    def draws(self, purpose: str, ids: pl.Series) -> NDArray[np.uint64]:
        """A random number for each ID, which is the same every time and never leaves the site."""
        key = self._hash("draws", purpose.encode(), 32)
        hashes = (hashlib.blake2b(one.encode(), digest_size=8, key=key).digest() for one in ids)
        return np.frombuffer(b"".join(hashes), "<u8")

    def _hash(self, use: str, message: bytes, size: int) -> bytes:
        keyed = hashlib.blake2b(message, digest_size=size, key=self.seed, person=use.encode())
        return keyed.digest()

    def _signer(self) -> "SigningKey":
        from nacl.signing import SigningKey

        return SigningKey(self._hash("signing", b"", 32))

    def _box(self, partner_key: str) -> "Box":
        from nacl.public import Box
        from nacl.signing import VerifyKey

        partner = VerifyKey(bytes.fromhex(partner_key)).to_curve25519_public_key()
        return Box(self._signer().to_curve25519_private_key(), partner)


def is_signed(message: bytes, signature: str, public_key: str) -> bool:
    from nacl.exceptions import CryptoError
    from nacl.signing import VerifyKey

    try:
        key = VerifyKey(bytes.fromhex(public_key))
        key.to_curve25519_public_key()  # refuses a key that nothing could be sealed for
        key.verify(message, bytes.fromhex(signature))
    except (CryptoError, ValueError):
        return False
    return True


def fingerprint(public_key: str) -> str:
    """What two people read to each other on the phone.

    >>> fingerprint("00" * 32)
    '6668 7aad f862 bd77 6c8f c18b 8e9f 8e20'
    """
    return hashlib.sha256(bytes.fromhex(public_key)).digest()[:16].hex(" ", 2)
