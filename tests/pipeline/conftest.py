import pytest
from support.world import World


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with World(tmp_path) as world:
        yield world
