import pytest

from colgame import ColgameError, read_ratings
from colgame.data.reading import blocks, unpacking


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def refusal(write):
    """The message with which ``read_ratings`` refuses a file of this content."""

    def refusal(content, **options):
        with pytest.raises(ColgameError) as caught:
            read_ratings(write(content), **options)
        assert "data.csv" in str(caught.value) or str(caught.value).startswith("--")
        return str(caught.value)

    return refusal


@pytest.fixture(scope="session")
def triples():
    """Ratings as a list of (user ID, item ID, value), in their stored order."""

    def triples(ratings):
        users, items = ratings.user_ids[ratings.users], ratings.item_ids[ratings.items]
        return list(zip(users, items, ratings.values.tolist(), strict=True))

    return triples


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of about a kilobyte, so that short files cross many boundaries."""
    monkeypatch.setattr(unpacking, "CHUNK", 1021)
    monkeypatch.setattr(blocks, "LONGEST_LINE", 2000)
