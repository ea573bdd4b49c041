"""The views of the models of people's function learning: the function learner, ALM and POLE."""

from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.analysis.partitions import evenly_spaced
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points, Text
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.drawing.shared_views import best_grid, box_outlines, counting_axis, named_axis
from cogsim.models.functions.error_driven_network import UNIT_POSITIONS, ErrorDrivenNetwork, FunctionNetworkState
from cogsim.models.functions.function_learner_posterior import KIND_NAMES, FunctionLearner
from cogsim.models.functions.pole_network import PoleNetwork
from cogsim.models.functions.views.shared import (
    figure_along_first_input,
    input_axis,
    input_grid,
    mean_and_band_figure,
    output_axis,
)

MAX_GENERATIONS_SHOWN = 12
ANSWERS_DRAWN = 300
ANSWER_TONE = 2
LINE_TONES = (0, 1, 3, 4)  # for POLE's leading experts; only this many are drawn


def prediction_figure(scene: Scene[FunctionLearner, OnePassState]) -> Figure:
    """Plot the function learner's mean prediction, averaged over the kinds of function, with its 95% band."""
    learner = scene.algorithm
    return replace(
        mean_and_band_figure(scene, partial(learner.predict, learner.posterior(scene.state))), title="Prediction"
    )


def kind_means_figure(scene: Scene[FunctionLearner, OnePassState]) -> Figure:
    """Plot the mean prediction of each kind of function, with a thicker line for a more probable kind."""
    learner = scene.algorithm
    x = input_grid(scene)
    mixture = learner.posterior(scene.state)
    means = [
        learner.from_unit_y(kind.predictive_mean_and_sd(learner.to_unit_x(x[:, None]))[0]) for kind in mixture.kinds
    ]
    probabilities = mixture.kind_posteriors[-1]
    marks: list[Mark] = [
        Line(x, means[k], 1 + 2 * probabilities[k], tone=k, label=name) for k, name in enumerate(KIND_NAMES)
    ]
    return figure_along_first_input(scene, "Each kind's mean", marks, np.ravel(means))


def kind_posterior_figure(scene: Scene[FunctionLearner, OnePassState]) -> Figure:
    """Plot the posterior probability of each kind of function as a bar."""
    probabilities = scene.algorithm.posterior(scene.state).kind_posteriors[-1]
    marks: list[Mark] = [Bars(np.array([k]), probabilities[[k]], tone=k) for k in range(len(KIND_NAMES))]
    marks.append(
        Text(
            np.arange(len(KIND_NAMES)), probabilities, [f"{probability:.2f}" for probability in probabilities], "above"
        )
    )
    return Figure(
        "Kinds", named_axis("kind of function", KIND_NAMES), Axis("probability", (0, 1.15)), marks, scene.caption
    )


def kinds_by_trial_figure(scene: Scene[FunctionLearner, OnePassState]) -> Figure:
    """Plot the posterior probability of each kind of function against the number of trials."""
    learner = scene.algorithm
    history = learner.posterior(scene.state).kind_posteriors
    marks = [Line(np.arange(len(history)), history[:, k], 2, tone=k, label=name) for k, name in enumerate(KIND_NAMES)]
    x = counting_axis("trials learnt from", len(learner.y), 0)
    return Figure("Kinds by trial", x, Axis("probability", (-0.03, 1.03)), marks, scene.caption)


def iterated_learning_figure(scene: Scene[FunctionLearner, OnePassState]) -> Figure:
    """Plot a panel for each generation of iterated learning, with that learner's trials and its mean prediction.

    The mean has the colour of the learner's most probable kind of function.
    """
    learner = scene.algorithm
    chain = list(learner.iterated_learning(learner.posterior(scene.state)))
    shown = evenly_spaced(np.arange(len(chain)), MAX_GENERATIONS_SHOWN)
    column, row, columns, rows = best_grid(len(shown), 0.88, 1.7)
    left = 1.15 * column
    bottom = 1.3 * (rows - 1 - row)
    marks: list[Mark] = [Line(*box_outlines(left, bottom, left + 1, bottom + 1), tone="muted")]
    for generation, x, y in zip(shown, left, bottom, strict=True):
        mixture = chain[generation]
        mean = mixture.predictive_mean_and_sd(UNIT_POSITIONS[:, None])[0]
        # A posterior does not keep its y, but any one kind's Cholesky factor and errors give y back.
        process = mixture.kinds[0].process
        trials = np.column_stack(
            [process.x, mixture.kinds[0].prior_mean(process.x) + process.cholesky @ process.standardised_errors]
        )
        # Whatever falls outside the unit square is hidden.
        trials = trials[(np.abs(trials - 0.5) <= 0.5).all(1)]
        mean = np.where(np.abs(mean - 0.5) <= 0.5, mean, np.nan)
        marks.append(Points(x + trials[:, 0], y + trials[:, 1], size=2.5, tone="muted"))
        marks.append(Line(x + UNIT_POSITIONS, y + mean, 2, tone=int(mixture.kind_posteriors[-1].argmax())))
    marks.append(Text(left + 0.5, bottom + 1.13, [str(generation + 1) for generation in shown], max_size=(1, 0.22)))
    marks += [Line(np.empty(0), np.empty(0), 2, tone=k, label=name) for k, name in enumerate(KIND_NAMES)]
    x_axis = Axis("", (-0.05, 1.15 * columns - 0.1))
    y_axis = Axis("", (-0.05, 1.3 * rows))
    return Figure("Iterated learning", x_axis, y_axis, marks, "Each learner is taught by the one before", square=True)


