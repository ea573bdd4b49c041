"""The one thread that owns the runs. The window sends it commands and draws only its latest snapshot."""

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
from cogsim.engine.playback import sweep_briefly
from cogsim.engine.protocol import Model
from cogsim.errors import InputError
from cogsim.session.background_compiler import Compiler
from cogsim.session.faults import Fault
from cogsim.session.snapshot import Hurry, Photographer, Snapshot
from cogsim.session.workbench import Workbench

FRAME = 1 / 38  # seconds
LEEWAY = FRAME / 2  # either side of the beat
LONGEST_RESPITE = 0.2  # seconds; after a snapshot, commands get as long as it took
EDIT = "edit"
REST_MILLISECONDS = 8
SLOW_START = 0.3  # seconds; then the new stimuli are shown without waiting for the model
SETTLE = 0.1  # seconds from a quick answer to the costly parts that it left out
POLL = 0.2  # seconds between looks at the compiler


@dataclass(frozen=True)
class Command:
    do: Callable[[Workbench], Any]
    key: str  # it replaces a waiting command with the same key, as when a slider is dragged
    done: Callable[[Any], None] | None
    failed: Callable[[InputError], None] | None
    serial: int
    quiet: bool  # it only looks, so nothing is redrawn


class Worker(QObject):
    """Public methods are for the window's thread, and so are the signals and a command's callbacks."""

    snapshot_taken = Signal(Snapshot)
    failed = Signal(InputError)
    _call_back = Signal(object)

    def __init__(self, models: Sequence[Model]) -> None:
        super().__init__()
        self.serial = 0
        self.views: Sequence[str] = ()
        self.speed: float | None = None  # decisions a second, or None for full speed
        self.playing = False  # written only by the worker's thread
        self.busy_since: float | None = None
        self.task = ("", 0, 0)
        self._work, self._compiler = Workbench(models[0]), Compiler(models)
        self._queue: deque[Command] = deque()
        self._photographer = Photographer(waited_for=lambda: bool(self._queue))
        self._wake = threading.Condition()
        self._latest: Snapshot | None = None
        self._cancelled = self._stopping = self._delivering = False
        self._done_serial, self._answered, self._stride = 0, 0, 1
        self._played_until = self._next_frame = 0.0
        self._show_stimuli_at = self._complete_at = math.inf
        self._call_back.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._resting = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._resting.timeout.connect(self._deliver)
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
        with self._wake:
            if key and self._queue and self._queue[-1].key == key:
                self._queue.pop()
            self.serial += not quiet
            self._queue.append(Command(do, key, done, failed, self.serial, quiet))
            self._wake.notify()

    def play(self, playing: bool) -> None:
        def begin(work: Workbench) -> None:
            if playing and work.bench.run and work.bench.run.finished:
                work.bench.run.chains.go_back_to(0)
            self.playing, self._played_until = playing and not work.bench.problem, perf_counter()

        self.submit(begin)

    def show_views(self, views: Sequence[str]) -> None:
        self.views = views
        self.submit(lambda work: None, "views")

    def cancel(self) -> None:
        self._cancelled = True

    def stop(self) -> None:
        """Waits for the commands already sent, since one may be a save."""
        self.submit(lambda work: setattr(self, "_stopping", True))
        self.cancel()
        self._thread.join()
        self._compiler.stop()

    def _call(self, callback: Callable[[], None]) -> None:
        if not self._stopping:
            callback()

    def _deliver(self) -> None:
        with self._wake:
            snapshot, self._latest = self._latest, None
            self._delivering = snapshot is not None
        if snapshot:  # behind the callbacks of the commands that it reflects
            self._call_back.emit(partial(self._show, snapshot))

    def _show(self, snapshot: Snapshot) -> None:
        """The window rests after each frame, or a stream of them would starve its clicks and timers."""
        self._resting.start()  # first, in case drawing fails
        self.snapshot_taken.emit(snapshot)
        self._resting.start()

    def _loop(self) -> None:
        stale = True
        with progress.watching(self._watch):
            self._attempt(self._publish)  # the stimuli need not wait for numba
            while not self._stopping:
                with self._wake:
                    if not self._queue and (self.playing or not stale):
                        self.busy_since = None
                        self._wake.wait(self._rest())
                        self._cancelled = False  # a click that came too late is not for the next command
                    command = self._queue.popleft() if self._queue else None
                self.busy_since, self.task = perf_counter(), ("", 0, 0)
                if command:
                    self._attempt(partial(self._obey, command), command.failed)
                    self._done_serial, stale = command.serial, stale or not command.quiet
                if self._queue and perf_counter() < self._next_frame:
                    continue
                stale |= bool(self._attempt(self._keep_going)) or perf_counter() >= self._complete_at
                if stale and not self._stopping and (not self.playing or self._frame_due()):
                    self._attempt(self._publish)
                    stale = False

    def _frame_due(self, early: float = 0.0) -> bool:
        return self._latest is None and perf_counter() + early >= self._next_frame

    def _rest(self) -> float | None:
        if self.playing and self._work.bench.run:
            return 0.0 if self.speed is None else min(FRAME, 1 / self.speed) / 2
        if self._complete_at < math.inf:
            return max(self._complete_at - perf_counter(), 0)
        return POLL if self._compiler.busy else None

    def _attempt(self, action: Callable[[], Any], failed: Callable[[InputError], None] | None = None) -> Any:
        try:
            return action()
        except progress.Cancelled:
            self.playing = False
        except BaseException as error:  # even a library's panic, or its sys.exit, must leave the window its worker
            error = error if isinstance(error, InputError) else Fault(error)
            self.playing &= failed is not None
            self._call_back.emit(partial(failed or self.failed.emit, error))
        finally:
            self._cancelled = False
        return True

    def _obey(self, command: Command) -> None:
        if command.key != EDIT and not command.quiet:  # an edit would only throw the new run away
            self._start_if_ready()
        result = command.do(self._work)
        self._work.bench.family.settle(self._work.bench.run)
        if command.done:
            self._call_back.emit(partial(command.done, result))

    def _start_if_ready(self) -> bool:
        bench = self._work.bench
        if self._compiler.ready(self._work.model) and not (bench.run or bench.problem):
            self._show_stimuli_at = perf_counter() + SLOW_START
            try:
                bench.start()
            finally:
                self._show_stimuli_at = math.inf
            self.playing &= not bench.problem
            return True
        return False

    def _keep_going(self) -> bool:
        """Returns whether anything changed."""
        started, run = self._start_if_ready(), self._work.bench.run
        if not self.playing or run is None:
            return started
        now, speed = perf_counter(), self.speed
        if speed is None:
            sweep_briefly(run.chains, watch=self._glance)
            self._played_until = perf_counter()
        elif due := min(int((now - self._played_until) * speed), self._stride):
            run.chains.forward(due)
            self._stride = max(1, min(4 * self._stride, int(due * FRAME / (perf_counter() - now))))
            self._played_until = max(self._played_until + due / speed, now - 2 * FRAME)
        else:
            return started
        self.playing = not run.finished
        return True

    def _glance(self, ahead: bool) -> bool:
        """Returns whether to play on."""
        if ahead:
            sleep(min(max(self._next_frame - perf_counter(), 0), FRAME))
        if self._frame_due(early=LEEWAY):
            self._publish()
        return self.playing and self.speed is None and not self._queue

    def _publish(self) -> None:
        self._work.bench.steady()
        self.playing &= not self._work.bench.problem
        began, complete_at, self._complete_at = perf_counter(), self._complete_at, math.inf
        if self.playing:
            hurry = Hurry.FLAT_OUT if self.speed is None else Hurry.BUSY
        else:
            hurry = Hurry.ANSWER if began < complete_at or self._answered != self._done_serial else Hurry.NONE
        self._answered = self._done_serial
        compiling = not self._compiler.ready(self._work.model)
        snapshot = self._photographer.take(self._work, self.views, self._done_serial, self.playing, hurry, compiling)
        if snapshot.lagging and not self.playing:
            self._complete_at = min(complete_at, perf_counter() + SETTLE)
        with self._wake:
            under_way, self._delivering, self._latest = self._delivering, True, snapshot
        if not under_way:
            self._call_back.emit(self._deliver)
        # Frames keep to a beat, so one that was late is followed by one that is early.
        on_the_beat = min(max(self._next_frame, began - LEEWAY), began + LEEWAY) + FRAME
        cost = perf_counter() - began
        self._next_frame = max(on_the_beat, began + cost + min(cost, LONGEST_RESPITE) * (hurry is not Hurry.FLAT_OUT))

    def _watch(self, task: str, done: int, total: int) -> None:
        if task:
            self.task = task, done, total
        if perf_counter() > self._show_stimuli_at:
            self._show_stimuli_at = math.inf
            self._publish()
        if self._cancelled:
            raise progress.Cancelled
