"""The replication of Shepard, Hovland & Jenkins's six types of category, by the rational model and two networks."""

from statistics import mode

import numpy as np

from cogsim.figures import Axis, Figure
from cogsim.models.drawing.shared_views import counting_axis, curve
from cogsim.resources import published
from cogsim.studies.replications.replication import (
    Check,
    Findings,
    Replication,
    Runs,
    alpha_for,
    labelled_items,
    near,
    ordered,
    set_up,
    simulate_measure,
)

LEARNERS = 100
BLOCKS = 16  # each has 16 trials, which is two showings of the eight items
EASE = "I < II < III, IV, V < VI"
# How far a network's summed squared error may be from its target. Both come from only 100 random orders.
SQUARED_ERROR_TOLERANCE = 0.01


def shepard_runs() -> Runs:
    paper = published("shepard")
    local_map = {"algorithm": "local-map", "alpha": alpha_for(0.3), "beta_label": 0.01}
    learners = {
        "Local MAP": ("mixture", local_map),
        "Fitted local MAP": ("mixture", local_map | {"beta": paper["fitted_beta"]}),
        "ALCOVE": ("alcove", paper["alcove"]),
        "SUSTAIN": ("sustain", paper["sustain"]),
    }
    runs = {}
    for name, (model, params) in learners.items():
        for kind, members in paper["category"].items():
            others = " ".join(item for item in map("{:03b}".format, range(8)) if item not in members.split())
            items = labelled_items({"A": members, "B": others}, f"Shepard's type {kind}")
            runs[f"{name}, type {kind}"] = set_up(model, items, blocks=2 * BLOCKS, shuffle=1, **params)
    return runs


def simulate_types(runs: Runs, learner: str, measure: str) -> dict[str, np.ndarray]:
    """Return one result of this learner's, for each of the six types, with a row for each random order."""
    by_type = {kind: runs[f"{learner}, type {kind}"] for kind in published("shepard")["category"]}
    results = simulate_measure(by_type, measure, LEARNERS, orders="shuffled")
    return {kind: values.reshape(LEARNERS, -1) for kind, values in results.items()}


def mean_errors(runs: Runs, learner: str) -> dict[str, np.ndarray]:
    """Return this learner's mean probability of error in each block, for each of the six types."""
    curves = simulate_types(runs, learner, "learning_curve")
    return {kind: values.mean(0).reshape(BLOCKS, 2).mean(1) for kind, values in curves.items()}


def summed_squared_error(errors: dict[str, np.ndarray]) -> float:
    """Return the sum of the squared differences between these mean errors and people's."""
    return float(sum(np.sum((errors[kind] - people) ** 2) for kind, people in published("shepard")["errors"].items()))


def learning_curves(title: str, errors: dict[str, np.ndarray], caption: str) -> Figure:
    blocks = np.arange(1, BLOCKS + 1)
    marks = [mark for tone, kind in enumerate(errors) for mark in curve(blocks, errors[kind], tone, kind)]
    return Figure(title, counting_axis("block of 16 trials", BLOCKS), Axis("P(error)", (-0.01, 0.6)), marks, caption)


def shepard(runs: Runs) -> Findings:
    """Check that each model finds the types hard in people's order, and that the networks fit the curves far better."""
    paper = published("shepard")
    figures = [learning_curves("People", paper["errors"], "Published")]
    checks: list[Check] = []
    squared_errors = {}
    for learner in ("Local MAP", "ALCOVE", "SUSTAIN"):
        errors = mean_errors(runs, learner)
        squared_errors[learner] = summed_squared_error(errors)
        figures.append(
            learning_curves(learner, errors, f"Mean of {LEARNERS} orders; SSE {squared_errors[learner]:.3f}")
        )
        means = {kind: values.mean() for kind, values in errors.items()}
        peoples_means = "" if checks else f" (people's are {', '.join(map(str, paper['means'].values()))})"
        checks.append(ordered(f"{learner}'s mean errors{peoples_means}", means, EASE))

    for learner, target in paper["squared_errors"].items():
        what = f"{learner}'s summed squared error (SSE) over the 96 means"
        checks.append(near(what, squared_errors[learner], target, SQUARED_ERROR_TOLERANCE))
    squared_errors["Fitted local MAP"] = summed_squared_error(mean_errors(runs, "Fitted local MAP"))
    order = "ALCOVE, SUSTAIN < Fitted local MAP, Local MAP"
    checks.append(ordered("The rational model's SSE is larger, even when it is fitted", squared_errors, order))
    clusters = [int(mode(counts.ravel())) for counts in simulate_types(runs, "SUSTAIN", "clusters").values()]
    what = "SUSTAIN's commonest number of clusters, for types I to VI"
    checks.append(Check(what, str(paper["clusters"]), str(clusters), clusters == paper["clusters"]))
    return Findings(figures, checks)


SHEPARD = Replication(
    "shepard",
    "Shepard's six types",
    "The six ways to halve eight items, learnt by the rational model with local MAP, by the variant of ALCOVE in "
    "Nosofsky et al. (1994), and by SUSTAIN. Each block of 16 trials is two shuffled sets of eight, as only people's "
    "first block was. All three have their means in people's order, but late in learning local MAP finds IV harder "
    "than VI. Each network has four parameters that were fitted to these curves. Local MAP is drawn with Anderson's "
    "parameters, and its error is also given with the best three from a coarse grid.",
    shepard_runs,
    shepard,
)
