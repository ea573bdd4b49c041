"""One item's history in a run: where each chain has put it, or what happened when it was shown."""

from collections.abc import Mapping

import numpy as np

from cogsim.engine.run import Run
from cogsim.engine.series import Block, joined
from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded, whole_ticks

MOST_SWEEPS = 400


def history_of(run: Run, stimulus: int) -> Figure | str:
    rows = np.flatnonzero(run.algorithm.stimulus_rows == stimulus)
    if not len(rows):
        return "The model does not use this row."
    if run.algorithm.one_pass and run.algorithm.length:
        return showings(run, rows)
    if not run.algorithm.dimensions.keys() & {"assignment", "ownership"}:
        return "It is marked in the views. This model has no one cluster for it to follow."
    if not run.place.sweep:
        return "Its history begins with the first sweep."
    return memberships(run, int(rows[0]))


def kept(run: Run, chain: int, name: str, item: int) -> Block:
    """Over all legs, numbered by sweep."""
    blocks = []
    for history in (leg.chains[chain] for leg in run.chains.segments):
        length = history.end.sweep - history.start.sweep
        if length and len(
            (block := history.draws.evenly(1, length, 2 + MOST_SWEEPS * length // run.place.sweep)).numbers
        ):
            blocks.append(Block(block.numbers + history.start.sweep, {name: block.arrays[name][:, item]}))
    return joined(blocks)


def memberships(run: Run, item: int) -> Figure | str:
    part, owning = run.algorithm.part, "ownership" in run.algorithm.dimensions
    name, chains = "ownership" if owning else "assignment", [run.chains.shown] if owning else range(len(run.chains))
    blocks = [kept(run, chain, name, item) for chain in chains]
    if not all(len(block.numbers) for block in blocks):
        return "None of its history has been kept."
    sweeps = np.linspace(1, run.place.sweep, min(run.place.sweep, MOST_SWEEPS)).round()
    values = [b.arrays[name][np.searchsorted(b.numbers, sweeps).clip(max=len(b.numbers) - 1)] for b in blocks]
    if owning:
        ids = np.flatnonzero(values[0].any(0))
        cells, y, names = np.where(values[0][:, ids], ids, np.nan).T, part, ids + 1
        caption = f"The {part}s that it has had in chain {run.chains.shown + 1}"
    else:
        cells, y, names = np.array(values, float), "chain", np.arange(len(values)) + 1
        caption = f"Its {part} after each sweep, in each chain"
    edges = (0.5, run.place.sweep + 0.5, -0.5, max(len(cells), 1) - 0.5)
    gaps = np.arange(1, len(cells)) - 0.5
    lines = Line(np.tile([*edges[:2], np.nan], len(gaps)), np.repeat(gaps, 3), 2, tone="paper")
    down = Axis(y, (edges[3], edges[2]), [(row, str(number)) for row, number in enumerate(names)])
    x = Axis("sweep", edges[:2], whole_ticks(1, run.place.sweep))
    return Figure("History", x, down, [Matrix(cells, "ids", extent=edges), lines], caption)


def showings(run: Run, rows: np.ndarray) -> Figure | str:
    algorithm, seen, summary = run.algorithm, rows[rows < run.place.decisions], run.summary()
    if not len(seen):
        return f"It has not been taken in yet. Its turn is {algorithm.unit} {rows[0] + 1:,}."
    x = Axis(algorithm.unit, (0.5, len(algorithm.data) + 0.5), whole_ticks(1, len(algorithm.data)))
    caption, marks = f"Shown {plural(len(seen), 'time')} so far", list[Mark]()
    if isinstance(summary.get("responses"), Mapping):  # a chance for each level
        for tone, (level, chances) in enumerate(summary["responses"].items()):
            marks += [Line(seen + 1, chances[seen], tone=tone), Points(seen + 1, chances[seen], tone=tone, label=level)]
        return Figure("History", x, Axis("response", (-0.08, 1.08)), marks, caption)
    (name, label), *_ = algorithm.traces.items()
    numbers, traces = joined(run.chain.history.traces.blocks)
    own = np.isin(numbers, seen + 1)
    marks = [Line(numbers, traces[name], tone="muted"), Points(numbers[own], traces[name][own], size=8, tone="alert")]
    return Figure("History", x, Axis(label, padded(traces[name], 0.12)), marks, caption)
