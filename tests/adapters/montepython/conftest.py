import pytest

from support.stand_in_montepython import StandIn


@pytest.fixture
def host(tmp_path, monkeypatch):
    return StandIn(tmp_path, monkeypatch)
