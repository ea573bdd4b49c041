"""The views of the models of people's function learning: the function learner, ALM and POLE."""

from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.analysis.partitions import spread
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points, Text
from cogsim.models.base.one_pass import Seen
from cogsim.models.drawing.shared_views import counting_axis, frames, grid, listed_axis
from cogsim.models.functions.function_kinds import KINDS, FunctionLearner
from cogsim.models.functions.networks import UNITS, Network, Trained
from cogsim.models.functions.pole_network import Experts
from cogsim.models.functions.views.shared import along_first_input, grid_of, input_axis, mean_and_band, output_axis

MOST_GENERATIONS = 12
ANSWERS_DRAWN = 300
ANSWER_TONE = 2
LINE_TONES = (0, 1, 3, 4)  # for POLE's leading experts; only this many are drawn


def prediction(scene: Scene[FunctionLearner, Seen]) -> Figure:
    """Plot the function learner's mean prediction, averaged over the kinds of function, with its band."""
    learner = scene.algorithm
    return replace(mean_and_band(scene, partial(learner.predict, learner.posterior(scene.state))), title="Prediction")


def each_kind(scene: Scene[FunctionLearner, Seen]) -> Figure:
    """Plot the mean prediction of each kind of function, with a thicker line for a more probable kind."""
    learner = scene.algorithm
    x = grid_of(learner)
    mixture = learner.posterior(scene.state)
    means = [learner.as_y(kind.at(learner.across(x[:, None]))[0]) for kind in mixture.kinds]
    probabilities = mixture.history[-1]
    marks: list[Mark] = [
        Line(x, means[k], 1 + 2 * probabilities[k], tone=k, label=name) for k, name in enumerate(KINDS)
    ]
    return along_first_input(scene, "Each kind's mean", marks, np.ravel(means))


def kinds(scene: Scene[FunctionLearner, Seen]) -> Figure:
    """Plot the posterior probability of each kind of function as a bar."""
    probabilities = scene.algorithm.posterior(scene.state).history[-1]
    marks: list[Mark] = [Bars(np.array([k]), probabilities[[k]], tone=k) for k in range(len(KINDS))]
    marks.append(
        Text(np.arange(len(KINDS)), probabilities, [f"{probability:.2f}" for probability in probabilities], "above")
    )
    return Figure("Kinds", listed_axis("kind of function", KINDS), Axis("probability", (0, 1.15)), marks, scene.caption)


def by_trial(scene: Scene[FunctionLearner, Seen]) -> Figure:
    """Plot the posterior probability of each kind of function against the number of trials."""
    learner = scene.algorithm
    history = learner.posterior(scene.state).history
    marks = [Line(np.arange(len(history)), history[:, k], 2, tone=k, label=name) for k, name in enumerate(KINDS)]
    x = counting_axis("trials learnt from", len(learner.y), 0)
    return Figure("Kinds by trial", x, Axis("probability", (-0.03, 1.03)), marks, scene.caption)


def iterated(scene: Scene[FunctionLearner, Seen]) -> Figure:
    """Plot a panel for each generation of iterated learning, with that learner's trials and its mean prediction.

    The mean has the colour of the learner's most probable kind of function.
    """
    learner = scene.algorithm
    chain = list(learner.lineage(learner.posterior(scene.state)))
    shown = spread(np.arange(len(chain)), MOST_GENERATIONS)
    column, row, columns, rows = grid(len(shown), 0.88, 1.7)
    left = 1.15 * column
    bottom = 1.3 * (rows - 1 - row)
    marks: list[Mark] = [Line(*frames(left, bottom, left + 1, bottom + 1), tone="muted")]
    for generation, x, y in zip(shown, left, bottom, strict=True):
        mixture = chain[generation]
        mean = mixture.at(UNITS[:, None])[0]
        # A posterior does not keep its y, but any one kind's Cholesky factor and errors give y back.
        process = mixture.kinds[0].process
        trials = np.column_stack([process.x, mixture.kinds[0].line(process.x) + process.root @ process.white])
        # Whatever falls outside the unit square is hidden.
        trials = trials[(np.abs(trials - 0.5) <= 0.5).all(1)]
        mean = np.where(np.abs(mean - 0.5) <= 0.5, mean, np.nan)
        marks.append(Points(x + trials[:, 0], y + trials[:, 1], size=2.5, tone="muted"))
        marks.append(Line(x + UNITS, y + mean, 2, tone=int(mixture.history[-1].argmax())))
    marks.append(Text(left + 0.5, bottom + 1.13, [str(generation + 1) for generation in shown], room=(1, 0.22)))
    marks += [Line(np.empty(0), np.empty(0), 2, tone=k, label=name) for k, name in enumerate(KINDS)]
    x_axis = Axis("", (-0.05, 1.15 * columns - 0.1))
    y_axis = Axis("", (-0.05, 1.3 * rows))
    return Figure("Iterated learning", x_axis, y_axis, marks, "Each learner is taught by the one before", square=True)


