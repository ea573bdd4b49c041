"""Everything that the window shows, made by the worker so that the window need only draw it. No Qt."""

import gc
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from importlib import import_module
from threading import Thread
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cogsim import progress
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Scene, View
from cogsim.engine.reporting import run_report
from cogsim.engine.reporting.item_history import history_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import whereabouts
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Points, padded
from cogsim.session.faults import Fault
from cogsim.session.workbench import Bench, Workbench

Value = TypeVar("Value")
Content = Figure | str | Fault  # a figure, or the reason that there is none
MOST_DRAWS, FEWEST_DRAWS = 256, 8  # a chain, behind a view on screen; exported figures use them all
DRAWN_BYTES = 2**21  # of one chain's draws, within those bounds
MOST_TICKS = 600
CHEAP = 0.012  # seconds; a part that costs more is redone less often while the run is busy
ANSWER_SECONDS = 0.015  # the parts that do not fit in this follow a moment later
SHORTEST_LAG = 0.2  # seconds, of the other views at full speed
PATIENCE = 0.3  # seconds that a view with nothing older to show may hold up the others
BUSY_SHARES, FLAT_OUT_SHARES = (1 / 15, 1 / 10), (1 / 100, 1 / 20)
DRAWING = "Drawing…"
HISTORY = "the selected item"  # among the figures
COMPILING = "Compiling the sampler, which happens once. You can draw meanwhile."


@dataclass(frozen=True)
class RunState:
    whereabouts: str
    sweep: int  # completed
    one_pass: bool
    random: bool
    at_start: bool
    finished: bool
    chains: int
    shown: int
    decision: Decision | None
    resolved: dict[str, Any]
    traces: dict[str, str]
    timeline: run_report.Timeline
    diagnostics: run_report.Diagnostics
    notes: list[str]
    name: str  # empty, for a run with no branches
    stimulus_rows: np.ndarray
    part: str
    events: tuple[str, ...]
    by_hand: str
    selected: str  # that item's name
    parts: dict[int, bool]  # whether it has each


@dataclass(frozen=True)
class Snapshot:
    serial: int  # of the last command that it reflects
    setup: Setup
    playing: bool
    offer: Setup | None
    problem: InputError | None
    compiling: bool
    views: Sequence[View]  # those that apply
    run: RunState | None = None
    figures: dict[str, Content] = field(default_factory=dict)
    lagging: bool = False  # some costly part is from an earlier one


class Hurry(Enum):
    NONE = auto()
    ANSWER = auto()  # someone is waiting, so the costly parts come later
    BUSY = auto()  # costly parts may lag
    FLAT_OUT = auto()  # the sampler wants the time, so all but the first view may lag


class Part(NamedTuple):
    """The last that was made of a view, the timeline or the diagnostics."""

    value: Any = DRAWING
    moment: Hashable = None  # of the run that it shows
    began: float = 0.0
    cost: float = 0.0


