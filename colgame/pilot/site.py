"""A site's private folder.

``ledger.json`` is the only file that ever changes. It is replaced in one step, after all that it
names is on the disk, and before any file that can leave is sealed. So a crash leaves the old ledger
or the new one, and at worst a file that nothing names and that was never sent.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import DRAFT_PREFIX, PathLike, stored_kind, write_atomically, writing
from colgame.common.flags import flag
from colgame.common.progress import note
from colgame.common.schema import Damage
from colgame.common.stored import StoredFile, opened
from colgame.pilot.card import Card, file_text, read_card
from colgame.pilot.keys import Secret
from colgame.pilot.ledger import Contact, Incoming, Ledger, Outgoing
from colgame.pilot.packing import Content, Digest, digest_of, unpacked

LEDGER, KEY, _LOCK = "ledger.json", "key.json", ".lock"
_OWN_FILE = re.compile(r"(ledger|key|(kept|card)-[0-9a-f]{16})\.json|\.lock")
_RESTORE = "Restore it from a backup of the site's folder."


@dataclass(frozen=True, kw_only=True)
class KeyFile(StoredFile):
    kind: ClassVar[str] = "pilot-key"
    newest_format: ClassVar[int] = 1
    remedy: ClassVar[str] = _RESTORE

    secret: Digest = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class KeptFile(StoredFile):
    """Packed content, in a file that is named by its hash."""

    kind: ClassVar[str] = "pilot-kept"
    newest_format: ClassVar[int] = 1
    remedy: ClassVar[str] = _RESTORE

    content: bytes = field(repr=False)


class Site:
    """A site's folder, ledger and secret, for use while this process holds its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with opened(folder / LEDGER, Ledger) as self.ledger, opened(folder / KEY, KeyFile) as key:
            self.secret = Secret(bytes.fromhex(key.secret))
        if any(one.key != self.secret.public_key for one in self.ledger.addresses):
            raise ColgameError(f"{folder / KEY}: not the key that the ledger names. {_RESTORE}")

    def commit(self, ledger: Ledger) -> None:
        if ledger != self.ledger:
            ledger = replace(ledger, format=Ledger.newest_format)
            write_atomically(self.folder / LEDGER, file_text(ledger), private=True)
            self.ledger = ledger

    def erase_earlier_data(self) -> None:
        """Delete earlier editions, the ratings that were sent from them, and forgotten releases."""
        *earlier, newest = self.ledger.editions
        digests = {name for one in earlier for name in (one.rows, one.lists) if name}
        digests -= {newest.rows, newest.lists}
        received = self.ledger.received  # a partner may send the very bytes of another step
        needed: list[Outgoing | Incoming] = [
            *self.ledger.sent,
            *(one for one in received if not one.is_deleted),
        ]
        digests |= {one.step.content for one in received} - {one.step.content for one in needed}
        if self.ledger.protect == "value":
            steps = (one for one in self.ledger.sent if one.edition <= len(earlier) and one.written)
            digests |= {one.step.content for one in steps}
        with writing(self.folder):
            for digest in digests:
                self._path("kept", digest).unlink(missing_ok=True)

    def erase_unnamed(self) -> None:
        """Delete what the ledger does not name, such as the rows of an opening that was killed."""
        named = file_text(self.ledger)
        with writing(self.folder):
            for path in self.folder.glob("kept-*.json"):
                if _OWN_FILE.fullmatch(path.name) and path.stem.removeprefix("kept-") not in named:
                    path.unlink()

    def has_kept(self, digest: str) -> bool:
        return self._path("kept", digest).exists()

    def keep(self, content: bytes) -> str:
        digest = digest_of(content)
        write_atomically(
            self._path("kept", digest), file_text(KeptFile(format=1, content=content)), private=True
        )
        return digest

    def kept_bytes(self, digest: str) -> bytes:
        with opened(self._path("kept", digest), KeptFile) as kept:
            if digest_of(kept.content) != digest:
                raise Damage('"content"', "altered", "as it was kept")
        return kept.content

    def kept(self, digest: str, schema: type[Content]) -> Content:
        try:
            return unpacked(self.kept_bytes(digest), schema)
        except Damage as damage:
            raise ColgameError(f"{self._path('kept', digest)}: {damage}. {_RESTORE}") from None

    def keep_card(self, card: Card) -> str:
        write_atomically(self.card_path(card.digest), file_text(card), private=True)
        return card.digest

    def card_path(self, digest: str) -> Path:
        return self._path("card", digest)

    def own_card(self) -> Card:
        """The newest. It is stored packed, so that no sendable file precedes its ledger entry."""
        return self.kept(self.ledger.editions[-1].card, Card)

    def ledger_with(self, partner: Card) -> Ledger:
        """The ledger with this partner's newest card in it, to be committed."""
        known, card = self.ledger.contact(partner.key), self.keep_card(partner)
        if known and known.edition >= partner.edition:
            return self.ledger
        contact = known or Contact(partner.name, partner.key, partner.edition, card)
        return self.ledger.with_contact(replace(contact, edition=partner.edition, card=card))

    def _path(self, what: str, digest: str) -> Path:
        return self.folder / f"{what}-{digest[:16]}.json"


