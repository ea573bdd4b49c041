"""Are people's priors the Chinese restaurant process's? Navarro & Kemp's (2017) judgements of a novel category."""

from collections.abc import Iterable

import numpy as np

from cogsim.data.table import empty_table
from cogsim.engine.setup import Setup
from cogsim.figures import Axis, Figure, Mark, Points
from cogsim.models.drawing.shared_views import reference_line
from cogsim.parts.partition_priors import prior_of
from cogsim.resources import published
from cogsim.studies.replications.replication import Findings, Replication, Runs, below, near, set_up

EXPERIMENTS = {"Experiment 1": "first", "Experiment 2": "second"}
MAX_TONE = 6  # the colour of the tables that have more items than any in the first experiment
PRIORS = {"CRP": "crp", "Pitman-Yor": "pitman-yor"}


def sizes_in(table: str) -> list[int]:
    """Return how often each category occurred in a table that is written like 3:1:1."""
    return [int(size) for size in table.split(":")]


def chances_of_novelty(setup: Setup, tables: Iterable[str]) -> np.ndarray:
    """Return the probability, under the set-up's prior, that the next item after each table is of a new category."""
    prior, chances = prior_of(setup.params).compiled(), []
    for sizes in map(sizes_in, tables):
        items, categories = sum(sizes), len(sizes)
        chances.append(prior.weight_of_new_cluster(items, categories) / prior.total_weight(items, categories))
    return np.array(chances)


def novelty_runs() -> Runs:
    """Return each prior with the parameters that were fitted to each experiment, and with its largest table's items."""
    runs = {}
    for experiment, key in EXPERIMENTS.items():
        given = published("novel-categories")[key]
        customers = max(sum(sizes_in(table)) for table in given["people"])
        for name, prior in PRIORS.items():
            params = {"prior": prior, "customers": customers, **given["fitted"][prior]}
            runs[f"{name}, {experiment}"] = set_up("partition-prior", empty_table(), **params)
    return runs


def scatter_against_people(title: str, people: dict[str, float], ours: np.ndarray, caption: str) -> Figure:
    """Plot people's judgement of each table against a prior's, with a colour for each number of items in the table."""
    tables, judged = np.array(list(people)), np.array(list(people.values()))
    items = np.array([sum(sizes_in(table)) for table in people])
    marks: list[Mark] = [reference_line((0, 1), (0, 1), "faint")]
    for count in np.unique(items).tolist():
        tone = min(count - 1, MAX_TONE)
        shown = items == count
        label = f"{count} seen"
        marks.append(
            Points(ours[shown], judged[shown], size=6, hover_texts=tables[shown].tolist(), tone=tone, label=label)
        )
    x, y = Axis("P(a new category), by the prior", (0, 1)), Axis("P(a new category), by people", (0, 1))
    return Figure(title, x, y, marks, caption, square=True)


def novelty(runs: Runs) -> Findings:
    """Check that people's judgements follow the Pitman-Yor process, which heeds the number of categories so far."""
    figures, correlations, predictions = [], {}, {}
    for experiment, key in EXPERIMENTS.items():
        people = published("novel-categories")[key]["people"]
        for name in PRIORS:
            label = f"{name}, {experiment}"
            ours = predictions[label] = chances_of_novelty(runs[label], people)
            caption = "It predicts the same for every table"
            if np.ptp(ours) > 1e-9:
                correlations[label] = np.corrcoef(ours, list(people.values()))[0, 1]
                caption = f"r = {correlations[label]:.2f}"
            figures.append(scatter_against_people(label, people, ours, caption))
    second = dict(zip(people, predictions["Pitman-Yor, Experiment 2"], strict=True))
    uneven, even = "7:1:1:1:1:1", "2:2:2:2:2:2"
    return Findings(
        figures,
        [
            near("Experiment 1: the CRP's correlation with people", correlations["CRP, Experiment 1"], 0.21, 0.005),
            near("Experiment 1: Pitman-Yor's", correlations["Pitman-Yor, Experiment 1"], 0.99, 0.005),
            below("Experiment 2: the range of the CRP's predictions", np.ptp(predictions["CRP, Experiment 2"]), 1e-9),
            near("Experiment 2: Pitman-Yor's correlation", correlations["Pitman-Yor, Experiment 2"], 0.99, 0.005),
            below(
                f"Pitman-Yor cannot tell {uneven} from {even}, though people do ({people[uneven]:.2f} against "
                f"{people[even]:.2f})",
                abs(second[uneven] - second[even]),
                1e-9,
            ),
        ],
    )


NOVEL_CATEGORIES = Replication(
    "novel-categories",
    "People's prior on a new category",
    "People saw how often each category had occurred, and judged the chance that the next item is of a new one. The "
    "CRP heeds only the number of items. People, like the Pitman-Yor process, also heed the number of categories. The "
    "paper's models that infer their parameters, and its Experiments 3 and 4, are left out.",
    novelty_runs,
    novelty,
)
