"""A view of what the mixture expects before any data: a data set that is simulated from its prior."""

import numpy as np

from cogsim.engine.protocol import ModelView
from cogsim.figures import Axis, Figure, Mark, Matrix, Points, padded_limits
from cogsim.models.clusters.views.partitions import rescale_columns
from cogsim.models.clusters.views.scatter_positions import chosen_layout, numeric_columns, standardised
from cogsim.models.clusters.views.scenes import MixtureScene
from cogsim.models.clusters.views.stimuli import point_size
from cogsim.models.drawing.shared_views import id_strip, named_axis
from cogsim.parts.hyperparameters import HyperparameterValues

TITLE = "What the prior predicts"
SIMULATION = "Simulation"  # the title of the choice among data sets
SIMULATIONS = tuple(str(number) for number in range(1, 7))
MAX_ITEMS = 1000


def simulated_from_prior(scene: MixtureScene, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a partition that is drawn from the prior, and the cells of items that are drawn from its clusters.

    Any hyperparameter that is being learnt is first drawn from its own prior.
    """
    algorithm = scene.algorithm
    rng = np.random.default_rng(seed)  # a view must not advance the run's own generator
    hyperparameters = (*algorithm.likelihood.hyperparameters, *algorithm.prior.hyperparameters)
    values = HyperparameterValues(hyperparameters, [each.draw(rng) for each in hyperparameters])
    assignment = algorithm.prior.draw(min(len(algorithm.data), MAX_ITEMS), rng, values)
    return assignment, algorithm.likelihood.replicate(assignment, values, rng, given_data=False)[: len(assignment)]


def prior_predictive(scene: MixtureScene) -> Figure:
    """Draw as many simulated items as there are stimuli, coloured by their clusters, over the stimuli themselves."""
    likelihood, data = scene.algorithm.likelihood, scene.algorithm.data
    gaussian, numeric = likelihood.gaussian, numeric_columns(likelihood)
    number = scene.options.chosen(SIMULATION, SIMULATIONS)
    assignment, cells = simulated_from_prior(scene, int(number))
    caption = f"Simulated from the prior: data set {number}, with {len(np.unique(assignment))} clusters"
    if gaussian.estimated_names:
        caption += ". That prior was estimated from the stimuli"
    choices = {SIMULATION: SIMULATIONS}
    marks: list[Mark]
    if not numeric:
        cells = cells[:, likelihood.modelled]
        headings = [data.column_names[column] for column in likelihood.modelled]
        order = np.argsort(assignment, kind="stable")
        shades, key = rescale_columns(cells[order])
        width = 0.05 * len(headings)
        marks = [Matrix(shades, hover_values=cells[order], label=key), id_strip(assignment[order], width)]
        y = Axis("simulated item, by cluster", (len(order) - 0.5, -0.5), [])
        return Figure(TITLE, named_axis("column", headings, before=width), y, marks, caption, choices=choices)
    if len(numeric) == 1:
        (column,) = numeric
        simulated = cells[:, column], np.unique(assignment, return_inverse=True)[1] + 1.0
        observed = data.values[:, column], np.zeros(len(data))
        labels = data.column_names[column], "cluster"
    else:
        layout, axis_choices = chosen_layout(likelihood, scene.options)
        positions = layout.origin + np.nan_to_num(standardised(likelihood, cells)) @ layout.matrix
        simulated, observed = tuple(positions.T), (layout.x, layout.y)
        labels = layout.axes[0].label, layout.axes[1].label
        choices |= axis_choices
    size = point_size(len(data))
    marks = [
        Points(*observed, size=size, hollow=True, tone="muted", label="the stimuli"),
        Points(simulated[0], simulated[1], assignment, size=size),
    ]
    x, y = (Axis(labels[each], padded_limits(np.r_[simulated[each], observed[each]])) for each in (0, 1))
    if len(numeric) == 1:
        y = Axis(y.label, y.limits, [(row, str(row)) for row in range(1, int(simulated[1].max()) + 1)])
    return Figure(TITLE, x, y, marks, caption, choices=choices)


PRIOR_PREDICTIVE = ModelView("prior", TITLE, prior_predictive)
