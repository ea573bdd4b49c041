"""The exemplar model of categorisation, also called the generalised context model (GCM).

The model assumes that a learner remembers every labelled example, and classifies a new item x by its summed similarity
to each category's exemplars y:

    s(x, y) = exp(−Σⱼ cⱼ |xⱼ − yⱼ|)
    P(A | x) ∝ (Σ s(x, y), over the exemplars y of category A)^γ

cⱼ is the sensitivity to column j, and γ is the determinism. The distance may be Euclidean instead, and may be squared.

Sources: Medin & Schaffer (1978); Nosofsky (1986). The equations are computed in similarity.py, by the methods
`log_similarities`, `log_summed_similarity` and `category_probabilities`, and `Exemplars` there holds the memory. The
views are in views/similarities.py and views/categories.py.
"""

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
        categories.DOT_PATTERNS,
        ModelView("stimuli", "Stimuli", stimuli),
        categories.PREDICTIONS,
        categories.LEARNING_CURVE,
        ModelView("similarity", "Similarity", similarities),
    ),
    inputs={"test": "rows to predict the label of"},
    canvas_params={"sensitivity": 1.0},
)
