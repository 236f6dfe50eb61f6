"""Changing several files of a folder as a unit, and leaving the others in it alone.

The new files are written to a hidden draft, and one rename makes that the pending version. Then
all old files go before any new one moves in, so the two never stand side by side. If a kill
interrupts this last step, ``current_file`` still finds the new version and the next write ends it.
"""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from colgame.common.files import PathLike, check_output, is_own, write_atomically, writing

_DRAFT, _PENDING, _OUTGOING = ".colgame-draft", ".colgame-pending", ".outgoing"
_LOCK = ".colgame-lock"


def check_folder(
    folder: PathLike,
    names: Iterable[str],
    *,
    force: bool = False,
    inputs: Iterable[object] = (),
    kinds: Collection[str] = (),
) -> Path:
    """``check_output`` for a folder, and for the files of these names in it."""
    place, sources = check_output(folder, folder=True), tuple(inputs)
    for name in names:
        check_output(place / name, force=force, inputs=sources, kinds=kinds)
    return place


def write_folder(
    folder: PathLike,
    files: Mapping[str, str | bytes],
    *,
    stale: Iterable[str] = (),
    force: bool = False,
    kinds: Collection[str] = (),
) -> None:
    """Put ``files`` in ``folder``, all or none, and remove those of ``stale`` that are our own."""
    place = check_folder(folder, files, force=force, kinds=kinds)
    draft = place / _DRAFT
    with writing(place), _locked(place):
        _move_in(place, kinds)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            for name, content in files.items():
                write_atomically(draft / name, content)
            write_atomically(draft / _OUTGOING, "\n".join([*files, *stale]))
            draft.rename(place / _PENDING)
            _move_in(place, kinds)
        except KeyboardInterrupt:
            _move_in(place, kinds)
            raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def current_file(folder: PathLike, name: str) -> Path:
    """Where the latest version of a file is, also after a kill cut ``write_folder`` short."""
    pending = Path(folder, _PENDING, name)
    return pending if pending.exists() else Path(folder, name)


def _move_in(folder: Path, kinds: Collection[str]) -> None:
    pending = folder / _PENDING
    if pending.is_symlink() or not pending.is_dir():
        return
    if (listed := pending / _OUTGOING).exists():
        outgoing = listed.read_text(encoding="utf-8", errors="replace").split("\n")
        for file in list(folder.iterdir()):
            if file.name in outgoing and is_own(file, kinds):
                file.unlink()
        listed.unlink()
    for file in sorted(pending.iterdir()):
        file.replace(folder / file.name)
    pending.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Runs that write to one folder take turns."""
    from filelock import FileLock

    with FileLock(folder / _LOCK):
        try:
            yield
        finally:
            with suppress(OSError):  # a run that waits on this file notices, and makes a new one
                (folder / _LOCK).unlink()
