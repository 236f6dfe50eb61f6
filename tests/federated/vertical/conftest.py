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
    monkeypatch.setattr("colgame.federated.vertical.loop.MAX_EPOCHS", 1)
    monkeypatch.setattr("colgame.federated.vertical.loop._LEAST_STEPS", 1)
    monkeypatch.setattr("colgame.federated.vertical.loop._STEPS_AN_EPOCH", 2)
    monkeypatch.setattr("colgame.federated.vertical.model._MAX_STEPS", 0)
    monkeypatch.setattr("colgame.federated.vertical.completion._GENERATOR_STEPS", 2)


@pytest.fixture
def messages(monkeypatch):
    """Every (kind, content) that crosses any channel."""
    from colgame.federated.vertical.channel import Channel

    seen, send = [], Channel.send

    def recording(channel, kind, content):
        seen.append((kind, content.detach().clone()))
        return send(channel, kind, content)

    monkeypatch.setattr(Channel, "send", recording)
    return seen
