"""The kernel search, which finds what sum or product of simple kernels describes a function.

The model assumes a Gaussian process whose kernel is built from four base kernels: linear (Lin), squared exponential
(SE), rational quadratic (RQ) and periodic (Per). A greedy search changes the kernel by one move at a time, and scores
each candidate by

    BIC = −2 log evidence + (the effective number of parameters) log n

with its parameters at the maximum of the evidence. Multiplied out, the winner is a sum of products, and the function is
then a sum of parts that can each be described in a sentence.

Source: Duvenaud, Lloyd, Grosse, Tenenbaum & Ghahramani (2013). The moves are in kernel_grammar.py, and the search is in
kernel_search_algorithm.py. kernel_candidates.py runs one round, with the starts of kernel_starts.py and the optimiser
of kernel_fitting.py. kernel_descriptions.py writes the sentences. The views are in views/kernel_search.py.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cogsim.data.table import Table
from cogsim.engine.protocol import Handover, Inputs, ModelView, Scene, SetupLike
from cogsim.errors import InputError
from cogsim.models.functions.declarations import function_learning_model
from cogsim.models.functions.kernel_descriptions import gp_expression
from cogsim.models.functions.kernel_expression import MAX_CHARACTERS
from cogsim.models.functions.kernel_grammar import multiplied_out
from cogsim.models.functions.kernel_search_algorithm import KernelSearch, KernelSearchParams
from cogsim.models.functions.kernel_search_state import KernelSearchState
from cogsim.models.functions.views import kernel_search


def to_gaussian_process(
    setup: SetupLike, scene: Scene[KernelSearch, KernelSearchState], views: Sequence[str]
) -> tuple[Table, Inputs, Mapping[str, Any]]:
    """Return the stimuli, inputs and parameters that start `gp` with the best kernel so far, held at its values."""
    fit, units = scene.state.best, scene.algorithm.units
    kernel = gp_expression(multiplied_out(fit.kernel), units, 10)
    if not kernel:
        raise InputError("There is no kernel to take: so far, the data are described as noise alone.")
    if len(kernel) > MAX_CHARACTERS:
        raise InputError("Multiplied out, this kernel is too long for Gaussian process. Go back a round.")
    params = {"kernel": kernel, "noise": fit.noise_sd * units.y_sd, "mean": scene.algorithm.prior_mean(fit)}
    return setup.data, setup.inputs, params | {"train_from": setup.params.train_from, "train_to": setup.params.train_to}


KERNEL_SEARCH = function_learning_model(
    name="kernel-search",
    title="Kernel search",
    about="Finds which trends, smooth curves and repeating patterns a function is made of, and describes each.",
    assumes="The function had a Gaussian process prior whose kernel was built from linear, squared exponential, "
    "rational quadratic and periodic kernels by sums and products, and y had Gaussian noise.",
    citation="Duvenaud, Lloyd, Grosse, Tenenbaum & Ghahramani (2013), International Conference on Machine Learning 30",
    params=KernelSearchParams,
    build=KernelSearch,
    views=(
        ModelView("function", "Fit and extrapolation", kernel_search.function_figure),
        ModelView("parts", "Additive parts", kernel_search.parts_figure),
        ModelView("path", "Path of the search", kernel_search.path_figure),
    ),
    handover=Handover(
        "Open this kernel in Gaussian process",
        "Take the best kernel so far, with its fitted values, to Gaussian process.",
        "gp",
        to_gaussian_process,
    ),
)
