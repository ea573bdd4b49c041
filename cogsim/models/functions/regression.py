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

from cogsim.engine.protocol import View
from cogsim.models.functions.family import DRAWS, of_functions
from cogsim.models.functions.gp import GP
from cogsim.models.functions.params import RegressionParams
from cogsim.models.functions.regression_posterior import Regression
from cogsim.models.functions.views import regression

REGRESSION = of_functions(
    name="regression",
    title="Basis regression",
    about="Learns a function as a weighted sum of simple ones: the Gaussian process, seen through its weights.",
    assumes="The weights of the basis had the zero-mean Gaussian prior that matches the kernel, and y had Gaussian "
    "noise.",
    citation="Williams (1998); Rasmussen & Williams (2006), chapters 2 and 4",
    params=RegressionParams,
    build=Regression,
    views=(
        View("function", "Mean and band", regression.function),
        View("weights", "Weights", regression.weights),
        View("basis", "Basis functions", regression.basis),
        View("pair", "Two weights", regression.pair),
        DRAWS,
        View("spectrum", "Prior variances", regression.spectrum),
    ),
    drawing={**GP.drawing, "basis": "radial", "size": 12, "centre": 5.0, "offset": 10.0, "period": 10.0},
    opens_finished=False,
    kernels_of="gp",
)
