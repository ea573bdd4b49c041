"""Gaussian process regression."""

from cogsim.engine.protocol import View
from cogsim.models.functions.family import DRAWS, of_functions
from cogsim.models.functions.gp_inference import ExactProcess
from cogsim.models.functions.params import ProcessParams
from cogsim.models.functions.views import gp

GP = of_functions(
    name="gp",
    title="Gaussian process",
    about="Learns a function from a few points, and says how unsure it is between and beyond them.",
    assumes="The function had a Gaussian process prior, and y had Gaussian noise.",
    citation="Rasmussen & Williams (2006); Griffiths, Lucas, Williams & Kalish (2009)",
    params=ProcessParams,
    build=ExactProcess,
    views=(
        View("function", "Mean and band", gp.function),
        View("kernel", "Kernel matrix", gp.kernel),
        DRAWS,
        View("evidence", "Evidence", gp.evidence),
    ),
    drawing={"lengthscale": 1.0, "amplitude": 2.0, "noise": 0.3, "mean": 5.0},
    opens_finished=False,
    kernels_of="gp",
)
