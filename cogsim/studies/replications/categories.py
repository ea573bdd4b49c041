"""Replications of categorisation with a few binary items, by Anderson's rational model and by its rivals."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.goodness_of_fit import root_mean_squared_error
from cogsim.engine.run import Run
from cogsim.figures import Axis, Figure, Mark, Points, Text, padded_limits
from cogsim.models.drawing.shared_views import named_axis, reference_line
from cogsim.resources import published
from cogsim.studies.plots import grouped_bar_chart
from cogsim.studies.replications.replication import (
    Check,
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


def anderson_runs() -> Runs:
    items = binary_items(published("anderson")["items"], "Anderson's six items")
    return {"local MAP": set_up("mixture", items, algorithm="local-map", alpha=alpha_for(0.5))}


def anderson(runs: Runs) -> Findings:
    """Step local MAP through Anderson's (1991) six items, and check each option's score and the final partition."""
    run = Run(runs["local MAP"])
    paper = published("anderson")
    names: list[str] = []
    scores: list[float] = []
    while decision := run.step():
        names += [f"{run.position.decisions}→{option.removeprefix('cluster ')}" for option in decision.options]
        scores += (decision.table[:, 0] * decision.table[:, 1]).tolist()  # prior × likelihood
    theirs = np.concatenate(paper["scores"])
    partition = run.unchecked_summary["partition"].tolist()
    series = {"Anderson (published)": theirs, "cogsim": scores}
    caption = "Each item takes its highest score"
    return Findings(
        [grouped_bar_chart("Every option's score", "item → cluster", names, "prior × fit", series, caption)],
        [
            all_near(f"All {len(theirs)} scores", scores, theirs, 0.0001),
            Check("The final partition", str(paper["partition"]), str(partition), partition == paper["partition"]),
        ],
    )


def sanborn_runs() -> Runs:
    items = binary_items(published("sanborn")["items"], "Sanborn's three items")
    alpha = alpha_for(0.5)
    return {
        "exact": set_up("mixture", items, algorithm="exact", alpha=alpha),
        "1,000 particles": set_up("mixture", items, algorithm="particle", particles=1000, alpha=alpha),
        "local MAP": set_up("mixture", items, algorithm="local-map", alpha=alpha),
    }


def five_partitions(run: Run) -> list[float]:
    """Return the posterior probabilities of the partitions of three items: {123}, {12|3}, {13|2}, {23|1} and {1|2|3}.

    They follow from the probability that each pair shares a cluster, and the posterior of the number of clusters.
    """
    summary = run.unchecked_summary
    _, one, _, three = np.pad(summary["k_posterior"], (0, 3))[:4]
    together = summary["coassignment"]
    return [one, together[0, 1] - one, together[0, 2] - one, together[1, 2] - one, three]


def sanborn(runs: Runs) -> Findings:
    """Check the exact posterior over partitions of three items, and draw a particle filter's and local MAP's too."""
    target = published("sanborn")["posterior"]
    found = {name: five_partitions(finished_run(runs[name])) for name in runs}
    series = {"target (computed)": list(target.values()), **found}
    caption = "After 111, 011 and 100"
    return Findings(
        [grouped_bar_chart("The posterior over partitions", "partition", list(target), "probability", series, caption)],
        [all_near("The exact posterior", found["exact"], list(target.values()), 0.001)],
    )


def medin_schaffer_runs() -> Runs:
    paper = published("medin-schaffer")
    items = labelled_items(paper["categories"], "Medin & Schaffer's six items")
    tests = binary_items(paper["tests"])
    return {"one of the orders": set_up("mixture", items, tests, algorithm="local-map", alpha=alpha_for(0.3))}


def medin_schaffer(runs: Runs) -> Findings:
    """Correlate local MAP's P(A), averaged over all orders, with the ratings in Medin & Schaffer's Experiment 1."""
    paper = published("medin-schaffer")
    (answers,) = simulate_measure(runs, "predictions: A", orders="all").values()
    model = answers.mean(0).ravel()
    people = np.array(paper["ratings"])
    items = paper["tests"].split()
    r = np.corrcoef(model, people)[0, 1]
    places = np.arange(len(items))

    def by_item(title: str, y: Axis, values: np.ndarray, chance: float, caption: str, ours: bool) -> Figure:
        x = named_axis("test item", items)
        marks = [
            reference_line(x.limits, (chance, chance), label="chance"),
            Points(places, values, size=8, tone=0 if ours else "muted"),
        ]
        return Figure(title, x, y, marks, caption)

    return Findings(
        [
            by_item(
                "People", Axis("rating toward A", (1, 6)), people, 3.5, "Published; the B items are reversed", False
            ),
            by_item(
                "Local MAP",
                Axis("P(A)", padded_limits(model, 0.3)),
                model,
                0.5,
                f"Mean of {len(answers)} orders; r = {r:.3f}",
                True,
            ),
        ],
        [near(f"Pearson's r with people, over {len(answers)} orders", r, paper["correlation"], 0.01)],
    )


def five_four_runs() -> Runs:
    paper = published("five-four")
    tables = labelled_items(paper["categories"], "The 5-4 structure"), binary_items(paper["tests"])
    return {name: set_up(name, *tables, sensitivity=-np.log(values)) for name, values in paper["mismatch"].items()}


def five_four(runs: Runs) -> Findings:
    """Check that on the 5-4 structure the exemplar model fits people better than the prototype model does.

    Each has four parameters, which were fitted to the same 16 items.
    """
    paper = published("five-four")
    found = {name: finished_run(runs[name]).unchecked_summary["predictions"]["A"] for name in runs}
    items, people = paper["tests"].split(), paper["answers"]
    series = {f"{name}, r = {np.corrcoef(ours, people)[0, 1]:.2f}": ours for name, ours in found.items()}
    figure = grouped_bar_chart(
        "Answers of A", "item", items, "P(A)", {"people (published)": people, **series}, "Experiment 2"
    )
    borders = np.cumsum([0, *(len(members.split()) for members in paper["categories"].values())])
    marks: list[Mark] = [reference_line((at, at), (0, 1.12)) for at in borders[1:] - 0.5]
    marks.append(Text((borders + np.r_[borders[1:], len(items)] - 1) / 2, np.full(3, 1.07), ["A", "B", "new"]))
    errors = {name: root_mean_squared_error(ours, people) for name, ours in found.items()}
    # This is the error that even the true probabilities would have, since each share rests on few observations.
    sampling_error = np.sqrt(np.mean(np.multiply(people, np.subtract(1, people))) / paper["observations"])
    by_item = dict(zip(items, found["exemplar"], strict=True))
    return Findings(
        [replace(figure, y=Axis("P(A)", (0, 1.12)), marks=[*figure.marks, *marks])],
        [
            below(
                "The exemplar model's error on the 16 items is within sampling error",
                errors["exemplar"],
                sampling_error,
            ),
            above("The prototype model's is not", errors["prototype"], sampling_error),
            ordered("Like people, the exemplar model is surer of 1010 than of 1110", by_item, "1110 < 1010"),
        ],
    )


ANDERSON = Replication(
    "anderson",
    "Anderson's worked example",
    "Six items are placed in turn, each in its best cluster. The fifth dimension is the label.",
    anderson_runs,
    anderson,
)
SANBORN = Replication(
    "sanborn",
    "Sanborn's three items",
    "Three items have five partitions, so two approximations can be seen beside the whole posterior.",
    sanborn_runs,
    sanborn,
)
MEDIN_SCHAFFER = Replication(
    "medin-schaffer",
    "Medin & Schaffer, Exp 1",
    "Local MAP with coupling c = .3 sees the six training items once, in every order, and then judges twelve.",
    medin_schaffer_runs,
    medin_schaffer,
)
FIVE_FOUR = Replication(
    "five-four",
    "The 5-4 structure",
    "1110 is nearer to A's prototype than 1010 is, so no prototype model can prefer 1010 as people do. But 1110 also "
    "resembles two members of B, which matters to an exemplar model. Each model's four parameters were fitted to all "
    "16 items by least squares, and its error is the root mean square.",
    five_four_runs,
    five_four,
)
