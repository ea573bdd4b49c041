import sys

import pytest

from cogsim.models import REGISTRY


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An empty folder to work in, and within it one for packages, whose models are forgotten afterwards."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.syspath_prepend(folder)
    vars(REGISTRY).pop("_all_models", None)
    yield folder
    vars(REGISTRY).pop("_all_models", None)
    for name, module in list(sys.modules.items()):
        if str(folder) in (vars(module).get("__file__") or ""):
            del sys.modules[name]
