import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from colgame.cli.main import main

settings.register_profile("colgame", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("colgame")


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    """Keep the tests out of the user's checkpoints and downloads."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLGAME_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SURPRISE_DATA_FOLDER", str(tmp_path_factory.mktemp("surprise")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The path of a file under COLGAME_DATA; the test is skipped where there is none."""

    def find(name):
        folder = os.environ.get("COLGAME_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} in the folder that COLGAME_DATA names")
        return Path(folder) / name

    return find


class CommandLine:
    def run(self, *arguments):
        return CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)

    def text(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"), parse_constant=pytest.fail)

    def error(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 2, result.output
        assert not result.stdout
        return result.stderr


@pytest.fixture(scope="session")
def cli():
    return CommandLine()
