import os

import pytest

from concretize.models import retry
from concretize.models.providers import PROVIDERS

ACCOUNTS = ("aws_", "google_", *(f"{kind}_" for kind, provider in PROVIDERS.items() if provider.remote))


@pytest.fixture(autouse=True)
def sealed(monkeypatch):
    """No waiting between retries, and nothing from the developer's own accounts."""
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)
    for name in list(os.environ):
        if name.lower().startswith(ACCOUNTS):
            monkeypatch.delenv(name)


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run" / "journal.sqlite"
