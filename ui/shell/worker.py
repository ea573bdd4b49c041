"""The worker thread, which owns the runs so that the window never waits for a computation.

The window sends it commands. It carries them out in order, advances the run while that is playing, and sends back
snapshots (read-only copies of the run's state and figures), of which the window draws only the latest.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter, sleep
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from cogsim import progress
from cogsim.board.panel import Panel
from cogsim.compiled.runtime.compiler_process import is_compiling
from cogsim.engine.playback import sweep_briefly
from cogsim.engine.protocol import UNLIMITED, Model
from cogsim.engine.settling import Settling
from cogsim.errors import InputError
from cogsim.session.faults import InternalError
from cogsim.session.lockstep import Lockstep
from cogsim.session.pacing import Urgency
from cogsim.session.snapshot import Snapshot, SnapshotMaker
from cogsim.session.workbench import Workbench
from cogsim.session.workspace import Workspace

FRAME_SECONDS = 1 / 38  # seconds between snapshots while a run plays
# Seconds by which a snapshot may be early or late without shifting the schedule of later ones.
FRAME_LEEWAY = FRAME_SECONDS / 2
MAX_SECONDS_FOR_COMMANDS = 0.2  # seconds; after a snapshot, commands get as much time as it took, up to this limit
DRAG_SECONDS = 0.5  # for this long after an edit the chains keep level, so that they are ready for the next at once
SWEEPING_SHARE = 0.3  # of the time between snapshots, when several runs play together at full speed
EDIT = "edit"  # the key of commands that edit the stimuli
REST_MILLISECONDS = 8  # the pause after drawing a snapshot, in which the window handles clicks and timers
SLOW_START_SECONDS = 0.3  # seconds; if a run takes longer than this to start, its stimuli are shown without it
COMPLETION_DELAY = 0.1  # seconds between a quick snapshot that left out its costly parts and the complete one
MAX_INTERPRETED_START_SECONDS = 5.0  # a start that takes longer is put off until its code has been compiled
COMPILER_POLL_SECONDS = 0.2  # seconds between checks on whether background compilation has finished


@dataclass(frozen=True)
class Command:
    """A function for the worker thread to call on the open runs, with callbacks for its result or error."""

    do: Callable[[Workbench], Any]
    key: str  # if the last waiting command has the same key, this one replaces it, as when a slider is dragged
    done: Callable[[Any], None] | None  # called on the window's thread with the result of `do`
    failed: Callable[[InputError], None] | None  # called on the window's thread if `do` raises an error
    serial: int  # the value of `Worker.serial` just after this command was submitted
    quiet: bool  # True if it changes nothing that is shown, so that no new snapshot is needed


class Worker(QObject):
    """Owns the open models and their runs (the `Workbench`), and carries out the window's commands on a thread of its
    own.

    Call the public methods from the window's thread. The signals and the commands' callbacks arrive on that thread too.
    """

    snapshot_taken = Signal(Snapshot)
    failed = Signal(InputError)  # an error that no command's own `failed` callback handles
    settling_ended = Signal(str)  # says whether the chains settled, when a run that was to settle stops by itself
    _call_back = Signal(object)  # carries a function to be called on the window's thread

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.serial = 0  # counts the commands that are not quiet; a snapshot with this serial reflects them all
        self.panels: Sequence[Panel] = ()  # those that snapshots include
        self.speed: float | None = None  # decisions a second, or None for full speed
        self.playing = False  # written only by the worker's thread
        self.busy_since: float | None = None  # when the current piece of work began, or None while idle
        self.task = ("", 0, 0)  # the latest report of progress: the task's name, the amount done, and the total
        self._work = Workbench(model)
        self._lockstep = Lockstep(self._work, SWEEPING_SHARE * FRAME_SECONDS)
        self._queue: deque[Command] = deque()
        self._snapshot_maker = SnapshotMaker(waited_for=lambda: bool(self._queue))
        self._wake = threading.Condition()  # guards the queue and the waiting snapshot, and wakes the worker's thread
        self._latest: Snapshot | None = None  # a snapshot that the window has not yet collected
        self._until_settled = False  # whether playing is to stop once the chains have settled
        self._settling: Settling | None = None
        self._budget_used = 0, 0
        self._cancelled = False
        self._stopping = False
        self._delivering = False  # whether the window is already due to look for a waiting snapshot
        self._done_serial = 0  # the serial of the last command that was carried out
        self._snapshot_serial = 0  # the serial of the last snapshot
        # The most decisions to make at once at a limited speed, adapted to take about one frame.
        self._max_decisions_at_once = 1
        self._edited_at = 0.0  # when the stimuli were last edited
        self._played_until = 0.0  # the time up to which the decisions that were due have been made
        self._next_frame = 0.0  # when the next snapshot is due
        self._show_stimuli_at = math.inf  # when to show the stimuli of a run that is slow to start
        self._put_off_start_at = math.inf  # when to stop interpreting such a start
        self._put_off: Workspace | None = None  # the one whose start is waiting for the compiler
        self._complete_at = math.inf  # when to follow a quick snapshot with a complete one
        self._call_back.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._delivery_timer = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._delivery_timer.timeout.connect(self._deliver)
        self._thread = threading.Thread(target=self._loop, name="cogsim worker", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def submit(
        self,
        do: Callable[[Workbench], Any],
        key: str = "",
        done: Callable[[Any], None] | None = None,
        failed: Callable[[InputError], None] | None = None,
        quiet: bool = False,
    ) -> None:
        """Queue `do` to be called with the `Workbench` on the worker's thread, and return at once.

        `done` is later called with its result, or `failed` with its error. `Command` explains `key` and `quiet`.
        """
        with self._wake:
            if key and self._queue and self._queue[-1].key == key:
                self._queue.pop()
            if not quiet:
                self.serial += 1
            self._queue.append(Command(do, key, done, failed, self.serial, quiet))
            self._wake.notify()

    def play(self, playing: bool, until_settled: bool = False) -> None:
        """Start or stop playing the current run. Playing a finished run starts it again from the beginning.

        With `until_settled`, Markov chains play at full speed, and stop when they have settled or spent their budget.
        """

        def begin(work: Workbench) -> None:
            if playing and work.workspace.run and work.workspace.run.finished:
                work.workspace.go_to(0)
            self.playing = playing and not work.workspace.problem
            self._played_until = perf_counter()
            self._until_settled, self._settling = until_settled, None

        self.submit(begin)

    def show_panels(self, panels: Sequence[Panel]) -> None:
        """Set which panels the worker draws for the window, and ask it to send the window an update."""
        self.panels = panels
        self.submit(lambda work: None, "panels")

    def cancel(self) -> None:
        """Stop the work that is under way, at its next report of progress."""
        self._cancelled = True

    def stop(self) -> None:
        """End the worker's thread. This waits for the commands that were already sent, since one may be a save."""

        def end_loop(work: Workbench) -> None:
            self._stopping = True

        self.submit(end_loop)
        self.cancel()
        self._thread.join()

    def _call(self, callback: Callable[[], None]) -> None:
        """Call a function that the worker's thread has sent to the window's, unless the worker is stopping."""
        if not self._stopping:
            callback()

    def _deliver(self) -> None:
        """Collect the worker's latest update for the display, if one is waiting, and queue it to be shown.

        This runs on the window's thread.
        """
        with self._wake:
            snapshot = self._latest
            self._latest = None
            self._delivering = snapshot is not None
        if snapshot:  # it is queued, so that it is shown after the callbacks of the commands that it reflects
            self._call_back.emit(partial(self._show, snapshot))

    def _show(self, snapshot: Snapshot) -> None:
        """Have the window draw one update of the run, and pause before the next so that clicks and timers are still
        handled.
        """
        self._delivery_timer.start()  # started before drawing too, so that deliveries go on if drawing raises an error
        self.snapshot_taken.emit(snapshot)
        self._delivery_timer.start()

    def _loop(self) -> None:
        """Carry out commands, advance a playing run and send updates to the window, until the worker is stopped."""
        stale = True  # whether anything has changed since the last snapshot
        with progress.watching(self._on_progress):
            self._attempt(self._publish)  # show the stimuli at once, without waiting for the compiled code to load
            while not self._stopping:
                command = self._next_command(may_wait=self.playing or not stale)
                self.busy_since = perf_counter()
                self.task = ("", 0, 0)
                if command:
                    self._attempt(partial(self._execute, command), command.failed)
                    self._done_serial = command.serial
                    if not command.quiet:
                        stale = True
                if self._queue and perf_counter() < self._next_frame:
                    continue
                changed = self._attempt(self._advance)
                changed |= self._attempt(partial(self._lockstep.bring_others_along, self.panels, self._done_serial))
                if changed or perf_counter() >= self._complete_at:
                    stale = True
                if stale and not self._stopping and (not self.playing or self._frame_due()):
                    self._attempt(self._publish)
                    stale = False

    def _next_command(self, may_wait: bool) -> Command | None:
        """Take the next command from the queue, or return None. With `may_wait`, first wait a while for one to come."""
        with self._wake:
            if not self._queue and may_wait:
                self.busy_since = None
                self._wake.wait(self._wait_seconds())
                self._cancelled = False  # a click on Cancel that came too late must not cancel the next command
            return self._queue.popleft() if self._queue else None

    def _frame_due(self, early: float = 0.0) -> bool:
        """Return whether the window has collected the last update of its display, and the next is due within `early`
        seconds.
        """
        return self._latest is None and perf_counter() + early >= self._next_frame

    def _wait_seconds(self) -> float | None:
        """Return how many seconds the thread may wait for a command, or None if it has nothing else to do."""
        if self._work.board_runs.is_behind:
            return 0.0
        if self.playing and self._work.workspace.run:
            speed = self._speed_in_force
            return 0.0 if speed is None else min(FRAME_SECONDS, 1 / speed) / 2
        if self._complete_at < math.inf:
            return max(self._complete_at - perf_counter(), 0)
        return COMPILER_POLL_SECONDS if self._put_off else None

    def _attempt(self, action: Callable[[], Any], failed: Callable[[InputError], None] | None = None) -> Any:
        """Call `action` and return its result, or return True if it was cancelled or raised an error.

        An error is passed to `failed` if that is given. Otherwise it stops playing, and is emitted by the `failed`
        signal.
        """
        try:
            return action()
        except progress.Cancelled:
            self.playing = False
        except BaseException as error:  # not even a library's panic or its sys.exit may end this thread
            error = error if isinstance(error, InputError) else InternalError(error)
            if failed is None:
                self.playing = False
            self._call_back.emit(partial(failed or self.failed.emit, error))
        finally:
            self._cancelled = False
        return True

    def _execute(self, command: Command) -> None:
        """Carry out one command, and send its result to the window's thread."""
        if command.key != EDIT and not command.quiet:  # starting a run is wasted if an edit is about to discard it
            self._start_if_ready()
        result = command.do(self._work)
        if command.key == EDIT:
            self._edited_at = self._next_frame = perf_counter()
        self._work.workspace.run_tree.branch_if_diverged(self._work.workspace.run)
        if command.done:
            self._call_back.emit(partial(command.done, result))

    def _start_if_ready(self) -> bool:
        """Start the current model's run if it has none and need not wait. Return whether a start was tried."""
        workspace = self._work.workspace
        if self._put_off and not is_compiling():
            self._put_off = None
        if workspace.run or workspace.problem or workspace is self._put_off:
            return False
        self._show_stimuli_at = perf_counter() + SLOW_START_SECONDS
        self._put_off_start_at = perf_counter() + MAX_INTERPRETED_START_SECONDS
        try:
            workspace.start()
        finally:
            self._show_stimuli_at = self._put_off_start_at = math.inf
        if workspace is self._put_off:
            workspace.clear_problem()
        if workspace.problem:
            self.playing = False
        return True

    def _advance(self) -> bool:
        """Start the run if it is waiting, and advance it a little if it is playing. Return whether anything changed."""
        started = self._start_if_ready()
        workspace = self._work.workspace
        run = workspace.run
        if not self.playing or run is None or self._work.board_runs.is_behind:
            return started
        if self._until_settled and not run.algorithm.one_pass:
            self._settle_briefly(workspace)
            return True
        now = perf_counter()
        speed = self._speed_in_force
        if speed is None:
            if self._work.board_runs.count or now < self._edited_at + DRAG_SECONDS:
                self._lockstep.play_briefly(self.panels, self._done_serial)
            else:
                max_sweeps = workspace.sweeps_to_next_change
                workspace.go_forward(lambda run: sweep_briefly(run.chains, max_sweeps, self._publish_while_sweeping))
            self._played_until = perf_counter()
        elif due := min(int((now - self._played_until) * speed), self._max_decisions_at_once):
            workspace.go_forward(lambda run: run.chains.forward(due))
            self._max_decisions_at_once = max(
                1, min(4 * self._max_decisions_at_once, int(due * FRAME_SECONDS / (perf_counter() - now)))
            )
            self._played_until = max(self._played_until + due / speed, now - 2 * FRAME_SECONDS)
        else:
            return started
        self.playing = not run.finished
        return True

    @property
    def budget_used(self) -> tuple[int, int] | None:
        """While the run is settling, the sweeps so far and the most that it will make. Any thread may read it."""
        return self._budget_used if self.playing and self._settling else None

    @property
    def _speed_in_force(self) -> float | None:
        """The decisions a second that playing makes, or None for as many as it can, in whole sweeps."""
        speed, run = None if self._until_settled else self.speed, self._work.workspace.run
        is_each_step_worth_a_frame = run is not None and run.algorithm.slow_steps
        return 1 / FRAME_SECONDS if speed is None and is_each_step_worth_a_frame else speed

    @property
    def _at_full_speed(self) -> bool:
        return self._speed_in_force is None

    def _settle_briefly(self, workspace: Workspace) -> None:
        """Go on a little towards settling the chains, and stop playing if that is over. A change begins it afresh."""
        chains = workspace.active_run.chains
        if workspace.run_tree.future:  # those sweeps have been made already
            workspace.go_to(UNLIMITED)
            workspace.run_tree.branch_if_diverged(workspace.run)
        if self._settling is None or not self._settling.applies_to(chains):
            self._settling = Settling(chains)
        self._budget_used = self._settling.budget_used
        if self._settling.advance(watch=None if self._work.board_runs.count else self._publish_while_sweeping):
            self.playing = False
            self._call_back.emit(partial(self.settling_ended.emit, self._settling.describe_outcome()))

    def _publish_while_sweeping(self, ahead: bool) -> bool:
        """Send the window an update if one is due while playing at full speed, and return whether to go on playing.

        `ahead` says that the displayed chain is ahead of the others, so this may sleep until the next frame.
        """
        if ahead:
            sleep(min(max(self._next_frame - perf_counter(), 0), FRAME_SECONDS))
        if self._frame_due(early=FRAME_LEEWAY):
            self._publish()
        return self.playing and self._at_full_speed and not self._queue

    def _publish(self) -> None:
        """Copy the current run's state and figures into a `Snapshot`, and leave it for the window to collect."""
        self._work.workspace.recover()
        if self._work.workspace.problem:
            self.playing = False
        began = perf_counter()
        complete_at = self._complete_at
        self._complete_at = math.inf
        if self.playing:
            hurry = Urgency.FULL_SPEED if self._at_full_speed else Urgency.PLAYING
        elif began < complete_at or self._snapshot_serial != self._done_serial:
            hurry = Urgency.ANSWER
        else:
            hurry = Urgency.NONE
        self._snapshot_serial = self._done_serial
        self._lockstep.has_been_shown = True
        compiling = self._work.workspace is self._put_off
        snapshot = self._snapshot_maker.take(self._work, self.panels, self._done_serial, self.playing, hurry, compiling)
        if snapshot.lagging and not self.playing:
            self._complete_at = min(complete_at, perf_counter() + COMPLETION_DELAY)
        with self._wake:
            under_way = self._delivering
            self._delivering = True
            self._latest = snapshot
        if not under_way:
            self._call_back.emit(self._deliver)
        self._schedule_next_frame(began, hurry)

    def _schedule_next_frame(self, began: float, hurry: Urgency) -> None:
        """Set the time of the window's next update, given the time at which work on the last one `began`.

        Updates keep to a regular schedule, so one that was late is followed by one that is early. Unless the run is
        playing at full speed, a costly update also delays the next one, to leave time for commands.
        """
        on_schedule = min(max(self._next_frame, began - FRAME_LEEWAY), began + FRAME_LEEWAY) + FRAME_SECONDS
        cost = perf_counter() - began
        time_for_commands = 0.0 if hurry is Urgency.FULL_SPEED else min(cost, MAX_SECONDS_FOR_COMMANDS)
        self._next_frame = max(on_schedule, began + cost + time_for_commands)

    def _on_progress(self, task: str, done: int, total: int) -> None:
        """Receive a report of progress from the work under way, and interrupt that work if it has been cancelled.

        This also shows the stimuli if a run is slow to start, and puts off a start that is too slow to interpret.
        """
        if task:
            self.task = task, done, total
        if perf_counter() > self._show_stimuli_at:
            self._show_stimuli_at = math.inf
            self._publish()
        if perf_counter() > self._put_off_start_at and is_compiling():
            self._put_off = self._work.workspace
            raise progress.Cancelled
        if self._cancelled:
            raise progress.Cancelled
