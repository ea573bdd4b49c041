"""Snapshots of everything that the window shows, made by the worker thread so that the window need only draw them."""

import gc
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import import_module
from threading import Thread
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.board.drawing import DrawingSettings, DrawnPanel, DrawnRun, draw_panel
from cogsim.board.panel import Board, Panel
from cogsim.board.runs import STARTING, PanelRun
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.convergence import Convergence, convergence_of
from cogsim.engine.decision import Decision
from cogsim.engine.events import events_of
from cogsim.engine.named_models import NamedModel
from cogsim.engine.protocol import ModelView
from cogsim.engine.reporting import arithmetic, run_report
from cogsim.engine.reporting.item_history import item_history_figure
from cogsim.engine.reporting.timeline import Timeline, timeline_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import describe_position
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Points, padded_limits
from cogsim.session.faults import InternalError
from cogsim.session.pacing import PartCache, Urgency
from cogsim.session.shelf import StimulusSet
from cogsim.session.workbench import Workbench
from cogsim.session.workspace import Workspace

# A view on screen uses between these numbers of draws from each chain. An exported figure uses them all.
MAX_DRAWS = 256
MIN_DRAWS = 8
MAX_DRAW_BYTES = 2**21  # within those bounds, it uses as many of a chain's draws as fit in this
MAX_TIMELINE_POSITIONS = 600  # how many positions of the run the timeline plots
MAX_DETAILED_RUNS = 4  # a panel with more runs leaves out detail while they play at full speed
DRAWING = "Drawing…"

WAITING_FOR_COMPILER = "Compiling the sampler, which happens once. You can draw meanwhile."


@dataclass(frozen=True)
class RunState:
    """What the window shows about the current run, apart from its figures, copied at one moment."""

    whereabouts: str  # which decision comes next, in words
    sweep: int  # how many sweeps are complete
    one_pass: bool
    is_search: bool  # whether it is a search over structures, whose steps are slow and cannot be counted in advance
    random: bool  # whether the seed matters
    at_start: bool
    is_as_opened: bool  # whether it is at its start, or where its example opened
    finished: bool
    chains: int  # how many there are
    shown: int  # the index of the chain on show
    decision: Decision | None
    items_of_options: Sequence[np.ndarray]  # the rows of the data that each of its options stands for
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
    compiling: bool  # whether the run cannot start until its code has been compiled
    views: Sequence[ModelView]  # those of the model's views that apply to this setup
    board: Board | None  # None until the user changes this model's panels
    stimulus_sets: Sequence[StimulusSet]  # the user's own, on the shelf
    named_models: Sequence[NamedModel]  # the compositions of this model that the user has named
    run: RunState | None = None
    panels: dict[Panel, DrawnPanel] = field(default_factory=dict)
    item_history: Figure | str | None = None  # of the selected item, or a sentence that says why it has none
    lagging: bool = False  # whether some slow part is out of date, so that another snapshot should follow
    states_compared: Sequence[Figure] = ()  # by the last decision, such as the present one and a proposal


