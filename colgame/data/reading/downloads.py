"""The MovieLens sets that Surprise can fetch."""

import http.client
import io
import socket
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.extras import import_surprise
from colgame.common.progress import note

NAMES = ("ml-100k", "ml-1m")

_PATIENCE_SECONDS = 20


def fetch(name: str) -> str:
    """The path of the ratings in Surprise's folder, downloaded without a prompt if need be."""
    patience = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_PATIENCE_SECONDS)  # Surprise sets none, and would wait for ever
    try:
        builtin_datasets = import_surprise().builtin_datasets
        dataset = builtin_datasets.BUILTIN_DATASETS[name]
        if not Path(dataset.path).is_file():
            note(f"Downloading {dataset.url}; GroupLens's terms of use apply.")
            with redirect_stdout(io.StringIO()):
                builtin_datasets.download_builtin_dataset(name)
    except (OSError, http.client.HTTPException, zipfile.BadZipFile) as error:
        raise ColgameError(
            f"{name}: the download failed ({error}). If you are offline, get the set from "
            "https://grouplens.org/datasets/movielens/ elsewhere, and pass the file's path."
        ) from None
    finally:
        socket.setdefaulttimeout(patience)
    return dataset.path
