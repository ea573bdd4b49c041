"""Everything that the window shows, made by the worker so that the window need only draw it. No Qt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from cogsim import progress
from cogsim.engine import results
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Scene, View
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Points, padded
from cogsim.ui.bench import Bench, Workbench
from cogsim.ui.faults import Fault

Value = TypeVar("Value")
Content = Figure | str | Fault  # a figure, or the reason that there is none
MOST_DRAWS = 256  # a chain, behind a view on screen; exported figures use them all
MOST_TICKS = 600
CHEAP = 0.008  # seconds; a part that costs more is redone less often while the run is busy
COMPILING = "Compiling the sampler, which happens once. You can draw meanwhile."


@dataclass(frozen=True)
class RunState:
    whereabouts: str
    one_pass: bool
    at_start: bool
    finished: bool
    chains: int
    shown: int
    decision: Decision | None
    resolved: dict[str, Any]
    traces: dict[str, str]
    timeline: results.Timeline
    diagnostics: results.Diagnostics
    notes: list[str]


@dataclass(frozen=True)
class Snapshot:
    serial: int  # of the last command that it reflects
    setup: Setup
    playing: bool
    offer: Setup | None
    problem: InputError | None
    compiling: bool
    run: RunState | None = None
    figures: dict[str, Content] = field(default_factory=dict)


class Photographer:
    def __init__(self) -> None:
        self._subject: Run | None = None
        self._parts: dict[str, tuple[Any, float]] = {}  # the last value, and when it is next due
        self._diagnosed: tuple[object, results.Diagnostics] = (None, {})

    def take(
        self, work: Workbench, views: Sequence[str], serial: int, playing: bool, hurried: bool, compiling: bool
    ) -> Snapshot:
        bench = work.bench
        offer = work.offer if work.offer and work.offer.data is not bench.setup.data else None
        common = (serial, bench.setup, playing, offer, bench.problem, compiling)
        wanted = [view for view in bench.setup.model.views if view.name in views]
        if bench.run is None:
            return Snapshot(*common, figures=without_run(bench, wanted, compiling))
        run = bench.run
        if run is not self._subject or not hurried:
            self._subject, self._parts = run, {}
        scene = cache(lambda: work.scene(MOST_DRAWS, decision=not (playing and hurried and run.place.step == 0)))
        figures = {view.name: self._paced(view.name, partial(drawn, view, scene)) for view in wanted}
        diagnostics = self._paced("diagnostics", lambda: self._diagnose(run))
        state = RunState(
            whereabouts=run.whereabouts(),
            one_pass=run.algorithm.one_pass,
            at_start=run.place.decisions == 0,
            finished=run.finished,
            chains=len(run.chains),
            shown=run.shown,
            decision=scene().decision,
            resolved=run.algorithm.resolved(run.chain.live.state),
            traces=dict(run.algorithm.traces),
            timeline=self._paced("timeline", lambda: results.timeline(run, MOST_TICKS)),
            diagnostics=diagnostics,
            notes=results.notes(run, {name: diagnostics[name] for name in run.algorithm.traces if name in diagnostics}),
        )
        return Snapshot(*common, state, figures)

    def _paced(self, name: str, make: Callable[[], Value]) -> Value:
        began = perf_counter()
        if name not in self._parts or began >= self._parts[name][1]:
            value, cost = make(), perf_counter() - began
            self._parts[name] = value, began + (0 if cost < CHEAP else min(15 * cost, 1 + 4 * cost))
        return self._parts[name][0]

    def _diagnose(self, run: Run) -> results.Diagnostics:
        summary = run.summary_if_any(most=MOST_DRAWS)
        if summary is not self._diagnosed[0]:
            self._diagnosed = summary, results.diagnostics(run, MOST_DRAWS)
        return self._diagnosed[1]


def drawn(view: View, scene: Callable[[], Scene]) -> Content:
    try:
        return view.draw(scene())
    except progress.Cancelled:
        return "Cancelled."
    except InputError as error:
        return str(error)
    except Exception as error:  # one broken view must not take the others with it
        return Fault(error, "in this view")


def without_run(bench: Bench, views: Sequence[View], compiling: bool) -> dict[str, Content]:
    """Points can be drawn before any model has seen them."""
    data, model = bench.setup.data, bench.setup.model
    reason = (
        "Waiting for stimuli that the model can take." if bench.problem else COMPILING if compiling else "Starting…"
    )
    figures: dict[str, Content] = {view.name: reason if len(data) else "No stimuli yet." for view in views}
    columns = [index for index, column in enumerate(data.columns) if not column.discrete]
    if model.stimuli == "points" and len(columns) == 2:
        x, y = (Axis(data.columns[c].name, padded(data.values[:, c], 0.12, data.columns[c].span)) for c in columns)
        points = Points(
            data.values[:, columns[0]], data.values[:, columns[1]], items=np.arange(len(data)), size=7, tone="muted"
        )
        caption = "Not yet seen by the model" if len(data) else "Click or spray to draw points"
        canvas = (columns[0], columns[1])
        figures[model.views[0].name] = Figure("Stimuli", x, y, [points], caption, names=data.row_names, canvas=canvas)
    return figures
