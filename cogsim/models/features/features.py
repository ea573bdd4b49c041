"""The latent feature model, in which each item is made of some features from a shared set, whose size is unknown.

The binary matrix Z says which of the N items own which of the K features. Its prior is the Indian buffet process (IBP),

    P(Z) = α^K / ∏ₕ Kₕ! · exp(−α H_N) · ∏ₖ (N − mₖ)! (mₖ − 1)! / N!

where mₖ items own feature k, Kₕ columns of Z have the same pattern h, and H_N = 1 + 1/2 + … + 1/N. Each feature has an
image, which is a row of Y, and the data X follow one of two likelihoods:

    linear-Gaussian:   X ~ Normal(Z Y, σx²),                    Y ~ Normal(0, σy²)
    noisy-OR:          P(x = 1) = 1 − (1 − ε)(1 − λ)^(Z Y),     Y ~ Bernoulli(φ), or an Ising model

The Gibbs step draws one cell of Z. If m of the other items own feature k, then

    P(zᵢₖ = 1 | the rest) ∝ (m / N) · p(xᵢ | zᵢₖ = 1, the rest).

Sources: Griffiths & Ghahramani (2011); Wood, Griffiths & Ghahramani (2006); Austerweil & Griffiths (2011).

Where to find each part:

- The IBP's P(Z): `FeaturePrior.log_ownership_prior` in compiled/priors/feature_priors.py. Each feature's factor in it
  is `log_column_factor` in compiled/priors/ibp.py.
- The Gibbs step: `resample_cell` in compiled/samplers/feature_gibbs.py.
- The Poisson(α / N) draw of new features: `resample_singletons` in compiled/likelihoods/multimodal.py.
- The likelihoods: compiled/likelihoods/linear_gaussian.py and compiled/likelihoods/noisy_or.py.
- In this folder, gibbs.py sets up the Gibbs sampler, particles.py is the particle filter, modalities.py prepares the
  data and computes the results, and views/ draws the figures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Handover, Inputs, ModelView, Need, SetupLike
from cogsim.errors import InputError
from cogsim.models.base.labelling import find_label_column
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.features.family import (
    BEST,
    COUNT,
    IMAGES,
    NEEDS_LABEL,
    OWNERSHIP,
    RECONSTRUCTION,
    TEST,
    TEST_INPUT,
    feature_model,
)
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import FeatureParams
from cogsim.models.features.particles import FeatureParticleFilter
from cogsim.models.features.views import galleries, ownership
from cogsim.models.features.views.galleries import FeatureScene


def build(data: Table, inputs: Inputs, params: FeatureParams) -> Algorithm[Any]:
    if params.algorithm == "particle":
        return FeatureParticleFilter(data, inputs, params)
    return GibbsFeatures(data, inputs, params)


def features_as_stimuli(
    setup: SetupLike, scene: FeatureScene, views: Sequence[str]
) -> tuple[Table, Inputs, Mapping[str, Any]]:
    """Turn the learnt features into stimuli for the category-hierarchy model, so that it can be started from them.

    The table has each item's features in the most probable sample, and its label. The other model's further inputs and
    parameters are returned too, and both are empty.
    """
    if not (scene.summary and scene.summary["ownership"].size):
        raise InputError("There are no features yet. Play the sampler first.")
    data = setup.data
    owned = scene.summary["ownership"]
    label = find_label_column(data) or 0
    columns = (
        *(Column(f"feature {k + 1}", "categorical") for k in range(owned.shape[1])),
        replace(data.columns[label], role="label"),
    )
    cells = np.column_stack([owned, data.values[: len(owned), label]])
    return Table(cells, columns, data.names[: len(owned)], source=f"the features of {data.source}"), {}, {}


def modality_views(key: str) -> tuple[ModelView, ModelView]:
    """Return the views of the feature images and the reconstructions in a further modality, such as 'modality 2'."""
    needs_input = Need(f"the input '{key}'", lambda setup: key in setup.inputs)
    name, title = key.replace(" ", "-"), key.capitalize()
    draw_images = partial(galleries.images, key=key)
    draw_reconstruction = partial(galleries.reconstruction, key=key)
    return (
        ModelView(f"{name}-images", f"{title}: features", draw_images, needs_input),
        ModelView(f"{name}-reconstruction", f"{title}: rebuilt", draw_reconstruction, needs_input),
    )


BUFFET = ModelView("buffet", "Buffet", ownership.buffet)
FEATURES = feature_model(
    name="features",
    title="Latent features (IBP)",
    about="Finds the parts that images or objects are made of, however many there are.",
    assumes="Ownership had an Indian buffet process prior, in its two-parameter form (Ghahramani, Griffiths & Sollich, "
    "2007) unless β was 1. Features were zero-mean Gaussian under the linear-Gaussian likelihood, and Bernoulli(φ) "
    "or Ising under noisy-OR.",
    citation="Griffiths & Ghahramani (2011); Austerweil & Griffiths (2011), Cognitive Psychology 63, 173-209",
    stimuli="images",
    params=FeatureParams,
    build=build,
    views=(
        IMAGES,
        *modality_views("modality"),
        TEST,
        RECONSTRUCTION,
        OWNERSHIP,
        BUFFET,
        COUNT,
        BEST,
        ModelView("rivals", "Beside PCA and ICA", galleries.beside_pca_and_ica),
        *modality_views("modality 2"),
        *modality_views("modality 3"),
        *MARKOV_CHAIN_VIEWS,
    ),
    inputs={**TEST_INPUT, "modality": "the same items through another sense; it can be given several times"},
    repeatable=("modality",),
    handover=Handover(
        "Use these parts in a hierarchy",
        "Take the features that were found, and the labels, to Category hierarchy.",
        "category-hierarchy",
        features_as_stimuli,
        NEEDS_LABEL,
    ),
)
