"""The exemplar model."""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.clusters.similarity import Exemplars, SimilarityParams
from cogsim.models.clusters.views import categories
from cogsim.models.clusters.views.similarities import similarities, stimuli

EXEMPLAR = Model(
    name="exemplar",
    title="Exemplars (GCM)",
    family="Categories",
    about="Classifies by summed similarity to every stored example: the generalised context model.",
    assumes="A category's chance was in proportion to the summed similarity to its exemplars, to the power γ.",
    citation="Medin & Schaffer (1978), Psychological Review 85, 207-238; Nosofsky (1986)",
    stimuli="categories",
    params=SimilarityParams,
    build=Exemplars,
    views=(
        categories.DOTS,
        ModelView("stimuli", "Stimuli", stimuli),
        categories.PREDICTIONS,
        categories.CURVE,
        ModelView("similarity", "Similarity", similarities),
    ),
    inputs={"test": "rows to predict the label of"},
    canvas_params={"sensitivity": 1.0},
)
