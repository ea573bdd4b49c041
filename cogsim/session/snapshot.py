"""Snapshots of everything that the window shows, made by the worker thread so that the window need only draw them.

Some parts of a snapshot are slow to make: the views, the timeline and the diagnostics. When time is short, an earlier
version of such a part is reused, so that the window stays responsive and the sampler keeps most of the time.
"""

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
from cogsim.engine.convergence import Convergence, convergence_of
from cogsim.engine.decision import Decision
from cogsim.engine.events import events_of
from cogsim.engine.protocol import Algorithm, ModelView, Scene
from cogsim.engine.reporting import run_report
from cogsim.engine.reporting.item_history import item_history_figure
from cogsim.engine.reporting.timeline import Timeline, timeline_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import describe_position, figure_with_caveat
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Points, padded_limits
from cogsim.session.faults import InternalError
from cogsim.session.workbench import Workbench
from cogsim.session.workspace import Workspace

Value = TypeVar("Value")
Content = Figure | str | InternalError  # a figure, or the reason that there is none
# A view on screen uses between these numbers of draws from each chain. An exported figure uses them all.
MAX_DRAWS = 256
MIN_DRAWS = 8
MAX_DRAW_BYTES = 2**21  # within those bounds, it uses as many of a chain's draws as fit in this
MAX_TIMELINE_POSITIONS = 600  # how many positions of the run the timeline plots
CHEAP_SECONDS = 0.012  # seconds; a part that takes longer is remade less often while the run is playing
ANSWER_SECONDS = 0.015  # when answering a command, the parts that do not fit in this time follow a moment later
MIN_LAG = 0.2  # seconds for which any part but the first view is reused, at least, at full speed
# Seconds for which a view may hold up the rest, if it is the first or has no older figure to show.
PATIENCE_SECONDS = 0.3
# The usual and the largest share of the time that one part may take, while playing at a set speed and at full speed.
PLAYING_SHARES = (1 / 15, 1 / 10)
FULL_SPEED_SHARES = (1 / 100, 1 / 20)
DRAWING = "Drawing…"
HISTORY = "the selected item"  # the key of that item's history among a snapshot's figures
COMPILING = "Compiling the sampler, which happens once. You can draw meanwhile."


@dataclass(frozen=True)
class RunState:
    """What the window shows about the current run, apart from its figures, copied at one moment."""

    whereabouts: str  # which decision comes next, in words
    sweep: int  # how many sweeps are complete
    one_pass: bool
    random: bool  # whether the seed matters
    at_start: bool
    finished: bool
    chains: int  # how many there are
    shown: int  # the index of the chain on show
    decision: Decision | None
    resolved: dict[str, Any]  # the present values of the parameters that are 'auto' or 'learn'
    traces: dict[str, str]  # the label of each trace, by name
    timeline: Timeline
    moments: list[str]  # the names of the moments that the user has named, in any of the model's runs
    convergence: Convergence
    notes: list[str]
    name: str  # the run's name, which is empty if its model has no other run
    stimulus_rows: np.ndarray  # the stimulus behind each row of the algorithm's data
    part: str  # what the model's parts are called, such as 'cluster' or 'feature'
    events: tuple[str, ...]  # the events that the run can be played until
    by_hand: str  # 'move' or 'flip' if the user can change an item's parts in that way, and otherwise empty
    selected: str  # the name of the selected item, if there is one
    parts: dict[int, bool]  # for each part that is in use, whether the selected item has it


@dataclass(frozen=True)
class Snapshot:
    """Everything that the window shows at one moment. It never changes, so it can safely pass between threads."""

    serial: int  # the number of the last command that it reflects
    setup: Setup
    playing: bool
    offered_setup: Setup | None  # the previous model's setup, if its stimuli could be used for this model
    problem: InputError | None  # why there is no run
    compiling: bool
    views: Sequence[ModelView]  # those of the model's views that apply to this setup
    run: RunState | None = None
    figures: dict[str, Content] = field(default_factory=dict)
    lagging: bool = False  # whether some slow part is out of date, so that another snapshot should follow


