"""Bayesian linear regression."""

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
