"""Transformed features."""

from cogsim.engine.protocol import ModelView
from cogsim.models.features.family import BEST, COUNT, IMAGES, OWNERSHIP, REBUILT, TEST, TEST_ROWS, of_features
from cogsim.models.features.params import TransformedParams
from cogsim.models.features.transformed import TransformedFeatures
from cogsim.models.features.views import galleries

TRANSFORMED_FEATURES = of_features(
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
        REBUILT,
        COUNT,
        BEST,
    ),
    inputs=TEST_ROWS,
    canvas_params={},
    compiled_with="transformed-features",
)
