"""Real noise has no seed, so here the system's random bytes are replaced by a seeded stream."""

from contextlib import contextmanager
from random import Random
from types import SimpleNamespace

import pytest

from tests.pilot.shops import before, copied, dated_log, opened, shop_log, table_of

pytest.importorskip("nacl")


@contextmanager
def seeded(name):
    source = SimpleNamespace(urandom=(draw := Random(name).randbytes), token_bytes=draw)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("colgame.privacy.system_noise.os", source)
        patch.setattr("colgame.pilot.keys.secrets", source)
        yield


@pytest.fixture(autouse=True)
def seeded_system(request):
    with seeded(request.node.name):
        yield


@pytest.fixture(scope="session")
def logs():
    """A small shop's, and that of a large one from which it clearly gains."""
    return shop_log("ash", 400, seed=1), shop_log("birch", 8000, seed=2)


@pytest.fixture(scope="session")
def catalogue(logs):
    return logs[1]["item"].unique().sort().to_list()


@pytest.fixture(scope="session")
def halves(small_ratings):
    return [table_of(small_ratings.subset(small_ratings.users % 2 == n)) for n in (0, 1)]


@pytest.fixture(scope="session")
def _sent(logs, catalogue, tmp_path_factory):
    home = tmp_path_factory.mktemp("sent")
    with seeded("sent"):
        ash, birch = (
            opened(home, name, log, catalogue=catalogue)
            for name, log in zip(("ash", "birch"), logs, strict=True)
        )
        ash.send(birch, 3)
        birch.send(ash, 3)
    return ash, birch


@pytest.fixture(scope="session")
def _received(_sent, tmp_path_factory):
    ash, birch = copied(_sent, tmp_path_factory.mktemp("received"))
    ash.receive(birch)
    birch.receive(ash)
    return ash, birch


@pytest.fixture(scope="session")
def _answered(_received, tmp_path_factory):
    ash, birch = copied(_received, tmp_path_factory.mktemp("answered"))
    ash.share(birch, value_per_percent="5k", currency="EUR")
    birch.share(ash, privacy_weight=2000, accuracy_weight=100)
    return ash, birch


@pytest.fixture(scope="session")
def years():
    """The same shops' logs of 2021, with dates."""
    return dated_log("ash", 900, seed=1), dated_log("birch", 12_000, seed=2)


@pytest.fixture(scope="session")
def _dated(years, catalogue, tmp_path_factory):
    home = tmp_path_factory.mktemp("dated")
    with seeded("dated"):
        ash, birch = (
            opened(home, name, before(log, "2021-09-01"), catalogue=catalogue)
            for name, log in zip(("ash", "birch"), years, strict=True)
        )
        birch.send(ash, 6)
    ash.receive(birch)
    return ash, birch


@pytest.fixture
def dated(_dated, tmp_path):
    """Both opened at the end of August. The small one has received a release at epsilon 6."""
    return copied(_dated, tmp_path)


@pytest.fixture
def sent(_sent, tmp_path):
    """The small shop and the large one, each with a first step at epsilon 3 for the other."""
    return copied(_sent, tmp_path)


@pytest.fixture
def received(_received, tmp_path):
    """The same, with both steps received."""
    return copied(_received, tmp_path)


@pytest.fixture
def offered(received):
    """The same, where Ash bids 120,000 EUR and Birch asks 80,000."""
    ash, birch = received
    ash.offer(birch, pay="120k", currency="EUR")
    birch.offer(ash, ask="80k", currency="EUR")
    return received


@pytest.fixture
def answered(_answered, tmp_path):
    """The same, with gains shared in place of offers."""
    return copied(_answered, tmp_path)


@pytest.fixture
def raters(halves, tmp_path):
    return [
        opened(tmp_path, name, half, protect="value")
        for name, half in zip(("ash", "birch"), halves, strict=True)
    ]
