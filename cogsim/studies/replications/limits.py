"""The replication showing that a mixture for each category spans prototype models (small α) and exemplar models.

The source is Griffiths, Canini, Sanborn & Navarro (2007).
"""

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.run import Run
from cogsim.figures import Axis, Figure, Line, Mark, Points
from cogsim.fitting.learners import SimulatedLearner
from cogsim.fitting.measures import Measurement
from cogsim.models.drawing.shared_views import curve
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    below,
    finished_run,
    set_up,
    simulate_measure,
)

MEMBERS = {"A": [-2.6, -2.2, -1.8, 2.0, 2.6], "B": [-0.6, -0.2, 0.2, 0.6, 1.0]}
TEST_POINTS = np.linspace(-3.5, 3.5, 71)
POWERS = np.arange(-12, 6)  # α is 10 to each of these powers
SHOWN_POWERS = (-12, -3, 5)  # the powers whose predictions are drawn


def on_a_line(values: list[float] | np.ndarray, source: str) -> Table:
    """Return a table of one-dimensional stimuli, with these values in a column x."""
    return Table(np.reshape(values, (-1, 1)), (Column("x"),), source=source)


def limits_runs() -> Runs:
    """Return a mixture for each category, and the prototype and exemplar models that are its two limits.

    With a known sd of 1 and a flat prior on its centre, a cluster of n items predicts Normal(their mean, 1 + 1/n). Each
    similarity model is given the sensitivity that matches that variance.
    """
    test = on_a_line(TEST_POINTS, "a grid")
    size = len(MEMBERS["A"])
    both = on_a_line([*MEMBERS["A"], *MEMBERS["B"]], "Two categories on a line")
    both = both.with_new_column(Column("category", "categorical", "label", tuple(MEMBERS)))
    both = both.with_cells(slice(None), -1, np.repeat([0, 1], size))
    prior = {"algorithm": "exact", "sigma0": 1.0, "nu0": 1e5, "mu0": 0.0, "kappa0": 0.001}
    return {
        **{
            f"mixture for {k}": set_up("mixture", on_a_line(x, f"Category {k}"), test, **prior)
            for k, x in MEMBERS.items()
        },
        **{
            name: set_up(name, both, test, gradient="gaussian", sensitivity=(2 * (1 + 1 / n)) ** -0.5)
            for name, n in (("prototype", size), ("exemplar", 1))
        },
    }


def existing_cluster_density(learner: SimulatedLearner) -> Measurement:
    """Return Σₖ nₖ p(x | cluster k) at each test point: a mixture's unnormalised prediction without its new cluster.

    The new cluster's term is subtracted. It is α times what the run predicted before it had seen any item.
    """
    setup = learner.run.setup
    prior, posterior = (np.exp(run.unchecked_summary["log_predictive"]) for run in (Run(setup), learner.run))
    alpha = dict(setup.params)["alpha"]
    return Measurement(((len(setup.data) + alpha) * posterior - alpha * prior)[:, None], TEST_POINTS.tolist())


def limits(runs: Runs) -> Findings:
    """Check that the mixtures' P(A) approaches the prototype model's as α falls, and the exemplar's as it grows."""
    cells = {(k, power): runs[f"mixture for {k}"].changed({"alpha": 10.0**power}) for k in MEMBERS for power in POWERS}
    a, b = np.reshape(
        list(simulate_measure(cells, existing_cluster_density).values()), (len(MEMBERS), len(POWERS), len(TEST_POINTS))
    )
    mixtures = dict(zip(POWERS.tolist(), a / (a + b), strict=True))
    ends = {name: finished_run(runs[name]).unchecked_summary["predictions"]["A"] for name in ("prototype", "exemplar")}
    gaps = {name: np.abs(a / (a + b) - answers).max(1) for name, answers in ends.items()}
    lines: list[Mark] = [
        Line(TEST_POINTS, mixtures[p], 1.8, tone=k, label=f"α = 1e{p}")
        for k, p in zip((0, 2, 1), SHOWN_POWERS, strict=True)
    ]
    lines += [
        Points(TEST_POINTS[::3], ends[name][::3], size=6, hollow=True, tone=k, label=name)
        for k, name in enumerate(ends)
    ]
    lines += [
        Points(np.array(x), np.full(len(x), 1.05 - 1.1 * k), size=6, tone="ink") for k, x in enumerate(MEMBERS.values())
    ]
    approach = [
        mark for tone, name in enumerate(gaps) for mark in curve(POWERS, gaps[name], tone, f"from the {name} model")
    ]
    return Findings(
        [
            Figure(
                "One mixture a category",
                Axis("x", (-3.5, 3.5)),
                Axis("P(A)", (-0.1, 1.1)),
                lines,
                "Members of A are on top, and of B below",
            ),
            Figure(
                "Between the two",
                Axis("log₁₀ α", (-12.5, 5.5)),
                Axis("largest difference in P(A)", (-0.02, 1)),
                approach,
                "Exact, without the new cluster",
            ),
        ],
        [
            below(
                f"At α = {10.0 ** POWERS[0]:g}, the largest difference from the prototype model",
                gaps["prototype"][0],
                0.01,
            ),
            below(
                f"At α = {10.0 ** POWERS[-1]:g}, the largest difference from the exemplar model",
                gaps["exemplar"][-1],
                0.01,
            ),
        ],
    )


LIMITS = Replication(
    "limits",
    "From prototypes to exemplars",
    "Each category has a mixture of its own, and the new cluster is left out of its predictions. A small α puts all "
    "members in one cluster, a prototype. A large α gives each its own, an exemplar.",
    limits_runs,
    limits,
)
