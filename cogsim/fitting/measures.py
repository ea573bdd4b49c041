"""Measures: a result or trace of a simulated learner, as a labelled matrix that lines up with other learners'."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogsim.engine.reporting.export import axis_labels
from cogsim.engine.run import Run
from cogsim.engine.summary import AxisLabels
from cogsim.errors import InputError, unknown_name_error
from cogsim.fitting.learners import UNORDERED_STIMULI, SimulatedLearner

# The results that are measured when a study names none, in order of preference.
DEFAULT_MEASURES = ("learning_curve", "scores", "strengths", "roundness", "accuracy", "predictions")


class Measurement(NamedTuple):
    """The values of one result of a simulated learner, such as its learning curve, with row and column names."""

    values: np.ndarray  # rows × columns or, once several are stacked, learners × rows × columns
    rows: Sequence[Any] = ("",)
    columns: Sequence[Any] = ("",)
    along: str = ""  # what the rows are, such as "trial"


Measure = Callable[[SimulatedLearner], Measurement]


def take_measurement(name: str, learner: SimulatedLearner) -> Measurement:
    """Return the result or trace of a learner that `name` asks for.

    After a colon, the name may pick a row, a column or both, as in "predictions: 1010, A".
    """
    key, _, picked = (part.strip() for part in name.partition(":"))
    measurement = whole_measurement(key, learner)
    return select_entries(measurement, picked, key) if picked else measurement


def select_entries(measurement: Measurement, picked: str, key: str) -> Measurement:
    """Return the part of the result `key` that `picked` names, which is written "row", "column" or "row, column"."""
    rows = [str(name) for name in measurement.rows]
    columns = [str(name) for name in measurement.columns]
    if picked in rows:
        row, column = picked, ""
    else:
        row, _, column = (part.strip() for part in picked.rpartition(","))
    for name, known, noun in ((row, rows, "row"), (column, columns, "column")):
        if name and name not in known:
            raise unknown_name_error(f"{noun} of {key}", name, known if row else [*rows, *filter(None, columns)])
    kept_rows = [rows.index(row)] if row else list(range(len(rows)))
    kept_columns = [columns.index(column)] if column else list(range(len(columns)))
    return Measurement(
        measurement.values[np.ix_(kept_rows, kept_columns)],
        [measurement.rows[index] for index in kept_rows],
        [measurement.columns[index] for index in kept_columns],
        measurement.along,
    )


def whole_measurement(key: str, learner: SimulatedLearner) -> Measurement:
    """Return the whole of a learner's result or trace.

    A trace gives one number: its last value in a one-pass run, and otherwise its mean after burn-in.
    """
    run = learner.run
    summary = run.unchecked_summary
    if key not in summary:
        if key not in run.algorithm.traces:
            raise unknown_name_error(
                f"result or trace of {run.setup.model.name}", key, [*summary, *run.algorithm.traces]
            )
        last = run.chain.history.traces.blocks[-1].arrays[key][-1]
        return Measurement(np.reshape(last if run.algorithm.one_pass else summary.sample.traces[key].mean(), (1, 1)))
    result, value = summary.results[key], summary[key]
    if isinstance(value, str) or (isinstance(value, list) and np.array(value).dtype.kind == "U"):
        raise InputError(f"{key} is a text, and a measure must be numbers.")
    parts = list(value.values()) if isinstance(value, Mapping) else [value]
    if result.rows is None:
        names = list(value) if isinstance(value, Mapping) else [""]
        return Measurement(np.array(parts, float)[:, None], names)
    values = np.column_stack(parts).astype(float)
    row_order, rows = order_by_item(result.rows, len(values), learner)
    column_order, columns = order_by_item(result.columns, values.shape[1], learner)
    return Measurement(values[row_order][:, column_order], rows, columns, result.rows[0])


def order_by_item(
    axis: AxisLabels | None, count: int, learner: SimulatedLearner
) -> tuple[slice | np.ndarray, Sequence[Any]]:
    """Return the index that undoes a learner's shuffling along one axis of a result, and the names in that order.

    Items are put in their order in the unshuffled stimuli, and repeated showings of an item are numbered: "A #1", "A
    #2". All the first showings come first, so that with no shuffling this is the order of the trials. An axis that does
    not run over the stimuli keeps its order.
    """
    if axis is None:
        return slice(None), [""]
    names = list(axis_labels(axis, count))
    if learner.design_rows is None or learner.run.setup.kind in UNORDERED_STIMULI:
        return slice(None), names
    if axis[1] is not learner.run.algorithm.data.row_names or count != len(learner.design_rows):
        return slice(None), names
    items = int(learner.design_rows.max()) + 1
    order = np.argsort(learner.design_rows, kind="stable").reshape(items, -1).T.ravel()
    names = [names[row] for row in order.tolist()]
    if count > items:
        names = [f"{name} #{index // items + 1}" for index, name in enumerate(names)]
    return order, names


def align_rows_by_name(measurements: Sequence[Measurement]) -> list[Measurement]:
    """Give all these learners' results the same rows, matching them by name. A row that one lacks is NaN there.

    This is for results such as scores, which each learner lists in its own order.
    """
    names = list(dict.fromkeys(name for each in measurements for name in each.rows))
    aligned = []
    for each in measurements:
        values = np.full((*each.values.shape[:-2], len(names), len(each.columns)), np.nan)
        values[..., list(map(names.index, each.rows)), :] = each.values
        aligned.append(each._replace(values=values, rows=names))
    return aligned


def stack_measurements(measurements: Sequence[Measurement]) -> Measurement:
    """Join several learners' measurements into one of learners × rows × columns. Each may already be such a stack.

    Smaller matrices are padded with 0: a number of clusters that one learner never reached has probability 0.
    """
    first = measurements[0]
    if not first.along and any(list(each.rows) != list(first.rows) for each in measurements):
        measurements = align_rows_by_name(measurements)
    rows = max((each.rows for each in measurements), key=len)
    columns = max((each.columns for each in measurements), key=len)
    stacks = [each.values if each.values.ndim == 3 else each.values[None] for each in measurements]
    values = np.zeros((sum(map(len, stacks)), len(rows), len(columns)))
    start = 0
    for stack in stacks:
        values[start : start + len(stack), : stack.shape[1], : stack.shape[2]] = stack
        start += len(stack)
    if any(list(each.rows) != list(rows[: len(each.rows)]) for each in measurements):
        rows = range(1, len(rows) + 1)  # the learners met different trials, so the rows can only be numbered
    return Measurement(values, list(rows), list(columns), first.along)


def default_measure(run: Run) -> str:
    """Return the name of what to record from a learner if the study does not say.

    That is the first of `DEFAULT_MEASURES` that the run has, or else its first trace, or else its first result.
    """
    summary = run.unchecked_summary
    return [*(key for key in DEFAULT_MEASURES if key in summary), *run.algorithm.traces, *summary][0]


def measure_in_blocks(name: str, size: int, learner: SimulatedLearner) -> Measurement:
    """Return a learner's result `name`, averaged over blocks of `size` rows in the order in which it met them.

    An empty `name` means the model's default result. With a size of 1, nothing is averaged and the rows are sorted by
    item.
    """
    measurement = take_measurement(
        name or default_measure(learner.run), learner if size == 1 else learner.in_trial_order
    )
    row_count = len(measurement.rows)
    if size == 1 or row_count == 1:
        return measurement
    starts = np.arange(0, row_count, size)
    means = np.add.reduceat(measurement.values, starts) / np.minimum(size, row_count - starts)[:, None]
    return Measurement(means, range(1, len(starts) + 1), measurement.columns, f"{measurement.along}s, {size} at a time")
