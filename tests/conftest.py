import gc
import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from colgame.cli.main import main
from colgame.common.flags import called_from

settings.register_profile("colgame", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("colgame")


def pytest_collection_finish():
    """As the command does: with torch loaded, each search for garbage takes a quarter second."""
    gc.set_threshold(30_000)
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    """Keep the tests out of the user's checkpoints and downloads."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLGAME_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SURPRISE_DATA_FOLDER", str(tmp_path_factory.mktemp("surprise")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _one_job_unless_asked():
    """The suite fills the cores already, and a test's patches would not reach a second process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("colgame.evaluation.runner.core_count", lambda: 1)
        yield


@pytest.fixture(autouse=True, scope="session")
def _messages_name_flags():
    """One spelling for all tests. Those of Python's keywords run in a fresh ``Context``."""
    with called_from("shell"):
        yield


@pytest.fixture
def no_checkpoints(monkeypatch):
    """For tests that patch a method, or run it twice to compare: each run must really train."""
    monkeypatch.setattr("colgame.evaluation.checkpoints.read_checkpoint", lambda _: {})
    monkeypatch.setattr("colgame.evaluation.checkpoints.write_atomically", lambda *_, **__: None)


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


@pytest.fixture(scope="session")
def small_ratings():
    """Few enough to train in milliseconds, with a clear gain from pooling."""
    from colgame.data.synthetic import synthetic_ratings

    return synthetic_ratings(users=300, items=250, ratings=12_000)


@pytest.fixture(scope="session")
def write_ratings():
    def write(ratings, path):
        import polars as pl

        columns = {
            "user": ratings.user_ids.gather(ratings.users),
            "item": ratings.item_ids.gather(ratings.items),
            "rating": ratings.values,
            "timestamp": 10**9 + (ratings.items * 7919 + ratings.users) % 1000,
        }
        pl.DataFrame(columns).write_csv(path)
        return path

    return write


@pytest.fixture(scope="session")
def ratings_file(small_ratings, write_ratings, tmp_path_factory):
    return write_ratings(small_ratings, tmp_path_factory.mktemp("ratings") / "ratings.csv")