def response_figure(scene: Scene[ErrorDrivenNetwork, FunctionNetworkState]) -> Figure:
    """Plot a network's mean answer at each x. For POLE, also plot single answers drawn from its gate."""
    network = scene.algorithm
    x = input_grid(scene)
    trained_count = network.training_points_in(scene.state.seen)
    mean = network.predict(scene.state.weights, trained_count, x[:, None])[0]
    line = Line(x, mean, 2, tone="accent", label="mean answer")
    marks: list[Mark] = [line]
    if isinstance(network, PoleNetwork):
        x = input_grid(scene, ANSWERS_DRAWN)
        values, probabilities = network.response_distribution(
            scene.state.weights, network.to_unit_x(x[:, None]), trained_count
        )
        chosen_experts = (probabilities.cumsum(1)[:, :-1] < np.random.default_rng(0).random((len(x), 1))).sum(1)
        answers = Points(
            x,
            network.from_unit_y(values[np.arange(len(x)), chosen_experts]),
            size=3,
            tone=ANSWER_TONE,
            label="single answers",
        )
        marks = [replace(line, width=1, dashed=True), answers]
    return figure_along_first_input(scene, "Answers", marks, mean)


def display_heat_map(
    scene: Scene[ErrorDrivenNetwork, FunctionNetworkState],
    title: str,
    values: np.ndarray,
    label: str,
    signed: bool = False,
) -> Figure:
    """Return a heat map of `values`, which has a row for each unit along x and a column for each unit along y.

    `label` names the colour scale, which is centred on 0 if `signed` is true and otherwise starts at 0.
    """
    network = scene.algorithm
    limits = network.limits
    half_cell = 0.5 / (len(UNIT_POSITIONS) - 1)
    x_margin = half_cell * network.width
    y_margin = half_cell * network.height
    extent = (
        limits["x_low"] - x_margin,
        limits["x_high"] + x_margin,
        limits["y_low"] - y_margin,
        limits["y_high"] + y_margin,
    )
    largest = float(np.abs(values).max()) or 1.0
    if signed:
        shades = Matrix(values.T, "signed", (-largest, largest), extent, label=label)
    else:
        shades = Matrix(values.T, "amount", (-0.0, largest), extent, label=label)
    x = replace(input_axis(network), limits=extent[:2])
    y = replace(output_axis(network, UNIT_POSITIONS), limits=extent[2:])
    return Figure(title, x, y, [shades], scene.caption)


def answer_probabilities_figure(scene: Scene[ErrorDrivenNetwork, FunctionNetworkState]) -> Figure:
    """Shade the display by the probability of each answer at each x, relative to the most probable answer there."""
    network = scene.algorithm
    points = network.limits["x_low"] + network.width * UNIT_POSITIONS[:, None]
    probabilities = network.binned_response_probabilities(
        scene.state.weights, network.training_points_in(scene.state.seen), points
    )[:, 1:-1]
    return display_heat_map(
        scene,
        "Chance of each answer",
        probabilities / np.maximum(probabilities.max(1, keepdims=True), 1e-300),
        "chance ÷ the likeliest's",
    )


def connections_figure(scene: Scene[ErrorDrivenNetwork, FunctionNetworkState]) -> Figure:
    """Show ALM's weights from each input unit (along x) to each output unit (along y)."""
    figure = display_heat_map(scene, "Connections", scene.state.weights, "weight", signed=True)
    x = replace(figure.x, label=f"input unit's {figure.x.label}")
    y = replace(figure.y, label=f"output unit's {figure.y.label}")
    return replace(figure, x=x, y=y)


def gate_figure(scene: Scene[PoleNetwork, FunctionNetworkState]) -> Figure:
    """Plot the lines that POLE's gate relies on most. Each is solid over the x at which it is the most probable."""
    experts = scene.algorithm
    x = input_grid(scene)
    heights, probabilities = experts.response_distribution(scene.state.weights, experts.to_unit_x(x[:, None]), 0)
    best = probabilities.argmax(1)
    marks: list[Mark] = []
    leading = np.argsort(-np.bincount(best, probabilities.max(1)), kind="stable")[: len(set(best))]
    for tone, line in zip(LINE_TONES, leading, strict=False):
        y = experts.from_unit_y(heights[:, line])
        marks += [Line(x, y, dashed=True, tone=tone), Line(x, np.where(best == line, y, np.nan), 3, tone=tone)]
    marks.append(Line(np.empty(0), np.empty(0), 3, tone="muted", label="where the gate likes it best"))
    return figure_along_first_input(scene, "Chief lines", marks, experts.from_unit_y(UNIT_POSITIONS))
