"""The exemplar model of categorisation, also called the generalised context model (GCM).

The model assumes that a learner remembers every labelled example, and classifies a new item x by its summed similarity
to each category's exemplars y:

    s(x, y) = exp(−Σⱼ cⱼ |xⱼ − yⱼ|)
    P(A | x) ∝ (b + Σ exp(−f × lag) s(x, y), over the exemplars y of category A)^γ

cⱼ is the sensitivity to column j, and γ is the determinism. The distance may be Euclidean instead, and may be squared.
The forgetting f and the background noise b are 0 unless they are set.

Sources: Medin & Schaffer (1978); Nosofsky (1986). The equations are computed in compiled/learners/similarity.py, which
`Exemplars` in similarity.py calls. The views are in views/similarities.py and views/categories.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.clusters.similarity import ExemplarParams, Exemplars
from cogsim.models.clusters.views import categories
from cogsim.models.clusters.views.similarities import similarities, stimuli

EXEMPLAR = Model(
    name="exemplar",
    title="Exemplars (GCM)",
    family="Categories",
    about="Classifies by summed similarity to every stored example: the generalised context model.",
    assumes="A category's chance was in proportion to the summed similarity to its exemplars, to the power γ. Any "
    "forgetting discounted an exemplar by exp(−f) for each later trial, and any background noise was added to the sum.",
    citation="Medin & Schaffer (1978), Psychological Review 85, 207-238; Nosofsky (1986)",
    stimuli="categories",
    params=ExemplarParams,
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