class Urgency(Enum):
    """How soon the window needs an update, which decides how far slow figures and diagnostics may lag behind."""

    NONE = auto()  # there is time to bring every part up to date
    ANSWER = auto()  # the user is waiting to see a command's effect, so the slow parts come later
    PLAYING = auto()  # the run is playing at a set speed, so the slow parts may lag
    FULL_SPEED = auto()  # the run is playing at full speed, so everything but the first view may lag


class CachedPart(NamedTuple):
    """The latest version of one thing that the window shows (a view, the timeline or the diagnostics), and its cost in
    time.
    """

    value: Any = DRAWING
    moment: Hashable = None  # identifies the state of the run that it shows
    began: float = 0.0  # when its making began, by `perf_counter`
    cost: float = 0.0  # how many seconds it took


class SnapshotMaker:
    """Makes snapshots, which are read-only copies of all that the window shows. When time is short, it reuses earlier
    versions of the slow parts: the figures, the timeline and the diagnostics.

    `waited_for` returns whether a command is waiting for the worker thread, in which case slow parts give way to it.
    """

    def __init__(self, waited_for: Callable[[], bool]) -> None:
        self._command_waiting = waited_for
        self._run: Run | None = None  # the run that the kept parts belong to
        self._parts: dict[str, CachedPart] = {}
        self._verdict = "", False  # the caveat in the kept figures' captions, and whether they show one chain alone
        # These three describe the snapshot that is being made.
        self._moment: Hashable = None
        self._lagging = False
        self._began = 0.0

    def take(
        self, work: Workbench, views: Sequence[str], serial: int, playing: bool, hurry: Urgency, compiling: bool
    ) -> Snapshot:
        """Return all that the window should show of the current model's run, with a figure for each of the named views.

        The first of the views is kept the most up to date. `serial` is the number of the last command carried out.
        """
        workspace = work.workspace
        setup = workspace.setup
        offer = work.offered_setup if work.offered_setup and work.offered_setup.data is not setup.data else None
        common = (serial, setup, playing, offer, workspace.problem, compiling, setup.views)
        wanted = [view for view in setup.views if view.name in views]
        run = workspace.run
        if run is None:
            return Snapshot(*common, figures=figures_without_run(workspace, wanted, compiling))
        if run is not self._run:
            self._run = run
            self._parts = {}
        self._moment = serial, playing, run.position
        self._lagging = False
        self._began = perf_counter()

        max_draws = int(np.clip(MAX_DRAW_BYTES // (run.algorithm.draw_bytes or 1), MIN_DRAWS, MAX_DRAWS))
        convergence = self._convergence_of(run, hurry)
        scene = cache(lambda: work.scene(max_draws, hurry is not Urgency.FULL_SPEED, convergence.forbids_pooling))
        first = min((view.name for view in wanted), key=views.index, default="")
        figures = {
            view.name: self._draw_or_give_way(
                view, partial(draw_view, view, scene, convergence.caveat), hurry, view.name == first
            )
            for view in wanted
        }
        selected_row = None
        if work.selected is not None and (rows := work.selected_rows()):
            selected_row = rows[0]
            figures[HISTORY] = self._make_or_reuse(HISTORY, partial(item_history_figure, run, work.selected), hurry)

        decision = scene().decision
        tree = workspace.run_tree
        timeline = self._make_or_reuse(
            "timeline", lambda: timeline_of(run, MAX_TIMELINE_POSITIONS, tree.future, tree.moments_along(run)), hurry
        )
        state = run_state(workspace, decision, timeline, convergence, selected_row)
        return Snapshot(*common, state, figures, self._lagging)

    def _convergence_of(self, run: Run, hurry: Urgency) -> Convergence:
        """Return how well the run's chains have mixed. That needs ArviZ, so it follows once ArviZ has been loaded."""
        if arviz_loader().is_alive() and run.position.sweep > 0:
            self._lagging = True
            return Convergence()
        convergence = self._make_or_reuse("diagnostics", lambda: convergence_of(run.chains), hurry)
        verdict = convergence.caveat, convergence.forbids_pooling
        if verdict != self._verdict:  # the figures are out of date
            self._verdict = verdict
            for name in self._parts.keys() - {"diagnostics"}:
                self._parts[name] = self._parts[name]._replace(moment=None)
        return convergence

    def _draw_or_give_way(
        self, view: ModelView, draw: Callable[[], Content], hurry: Urgency, is_first: bool
    ) -> Content:
        """Return a view's figure from `draw`, or its previous figure if that would hold up something more urgent.

        A slow view is abandoned when a command is waiting. Any view but the first is also abandoned when it would delay
        the answer to a command. The first view is never abandoned unless it has an older figure to show.
        """
        began = perf_counter()
        older = self._parts.get(view.name)
        may_give_up = older is not None or not is_first
        allowance = CHEAP_SECONDS if older and not is_first else PATIENCE_SECONDS
        given_up = False

        def should_give_up() -> bool:
            nonlocal given_up
            if may_give_up and perf_counter() > began + allowance:
                given_up |= self._command_waiting() or (hurry is Urgency.ANSWER and not is_first)
            return given_up

        with progress.watching(progress.cancelling_when(should_give_up)):
            content = self._make_or_reuse(view.name, draw, hurry, is_first)
        if given_up:
            part = older or CachedPart()
            content = part.value
            self._lagging = True
            self._parts[view.name] = part._replace(cost=max(part.cost, perf_counter() - began))
        return content

    def _make_or_reuse(self, name: str, make: Callable[[], Value], hurry: Urgency, is_first: bool = False) -> Value:
        """Return the named part of the display (a figure, the timeline or the diagnostics), from `make` or from last
        time.

        The last version is reused if it is up to date, or if time is short. The longer a part takes to make, the longer
        it is reused. `is_first` marks the first view, which is reused the least.
        """
        now = perf_counter()
        last = self._parts.get(name, CachedPart())
        is_up_to_date = last.moment == self._moment
        if is_up_to_date:
            reuse = True
        elif hurry is Urgency.ANSWER or (hurry is Urgency.NONE and self._command_waiting()):
            reuse = now + last.cost > self._began + ANSWER_SECONDS and name in self._parts and not is_first
        elif hurry is Urgency.FULL_SPEED and not is_first:
            reuse = now < last.began + max(reuse_seconds(last.cost, *FULL_SPEED_SHARES), MIN_LAG)
        else:
            reuse = (
                hurry is not Urgency.NONE
                and last.cost > CHEAP_SECONDS
                and now < last.began + reuse_seconds(last.cost, *PLAYING_SHARES)
            )
        if not reuse:
            value = make()
            # A value that came from a cache says nothing of what the next one will cost.
            cost = last.cost if value is last.value else perf_counter() - now
            self._parts[name] = CachedPart(value, self._moment, now, cost)
        elif not is_up_to_date:
            self._lagging = True
        return self._parts[name].value


def run_state(
    workspace: Workspace,
    decision: Decision | None,
    timeline: Timeline,
    convergence: Convergence,
    selected_row: int | None,
) -> RunState:
    """Gather what the window shows about a model's current run, given the timeline and diagnostics already computed."""
    run = workspace.active_run
    algorithm = run.algorithm
    state = run.chain.current.state
    selected_name = ""
    has_part = {}
    if selected_row is not None:
        selected_name = algorithm.data.item(selected_row)
        has_part = {
            part: part in algorithm.component_ids(state, selected_row)
            for part in algorithm.component_ids(state).tolist()
        }
    return RunState(
        whereabouts=describe_position(run.chains),
        sweep=run.position.sweep,
        one_pass=algorithm.one_pass,
        random=algorithm.random,
        at_start=run.position.decisions == 0,
        finished=run.finished,
        chains=len(run.chains),
        shown=run.chains.shown,
        decision=decision,
        resolved=run.chains.resolved_params(),
        traces=dict(algorithm.traces),
        timeline=timeline,
        moments=[moment.lineage.name for moment in workspace.run_tree.moments],
        convergence=convergence,
        notes=run_report.notes(run, convergence),
        name=workspace.run_tree.lineage.name if workspace.run_tree.branches else "",
        stimulus_rows=algorithm.stimulus_rows,
        part=algorithm.component_noun,
        events=events_of(algorithm),
        by_hand=algorithm.manual_edit,
        selected=selected_name,
        parts=has_part,
    )


def reuse_seconds(cost: float, usual_share: float, largest_share: float) -> float:
    """Return for how many seconds to reuse a part of the display, such as a figure, that takes `cost` seconds to make.

    Remaking the part normally takes `usual_share` of the time. If that would leave it over a second out of date, it may
    take more, up to `largest_share`.
    """
    return min(cost / usual_share, 1 + cost / largest_share)


@cache
def arviz_loader() -> Thread:
    """Return the thread that imports ArviZ, which is too slow for a run to wait for. The first call starts it."""

    def load() -> None:
        import_module("arviz_stats.base")
        gc.freeze()  # otherwise a full garbage collection would stall the window while it went through every library

    thread = Thread(target=load, name="cogsim loader")
    thread.start()
    return thread


def draw_view(view: ModelView, scene: Callable[[], Scene[Algorithm[Any], Any]], caveat: str = "") -> Content:
    """Return a view's figure or, if drawing it is cancelled or fails, a message or an error to show in its place.

    `caveat` is added to the caption if the figure is of the posterior.
    """
    try:
        return figure_with_caveat(view, scene(), lambda: caveat)[0]
    except progress.Cancelled:
        return "Cancelled."
    except InputError as error:
        return str(error)
    except BaseException as error:  # one broken view must not take the others with it
        return InternalError(error, "in this view")


def figures_without_run(workspace: Workspace, views: Sequence[ModelView], compiling: bool) -> dict[str, Content]:
    """Return what each view shows while there is no run, which is a sentence that says why.

    If the stimuli are points, the model's first view plots them instead, so that the user can go on drawing them.
    """
    setup = workspace.setup
    if not len(setup.data):
        reason = "No stimuli yet."
    elif workspace.problem:
        reason = "Waiting for stimuli and parameters that the model can take."
    elif compiling:
        reason = COMPILING
    else:
        reason = "Starting…"
    figures: dict[str, Content] = {view.name: reason for view in views}
    if plot := plot_of_stimuli(setup):
        figures[setup.views[0].name] = plot
    return figures


def plot_of_stimuli(setup: Setup) -> Figure | None:
    """Return a plot of the stimuli that the user can draw on, or None if they are not points on a line or a plane."""
    data = setup.data
    columns = [index for index, column in enumerate(data.columns) if not column.is_categorical]
    dimensions = {"values": 1, "points": 2, "categories": 2}.get(setup.model.stimuli)
    if len(columns) != dimensions:
        return None
    axes = [Axis(data.columns[c].name, padded_limits(data.values[:, c], 0.12, data.columns[c].span)) for c in columns]
    if dimensions == 2:
        y_column = columns[1]
        heights = data.values[:, y_column]
    else:
        y_column = None
        heights = np.zeros(len(data))
        axes.append(Axis("", (-1, 1)))
    points = Points(data.values[:, columns[0]], heights, items=np.arange(len(data)), size=7, tone="muted")
    caption = "Not yet seen by the model" if len(data) else "Choose a tool, and draw points"
    return Figure("Stimuli", axes[0], axes[1], [points], caption, names=data.row_names, canvas=(columns[0], y_column))
