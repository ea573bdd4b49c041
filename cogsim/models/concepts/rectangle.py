"""The rectangle model of learning a concept from positive examples.

The model assumes that the concept is a rectangle h along the axes, with a flat prior on its position, and that the n
examples X are drawn uniformly from it. That gives the size principle, and generalisation by hypothesis averaging:

    p(X | h) = 1 / |h|ⁿ if h contains every example, and otherwise 0
    P(y is in the concept | X) = ∫ p(h | X) dh, over the rectangles h that contain y

Source: Tenenbaum (1999). The integral for one dimension is in rectangle_sides.py, and rectangle_posterior.py combines
the dimensions. The views are in rectangle_views.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.concepts.rectangle_posterior import RectangleLearner
from cogsim.models.concepts.rectangle_sides import RectangleParams
from cogsim.models.concepts.rectangle_views import extent_figure, generalisation_figure, sampled_hypotheses_figure

RECTANGLE = Model(
    name="rectangle",
    title="Rectangles",
    family="Concepts",
    about="Generalises from positive examples by averaging over every rectangle that holds them.",
    assumes="Examples were drawn uniformly from a rectangle, whose position had a flat prior.",
    citation="Tenenbaum (1999), Advances in Neural Information Processing Systems 11",
    stimuli="points",
    params=RectangleParams,
    build=RectangleLearner,
    views=(
        ModelView("generalisation", "Generalisation", generalisation_figure),
        ModelView("hypotheses", "Sampled hypotheses", sampled_hypotheses_figure),
        ModelView("extent", "Extent against range", extent_figure),
    ),
    inputs={"test": "places to predict at; without it, the examples"},
)
