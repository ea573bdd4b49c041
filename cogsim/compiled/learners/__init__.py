"""Deterministic learners, which predict each trial and then learn from its feedback."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.learners import associative, attention  # noqa: F401
else:
    __getattr__ = importing_on_first_use(__name__)
