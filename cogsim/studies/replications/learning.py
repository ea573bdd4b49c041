"""Replications of category learning that average over many simulated learners."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.goodness_of_fit import root_mean_squared_error
from cogsim.analysis.partitions import adjusted_rand
from cogsim.data.generators.dots import dot_patterns
from cogsim.engine.reporting.export import posterior_draws
from cogsim.engine.setup import Setup
from cogsim.figures import Axis, Figure, Mark
from cogsim.fitting.learners import SimulatedLearner
from cogsim.fitting.measures import Measurement
from cogsim.models.drawing.shared_views import counting_axis, curve, reference_line
from cogsim.resources import published
from cogsim.studies.plots import grouped_bar_chart
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    above,
    all_near,
    alpha_for,
    below,
    binary_items,
    finished_run,
    labelled_items,
    near,
    ordered,
    set_up,
    simulate_measure,
)

STRESSED = {"front": [0, 1], "end": [2, 3]}  # the features that each order of the items emphasises
# For each algorithm in the replication of order effects: its parameters, and how many learners meet each order.
SORTING_ALGORITHMS: dict[str, tuple[dict[str, Any], int]] = {
    "local MAP": ({"algorithm": "local-map"}, 1),
    "1 particle": ({"algorithm": "particle", "particles": 1}, 2000),
    "100 particles": ({"algorithm": "particle", "particles": 100}, 100),
    "exact": ({"algorithm": "exact"}, 1),
}
SMITH_MINDA_LEARNERS, DOT_LEARNERS = 300, 48
SEGMENTS = 10  # Smith & Minda report their trials in this many parts


def order_runs() -> Runs:
    orders = {end: binary_items(published("order")[end], f"The {end}-anchored order") for end in STRESSED}
    return {
        f"{name}, {end}": set_up("mixture", items, alpha=alpha_for(0.5), **params)
        for name, (params, _) in SORTING_ALGORITHMS.items()
        for end, items in orders.items()
    }


def share_following_order(setup: Setup, count: int, stressed: list[int]) -> float:
    """Return the share of `count` learners' partitions that are most like a split on one of the `stressed` features.

    Likeness is the adjusted Rand index, and features that tie share the credit. About 2,000 partitions are drawn in
    all.
    """
    splits = setup.data.values.T.astype(int)

    @cache
    def credit(partition: tuple[int, ...]) -> float:
        progress.report()
        likeness = np.array([adjusted_rand(np.array(partition), split) for split in splits])
        best = np.isclose(likeness, likeness.max())
        return float(best[stressed].sum() / best.sum())

    def share(learner: SimulatedLearner) -> Measurement:
        partitions = posterior_draws(learner.run, math.ceil(2000 / count))[0]["assignment"][0]
        return Measurement(np.full((1, 1), np.mean([credit(tuple(partition)) for partition in partitions.tolist()])))

    return float(simulate_measure({"": setup}, share, count)[""].mean())


def order(runs: Runs) -> Findings:
    """Check that local MAP and one particle are swayed by the order of the items, and the exact posterior is not."""
    shares = {
        name: np.mean(
            [share_following_order(runs[f"{name}, {end}"], count, stressed) for end, stressed in STRESSED.items()]
        )
        for name, (_, count) in SORTING_ALGORITHMS.items()
    }
    together = []
    for setup in (runs[f"exact, {end}"] for end in STRESSED):
        by_name = np.argsort(setup.data.names)
        together.append(finished_run(setup).unchecked_summary["coassignment"][np.ix_(by_name, by_name)])
    theirs = published("order")["shares"]
    names = ["people", *SORTING_ALGORITHMS]
    series = {label: [of.get(name, 0) for name in names] for label, of in (("published", theirs), ("cogsim", shares))}
    caption = "Sixteen items, in an order that stresses two of their four features"
    figure = grouped_bar_chart(
        "Sorting follows the order", "learner", names, "share following the order", series, caption
    )
    return Findings(
        [
            replace(
                figure, marks=[*figure.marks, reference_line(figure.x.limits, (0.5, 0.5), "ink", "no effect of order")]
            )
        ],
        [
            near("Local MAP's share", shares["local MAP"], theirs["local MAP"], 0),
            near("One particle's share", shares["1 particle"], theirs["1 particle"], 0.04),
            all_near("The exact co-assignment under the two orders", together[0], together[1], 1e-9),
        ],
    )


def smith_minda_runs() -> Runs:
    items = labelled_items(published("smith-minda")["categories"], "Smith & Minda's 14 items")
    params = {"algorithm": "particle", "particles": 1, "alpha": alpha_for(0.5), "beta_label": 0.5}
    return {"1 particle": set_up("mixture", items, blocks=40, shuffle=1, **params)}


def smith_minda(runs: Runs) -> Findings:
    """Check that one particle, like Smith & Minda's participants, misjudges each exception before learning it."""
    (setup,) = runs.values()
    (answers,) = simulate_measure(runs, "responses: A", SMITH_MINDA_LEARNERS, orders="shuffled").values()
    # The rows hold every item's first showing, then every item's second, and so on.
    by_segment = answers.mean(0).reshape(SEGMENTS, -1, len(setup.data)).mean(1)
    a, b = np.split(by_segment.T, 2)
    ours = {"ordinary A": a[:-1].mean(0), "ordinary B": b[:-1].mean(0), "A exception": a[-1], "B exception": b[-1]}

    def courses(title: str, curves: dict[str, np.ndarray], caption: str) -> Figure:
        x = counting_axis("segment of 56 trials", SEGMENTS)
        marks: list[Mark] = [reference_line(x.limits, (0.5, 0.5), "faint")]
        for index, (kind, probabilities) in enumerate(curves.items()):
            marks += curve(np.arange(SEGMENTS) + 1, probabilities, index % 2, kind, dashed=index > 1)
        return Figure(title, x, Axis("P(A)", (0, 1)), marks, caption)

    return Findings(
        [
            courses("People", published("smith-minda")["answers"], "Digitised"),
            courses("One particle", ours, f"Mean of {SMITH_MINDA_LEARNERS} learners"),
        ],
        [
            below("P(A) for A's exception, in the first segment", a[-1, 0], 0.5),
            above("P(A) for A's exception, in the last", a[-1, -1], 0.5),
            above("P(A) for B's exception, in the first segment", b[-1, 0], 0.5),
            below("P(A) for B's exception, in the last", b[-1, -1], 0.5),
        ],
    )


