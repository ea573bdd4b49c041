"""ALCOVE, the attention learning covering map: an exemplar model that learns from its errors.

A hidden node j lies at each training stimulus hⱼ. An item x activates it by their similarity, and it passes that to
each category k through a weight:

    Hⱼ = exp(−c Σᵢ αᵢ |hⱼᵢ − xᵢ|)
    P(k | x) ∝ exp(φ Σⱼ wⱼₖ Hⱼ)

After each label, the weights w and the attention αᵢ to each feature descend the gradient of the squared error.

Sources: Kruschke (1992); Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994) for the variant. The equations are
computed in compiled/learners/alcove.py, which alcove_network.py calls. The views are in views/networks.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.clusters.alcove_network import Alcove, AlcoveParams
from cogsim.models.clusters.views import categories, networks

ALCOVE = Model(
    name="alcove",
    title="ALCOVE",
    family="Categories",
    about="An exemplar network that learns from its errors which features to attend to.",
    assumes="Hidden nodes were activated by their similarity to the item, and their weights to the categories and the "
    "attention to each feature were learnt by gradient descent on the error.",
    citation="Kruschke (1992), Psychological Review 99, 22-44",
    stimuli="categories",
    params=AlcoveParams,
    build=Alcove,
    views=(
        categories.DOT_PATTERNS,
        networks.STIMULI,
        categories.PREDICTIONS,
        networks.ATTENTION,
        categories.LEARNING_CURVE,
        ModelView("weights", "Weights", networks.alcove_weights),
    ),
    inputs={"test": "rows to predict the label of"},
)
