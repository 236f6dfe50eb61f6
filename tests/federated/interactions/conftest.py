import pytest


@pytest.fixture(autouse=True)
def _no_reuse(no_checkpoints):
    pass