def dots_runs() -> Runs:
    paper = published("dots")
    tables = dot_patterns(paper["bits"])
    return {
        name: set_up(name, *tables, sensitivity=sensitivity, distance="euclidean")
        for name, sensitivity in paper["sensitivity"].items()
    }


def dot_errors(setup: Setup) -> dict[str, float]:
    """Return a model's errors on each kind of test pattern, averaged over many sets of patterns.

    People's errors are counts, so the model's probabilities of an error are scaled to have the same mean.
    """
    paper = published("dots")
    sets = [dot_patterns(paper["bits"], seed=learner) for learner in range(1, DOT_LEARNERS + 1)]
    cells = {test: replace(setup, data=training, inputs={"test": test}) for training, test in sets}
    by_set = []
    for test, (probabilities,) in simulate_measure(cells, "predictions").items():
        right = probabilities[np.arange(len(test)), test.values[:, -1].astype(int)]
        by_set.append(1 - right.reshape(-1, len(paper["errors"])).mean(0))
    errors = np.mean(by_set, axis=0)
    scaled = errors * np.mean(list(paper["errors"].values())) / errors.mean()
    return dict(zip(paper["errors"], scaled.tolist(), strict=True))


def dots(runs: Runs) -> Findings:
    """Compare both models with people on old dot patterns, on their unseen prototypes, and on new distortions."""
    people = published("dots")["errors"]
    ours = {name: dot_errors(setup) for name, setup in runs.items()}
    misfits = {name: root_mean_squared_error(list(ours[name].values()), list(people.values())) for name in ours}
    figures = [
        grouped_bar_chart(
            f"The {name} model",
            "test pattern (bits of distortion)",
            list(people),
            "mean number of errors",
            {"people (published)": list(people.values()), "model": list(errors.values())},
            f"Trained at 5 bits; mean of {DOT_LEARNERS} sets of patterns",
        )
        for name, errors in ours.items()
    ]
    new = ", ".join(kind for kind in people if kind.startswith("new"))
    peoples_cost = people["new 1"] - people["prototype"]
    larger_cost = max(errors["new 1"] - errors["prototype"] for errors in ours.values())
    checks = [
        ordered("The exemplar model orders its errors as people do", ours["exemplar"], f"old < prototype < {new}"),
        ordered("The prototype model wrongly finds old patterns harder", ours["prototype"], "prototype < old"),
        ordered("The exemplar model fits better: root mean squared error", misfits, "exemplar < prototype"),
        below(
            f"A distortion of 1 bit costs people {peoples_cost:.2f} errors, and neither model half of that",
            larger_cost,
            peoples_cost / 2,
        ),
    ]
    return Findings(figures, checks)


ORDER = Replication(
    "order",
    "Order effects",
    "People sort the same items differently after different orders. A partition counts for the one-feature split "
    "with the highest adjusted Rand index. Each bar rests on 2,000 partitions an order.",
    order_runs,
    order,
)
SMITH_MINDA = Replication(
    "smith-minda",
    "Smith & Minda's exceptions",
    "Each category has an exception that resembles the other category. It is first misjudged, as by a prototype, "
    "and later learnt, as an exemplar.",
    smith_minda_runs,
    smith_minda,
)
DOTS = Replication(
    "dots",
    "Dot patterns",
    "Three distortions of each of four prototypes are learnt, and the prototypes are never shown. The models are "
    "told which dot is which, as people are not. Each model's sensitivity was fitted to the six means by least "
    "squares, with its errors scaled to people's mean. Both find the prototype easy, and differ on the old patterns. "
    "The mixture is left out: it either lumps the categories or all but never errs, on any kind of pattern.",
    dots_runs,
    dots,
)
