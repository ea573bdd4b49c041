"""Each model's inference, put together from priors, likelihoods and moves."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.samplers import (  # noqa: F401
        category_hierarchy,
        crosscat,
        family_beliefs,
        feature_gibbs,
        hdp,
        irm,
        local_map_predictions,
        mixture_exact,
        mixture_gibbs,
        mixture_particles,
        mixture_predictive,
        nested_crp,
        segmentation,
    )
else:
    __getattr__ = importing_on_first_use(__name__)
