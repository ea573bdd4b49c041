"""Bayesian linear regression on a set of basis functions.

The model assumes that the function is a weighted sum of basis functions, f(x) = m + Σ bⱼ φⱼ(x), that the weights b have
the prior N(0, Σ), and that each observed y has Gaussian noise of variance σ². With Φᵢⱼ = φⱼ(xᵢ), the posterior is

    cov[b | y] = (Σ⁻¹ + ΦᵀΦ / σ²)⁻¹
    E[b | y] = cov[b | y] Φᵀ (y − m) / σ²

This is the Gaussian process whose kernel is k(x, x′) = φ(x)ᵀ Σ φ(x′).

Sources: Williams (1998); Rasmussen & Williams (2006), chapters 2 and 4. The posterior is in regression_posterior.py.
The bases, including a kernel's eigenfunctions (Mercer's theorem), are in basis_functions.py. The views are in
views/regression.py.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.functions.declarations import DRAWS_VIEW, function_learning_model
from cogsim.models.functions.gp import GP
from cogsim.models.functions.gp_params import RegressionParams
from cogsim.models.functions.regression_posterior import BayesianLinearRegression
from cogsim.models.functions.views import regression

REGRESSION = function_learning_model(
    name="regression",
    title="Basis regression",
    about="Learns a function as a weighted sum of simple ones: the Gaussian process, seen through its weights.",
    assumes="The weights of the basis had the zero-mean Gaussian prior that matches the kernel, and y had Gaussian "
    "noise.",
    citation="Williams (1998); Rasmussen & Williams (2006), chapters 2 and 4",
    params=RegressionParams,
    build=BayesianLinearRegression,
    views=(
        ModelView("function", "Mean and band", regression.function_figure),
        ModelView("weights", "Weights", regression.weights_figure),
        ModelView("basis", "Basis functions", regression.basis_figure),
        ModelView("pair", "Two weights", regression.two_weights_figure),
        DRAWS_VIEW,
        ModelView("spectrum", "Prior variances", regression.prior_variances_figure),
    ),
    canvas_params={**GP.canvas_params, "basis": "radial", "size": 12, "centre": 5.0, "offset": 10.0, "period": 10.0},
)
