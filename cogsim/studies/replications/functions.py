"""The replication of how people extrapolate a function that they have learnt (DeLosh, Busemeyer & McDaniel, 1997)."""

from dataclasses import replace

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.figures import Axis, Figure, Line, Mark, Points, Shapes
from cogsim.figures.marks import boxes
from cogsim.resources import published
from cogsim.studies.replications.replication import (
    Check,
    Findings,
    Replication,
    Runs,
    above,
    below,
    example,
    finished_run,
)

TRUE_FUNCTIONS = {
    "linear": lambda x: 2.2 * x + 30,
    "exponential": lambda x: 200 * (1 - np.exp(-x / 25)),
    "quadratic": lambda x: 210 - (x - 50) ** 2 / 12,
}
X = np.arange(1.0, 100.0)
TRAINING = Shapes(boxes(30, 0, 70, 260), 0.12, False, tone="muted", label="training range")


def extrapolation(runs: Runs) -> Findings:
    """Compare the model's predictions with people's on three functions, inside and outside the training range."""
    paper = published("extrapolation")
    figures = []
    checks: list[Check] = []
    excess = {}  # how far the model's prediction lies above each true function
    printed = np.array(paper["x"])
    for name, setup in runs.items():
        ours = finished_run(replace(setup, inputs={"test": Table(X[:, None], (Column("x"),))})).summary()["mean"]
        people = np.array(paper["people"][name], float)
        excess[name] = ours - TRUE_FUNCTIONS[name](X)
        error = np.sqrt(np.mean((ours[printed - 1] - people) ** 2))
        marks: list[Mark] = [
            TRAINING,
            Line(X, TRUE_FUNCTIONS[name](X), dashed=True, tone="muted", label="true function"),
            Line(X, ours, 2, tone=0, label="model"),
            Points(printed, people, size=6, label="people (digitised)"),
        ]
        caption = f"Root mean squared error {error:.1f}"
        figures.append(Figure(name.capitalize(), Axis("x", (0, 100)), Axis("y", (0, 260)), marks, caption))
        checks.append(below(f"The {name} function: root mean squared error against people at nine points", error, 12))
    checks.append(
        above("The quadratic is overestimated at both extremes: the lesser", excess["quadratic"][[0, -1]].min(), 0)
    )
    checks.append(above("The exponential is overestimated at the low one", excess["exponential"][0], 0))
    return Findings(figures, checks)


EXTRAPOLATION = Replication(
    "extrapolation",
    "Extrapolating a function (Fig. 9.6)",
    "Trained in the middle of the range, people extrapolate nearly in a line. One set of parameters was fitted to all "
    "three functions, at 45 points of which nine are shown. Unlike people, the model does not undershoot the linear "
    "function.",
    lambda: {name: example("function-learner", name) for name in TRUE_FUNCTIONS},
    extrapolation,
)
