"""Likelihoods, each with the statistics that it keeps while a sampler runs."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.likelihoods import (  # noqa: F401
        clusters,
        dirichlet_categorical,
        elimination_by_aspects,
        gamma_poisson,
        label_rule,
        lexicons,
        linear_gaussian,
        linear_gaussian_residuals,
        multimodal,
        noisy_or,
        normal_inv_chi_squared,
        normal_inv_wishart,
        relation_cells,
        topics,
        transformed,
    )
else:
    __getattr__ = importing_on_first_use(__name__)
