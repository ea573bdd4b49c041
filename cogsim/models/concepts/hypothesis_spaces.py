"""Learning a hypothesis space: whether concepts lie along the axes, or at any angle.

The model assumes that each concept is a rectangle, from which its examples are drawn uniformly. Either all the
rectangles lie along the axes, or each has its own uniform angle. The learner weighs these two spaces H by

    P(H | examples) ∝ P(H) ∏ p(a concept's examples | H),   with one factor for each concept,

and generalises a new concept by averaging over them.

Source: a construction after Austerweil & Griffiths (2010). The inference is in hypothesis_spaces_posterior.py, and the
views are in hypothesis_spaces_views.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.concepts.hypothesis_spaces_posterior import HypothesisSpaceLearner, HypothesisSpaceParams
from cogsim.models.concepts.hypothesis_spaces_views import concepts_figure, new_concept_figure, space_posterior_figure

HYPOTHESIS_SPACES = Model(
    name="hypothesis-spaces",
    title="Hypothesis spaces",
    family="Concepts",
    about="Learns from several concepts whether the axes matter, and generalises a new one accordingly.",
    assumes="Examples were drawn uniformly from rectangles, with a flat prior on position and an Erlang prior on each "
    "side. Either all lay along the axes, or each had a uniform angle.",
    citation="after Austerweil & Griffiths (2010), Proceedings of the Cognitive Science Society 32",
    stimuli="categories",
    params=HypothesisSpaceParams,
    build=HypothesisSpaceLearner,
    views=(
        ModelView("concepts", "Concepts", concepts_figure),
        ModelView("new", "A new concept", new_concept_figure),
        ModelView("spaces", "Which space", space_posterior_figure),
    ),
    inputs={"test": "places at which to predict the last concept"},
    canvas_params={"sigma": 1.0},
)
