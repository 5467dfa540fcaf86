import os

import pytest

from concretize.models import retry
from concretize.models.providers import PROVIDERS


@pytest.fixture(autouse=True)
def sealed(monkeypatch):
    """No waiting between retries, and nothing from the developer's own accounts."""
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)
    for name in list(os.environ):
        if name.lower().startswith(tuple(f"{kind}_" for kind in PROVIDERS if kind != "hf")):
            monkeypatch.delenv(name)


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run" / "journal.sqlite"
