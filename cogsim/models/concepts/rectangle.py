"""The rectangle model."""

from cogsim.engine.protocol import Model, View
from cogsim.models.concepts.rectangle_posterior import Rectangles
from cogsim.models.concepts.rectangle_views import extents, sampled, surface
from cogsim.models.concepts.sides import RectangleParams

RECTANGLE = Model(
    name="rectangle",
    title="Rectangles",
    family="Concepts",
    about="Generalises from positive examples by averaging over every rectangle that holds them.",
    assumes="Examples were drawn uniformly from a rectangle, whose position had a flat prior.",
    citation="Tenenbaum (1999), Advances in Neural Information Processing Systems 11",
    stimuli="points",
    params=RectangleParams,
    build=Rectangles,
    views=(
        View("generalisation", "Generalisation", surface),
        View("hypotheses", "Sampled hypotheses", sampled),
        View("extent", "Extent against range", extents),
    ),
    inputs={"test": "places to predict at; without it, the examples"},
)
