"""``sign`` and ``verify``: a site's signature of terms, which anyone can check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, write_result
from colgame.common.stored import StoredFile, opened
from colgame.pilot.card import ASK_AGAIN, file_text
from colgame.pilot.keys import PublicKey, is_signed
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import Digest, canonical_bytes
from colgame.pilot.results import SignedTerms
from colgame.pilot.site import Site
from colgame.pilot.terms import TermSheet, read_term_sheet


@dataclass(frozen=True, kw_only=True)
class SignatureFile(StoredFile):
    kind: ClassVar[str] = "pilot-signature"
    newest_format: ClassVar[int] = 1
    remedy: ClassVar[str] = ASK_AGAIN

    terms_hash: Digest
    key: PublicKey
    signature: str


def sign(site: Site, path: PathLike, out: Path, *, force: bool) -> SignedTerms:
    """A site signs only the newest terms that it worked out itself."""
    terms, key = read_term_sheet(path), site.secret.public_key
    for contact in site.ledger.contacts:
        promise = contact.promise
        if promise and promise.terms_hash == terms.terms_hash and terms.can_be_signed:
            signature = site.secret.sign(_message(terms))
            text = file_text(
                SignatureFile(format=1, terms_hash=terms.terms_hash, key=key, signature=signature)
            )
            if not (out.is_file() and out.read_bytes() == text.encode()):
                write_result(out, text, force=force)  # which replaces no other signature
            contact = replace(contact, promise=replace(promise, unsigned=None))
            site.commit(site.ledger.with_contact(contact))
            return SignedTerms(terms, {key}, out, next=next_steps(site))
    raise ColgameError(
        f"{path}: nothing to sign. These are not the newest terms that this site worked out, or "
        "they hold no deal or no sum. Run colgame pilot agree, and sign what it writes."
    )


def verify(path: PathLike, signatures: Sequence[PathLike]) -> SignedTerms:
    """Raise unless both parties have signed exactly these terms."""
    terms, keys = read_term_sheet(path), set()
    for file in signatures:
        with opened(file, SignatureFile) as one:
            is_party = any(party.address.key == one.key for party in terms.parties)
            if not (is_party and is_signed(_message(terms), one.signature, one.key)):
                raise ColgameError(f"{file}: not a party's signature of {path}. Check both files.")
            keys.add(one.key)
    for party in (one.address for one in terms.parties if one.address.key not in keys):
        raise ColgameError(f"{path}: the signature of {party.name} is missing. Name its file too.")
    return SignedTerms(terms, keys, None)


def _message(terms: TermSheet) -> bytes:
    return canonical_bytes([terms.kind, terms.terms_hash])
