"""Moves that several samplers share."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.moves import (  # noqa: F401
        feature_births,
        feature_recombination,
        resampling,
        slice_sampling,
        split_merge,
        topic_allocation,
    )
else:
    __getattr__ = importing_on_first_use(__name__)
