"""Priors over partitions, feature matrices and functions."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.priors import (  # noqa: F401
        chinese_restaurant_franchise,
        crp,
        feature_priors,
        finite_mixtures,
        gp_covariance,
        ibp,
        ordered_partitions,
        partition,
        pitman_yor,
        sticky_crp,
        temporal_crp,
    )
else:
    __getattr__ = importing_on_first_use(__name__)
