"""What a release, an offer or gains travel in: bound to both cards, signed, and then sealed.

A seal alone proves nothing, since the recipient can make the same one.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, stored_kind
from colgame.common.flags import flag
from colgame.common.schema import Damage
from colgame.common.stored import StoredFile, opened
from colgame.pilot.card import ASK_AGAIN, Card, SiteName, file_text
from colgame.pilot.keys import PublicKey, Secret, fingerprint, is_signed
from colgame.pilot.packing import Digest, canonical_bytes, digest_of

_SIGNATURE_BYTES = 64


@dataclass(frozen=True)
class Address:
    name: SiteName
    key: PublicKey
    card: Digest


def address_of(card: Card) -> Address:
    return Address(card.name, card.key, card.digest)


@dataclass(frozen=True, kw_only=True)
class Envelope(StoredFile):
    """Anyone can read the addresses. Their hash, the content and a signature are sealed."""

    newest_format: ClassVar[int] = 2
    first_signed_format: ClassVar[int] = 2
    remedy: ClassVar[str] = ASK_AGAIN

    sender: Address
    recipient: Address
    sealed: str = field(default="", repr=False)

    @property
    def is_signed(self) -> bool:
        return self.format >= self.first_signed_format

    def heading(self) -> bytes:
        return digest_of(canonical_bytes([self.kind, replace(self, sealed="")])).encode()


class ReleaseFile(Envelope):
    kind: ClassVar[str] = "pilot-release"


class GainsFile(Envelope):
    kind: ClassVar[str] = "pilot-gains"


class OfferFile(Envelope):
    kind: ClassVar[str] = "pilot-offer"
    newest_format: ClassVar[int] = 1
    first_signed_format: ClassVar[int] = 1


def sealed_text(envelope: Envelope, content: bytes, secret: Secret) -> str:
    message = envelope.heading() + content
    signature = bytes.fromhex(secret.sign(message)) if envelope.is_signed else b""
    sealed = secret.seal(message + signature, envelope.recipient.key)
    return file_text(replace(envelope, sealed=b64encode(sealed).decode()))


def unsealed(
    path: PathLike, kind: type[Envelope], secret: Secret, *, own: list[Address], partner: Card
) -> tuple[Envelope, bytes]:
    """The content of a file from ``partner`` for one of this site's ``own`` cards."""
    with opened(path, kind) as envelope:
        _check_addresses(path, envelope, own, partner)
    message, heading = secret.unseal(_decoded(envelope.sealed), partner.key), envelope.heading()
    if message is None or not message.startswith(heading):
        raise ColgameError(
            f"{path}: the seal is broken, so the file was altered or damaged on its way. "
            f"{ASK_AGAIN}"
        )
    is_genuine = partner.format == 1  # only a site with such a card ever wrote unsigned files
    if envelope.is_signed:
        message, signature = message[:-_SIGNATURE_BYTES], message[-_SIGNATURE_BYTES:]
        is_genuine = is_signed(message, signature.hex(), partner.key)
    if not is_genuine:
        raise ColgameError(f"{path}: {partner.name} has not signed this file. {ASK_AGAIN}")
    return envelope, message[len(heading) :]


def check_replaceable(out: Path, kind: type[Envelope], sender: str, recipient: str) -> None:
    """Refuse to replace a file that went between other keys than these."""
    if stored_kind(out) == kind.kind:
        with opened(out, kind) as found:
            if (found.sender.key, found.recipient.key) != (sender, recipient):
                raise ColgameError(
                    f"{flag('out')}: {out} holds a file from {found.sender.name} for "
                    f"{found.recipient.name}. Choose another name."
                )


@contextmanager
def unpacking(path: PathLike) -> Iterator[None]:
    """For checks on content whose seal was intact: the fault then lies with its author."""
    try:
        yield
    except Damage as damage:
        raise ColgameError(
            f"{path}: {damage}. Its seal is intact, so your partner's program wrote it that way. "
            "Tell them."
        ) from None


def _decoded(text: str) -> bytes:
    """The bytes of canonical base64, and empty for any other text."""
    try:
        data = b64decode(text, validate=True)
    except ValueError:
        return b""
    return data if b64encode(data).decode() == text else b""


def _check_addresses(path: PathLike, envelope: Envelope, own: list[Address], partner: Card) -> None:
    sender, recipient, site = envelope.sender, envelope.recipient, own[-1]
    if sender.key == site.key:
        raise ColgameError(
            f"{path}: this site wrote that file, for {recipient.name}. Pass the one that "
            f"{partner.name} sent you."
        )
    if recipient not in own:
        raise ColgameError(
            f"{path}: it is addressed to {_who(recipient)}, but this site is {_who(site)} and "
            f"has no such card. Check {flag('site')}, or send {sender.name} your card."
        )
    if sender.key != partner.key:
        raise ColgameError(
            f"{path}: it comes from {_who(sender)}, but {flag('partner')} is the card of "
            f"{_who(address_of(partner))}. Pass the sender's card."
        )
    if sender != address_of(partner):
        raise ColgameError(
            f"{path}: it was made under another of {partner.name}'s cards than edition "
            f"{partner.edition}, which {flag('partner')} names. Pass the card that goes with it."
        )


def _who(address: Address) -> str:
    return f"{address.name} (key {fingerprint(address.key)[:9]})"