class SnapshotMaker:
    """Makes snapshots, which are read-only copies of all that the window shows. pacing.py says which parts may lag.

    `waited_for` returns whether a command is waiting for the worker thread, in which case slow parts give way to it.
    """

    def __init__(self, waited_for: Callable[[], bool]) -> None:
        self._run: Run | None = None  # the run that the kept parts belong to
        self._parts = PartCache(waited_for)

    def take(
        self, work: Workbench, panels: Sequence[Panel], serial: int, playing: bool, hurry: Urgency, compiling: bool
    ) -> Snapshot:
        """Return all that the window should show of the current model's run, with each of these panels drawn.

        The first panel is kept the most up to date. `serial` is the number of the last command carried out.
        """
        workspace = work.workspace
        setup = workspace.setup
        offer = work.offered_setup if work.offered_setup and work.offered_setup.data is not setup.data else None
        board, sets = work.boards.get(work.model), work.stimulus_sets()
        named = work.named_models.get(work.model, ())
        common = (serial, setup, playing, offer, workspace.problem, compiling, setup.views, board, sets, named)
        names = [view.name for view in setup.views]
        wanted = [panel for panel in dict.fromkeys(panels) if panel.view in names or panel.pin]
        run = workspace.run
        if run is None:
            return Snapshot(*common, panels=panels_without_run(workspace, wanted, compiling))
        if run is not self._run:
            self._run = run
            self._parts.clear()
        main = work.main_run
        runs = {panel: work.board_runs.runs_of(panel, main) for panel in wanted}
        followers = [each for of_panel in runs.values() for each in of_panel]
        positions = [(each.label, each.chains.position if each.chains else str(each.problem)) for each in followers]
        self._parts.begin((serial, playing, run.position, *positions), hurry)

        convergence = self._convergence_of(run.chains, "diagnostics")
        with_decision = hurry is not Urgency.FULL_SPEED
        settings = DrawingSettings(convergence_of, draws_on_screen, with_decision, work.row_in_view())
        drawn = {
            panel: self._drawn(panel, runs[panel], work.board_runs.leader_of(panel, main), settings, index == 0)
            for index, panel in enumerate(wanted)
        }
        selected_row = history = None
        if work.selected is not None and (rows := work.selected_rows()):
            selected_row = rows[0]
            history = self._parts.made_or_reused("history", partial(item_history_figure, run, work.selected))
        tree = workspace.run_tree
        timeline = self._parts.made_or_reused(
            "timeline", lambda: timeline_of(run, MAX_TIMELINE_POSITIONS, tree.future, tree.moments_along(run))
        )
        state = run_state(workspace, run.decision if with_decision else None, timeline, convergence, selected_row)
        states = self._states_compared(run, hurry) if state.decision and state.decision.compares else ()
        return Snapshot(*common, state, drawn, history, self._parts.lagging or work.board_runs.is_behind, states)

    def _states_compared(self, run: Run, hurry: Urgency) -> Sequence[Figure]:
        """Return the two states that the last decision compares. They need a replay, so they wait for a pause."""
        if hurry is not Urgency.NONE:
            self._parts.lagging = True
            return ()
        key = "states", run.chains.shown, run.position  # so that those of an earlier decision are never reused
        return self._parts.drawn_or_older(key, partial(arithmetic.states_compared, run.chains), [], False, 1)

    def _drawn(
        self, panel: Panel, runs: Sequence[PanelRun], leader: ChainSet, settings: DrawingSettings, is_first: bool
    ) -> DrawnPanel:
        """Return a panel as it is now or, if time is short, as it was when it was last drawn."""
        keys: dict[ChainSet | None, Hashable] = {run.chains: ("diagnostics", panel.pin, run.condition) for run in runs}
        if self._run:
            keys[self._run.chains] = "diagnostics"
        for key in keys.values():
            self._parts.keep(key)
        is_fleeting = not settings.with_decision and len(runs) > MAX_DETAILED_RUNS
        settings = replace(settings, judge=lambda each: self._convergence_of(each, keys[each]), is_fleeting=is_fleeting)

        def draw() -> DrawnPanel:
            drawn = draw_panel(panel, runs, leader, settings)
            return replace(drawn, runs=[replace(run, content=as_shown(run.content)) for run in drawn.runs])

        return self._parts.drawn_or_older(panel, draw, panel_saying(DRAWING), is_first, len(runs))

    def _convergence_of(self, chains: ChainSet, key: Hashable) -> Convergence:
        """Return how well a run's chains have mixed. That needs ArviZ, so it follows once ArviZ has been loaded."""
        if arviz_loader().is_alive() and chains.position.sweep > 0:
            self._parts.lagging = True
            return Convergence()
        return self._parts.made_or_reused(key, partial(convergence_of, chains))


def draws_on_screen(chains: ChainSet) -> int:
    """Return how many draws from each chain a view on screen uses."""
    return int(np.clip(MAX_DRAW_BYTES // (chains.algorithm.draw_bytes or 1), MIN_DRAWS, MAX_DRAWS))


def as_shown(content: Figure | BaseException) -> Figure | InputError:
    """Return a run's figure, or the error that stopped it as a message for the user."""
    if isinstance(content, Figure | InputError):
        return content
    if isinstance(content, progress.Cancelled):
        return InputError("Cancelled.")
    return InternalError(content, "in this view")


def panel_saying(message: str) -> DrawnPanel:
    return DrawnPanel([DrawnRun((), "", InputError(message))])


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
        is_search=algorithm.one_pass and algorithm.length is None,
        random=algorithm.random,
        at_start=run.position.decisions == 0,
        is_as_opened=workspace.is_as_opened,
        finished=run.finished,
        chains=len(run.chains),
        shown=run.chains.shown,
        decision=decision,
        items_of_options=arithmetic.items_of_options(run.chains) if decision else (),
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


@cache
def arviz_loader() -> Thread:
    """Return the thread that imports ArviZ, which is too slow for a run to wait for. The first call starts it."""

    def load() -> None:
        import_module("arviz_stats.base")
        gc.freeze()  # otherwise a full garbage collection would stall the window while it went through every library

    thread = Thread(target=load, name="cogsim loader")
    thread.start()
    return thread


def panels_without_run(workspace: Workspace, panels: Sequence[Panel], compiling: bool) -> dict[Panel, DrawnPanel]:
    """Return what each panel shows while there is no run, which is a sentence that says why.

    If the stimuli are points, the model's first view plots them instead, so that the user can go on drawing them.
    """
    setup = workspace.setup
    if not len(setup.data):
        reason = "No stimuli yet."
    elif workspace.problem:
        reason = "Waiting for stimuli and parameters that the model can take."
    elif compiling:
        reason = WAITING_FOR_COMPILER
    else:
        reason = STARTING
    plot = plot_of_stimuli(setup)
    return {
        panel: DrawnPanel([DrawnRun((), "", plot)])
        if plot and panel.view == setup.views[0].name
        else panel_saying(reason)
        for panel in panels
    }


def plot_of_stimuli(setup: Setup) -> Figure | None:
    """Return a plot of the stimuli that the user can draw on, or None if they are not points on a line or a plane."""
    data = setup.data
    columns = [index for index, column in enumerate(data.columns) if column.modelled_as == "continuous"]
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
