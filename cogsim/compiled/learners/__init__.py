"""Learners that respond to one trial at a time. Stepping and fitting both call this code."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.learners import alcove, associative, attention, similarity, sustain  # noqa: F401
else:
    __getattr__ = importing_on_first_use(__name__)
