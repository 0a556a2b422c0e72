import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["EOR_GP_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def drawn(monkeypatch):
    """The figures that a test draws, by the stems of their files, which are not written."""
    figures = {}
    monkeypatch.setattr("eor_gp.figures.style.save", lambda canvas, stem: figures.update({stem.name: canvas}))
    return figures
