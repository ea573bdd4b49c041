import subprocess
import sys
from pathlib import Path

PROGRAM = """
import importlib, pkgutil, sys
import cogsim.session

for module in pkgutil.walk_packages(cogsim.session.__path__, "cogsim.session."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def test_importing_the_whole_session_imports_no_qt() -> None:
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=root, capture_output=True, text=True, check=True)
    imported = set(done.stdout.split())
    files = [file for file in (root / "cogsim" / "session").rglob("*.py") if file.stem != "__init__"]
    assert files and {".".join(file.relative_to(root).with_suffix("").parts) for file in files} <= imported
    assert [name for name in imported if name.startswith(("PySide6", "shiboken6", "pyqtgraph", "cogsim.ui"))] == []
