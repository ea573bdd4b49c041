"""Latent features under the Indian buffet process."""

from cogsim.engine.protocol import Model, View
from cogsim.models.features import galleries, views
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import FeatureParams

FEATURES = Model(
    name="features",
    title="Latent features (IBP)",
    family="Features",
    about="Finds the parts that images or objects are made of, however many there are.",
    citation="Griffiths & Ghahramani (2011); Austerweil & Griffiths (2011), Cognitive Psychology 63, 173-209",
    stimuli="images",
    params=FeatureParams,
    build=GibbsFeatures,
    views=(
        View("images", "Feature images", galleries.images),
        View("reconstruction", "Reconstructions", galleries.reconstruction),
        View("ownership", "Ownership", views.ownership),
        View("buffet", "Buffet", views.buffet),
        View("count", "Number of features", views.count),
        View("best", "Best feature images", galleries.best),
    ),
    drawing={"likelihood": "noisy-or"},
    kernels_of="features",
)
