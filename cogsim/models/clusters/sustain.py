"""SUSTAIN, the supervised and unsupervised stratified adaptive incremental network.

It represents categories by clusters, and recruits a new one when the winning cluster has the wrong label. An item
activates cluster j by their difference μᵢⱼ on each feature i, whose tuning λᵢ is learnt:

    Aⱼ = Σᵢ λᵢʳ exp(−λᵢ μᵢⱼ) / Σᵢ λᵢʳ
    P(k | x) ∝ exp(d wₖ A^(β + 1) / Σⱼ Aⱼ^β)

A is the activation of the most active cluster, and wₖ is that cluster's weight to category k.

Source: Love, Medin & Gureckis (2004). The equations are computed in compiled/learners/sustain.py, which
sustain_network.py calls. The views are in views/networks.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.clusters.sustain_network import Sustain, SustainParams
from cogsim.models.clusters.views import categories, networks

SUSTAIN = Model(
    name="sustain",
    title="SUSTAIN",
    family="Categories",
    about="A network that starts with one cluster, and recruits another whenever it is surprised.",
    assumes="Clusters competed to respond to each item, and one was recruited whenever the winner had the wrong label. "
    "The winner's position and weights, and the tuning of each feature, were learnt.",
    citation="Love, Medin & Gureckis (2004), Psychological Review 111, 309-332",
    stimuli="categories",
    params=SustainParams,
    build=Sustain,
    views=(
        categories.DOT_PATTERNS,
        networks.STIMULI,
        categories.PREDICTIONS,
        ModelView("clusters", "Clusters", networks.sustain_clusters),
        networks.ATTENTION,
        categories.LEARNING_CURVE,
    ),
    inputs={"test": "rows to predict the label of"},
)
