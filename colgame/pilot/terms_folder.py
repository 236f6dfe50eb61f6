"""The folder that ``agree`` writes. Terms in it may have been signed, so none is ever lost."""

from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.stored import opened
from colgame.pilot.terms import TermsFile

FILES = "terms.json", "terms.html"


def set_aside(folder: Path, terms_hash: str) -> tuple[dict[str, bytes], list[Finding]]:
    """The files of other terms in the folder, under names with their hash, and a note of that."""
    try:
        with opened(folder / FILES[0], TermsFile) as earlier:
            stem = f"terms-{earlier.hashed()[:16]}"
    except ColgameError:  # there are none
        return {}, []
    if earlier.hashed() == terms_hash:
        return {}, []
    paths = [folder / name for name in FILES if (folder / name).is_file()]
    files = {stem + path.suffix: path.read_bytes() for path in paths}
    message = f"{folder} held other terms, which are kept there as {' and '.join(files)}."
    return files, [Finding("earlier-terms", message, "warning")]
