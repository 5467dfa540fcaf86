from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data():
    """Samples of public benchmarks, which are kept outside the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public samples are not in ../shared/data")
    return folder


@pytest.fixture
def world(tmp_path, monkeypatch):
    """Six templates and their stories in the working folder, and scripted models that know them."""
    from support.world import World

    monkeypatch.chdir(tmp_path)
    with World(tmp_path) as world:
        yield world
