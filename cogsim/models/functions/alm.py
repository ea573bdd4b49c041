"""The associative learning model (ALM), and its extrapolation rule (EXAM).

The model assumes that Gaussian input units along x are linked to output units along y, by weights that start at 0 and
are learnt by the delta rule. The feedback f is a Gaussian bump at the correct y.

    aᵢ ∝ exp(−γ (x − xᵢ)²),   oⱼ = Σᵢ wᵢⱼ aᵢ,   Δwᵢⱼ = α (fⱼ − oⱼ) aᵢ

ALM answers with the mean of the output units' positions, weighted by o. EXAM recalls a trained x, and extrapolates from
it along a line.

Source: DeLosh, Busemeyer & McDaniel (1997). The response rules are in alm_network.py, and the learning rule is in
error_driven_network.py. The views are in views/human_learning.py.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.functions.alm_network import AlmNetwork, AlmParams
from cogsim.models.functions.declarations import ANSWER_PROBABILITIES_VIEW, RESPONSE_VIEW, function_learning_model
from cogsim.models.functions.display import CANVAS_LIMITS
from cogsim.models.functions.views import human_learning

ALM = function_learning_model(
    name="alm",
    title="ALM and EXAM",
    about="Learns a function by associating each x with a y, and can extend what it recalls along a line.",
    assumes="Gaussian input units were linked to output units by weights that began at 0.",
    citation="DeLosh, Busemeyer & McDaniel (1997), Journal of Experimental Psychology: LMC 23, 968-986",
    params=AlmParams,
    build=AlmNetwork,
    views=(
        RESPONSE_VIEW,
        ModelView("connections", "Connections", human_learning.connections_figure),
        ANSWER_PROBABILITIES_VIEW,
    ),
    canvas_params={**CANVAS_LIMITS, "blocks": 10},
)
