"""Importing Surprise, which fails where it cannot create a folder in the home directory."""

import os
import tempfile
from importlib import import_module
from typing import Any


def import_surprise() -> Any:
    try:
        return import_module("surprise")
    except OSError:
        os.environ["SURPRISE_DATA_FOLDER"] = tempfile.mkdtemp(prefix="surprise-")
        return import_module("surprise")
