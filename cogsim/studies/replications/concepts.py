"""Replications of generalising a concept from a few positive examples (Tenenbaum, 1999, 2000)."""

from dataclasses import replace

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains.notations import parse_numbers
from cogsim.data.table import Table
from cogsim.engine.setup import Setup
from cogsim.figures import Points
from cogsim.resources import published
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    above,
    all_near,
    finished_run,
    set_up,
    simulate_measure,
)

BOUNDARIES = ("side", "corner")


def spread_examples(count: int, extent: float) -> Table:
    """Return `count` points that span the range `extent` in x and y. The rectangle model depends on nothing else."""
    along = np.linspace(0, extent, count)
    return Table(
        np.column_stack([along, np.roll(along, count // 2)]), (Column("x"), Column("y")), source=f"{count} examples"
    )


def rectangle_runs() -> Runs:
    params = {"prior": "expected-size", "sigma": 5.0, "integral": "approximate"}
    return {f"at the {at}": set_up("rectangle", spread_examples(4, 4.0), boundary=at, **params) for at in BOUNDARIES}


def extents(setup: Setup, counts: list[int], spans: list[float]) -> np.ndarray:
    """Return how far the concept extends beyond its examples in x, for each number (row) and range (column) of them."""
    cells = {(count, span): replace(setup, data=spread_examples(count, span)) for count in counts for span in spans}
    return np.reshape(list(simulate_measure(cells, "extent: x").values()), (len(counts), len(spans)))


def rectangles(runs: Runs) -> Findings:
    """Check how far the rectangle model generalises beyond its examples, against a table of computed extents.

    The extent should also grow with the examples' range, and shrink with their number.
    """
    paper = published("rectangles")
    figures, checks, tables = [], [], []
    for at, setup in zip(BOUNDARIES, runs.values(), strict=True):
        tables.append(extents(setup, paper["counts"], paper["ranges"]))
        checks.append(all_near(f"The table's 18 extents at the {at}", tables[-1], paper[at], 0.005))
        figure = finished_run(setup).figure("extent")
        table = Points(
            np.tile(paper["ranges"], len(paper["counts"])),
            np.ravel(paper[at]),
            size=9,
            hollow=True,
            label="the table (computed)",
        )
        figures.append(
            replace(
                figure,
                title=f"Extent at the {at}",
                marks=[*(m for m in figure.marks if not (isinstance(m, Points) and m.label)), table],
            )
        )
    checks.append(above("Extent grows with range: the smallest rise", np.diff(tables, axis=2).min(), 0))
    checks.append(above("Extent shrinks with examples: the smallest fall", -np.diff(tables, axis=1).max(), 0))
    return Findings(figures, checks)


def number_runs() -> Runs:
    sets = published("number-game")["ratings"]
    return {examples: set_up("number-game", replace(parse_numbers(examples), source=examples)) for examples in sets}


def number_game(runs: Runs) -> Findings:
    """Correlate the number game's predictions with people's ratings, over several sets of examples."""
    paper = published("number-game")
    done = {examples: finished_run(setup) for examples, setup in runs.items()}
    ours = [run.unchecked_summary["predictions"][np.array(paper["probes"]) - 1] for run in done.values()]
    people = np.ravel([paper["ratings"][examples] for examples in done])
    return Findings(
        [replace(run.figure("predictions"), title=f"Given {examples}", caption="") for examples, run in done.items()],
        [above(f"Pearson's r with people's {len(people)} ratings", np.corrcoef(np.ravel(ours), people)[0, 1], 0.9)],
    )


RECTANGLES = Replication(
    "rectangles",
    "Rectangles",
    "How far beyond n examples of range r a point still has an even chance. It is unclear whether the paper measures "
    "from a side or a corner, so both are shown.",
    rectangle_runs,
    rectangles,
)
NUMBER_GAME = Replication(
    "number-game",
    "The number game",
    "One example is ambiguous, and four bring out a rule or an interval. The hypotheses and their prior are a "
    "construction in the paper's manner, and are not fitted.",
    number_runs,
    number_game,
)
