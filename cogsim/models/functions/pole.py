"""The population of linear experts (POLE), which pieces a function together from straight lines.

The model assumes a fixed set of lines, called experts, and a gate that learns which expert to trust at each x. One
expert answers on each trial. With input activations aᵢ ∝ exp(−γ (x − xᵢ)²),

    P(k | x) ∝ exp(−ω dₖ + Σᵢ wᵢₖ aᵢ),   where dₖ is expert k's distance from the line y = x
    creditₖ ∝ P(k | x) exp(−errorₖ² / (2 σ²))
    Δwᵢₖ ∝ η (creditₖ − P(k | x)) aᵢ

Source: a construction after Kalish, Lewandowsky & Kruschke (2004). The gate and the credit are in pole_network.py, and
the learning rule is in error_driven_network.py. The views are in views/human_learning.py.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.functions.declarations import ANSWER_PROBABILITIES_VIEW, RESPONSE_VIEW, function_learning_model
from cogsim.models.functions.display import CANVAS_LIMITS
from cogsim.models.functions.pole_network import PoleNetwork, PoleParams
from cogsim.models.functions.views import human_learning

POLE = function_learning_model(
    name="pole",
    title="POLE (linear experts)",
    about="Pieces a function together from straight lines, by learning which to trust at each x.",
    assumes="A gate of Gaussian input units chose among 961 fixed lines, and began with a bias to y = x.",
    citation="Kalish, Lewandowsky & Kruschke (2004), Psychological Review 111, 1072-1099",
    params=PoleParams,
    build=PoleNetwork,
    views=(RESPONSE_VIEW, ModelView("gate", "Chief lines", human_learning.gate_figure), ANSWER_PROBABILITIES_VIEW),
    canvas_params={**CANVAS_LIMITS, "blocks": 10},
)
