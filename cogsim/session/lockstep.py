"""Moving the board's other runs together with the main run, in stretches that are short enough to be watched."""

import math
from collections.abc import Sequence
from time import perf_counter, sleep

from cogsim.analysis.blas import on_one_thread
from cogsim.board.panel import Panel
from cogsim.engine.run import Run
from cogsim.session.workbench import Workbench

MAX_SECONDS_FOR_OTHER_RUNS = 0.08  # spent on catching up, before commands and snapshots get a turn
MIN_SWEEPS = 0.25  # in one stretch, however many runs there are
YIELD_SECONDS = 0.002  # for which the runs wait at a time, while the window draws them


class Lockstep:
    """Keeps the runs of the visible panels level with the main run. One stretch of playing takes about `seconds`."""

    def __init__(self, work: Workbench, seconds: float) -> None:
        self._work = work
        self._seconds = seconds
        self._sweeps = 1.0  # in one stretch; it is adapted to the runs' speed
        self._followed: object = None  # the state of affairs that the other runs were last brought along to
        self.has_been_shown = True  # whether a snapshot has been taken since the last stretch

    def bring_others_along(self, panels: Sequence[Panel], serial: int) -> bool:
        """Move the other runs a little towards the main run, and return whether they had been waiting for that.

        `serial` counts the user's commands. Nothing is done unless there has been one, or the main run has moved.
        """
        work, board_runs = self._work, self._work.board_runs
        run = work.workspace.run
        were_waiting = board_runs.is_behind
        present = serial, panels, run, run and run.position
        if were_waiting or present != self._followed:
            self._followed = present
            board_runs.is_behind = False
            if run:
                board_runs.keep_only([*panels, *work.boards.get(work.model, ())], work.main_run)
                board_runs.follow(panels, work.main_run, MAX_SECONDS_FOR_OTHER_RUNS)
        return were_waiting

    def play_briefly(self, panels: Sequence[Panel], serial: int) -> None:
        """Have the main run, and then the others, make one stretch of sweeps, or a part of a sweep if they are slow."""
        if self._sweeps < 1 and not self.has_been_shown:
            sleep(YIELD_SECONDS)  # there is no time to spare, and Python runs one thread at a time
            return
        self.has_been_shown = False
        began = perf_counter()
        workspace = self._work.workspace
        sweeps = min(self._sweeps, workspace.sweeps_to_next_change)

        def move(run: Run) -> None:
            if sweeps < 1:  # the other chains follow when this one ends its sweep
                with run.chains.rewinding_on_failure():
                    run.chain.run_about(sweeps, run.position.sweep + 1)
            run.chains.bring_all_to(run.position.sweep + math.floor(sweeps))

        with on_one_thread():
            workspace.go_forward(move)
            self.bring_others_along(panels, serial)
        room = self._seconds / (perf_counter() - began)
        self._sweeps = max(MIN_SWEEPS, sweeps * math.sqrt(min(room, 2)))