class Photographer:
    def __init__(self, waited_for: Callable[[], bool]) -> None:
        self._waited_for = waited_for
        self._subject: Run | None = None
        self._parts: dict[str, Part] = {}
        self._moment: Hashable = None
        self._lagging, self._began = False, 0.0

    def take(
        self, work: Workbench, views: Sequence[str], serial: int, playing: bool, hurry: Hurry, compiling: bool
    ) -> Snapshot:
        bench = work.bench
        offer = work.offer if work.offer and work.offer.data is not bench.setup.data else None
        common = (serial, bench.setup, playing, offer, bench.problem, compiling, bench.setup.views)
        wanted = [view for view in bench.setup.views if view.name in views]
        if bench.run is None:
            return Snapshot(*common, figures=without_run(bench, wanted, compiling))
        run = bench.run
        if run is not self._subject:
            self._subject, self._parts = run, {}
        self._moment, self._lagging, self._began = (serial, playing, run.place), False, perf_counter()
        most = int(np.clip(DRAWN_BYTES // (run.algorithm.draw_bytes or 1), FEWEST_DRAWS, MOST_DRAWS))
        scene = cache(lambda: work.scene(most, decision=hurry is not Hurry.FLAT_OUT))
        first = min((view.name for view in wanted), key=views.index, default="")

        figures = {view.name: self._view(view, scene, hurry, view.name == first) for view in wanted}
        selected, algorithm, live = (
            work.selected_rows()[:1] if work.selected is not None else [],
            run.algorithm,
            run.chain.live.state,
        )
        if selected:
            figures[HISTORY] = self._paced(HISTORY, partial(history_of, run, work.selected or 0), hurry)
        later = loading().is_alive() and run.place.sweep > 0
        diagnostics = {} if later else self._paced("diagnostics", lambda: run_report.diagnostics(run, most), hurry)
        state = RunState(
            whereabouts=whereabouts(run.chains),
            sweep=run.place.sweep,
            one_pass=run.algorithm.one_pass,
            random=run.algorithm.random,
            at_start=run.place.decisions == 0,
            finished=run.finished,
            chains=len(run.chains),
            shown=run.chains.shown,
            decision=scene().decision,
            resolved=run.algorithm.resolved(run.chain.live.state),
            traces=dict(run.algorithm.traces),
            timeline=self._paced("timeline", lambda: run_report.timeline(run, MOST_TICKS), hurry),
            diagnostics=diagnostics,
            notes=run_report.notes(
                run, {name: diagnostics[name] for name in run.algorithm.traces if name in diagnostics}
            ),
            name=bench.family.lineage.name * bool(bench.family.others),
            stimulus_rows=algorithm.stimulus_rows,
            part=algorithm.part,
            events=algorithm.events,
            by_hand=algorithm.by_hand,
            selected="".join(map(algorithm.data.item, selected)),
            parts={k: k in algorithm.parts(live, item) for item in selected for k in algorithm.parts(live).tolist()},
        )
        return Snapshot(*common, state, figures, self._lagging or later)

    def _view(self, view: View, scene: Callable[[], Scene], hurry: Hurry, foremost: bool) -> Content:
        """A slow view gives way to a waiting command, and to the quick views of an answer."""
        began, older, given_up = perf_counter(), self._parts.get(view.name), False

        def in_the_way() -> bool:
            nonlocal given_up
            if perf_counter() > began + (CHEAP if older and not foremost else PATIENCE) and (older or not foremost):
                given_up |= self._waited_for() or (hurry is Hurry.ANSWER and not foremost)
            return given_up

        with progress.watching(progress.cancelling_once(in_the_way)):
            content = self._paced(view.name, partial(drawn, view, scene), hurry, foremost)
        if given_up:
            part = older or Part()
            content, self._lagging = part.value, True
            self._parts[view.name] = part._replace(cost=max(part.cost, perf_counter() - began))
        return content

    def _paced(self, name: str, make: Callable[[], Value], hurry: Hurry, foremost: bool = False) -> Value:
        """The longer a part takes to make, the longer the last one is kept."""
        began, (last, moment, made, cost) = perf_counter(), self._parts.get(name, Part())
        if moment == self._moment:
            keep = True
        elif hurry is Hurry.ANSWER or (hurry is Hurry.NONE and self._waited_for()):
            keep = began + cost > self._began + ANSWER_SECONDS and name in self._parts and not foremost
        elif hurry is Hurry.FLAT_OUT and not foremost:
            keep = began < made + max(lag(cost, *FLAT_OUT_SHARES), SHORTEST_LAG)
        else:
            keep = hurry is not Hurry.NONE and cost > CHEAP and began < made + lag(cost, *BUSY_SHARES)
        if not keep:
            value = make()  # if it comes from a cache, that says nothing of what the next will cost
            self._parts[name] = Part(value, self._moment, began, cost if value is last else perf_counter() - began)
        self._lagging |= keep and moment != self._moment
        return self._parts[name].value


def lag(cost: float, usual_share: float, largest_share: float) -> float:
    """A part gets its usual share of the time, or more if that would leave it over a second behind."""
    return min(cost / usual_share, 1 + cost / largest_share)


@cache
def loading() -> Thread:
    """ArviZ takes seconds to import, and the run should not wait for it."""

    def load() -> None:
        import_module("arviz_stats.base")
        gc.freeze()  # or a full collection would stall the window while it went through every library

    thread = Thread(target=load, name="cogsim loader")
    thread.start()
    return thread


def drawn(view: View, scene: Callable[[], Scene]) -> Content:
    try:
        return view.figure(scene())
    except progress.Cancelled:
        return "Cancelled."
    except InputError as error:
        return str(error)
    except BaseException as error:  # one broken view must not take the others with it
        return Fault(error, "in this view")


def without_run(bench: Bench, views: Sequence[View], compiling: bool) -> dict[str, Content]:
    """Points can be drawn before any model has seen them."""
    data, model = bench.setup.data, bench.setup.model
    reason = (
        "Waiting for stimuli and parameters that the model can take."
        if bench.problem
        else COMPILING
        if compiling
        else "Starting…"
    )
    figures: dict[str, Content] = {view.name: reason if len(data) else "No stimuli yet." for view in views}
    columns = [index for index, column in enumerate(data.columns) if not column.is_categorical]
    if len(columns) == (1 if model.stimuli == "values" else 2) and model.stimuli in ("points", "categories", "values"):
        x, *y = (Axis(data.columns[c].name, padded(data.values[:, c], 0.12, data.columns[c].span)) for c in columns)
        heights = data.values[:, columns[1]] if y else np.zeros(len(data))
        points = Points(data.values[:, columns[0]], heights, items=np.arange(len(data)), size=7, tone="muted")
        caption = "Not yet seen by the model" if len(data) else "Choose a tool, and draw points"
        axes, canvas = (x, y[0] if y else Axis("", (-1, 1))), (columns[0], columns[1] if y else None)
        first = bench.setup.views[0].name
        figures[first] = Figure("Stimuli", *axes, [points], caption, names=data.row_names, canvas=canvas)
    return figures