@contextmanager
def entered(folder: PathLike) -> Iterator[Site]:
    require_extra("pilot", "A pilot")
    place = Path(folder)
    if (place / LEDGER).exists() or (place / KEY).exists():
        with _locked(place):
            if (site := _existing(place)) and site.ledger.editions:
                site.erase_earlier_data()
                yield site
                return
    raise ColgameError(f"{flag('site')}: {place} is not a site. Make one with colgame pilot open.")


@contextmanager
def entered_or_made(folder: PathLike, blank: Ledger) -> Iterator[Site]:
    """The locked site. Where there is none, or it has no card yet, it is made from ``blank``."""
    place = Path(folder)
    with writing(place):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(place.iterdir()):  # a folder that holds other things keeps its permissions
            place.chmod(0o700)
    with _locked(place):
        site = _existing(place)
        if site is None or not site.ledger.editions:
            write_atomically(place / LEDGER, file_text(blank), private=True)
            key = KeyFile(format=1, secret=Secret.new().seed.hex())
            write_atomically(place / KEY, file_text(key), private=True)
            site = Site(place)
        yield site


def check_card_replaceable(out: Path, folder: PathLike) -> None:
    """Another site's card at ``out`` most likely means that the folder was mistyped."""
    if stored_kind(out) == Card.kind:
        card, site = read_card(out), _existing(Path(folder))
        if site is None or site.secret.public_key != card.key:
            raise ColgameError(
                f"{flag('out')}: {out} is the card of {card.name}, whose site is not {folder}. "
                f"Check {flag('site')}: a new site would start a new key and ledger. If you mean "
                "to make one, choose another name for its card."
            )


def check_apart(out: Path, folder: PathLike) -> None:
    """Refuse an output that would replace one of the site's own files, even if forced."""
    if out.resolve().parent == Path(folder).resolve() and _OWN_FILE.fullmatch(out.resolve().name):
        raise ColgameError(f"{flag('out')}: {out} belongs to the site itself. Choose another name.")


def _existing(folder: Path) -> Site | None:
    """The site in the folder, or None where making it never finished, so nothing was spent."""
    has_ledger, has_key = (folder / LEDGER).exists(), (folder / KEY).exists()
    if has_key and not has_ledger:
        raise ColgameError(f"{folder / LEDGER}: the ledger is missing. {Ledger.remedy}")
    if has_ledger and not has_key:
        with opened(folder / LEDGER, Ledger) as ledger:
            if ledger.editions:
                raise ColgameError(f"{folder / KEY}: the site's key is missing. {_RESTORE}")
    return Site(folder) if has_key else None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK, mode=0o600)
    with writing(folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            note(f"Waiting for another command that uses {folder}...")
            lock.acquire()
    try:
        with suppress(OSError):
            for path in folder.iterdir():
                if path.name.startswith(DRAFT_PREFIX):
                    path.unlink()
                elif _OWN_FILE.fullmatch(path.name):
                    path.chmod(0o600)  # a copy may have lost it
        yield
    finally:
        lock.release()
