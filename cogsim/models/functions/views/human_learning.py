"""Views of the models of people's function learning."""

from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.analysis.partitions import spread
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points, Text
from cogsim.models.drawing.shared_views import counting_axis, frames, grid, listed_axis
from cogsim.models.functions.function_kinds import KINDS, FunctionLearner
from cogsim.models.functions.networks import UNITS, Network
from cogsim.models.functions.pole_network import Experts
from cogsim.models.functions.views.shared import along_first_input, grid_of, input_axis, mean_and_band, output_axis

MOST_GENERATIONS = 12
ANSWERS_DRAWN = 300
ANSWER_TONE, LINE_TONES = 2, (0, 1, 3, 4)


def prediction(scene: Scene) -> Figure:
    learner: FunctionLearner = scene.algorithm
    return replace(mean_and_band(scene, partial(learner.predict, learner.posterior(scene.state))), title="Prediction")


def each_kind(scene: Scene) -> Figure:
    learner: FunctionLearner = scene.algorithm
    x, kinds = grid_of(learner), learner.posterior(scene.state)
    means, chances = [learner.as_y(kind.at(learner.across(x[:, None]))[0]) for kind in kinds.kinds], kinds.history[-1]
    marks: list[Mark] = [Line(x, means[k], 1 + 2 * chances[k], tone=k, label=name) for k, name in enumerate(KINDS)]
    return along_first_input(scene, "Each kind's mean", marks, np.ravel(means))


def kinds(scene: Scene) -> Figure:
    chances = scene.algorithm.posterior(scene.state).history[-1]
    marks: list[Mark] = [Bars(np.array([k]), chances[[k]], tone=k) for k in range(len(KINDS))]
    marks.append(Text(np.arange(len(KINDS)), chances, [f"{chance:.2f}" for chance in chances], "above"))
    return Figure("Kinds", listed_axis("kind of function", KINDS), Axis("probability", (0, 1.15)), marks, scene.caption)


def by_trial(scene: Scene) -> Figure:
    learner: FunctionLearner = scene.algorithm
    history = learner.posterior(scene.state).history
    marks = [Line(np.arange(len(history)), history[:, k], 2, tone=k, label=name) for k, name in enumerate(KINDS)]
    x = counting_axis("trials learnt from", len(learner.y), 0)
    return Figure("Kinds by trial", x, Axis("probability", (-0.03, 1.03)), marks, scene.caption)


def iterated(scene: Scene) -> Figure:
    """Each learner's trials, and its mean in the colour of its likeliest kind."""
    learner: FunctionLearner = scene.algorithm
    chain = list(learner.lineage(learner.posterior(scene.state)))
    shown = spread(np.arange(len(chain)), MOST_GENERATIONS)
    column, row, columns, rows = grid(len(shown), 0.88, 1.7)
    left, bottom = 1.15 * column, 1.3 * (rows - 1 - row)
    marks: list[Mark] = [Line(*frames(left, bottom, left + 1, bottom + 1), tone="muted")]
    for generation, x, y in zip(shown, left, bottom, strict=True):
        each = chain[generation]
        first, mean = each.kinds[0].process, each.at(UNITS[:, None])[0]
        trials = np.column_stack([first.x, each.kinds[0].line(first.x) + first.root @ first.white])
        trials, mean = trials[(np.abs(trials - 0.5) <= 0.5).all(1)], np.where(np.abs(mean - 0.5) <= 0.5, mean, np.nan)
        marks.append(Points(x + trials[:, 0], y + trials[:, 1], size=2.5, tone="muted"))
        marks.append(Line(x + UNITS, y + mean, 2, tone=int(each.history[-1].argmax())))
    marks.append(Text(left + 0.5, bottom + 1.13, [str(generation + 1) for generation in shown], room=(1, 0.22)))
    marks += [Line(np.empty(0), np.empty(0), 2, tone=k, label=name) for k, name in enumerate(KINDS)]
    x_axis, y_axis = Axis("", (-0.05, 1.15 * columns - 0.1)), Axis("", (-0.05, 1.3 * rows))
    return Figure("Iterated learning", x_axis, y_axis, marks, "Each learner is taught by the one before", square=True)


def response(scene: Scene) -> Figure:
    network: Network = scene.algorithm
    x, seen = grid_of(network), network.points_in(scene.state.seen)
    mean = network.predict(scene.state.weights, seen, x[:, None])[0]
    line = Line(x, mean, 2, tone="accent", label="mean answer")
    marks: list[Mark] = [line]
    if isinstance(network, Experts):
        x = grid_of(network, ANSWERS_DRAWN)
        values, chances = network.answers(scene.state.weights, network.across(x[:, None]), seen)
        drawn = (chances.cumsum(1)[:, :-1] < np.random.default_rng(0).random((len(x), 1))).sum(1)
        answers = Points(
            x, network.as_y(values[np.arange(len(x)), drawn]), size=3, tone=ANSWER_TONE, label="single answers"
        )
        marks = [replace(line, width=1, dashed=True), answers]
    return along_first_input(scene, "Answers", marks, mean)


def over_the_display(scene: Scene, title: str, values: np.ndarray, key: str, signed: bool = False) -> Figure:
    """`values` is x × y, at the units."""
    network: Network = scene.algorithm
    ends, half, top = network.ends, 0.5 / (len(UNITS) - 1), float(np.abs(values).max()) or 1.0
    across, up = half * network.width, half * network.height
    extent = ends["x_low"] - across, ends["x_high"] + across, ends["y_low"] - up, ends["y_high"] + up
    shades = Matrix(values.T, "signed" if signed else "amount", (-top * signed, top), extent, label=key)
    x, y = replace(input_axis(network), limits=extent[:2]), replace(output_axis(network, UNITS), limits=extent[2:])
    return Figure(title, x, y, [shades], scene.caption)


def chances(scene: Scene) -> Figure:
    network: Network = scene.algorithm
    points = network.ends["x_low"] + network.width * UNITS[:, None]
    found = network.by_level(scene.state.weights, network.points_in(scene.state.seen), points)[:, 1:-1]
    return over_the_display(
        scene,
        "Chance of each answer",
        found / np.maximum(found.max(1, keepdims=True), 1e-300),
        "chance ÷ the likeliest's",
    )


def connections(scene: Scene) -> Figure:
    figure = over_the_display(scene, "Connections", scene.state.weights, "weight", signed=True)
    x, y = (
        replace(figure.x, label=f"input unit's {figure.x.label}"),
        replace(figure.y, label=f"output unit's {figure.y.label}"),
    )
    return replace(figure, x=x, y=y)


def gate(scene: Scene) -> Figure:
    """At each x, the line that the gate likes best."""
    experts: Experts = scene.algorithm
    x = grid_of(experts)
    heights, shares = experts.answers(scene.state.weights, experts.across(x[:, None]), 0)
    best = shares.argmax(1)
    marks: list[Mark] = []
    chief = np.argsort(-np.bincount(best, shares.max(1)), kind="stable")[: len(set(best))]
    for tone, line in zip(LINE_TONES, chief, strict=False):
        y = experts.as_y(heights[:, line])
        marks += [Line(x, y, dashed=True, tone=tone), Line(x, np.where(best == line, y, np.nan), 3, tone=tone)]
    marks.append(Line(np.empty(0), np.empty(0), 3, tone="muted", label="where the gate likes it best"))
    return along_first_input(scene, "Chief lines", marks, experts.as_y(UNITS))
