"""Gaussian-process regression."""

from cogsim.engine.protocol import Model, View
from cogsim.models.functions import views
from cogsim.models.functions.exact import ExactProcess
from cogsim.models.functions.params import ProcessParams

GP = Model(
    name="gp",
    title="Gaussian process",
    family="Functions",
    about="Learns a function from points. The last column is y, and the others are its inputs.",
    citation="Rasmussen & Williams (2006); Griffiths, Lucas, Williams & Kalish (2009)",
    stimuli="points",
    params=ProcessParams,
    build=ExactProcess,
    views=(
        View("function", "Mean and band", views.function),
        View("kernel", "Kernel matrix", views.kernel),
        View("draws", "Function draws", views.draws),
        View("evidence", "Evidence", views.evidence),
    ),
    inputs={"test": "rows of inputs to predict at; without it, the data's own"},
    drawing={"lengthscale": 1.0, "amplitude": 2.0, "noise": 0.3, "mean": 5.0},
    opens_finished=False,
    kernels_of="gp",
)
