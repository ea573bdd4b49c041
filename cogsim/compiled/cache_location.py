"""Where compiled code is kept on disk. This module does not import numba."""

import hashlib
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path
from sys import implementation

from platformdirs import user_cache_path


@cache
def cache_folder() -> Path:
    """Return the folder for cached machine code, whose name changes whenever any source file in compiled/ does.

    numba's own check for stale code would miss a change in a function that the cached one calls.
    """
    compiler = f"{version('numba')} {implementation.cache_tag} {os.environ.get('NUMBA_BOUNDSCHECK', '')}"
    digest = hashlib.sha256(os.fsencode(f"{__file__} {compiler}"))
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return user_cache_path("cogsim", appauthor=False) / "kernels" / digest.hexdigest()[:16]
