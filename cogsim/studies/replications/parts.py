"""Replications of learning the parts of objects with the Indian buffet process (Austerweil & Griffiths, 2010, 2011)."""

import numpy as np

from cogsim.analysis.components import principal_and_independent_components
from cogsim.data.generators import objects
from cogsim.data.table import Table
from cogsim.engine.summary import Summary
from cogsim.figures import Figure
from cogsim.models.drawing.pictures import PictureRow, picture_rows_figure
from cogsim.resources import published
from cogsim.studies.plots import grouped_bar_chart
from cogsim.studies.replications.replication import Check, Findings, Replication, Runs, above, below, example, run_each

SETS = ("correlated", "independent")  # the sets of objects in "wholes and parts"
GROUPS = ("unitized", "separate")  # the sets of images in "two bars"
DISPLAY_POWER = 0.05  # probabilities are raised to this power to be shown beside ratings, as in the paper


def likeness(found: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return |r| between pictures, as wanted × found.

    Each picture is a row of pixels. The pixels of the bar that every object has are ignored.
    """
    outside = objects.BAR.ravel() == 0
    return np.abs(np.corrcoef(wanted[:, outside], found[:, outside])[: len(wanted), len(wanted) :])


def worst_match(found: np.ndarray, wanted: np.ndarray) -> float:
    """Match each `wanted` picture with the `found` one that it correlates with most, and return the lowest such |r|."""
    return float(likeness(found, wanted).max(1).min())


def in_order_of(wanted: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Return the `found` pictures in the order of the `wanted` ones that they are most like."""
    return np.asarray(found[np.argsort(likeness(found, wanted).argmax(0), kind="stable")])


def objects_to_show(data: Table) -> np.ndarray:
    """Return up to six different objects of a set. The first is one that both sets have."""
    first = objects.CORRELATED[0]
    others = [name for name in dict.fromkeys(data.row_names) if name != first]
    names = [first, *(others[::3] if len(others) > 5 else sorted(others, key=objects.CORRELATED.index))]
    return np.asarray(data.values[[data.row_names.index(name) for name in names]])


def wholes_and_parts(runs: Runs) -> Findings:
    """Check that the features learnt are wholes if parts covary and parts if they do not, and that PCA and ICA fail."""
    parts = objects.PARTS.reshape(6, -1)
    figures: list[Figure] = []
    checks: list[Check] = []
    unseen = {}  # the log probability of each test object, after each set
    planted = {"wholes": objects.ownership_matrix(objects.CORRELATED) @ parts, "parts": parts}
    for (name, run), (kind, wanted) in zip(run_each(runs, 400).items(), planted.items(), strict=True):
        summary, data = run.unchecked_summary, run.setup.data
        found = summary["images"]
        principal, independent = principal_and_independent_components(data.values, len(wanted))
        rows = (
            PictureRow("Some objects" if kind == "parts" else "The objects", objects_to_show(data)),
            PictureRow("IBP features", in_order_of(wanted, found)),
        )
        rivals = PictureRow("PCA", principal, True), PictureRow("ICA", in_order_of(wanted, independent), True)
        caption = "The best sample's features"
        figures.append(picture_rows_figure(f"The {name} set", data, [*rows, *rivals], caption, room=len(parts)))
        checks.append(Check(f"Features of the {name} set", str(len(wanted)), len(found), len(found) == len(wanted)))
        checks.append(above(f"They are its {kind}: the lowest correlation", worst_match(found, wanted), 0.95))
        for rival in rivals:
            match = worst_match(rival.cells, wanted)
            checks.append(below(f"{rival.heading} does not find all its {kind}: the same", match, 0.95))
        unseen[name] = summary["log_predictive"]
    test = runs[SETS[0]].inputs["test"]
    names = [f"object {number + 1}" for number in range(len(test))]
    costs = {f"{name} set": -logs for name, logs in unseen.items()}
    figures.append(
        grouped_bar_chart(
            "Surprise at unseen objects",
            "unseen object",
            names,
            "surprise (−log P)",
            costs,
            "After each set; lower is likelier",
            first_is_reference=False,
        )
    )
    halves = [PictureRow("", test.values[half], labels=names[half]) for half in (slice(2), slice(2, None))]
    figures.append(picture_rows_figure("Unseen objects", test, halves, "New combinations of the parts"))
    gain = np.min(unseen["independent"] - unseen["correlated"])
    checks.append(above("Each unseen object is likelier after the independent set: the least gain in log P", gain, 0))
    return Findings(figures, checks)


def bars_in(summary: Summary, shape: tuple[int, ...]) -> list[int]:
    """Return how many vertical bars each learnt feature has: the columns of its image with at most two pixels off."""
    return [int((picture.reshape(shape).sum(0) >= shape[0] - 2).sum()) for picture in summary["images"]]


def two_bars(runs: Runs) -> Findings:
    """Check that bars which move together are learnt as one feature, and compare the model with people's ratings."""
    from scipy.stats import spearmanr

    paper = published("two-bars")
    data = runs[GROUPS[0]].data
    done = {name: run.unchecked_summary for name, run in run_each(runs, 600).items()}
    names = runs[GROUPS[0]].inputs["test"].row_names
    shape = data.picture_shape or ()
    logs = {name: summary["log_predictive"] for name, summary in done.items()}
    ours = {name: np.exp(DISPLAY_POWER * each) for name, each in logs.items()}
    rows = [
        shelf
        for name, summary in done.items()
        for shelf in (
            PictureRow(f"Some {name} images", runs[name].data.values[:3]),
            PictureRow("Their features", summary["images"]),
        )
    ]
    figures = [
        picture_rows_figure("What is learnt", data, rows, "The best samples"),
        grouped_bar_chart(
            "People", "test image", names, "rating", paper["ratings"], "Digitised", first_is_reference=False
        ),
        grouped_bar_chart(
            "The model", "test image", names, f"probability ^ {DISPLAY_POWER}", ours, "", first_is_reference=False
        ),
    ]
    unit, lone = (bars_in(done[name], shape) for name in GROUPS)
    separate = dict(zip(names, logs["separate"], strict=True))
    rho = spearmanr(np.ravel(list(logs.values())), np.ravel([paper["ratings"][name] for name in logs])).statistic
    checks = [
        Check("Bars in each feature of the unitized set", "2", ", ".join(map(str, unit)), unit == [2]),
        Check("Bars in each feature of the separate set", "1 in each", ", ".join(map(str, lone)), set(lone) == {1}),
        above(
            "New, separate bars are likelier after the separate set: the gain in log P",
            separate["new sep"] - logs["unitized"][names.index("new sep")],
            0,
        ),
        above(
            "The paper's known failure, accepting one bar after the separate set: its log P less that of three",
            separate["1 bar"] - separate["3 bars"],
            0,
        ),
        above(f"Spearman's ρ with people's 18 ratings (the paper has {paper['spearman']})", rho, 0.6),
    ]
    return Findings(figures, checks)


WHOLES_AND_PARTS = Replication(
    "wholes-and-parts",
    "Wholes or parts (Fig. 9.4)",
    "Objects whose parts go together are learnt as wholes, and those whose parts vary freely as parts. The pictures, "
    "and the four combinations that are held out, are cogsim's own. Every object has three parts, so PCA and ICA have "
    "one dimension too few in either set.",
    lambda: {name: example("features", name) for name in SETS},
    wholes_and_parts,
)
TWO_BARS = Replication(
    "two-bars",
    "Two bars",
    "Bars at a fixed gap become one feature, and bars that move separately become one each. The pictures are cogsim's "
    "own, made from the paper's description, and shifts wrap round the edges.",
    lambda: {name: example("transformed-features", name) for name in GROUPS},
    two_bars,
)
