"""A figure of one item's history in a run: which clusters or features it has had, or what happened on its trials."""

from collections.abc import Mapping, Sequence

import numpy as np

from cogsim.engine.history import Segment
from cogsim.engine.run import Run
from cogsim.engine.series import RecordBlock, join_blocks
from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, integer_ticks, padded_limits

MAX_SWEEPS = 400


def item_history_figure(run: Run, stimulus: int) -> Figure | str:
    """Return a figure of the history of one row of the stimuli, or a sentence that says why there is none."""
    rows = np.flatnonzero(run.algorithm.stimulus_rows == stimulus)
    if not len(rows):
        return "The model does not use this row."
    if run.algorithm.one_pass and run.algorithm.length:
        return presentations_figure(run, rows)
    if not run.algorithm.dimensions.keys() & {"assignment", "ownership"}:
        return "It is marked in the views. This model has no one cluster for it to follow."
    if run.position.sweep == segments_with_present_rows(run)[0].chains[0].start.sweep:
        return "Its history begins with the next sweep."
    return membership_figure(run, int(rows[0]))


def segments_with_present_rows(run: Run) -> Sequence[Segment]:
    """Return the run's history since the last edit that added, deleted or reordered rows, or else all of it."""
    segments = run.chains.segments
    for index in reversed(range(1, len(segments))):
        edit = segments[index].edit
        if edit and not np.array_equal(edit.earlier_rows, np.arange(len(segments[index - 1].setup.data))):
            return segments[index:]
        if edit and segments[index].setup.kind not in ("points", "categories", "values", "images", "labelled images"):
            return segments[index:]  # the items are named in the cells, so any edit may have changed which they are
    return segments


def draws_of_item(run: Run, chain: int, name: str, item: int) -> RecordBlock:
    """Return one item's entries of the variable `name` in one chain's draws, numbered by sweep."""
    blocks = []
    for segment in segments_with_present_rows(run):
        history = segment.chains[chain]
        length = history.end.sweep - history.start.sweep
        if not length:
            continue
        block = history.draws.evenly_spaced(1, length, 2 + MAX_SWEEPS * length // run.position.sweep)
        if len(block.numbers):
            blocks.append(RecordBlock(block.numbers + history.start.sweep, {name: block.arrays[name][:, item]}))
    return join_blocks(blocks)


def membership_figure(run: Run, item: int) -> Figure | str:
    """Draw an item's cluster after each sweep in every chain, or its features after each sweep in the shown chain."""
    noun = run.algorithm.component_noun
    has_features = "ownership" in run.algorithm.dimensions
    name = "ownership" if has_features else "assignment"
    chains = [run.chains.shown] if has_features else range(len(run.chains))
    blocks = [draws_of_item(run, chain, name, item) for chain in chains]
    if not all(len(block.numbers) for block in blocks):
        return "None of its history has been kept."
    first, last = segments_with_present_rows(run)[0].chains[0].start.sweep + 1, run.position.sweep
    sweeps = np.linspace(first, last, min(last - first + 1, MAX_SWEEPS)).round()
    # A sweep whose draw was thinned out is shown with the next draw that was kept.
    values = [
        block.arrays[name][np.searchsorted(block.numbers, sweeps).clip(max=len(block.numbers) - 1)] for block in blocks
    ]
    if has_features:
        ids = np.flatnonzero(values[0].any(0))
        cells = np.where(values[0][:, ids], ids, np.nan).T
        y_label = noun
        row_numbers = ids + 1
        caption = f"The {noun}s that it has had in chain {run.chains.shown + 1}"
    else:
        cells = np.array(values, float)
        y_label = "chain"
        row_numbers = np.arange(len(values)) + 1
        caption = f"Its {noun} after each sweep, in each chain"
    left, right = first - 0.5, last + 0.5
    top, bottom = -0.5, max(len(cells), 1) - 0.5
    borders = np.arange(1, len(cells)) - 0.5
    dividers = Line(np.tile([left, right, np.nan], len(borders)), np.repeat(borders, 3), 2, tone="paper")
    x = Axis("sweep", (left, right), integer_ticks(first, last))
    y = Axis(y_label, (bottom, top), [(row, str(number)) for row, number in enumerate(row_numbers)])
    return Figure("History", x, y, [Matrix(cells, "ids", extent=(left, right, top, bottom)), dividers], caption)


def presentations_figure(run: Run, rows: np.ndarray) -> Figure | str:
    """Draw a one-pass learner's response probabilities on the trials `rows`, on which one stimulus is presented.

    If the model has none, its first trace is drawn instead, with those trials marked.
    """
    algorithm = run.algorithm
    seen = rows[rows < run.position.decisions]
    summary = run.unchecked_summary
    if not len(seen):
        return f"It has not been taken in yet. Its turn is {algorithm.unit} {rows[0] + 1:,}."
    x = Axis(algorithm.unit, (0.5, len(algorithm.data) + 0.5), integer_ticks(1, len(algorithm.data)))
    caption = f"Shown {plural(len(seen), 'time')} so far"
    marks: list[Mark] = []
    if isinstance(summary.get("responses"), Mapping):  # a probability for each level of the label
        for tone, (level, probabilities) in enumerate(summary["responses"].items()):
            marks += [
                Line(seen + 1, probabilities[seen], tone=tone),
                Points(seen + 1, probabilities[seen], tone=tone, label=level),
            ]
        return Figure("History", x, Axis("response", (-0.08, 1.08)), marks, caption)
    (name, label), *_ = algorithm.traces.items()
    numbers, traces = join_blocks(run.chain.history.traces.blocks)
    is_presentation = np.isin(numbers, seen + 1)
    marks = [
        Line(numbers, traces[name], tone="muted"),
        Points(numbers[is_presentation], traces[name][is_presentation], size=8, tone="alert"),
    ]
    return Figure("History", x, Axis(label, padded_limits(traces[name], 0.12)), marks, caption)
