"""All numba code. Modules load on first use, so that declaring a model does not import numba."""

import hashlib
import os
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from sys import implementation
from types import ModuleType
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

if TYPE_CHECKING:
    from cogsim.kernels import (  # noqa: F401
        aspects,
        categorical,
        conjugate,
        counts,
        covariance,
        crosscat,
        crp,
        franchise,
        gaussian,
        hdp_gibbs,
        hyperparameters,
        ibp,
        ibp_gibbs,
        lapack,
        linear_gaussian,
        mixture_gibbs,
        nested,
        noisy_or,
        particles,
        partition_loss,
        placing,
        prediction,
        recombination,
        relational,
        resampling,
        rules,
        senses,
        sharing,
        subsets,
        tape,
        taxonomy,
        words,
    )


def __getattr__(name: str) -> ModuleType:
    if not find_spec(f"{__name__}.{name}"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")


@cache
def cache_folder() -> Path:
    """Keyed on every kernel's source: numba does not notice a changed callee in another file."""
    compiler = f"{version('numba')} {implementation.cache_tag} {os.environ.get('NUMBA_BOUNDSCHECK', '')}"
    digest = hashlib.sha256(os.fsencode(f"{__file__} {compiler}"))
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return user_cache_path("cogsim", appauthor=False) / "kernels" / digest.hexdigest()[:16]
