import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A function that saves a text as mine.csv, and returns the path."""
    path = tmp_path_factory.mktemp("data") / "mine.csv"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save
