"""One simulated learner: its seed, the order in which it meets the stimuli, and what is read off it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from cogsim.data.trials import Trials
from cogsim.engine.export import labels
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Labels
from cogsim.errors import InputError, unknown
from cogsim.studies.declaration import MOST_LEARNERS

MOST_PERMUTED = 8  # rows
UNORDERED = ("pairs", "relations", "documents", "utterances", "none")  # their rows are not trials
CLASS, QUICK = 20, 0.01  # learners who are taught together, if each takes under this many seconds


class Reading(NamedTuple):
    values: np.ndarray  # rows × columns
    rows: Sequence[Any] = ("",)
    columns: Sequence[Any] = ("",)
    along: str = ""  # what the rows are


class Learnt(NamedTuple):
    run: Run
    stimuli: np.ndarray | None  # the row of the design's data behind each of the run's, where results go by item

    @property
    def by_trial(self) -> "Learnt":
        return Learnt(self.run, None)

    @property
    def foreseen(self) -> str:
        """The result that says what was expected before each trial's feedback, if there is one."""
        return next((key for key, result in self.run.summary().results.items() if result.foreseen), "")


Measure = Callable[[Learnt], Reading]


@dataclass(frozen=True)
class Schooling:
    """Learner n has the same seed and order in every cell, so that cells differ by their parameters alone."""

    orders: str = "given"
    sweeps: int = 400
    seed: int = 1

    def setup(self, design: Setup, learner: int) -> tuple[Setup, np.ndarray | None]:
        """With the order that the rows were put in, unless results go by trial. Learners count from 1."""
        number = (self.seed - 1) * MOST_LEARNERS + learner
        setup, rows = replace(design, seed=number), np.arange(len(design.data))
        if self.orders == "given":
            return setup, rows
        if design.kind in UNORDERED or (self.orders == "all" and design.kind == "trials"):
            raise InputError(f"{design.model.name} cannot be given orders = '{self.orders}'.")
        if self.orders == "all":
            rows = nth_order(len(rows), learner - 1)
        elif "shuffle" in design.params.specs():
            return replace(setup, params=design.params.model_copy(update={"shuffle": number})), rows
        elif design.model.stimuli == "trials":
            return replace(setup, data=design.data.with_rows(within_phases(Trials(design.data), number))), None
        else:
            rows = np.random.PCG64(number).random_raw(len(rows)).argsort()
        return replace(setup, data=design.data.named.with_rows(rows)), rows

    def taught(self, design: Setup, learner: int) -> Learnt:
        return next(self.all_taught(design, range(learner, learner + 1)))

    def all_taught(self, design: Setup, learners: range) -> Iterator[Learnt]:
        """Quick ones go through each stage as a class, which keeps its code in the processor's cache."""
        size = 1
        while learners:
            began, ordered = perf_counter(), [self.setup(design, learner) for learner in learners[:size]]
            runs = [Run(setup) for setup, _ in ordered]
            for stage in (lambda run: run.chain.live, lambda run: run.sweep(self.sweeps)):
                for run in runs:
                    stage(run)
            learners, size = learners[size:], CLASS if perf_counter() - began < QUICK * size else 1
            for run, (_, rows) in zip(runs, ordered, strict=True):
                yield Learnt(run, rows[run.algorithm.stimulus_rows] if rows is not None and len(rows) else None)


def count_of_orders(rows: int) -> int:
    if rows > MOST_PERMUTED:
        raise InputError(f"orders = 'all' takes up to {MOST_PERMUTED} rows, not {rows:,}. Use 'shuffled'.")
    return math.factorial(rows)


def nth_order(rows: int, number: int) -> np.ndarray:
    left, number = list(range(rows)), number % count_of_orders(rows)
    return np.array([left.pop(number // math.factorial(n - 1) % n) for n in range(rows, 0, -1)])


def within_phases(trials: Trials, seed: int) -> np.ndarray:
    """Tests stay where they are."""
    changes = (np.diff(trials.group) != 0) | (np.diff(trials.phase) != 0) | np.isnan(trials.y[1:] + trials.y[:-1])
    return np.lexsort((np.random.PCG64(seed).random_raw(len(trials.y)), np.r_[0, changes.cumsum()]))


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