def response(scene: Scene[Network, Trained]) -> Figure:
    """Plot a network's mean answer at each x. For POLE, also plot single answers drawn from its gate."""
    network = scene.algorithm
    x = grid_of(network)
    trained_count = network.points_in(scene.state.seen)
    mean = network.predict(scene.state.weights, trained_count, x[:, None])[0]
    line = Line(x, mean, 2, tone="accent", label="mean answer")
    marks: list[Mark] = [line]
    if isinstance(network, Experts):
        x = grid_of(network, ANSWERS_DRAWN)
        values, probabilities = network.answers(scene.state.weights, network.across(x[:, None]), trained_count)
        chosen_experts = (probabilities.cumsum(1)[:, :-1] < np.random.default_rng(0).random((len(x), 1))).sum(1)
        answers = Points(
            x, network.as_y(values[np.arange(len(x)), chosen_experts]), size=3, tone=ANSWER_TONE, label="single answers"
        )
        marks = [replace(line, width=1, dashed=True), answers]
    return along_first_input(scene, "Answers", marks, mean)


def over_the_display(
    scene: Scene[Network, Trained], title: str, values: np.ndarray, label: str, signed: bool = False
) -> Figure:
    """Return a heat map of `values`, which has a row for each unit along x and a column for each unit along y.

    `label` names the colour scale, which is centred on 0 if `signed` is true and otherwise starts at 0.
    """
    network = scene.algorithm
    limits = network.ends
    half_cell = 0.5 / (len(UNITS) - 1)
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
    y = replace(output_axis(network, UNITS), limits=extent[2:])
    return Figure(title, x, y, [shades], scene.caption)


def chances(scene: Scene[Network, Trained]) -> Figure:
    """Shade the display by the probability of each answer at each x, relative to the most probable answer there."""
    network = scene.algorithm
    points = network.ends["x_low"] + network.width * UNITS[:, None]
    probabilities = network.by_level(scene.state.weights, network.points_in(scene.state.seen), points)[:, 1:-1]
    return over_the_display(
        scene,
        "Chance of each answer",
        probabilities / np.maximum(probabilities.max(1, keepdims=True), 1e-300),
        "chance ÷ the likeliest's",
    )


def connections(scene: Scene[Network, Trained]) -> Figure:
    """Show ALM's weights from each input unit (along x) to each output unit (along y)."""
    figure = over_the_display(scene, "Connections", scene.state.weights, "weight", signed=True)
    x = replace(figure.x, label=f"input unit's {figure.x.label}")
    y = replace(figure.y, label=f"output unit's {figure.y.label}")
    return replace(figure, x=x, y=y)


def gate(scene: Scene[Experts, Trained]) -> Figure:
    """Plot the lines that POLE's gate relies on most. Each is solid over the x at which it is the most probable."""
    experts = scene.algorithm
    x = grid_of(experts)
    heights, probabilities = experts.answers(scene.state.weights, experts.across(x[:, None]), 0)
    best = probabilities.argmax(1)
    marks: list[Mark] = []
    leading = np.argsort(-np.bincount(best, probabilities.max(1)), kind="stable")[: len(set(best))]
    for tone, line in zip(LINE_TONES, leading, strict=False):
        y = experts.as_y(heights[:, line])
        marks += [Line(x, y, dashed=True, tone=tone), Line(x, np.where(best == line, y, np.nan), 3, tone=tone)]
    marks.append(Line(np.empty(0), np.empty(0), 3, tone="muted", label="where the gate likes it best"))
    return along_first_input(scene, "Chief lines", marks, experts.as_y(UNITS))
