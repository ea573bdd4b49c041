"""A model of features that are the same wherever they appear: each image may shift, turn and enlarge its features.

Which images own which features has an Indian buffet process prior, as in features.py. A feature's mask is Bernoulli(φ),
and each owner draws one of R placements for it, uniformly. The placed features turn binary pixels on by noisy-OR, or
else occlude one another. The Gibbs step sums out the placement r. If m of the other images own feature k, then

    P(zᵢₖ = 1 | the rest) ∝ (m / N) · (1 / R) Σᵣ p(xᵢ | feature k at r, the rest).

Sources: Austerweil & Griffiths (2010); Hu, Zhai, Williamson & Boyd-Graber (2012).

The likelihood and its moves are in compiled/likelihoods/transformed.py, where `weigh_placements` computes that sum. In
this folder, transformed.py sets up the sampler and computes its results, geometry.py lists the placements, and views/
draws the figures.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.features.family import (
    BEST,
    COUNT,
    IMAGES,
    OWNERSHIP,
    RECONSTRUCTION,
    TEST,
    TEST_INPUT,
    feature_model,
)
from cogsim.models.features.params import TransformedParams
from cogsim.models.features.transformed import TransformedFeatures
from cogsim.models.features.views import galleries

TRANSFORMED_FEATURES = feature_model(
    name="transformed-features",
    title="Transformed features",
    about="Finds parts that move, turn, grow or hide one another from image to image.",
    assumes="Ownership had an Indian buffet process prior, masks were Bernoulli(φ), and placements were uniform.",
    citation="Austerweil & Griffiths (2010), NIPS 23; Hu, Zhai, Williamson & Boyd-Graber (2012), ICML",
    stimuli="images",
    params=TransformedParams,
    build=TransformedFeatures,
    views=(
        IMAGES,
        ModelView("placements", "Placed features", galleries.placements),
        TEST,
        OWNERSHIP,
        RECONSTRUCTION,
        COUNT,
        BEST,
        *MARKOV_CHAIN_VIEWS,
    ),
    inputs=TEST_INPUT,
    canvas_params={},
)
