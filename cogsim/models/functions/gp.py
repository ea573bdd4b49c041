"""Gaussian process regression.

The model assumes that the function's values at any set of inputs are jointly Gaussian, with a constant mean m and a
covariance given by a kernel k(x, x′), and that each observed y has Gaussian noise of variance σ². At a new input,

    predictive mean = m + k*ᵀ (K + σ² I)⁻¹ (y − m)
    predictive variance = k** − k*ᵀ (K + σ² I)⁻¹ k*

K is the kernel matrix of the training inputs, k* holds their covariances with the new input, and k** is its variance.
The default kernel is the radial basis function, k(x, x′) = θ₁² exp(−(x − x′)² / (2 ℓ²)). The chapter writes it with θ₂
= √2 ℓ.

Sources: Rasmussen & Williams (2006); Griffiths, Lucas, Williams & Kalish (2009). The equations above are computed in
gp_posterior.py, and the kernels in cogsim/compiled/priors/gp_covariance.py. gp_inference.py takes in the points one at
a time, and hyperparameter_learning.py fits the kernel. The views are in views/gp.py.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.functions.declarations import DRAWS_VIEW, function_learning_model
from cogsim.models.functions.gp_inference import GaussianProcessRegression
from cogsim.models.functions.gp_params import GaussianProcessParams
from cogsim.models.functions.views import gp

GP = function_learning_model(
    name="gp",
    title="Gaussian process",
    about="Learns a function from a few points, and says how unsure it is between and beyond them.",
    assumes="The function had a Gaussian process prior, and y had Gaussian noise.",
    citation="Rasmussen & Williams (2006); Griffiths, Lucas, Williams & Kalish (2009)",
    params=GaussianProcessParams,
    build=GaussianProcessRegression,
    views=(
        ModelView("function", "Mean and band", gp.function_figure),
        ModelView("kernel", "Kernel matrix", gp.kernel_matrix_figure),
        DRAWS_VIEW,
        ModelView("evidence", "Evidence", gp.evidence_figure),
    ),
    canvas_params={"lengthscale": 1.0, "amplitude": 2.0, "noise": 0.3, "mean": 5.0},
)
