from importlib.util import find_spec

import pytest

if not find_spec("torch"):
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(autouse=True)
def _one_thread_and_no_reuse(no_checkpoints):
    from colgame.federated.one_thread import one_thread

    with one_thread():
        yield


@pytest.fixture
def brief(monkeypatch):
    """For tests of what is wired to what, where accuracy plays no part."""
    short = {"loop.MAX_EPOCHS": 1, "loop._LEAST_STEPS": 1, "loop._STEPS_AN_EPOCH": 2}
    short |= {"fitting._MAX_STEPS": 0, "completion._GENERATOR_STEPS": 2}
    short |= {"table_models.MOST_TREES": 2, "table_models.MOST_STEPS": 1, "problem.FOLDS": 2}
    patches = {f"colgame.federated.vertical.{name}": value for name, value in short.items()}
    for target, value in patches.items():
        monkeypatch.setattr(target, value)
    return patches


@pytest.fixture
def quick(monkeypatch):
    """For plain signals, which need no tuning."""
    short = {"fitting._MAX_STEPS": 0, "loop.MAX_EPOCHS": 8, "problem.FOLDS": 2}
    for name, value in (short | {"table_models.MOST_TREES": 10}).items():
        monkeypatch.setattr(f"colgame.federated.vertical.{name}", value)


@pytest.fixture
def messages(monkeypatch):
    """Every (kind, content) that crosses any channel."""
    from colgame.federated.vertical.parties import Channel

    seen, send = [], Channel.send

    def recording(channel, kind, content):
        seen.append((kind, content.detach().clone()))
        return send(channel, kind, content)

    monkeypatch.setattr(Channel, "send", recording)
    return seen
