"""The replication of how people extrapolate a function that they have learnt (DeLosh, Busemeyer & McDaniel, 1997)."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.goodness_of_fit import root_mean_squared_error
from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.setup import Setup
from cogsim.figures import Axis, Figure, Line, Mark, Points, Shapes
from cogsim.figures.marks import boxes
from cogsim.resources import published
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    example,
    finished_run,
    ordered,
)

TRUE_FUNCTIONS = {
    "linear": lambda x: 2.2 * x + 30,
    "exponential": lambda x: 200 * (1 - np.exp(-x / 25)),
    "quadratic": lambda x: 210 - (x - 50) ** 2 / 12,
}
X = np.arange(1.0, 100.0)
TRAINING = Shapes(boxes(30, 0, 70, 260), 0.12, False, tone="muted", label="training range")


def extrapolation_runs() -> Runs:
    """Return two set-ups for each function, with parameters fitted to all three functions or to the other two."""
    runs = {}
    for name in TRUE_FUNCTIONS:
        runs[name] = fitted = example("function-learner", name)
        others_fit = published("extrapolation")["fitted_without"][name]
        runs[f"{name}, left out"] = replace(fitted, params=fitted.params.changed(others_fit))
    return runs


def predicted_function(setup: Setup) -> np.ndarray:
    """Return the model's mean answer at each of the whole numbers from 1 to 99, after training."""
    with_tests = replace(setup, inputs={"test": Table(X[:, None], (Column("x"),))})
    return np.asarray(finished_run(with_tests).unchecked_summary["mean"])


def error_against_people(function: str, curve: np.ndarray) -> float:
    """Return the root mean squared error of a curve over `X`, at the points where people's answers are known."""
    paper = published("extrapolation")
    return root_mean_squared_error(curve[np.array(paper["x"]) - 1], paper["people"][function])


def extrapolation(runs: Runs) -> Findings:
    """Compare the model with people on each function, when it was fitted to their answers and when it was not."""
    paper = published("extrapolation")
    figures = []
    errors: dict[str, dict[str, float]] = {}
    for name, function in TRUE_FUNCTIONS.items():
        curves = {
            "fitted": predicted_function(runs[name]),
            "left out": predicted_function(runs[f"{name}, left out"]),
            "true function": function(X),
        }
        errors[name] = {kind: error_against_people(name, curve) for kind, curve in curves.items()}
        marks: list[Mark] = [
            TRAINING,
            Line(X, curves["true function"], dashed=True, tone="muted", label="true function"),
            Line(X, curves["fitted"], 2, tone=0, label="fitted"),
            Line(X, curves["left out"], 2, tone=1, label="left out of the fit"),
            Points(np.array(paper["x"]), np.array(paper["people"][name], float), size=6, label="people (digitised)"),
        ]
        caption = f"Error: {errors[name]['fitted']:.1f} fitted, {errors[name]['left out']:.1f} left out"
        figures.append(Figure(name.capitalize(), Axis("x", (0, 100)), Axis("y", (0, 260)), marks, caption))
    checks = [
        ordered(
            "The quadratic is predicted better than by the true function: errors",
            errors["quadratic"],
            "fitted < left out < true function",
        ),
        *(
            ordered(
                f"The {name} function is not, once it is left out of the fit", errors[name], "true function < left out"
            )
            for name in ("linear", "exponential")
        ),
    ]
    return Findings(figures, checks)


EXTRAPOLATION = Replication(
    "extrapolation",
    "Extrapolating a function (Fig. 9.6)",
    "Trained in the middle of the range, people extrapolate nearly in a line. One set of four parameters fits all "
    "three functions, at 45 points each, of which nine are shown. Fitted to two functions at those nine, the model "
    "predicts the third much less well. Errors are root mean squares.",
    extrapolation_runs,
    extrapolation,
)
