import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
OLDEST_SYSTEMS = ["aarch64-apple-darwin", "x86_64-manylinux_2_28", "aarch64-manylinux_2_31", "x86_64-pc-windows-msvc"]
OLDEST_MACOS = "12.0"
OPEN_THE_WINDOW = """
from PySide6.QtWidgets import QApplication
from cogsim.ui.shell.window import Window
application = QApplication([])
window = Window()
window.worker.snapshot_taken.connect(lambda snapshot: snapshot.panels and application.exit(0))
window.show()
application.exec()
window.leave()
print(window.snapshot.setup.data.source)
"""


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    folders = {
        path.parent.relative_to(ROOT) for top in ("cogsim", "ui", "resources") for path in (ROOT / top).rglob("*.py")
    }
    assert {".".join(folder.parts).removeprefix("cogsim.") for folder in folders} == {
        n.removeprefix("cogsim.") for n in listed
    }


def test_psutil_is_installed_for_the_workers():
    """The tests would not miss it otherwise, because Dask brings it."""
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    assert any(each.startswith("psutil") for each in needed)


@pytest.mark.long
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("system", OLDEST_SYSTEMS)
def test_the_pinned_versions_have_wheels(system, python):
    """For `uv run`, which also installs what the tests need. uv takes the pins from the folder that it is run in."""
    wanted = ["pyproject.toml", "--all-extras", "--group", "dev", "--only-binary", ":all:"]
    resolved = subprocess.run(
        ["uv", "pip", "compile", *wanted, "--python-platform", system, "--python-version", python],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        text=True,
    )
    assert resolved.returncode == 0, resolved.stderr
    pins = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["uv"]["constraint-dependencies"]
    chosen = {line for line in resolved.stdout.splitlines() if line[:1].isalnum()}
    assert chosen and chosen <= {pin.partition(" ;")[0] for pin in pins}


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "wheel from a clone without links", "git"])
def test_it_installs_and_runs_outside_the_checkout(source, tmp_path):
    def call(*words):
        return subprocess.run(words, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    target = f"git+{ROOT.as_uri()}"
    if source != "git":
        call("git", "clone", "-c", f"core.symlinks={str(source == 'wheel').lower()}", ROOT, "clone")
        call("uv", "build", "--wheel", "clone", "--out-dir", ".")
        (target,) = tmp_path.glob("*.whl")
        with zipfile.ZipFile(target) as wheel:
            assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"cogsim"}
    call("uv", "venv", "--python", sys.executable, "env")
    call("uv", "pip", "install", "--python", "env", target)
    assert "log_evidence" in call("env/bin/cogsim", "run", "gp", "--example", "wave", "--out", "out")
    assert "Three clouds" in call("env/bin/python", "-c", OPEN_THE_WINDOW)
