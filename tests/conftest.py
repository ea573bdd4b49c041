import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.harness import REAL_DATA

SCREEN = os.path.relpath(Path(__file__).parent / "ui" / "screen.json")  # Qt would split a path at a drive's colon
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already have a core each
os.environ.setdefault("COGSIM_WAIT_FOR_COMPILER", "1")  # the tests of interpreting turn this off
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis also draws on the constants in whichever modules are imported, which would make a test's examples depend on
# the tests that ran before it in the same process.
providers.is_local_module_file = lambda path: False


def pytest_sessionstart():
    from tests.harness.compiling import fill_cache

    fill_cache()


@pytest.fixture(scope="session")
def qapp_args():
    return ["cogsim", *["-platform", f"offscreen:configfile={SCREEN}"] * (os.environ["QT_QPA_PLATFORM"] == "offscreen")]


@pytest.fixture(autouse=True)
def own_journals(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def real_data():
    """Other people's data sets, which have no licence to be bundled."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data sets are not here, and may not be bundled")
    return REAL_DATA
