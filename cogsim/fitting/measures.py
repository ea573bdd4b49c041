"""What is read off a learner: a result or a trace, as rows × columns that line up across learners."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogsim.engine.reporting.export import labels
from cogsim.engine.run import Run
from cogsim.engine.summary import Labels
from cogsim.errors import InputError, unknown
from cogsim.fitting.learners import UNORDERED, Learnt

USUAL = ("learning_curve", "scores", "strengths", "roundness", "accuracy", "predictions")


class Reading(NamedTuple):
    values: np.ndarray  # rows × columns
    rows: Sequence[Any] = ("",)
    columns: Sequence[Any] = ("",)
    along: str = ""  # what the rows are


Measure = Callable[[Learnt], Reading]


def measured(name: str, learnt: Learnt) -> Reading:
    """`name` is a result or a trace. After a colon it may pick a row, a column, or a row and a column."""
    key, _, picked = (part.strip() for part in name.partition(":"))
    reading = read_off(key, learnt)
    if not picked:
        return reading
    rows, columns = ([str(each) for each in axis] for axis in (reading.rows, reading.columns))
    row, _, column = (part.strip() for part in picked.rpartition(","))
    row, column = (picked, "") if picked in rows else (row, column)
    for part, known, noun in ((row, rows, "row"), (column, columns, "column")):
        if part and part not in known:
            raise unknown(f"{noun} of {key}", part, known if row else [*rows, *filter(None, columns)])
    down, across = (
        [known.index(part)] if part else list(range(len(known))) for part, known in ((row, rows), (column, columns))
    )
    kept = [reading.rows[at] for at in down], [reading.columns[at] for at in across]
    return Reading(reading.values[np.ix_(down, across)], *kept, reading.along)


def read_off(key: str, learnt: Learnt) -> Reading:
    run, summary = learnt.run, learnt.run.summary()
    if key not in summary:
        if key not in run.algorithm.traces:
            raise unknown(f"result or trace of {run.setup.model.name}", key, [*summary, *run.algorithm.traces])
        last = run.chain.history.traces.blocks[-1].arrays[key][-1]
        return Reading(np.reshape(last if run.algorithm.one_pass else summary.sample.traces[key].mean(), (1, 1)))
    result, value = summary.results[key], summary[key]
    if isinstance(value, str) or (isinstance(value, list) and np.array(value).dtype.kind == "U"):
        raise InputError(f"{key} is a text, and a measure must be numbers.")
    if result.rows is None:
        names = list(value) if isinstance(value, Mapping) else [""]
        return Reading(np.array(list(value.values()) if isinstance(value, Mapping) else [value], float)[:, None], names)
    values = np.column_stack(list(value.values()) if isinstance(value, Mapping) else [value]).astype(float)
    (down, rows), (across, columns) = (
        by_item(result.rows, len(values), learnt),
        by_item(result.columns, values.shape[1], learnt),
    )
    return Reading(values[down][:, across], rows, columns, result.rows[0])


def by_item(axis: Labels | None, count: int, learnt: Learnt) -> tuple[Any, Sequence[Any]]:
    """Whatever the order of showing, items are put in the design's, and an item's showings are numbered.

    All the first showings come first, so that with no shuffling this is the order of the trials.
    """
    if axis is None:
        return slice(None), [""]
    names = list(labels(axis, count))
    if learnt.stimuli is None or learnt.run.setup.kind in UNORDERED:
        return slice(None), names
    if axis[1] is not learnt.run.algorithm.data.row_names or count != len(learnt.stimuli):
        return slice(None), names
    items = int(learnt.stimuli.max()) + 1
    order = np.argsort(learnt.stimuli, kind="stable").reshape(items, -1).T.ravel()
    return order, [names[row] + f" #{at // items + 1}" * (count > items) for at, row in enumerate(order.tolist())]


def by_name(readings: Sequence[Reading]) -> list[Reading]:
    """Results such as scores, which each learner lists in its own order. One that it lacks is undefined."""
    names, found = list(dict.fromkeys(name for each in readings for name in each.rows)), []
    for each in readings:
        values = np.full((*each.values.shape[:-2], len(names), len(each.columns)), np.nan)
        values[..., list(map(names.index, each.rows)), :] = each.values
        found.append(each._replace(values=values, rows=names))
    return found


def stacked(readings: Sequence[Reading]) -> Reading:
    """With an axis of learners first. A count that one never reached has the value 0 there."""
    if not readings[0].along and any(list(each.rows) != list(readings[0].rows) for each in readings):
        readings = by_name(readings)
    rows, columns = (max((each[axis] for each in readings), key=len) for axis in (1, 2))
    values = np.zeros(
        (sum(len(each.values) if each.values.ndim == 3 else 1 for each in readings), len(rows), len(columns))
    )
    first = 0
    for each in readings:
        some = each.values if each.values.ndim == 3 else each.values[None]
        values[first : first + len(some), : some.shape[1], : some.shape[2]] = some
        first += len(some)
    if any(list(each.rows) != list(rows[: len(each.rows)]) for each in readings):  # they met other trials
        rows = range(1, len(rows) + 1)
    return Reading(values, list(rows), list(columns), readings[0].along)


def usual_measure(run: Run) -> str:
    """Failing the usual results, the first trace or else the first result."""
    summary = run.summary()
    return [*(key for key in USUAL if key in summary), *run.algorithm.traces, *summary][0]


def in_blocks(name: str, size: int, learnt: Learnt) -> Reading:
    """A measure, averaged over so many rows at a time, as they were met."""
    reading = measured(name or usual_measure(learnt.run), learnt if size == 1 else learnt.by_trial)
    if size == 1 or len(reading.rows) == 1:
        return reading
    starts = np.arange(0, len(reading.rows), size)
    means = np.add.reduceat(reading.values, starts) / np.minimum(size, len(reading.rows) - starts)[:, None]
    return Reading(means, range(1, len(starts) + 1), reading.columns, f"{reading.along}s, {size} at a time")
