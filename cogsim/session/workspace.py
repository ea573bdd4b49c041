"""One model's stimuli, settings and runs, as the window has them. Only the window's worker thread touches them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from cogsim import progress
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.matching import rows_after_editing_by_hand
from cogsim.data.table import Table
from cogsim.engine.edits import edit_stimuli
from cogsim.engine.protocol import UNLIMITED, Inputs
from cogsim.engine.reopening import checked_run_from_entry, run_from_entry
from cogsim.engine.replay import is_continuation_of
from cogsim.engine.retracing import go_along, next_change_in, repeat_missed_changes
from cogsim.engine.run import Run
from cogsim.engine.scenes import describe_position
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import ProjectEntry, RunLineage, entry_of
from cogsim.errors import InputError
from cogsim.session.faults import InternalError
from cogsim.session.run_tree import RunTree

Result = TypeVar("Result")


class StartCancelled(InputError):
    """The error that is recorded as the reason why there is no run, when the user cancelled it as it was starting."""


class Workspace:
    """One model's stimuli and settings, its current run, and the tree of its other runs.

    `run` is None until `start` succeeds, as it is while the model's code compiles, or while the model cannot take the
    stimuli, in which case `problem` says why. The stimuli and settings are kept in the meantime.

    `entry` is the run to resume or the setup to start from, and `file` is any project file that it was read from. With
    `finish`, a one-pass run is taken to its end as soon as it starts. `others` are the model's other runs.
    `steps` decisions are made as it starts.
    """

    def __init__(
        self,
        entry: ProjectEntry,
        file: Path | None = None,
        finish: bool = False,
        others: Sequence[ProjectEntry] = (),
        steps: int = 0,
    ) -> None:
        self._pending = entry  # what `start` will make the run from
        self._file = file
        self.run_tree = RunTree(entry.lineage, others, entry.future)
        self.run: Run | None = None
        self.problem: InputError | None = None
        self._finish = finish
        self._opening_steps = steps
        # The name of the stimuli on the shelf. An example has none until it is edited.
        data = entry.setup.data
        self.stimuli_name = entry.stimuli_name or (
            "" if data.origin.kind == "example" or not data.columns else data.source
        )

    @property
    def setup(self) -> Setup:
        return self.run.setup if self.run else self._pending.setup

    @property
    def active_run(self) -> Run:
        """The current run. If there is none, this raises an InputError that says why."""
        if self.run is None:
            raise self.problem or InputError("The sampler is still compiling. This happens once.")
        return self.run

    @property
    def finished(self) -> bool:
        """Whether the run has reached its end or, if it has not started yet, is to be taken there when it starts."""
        return self.run.finished if self.run else self._finish

    @property
    def is_as_opened(self) -> bool:
        """Whether the run is at its start, or where its example opened."""
        return self.run is None or self.run.position.decisions in (0, self._opening_steps)

    def finish_if_as_opened(self) -> None:
        """Take a quick one-pass run that the user has not moved to its end, so that there is something to compare."""
        if self.run and self.is_as_opened and not self.run_tree.future and finishes_quickly(self.run):
            self.run.sweep()

    def entries(self) -> list[ProjectEntry]:
        """Return all of this model's runs in the form in which a project saves them, with the current run last."""
        current = replace(self._entry(), lineage=self.run_tree.lineage, future=self.run_tree.future)
        return [replace(entry, stimuli_name=self.stimuli_name) for entry in (*self.run_tree.others, current)]

    def copy(self) -> "Workspace":
        """Return the same stimuli and runs, not yet started, which go on independently of these."""
        *others, current = self.entries()
        return Workspace(current, self._file, self._finish and not self.run, others)

    def with_current_run(self, name: str) -> "Workspace":
        """Return this model's set of runs with the named one made current, or `self` if no other run has that name."""
        if self.run_tree.find_run(name) is None:
            return self
        entries = {entry.lineage.name: entry for entry in self.entries()}
        return Workspace(entries.pop(name), self._file, others=list(entries.values()))

    def back(self) -> None:
        """Take back one decision, remembering the history so that it becomes a branch if the run then differs."""
        self.run_tree.before_going_back(self.active_run)
        self.active_run.back()

    def go_to(self, position: int) -> None:
        """Go to the end of this sweep or, in a one-pass run, to this many decisions, keeping the run's future.

        The position may lie ahead, but the run goes no further than it has been before.
        """
        chains = self.active_run.chains
        self.run_tree.before_going_back(self.active_run)
        line = self.run_tree.future
        if chains.algorithm.one_pass:
            go_along(chains, line, decisions=min(position, line[-1].chains[0].end.decisions))
        elif position < line[-1].chains[0].end.sweep or not position:
            go_along(chains, line, sweep=position)
        else:
            go_along(chains, line)

    def go_forward(self, move: Callable[[Run], Result]) -> Result:
        """Move the run forward, and return what `move` returns. Any change that lies in its future is made again."""
        run = self.active_run
        self.run_tree.branch_if_diverged(run)
        try:
            return move(run)
        finally:
            if self.run_tree.future:
                with progress.watching(lambda *_: None):  # this part cannot be cancelled
                    repeat_missed_changes(run.chains, self.run_tree.future)
                self.run_tree.branch_if_diverged(run)

    @property
    def sweeps_to_next_change(self) -> int:
        """How many sweeps take the run to the next change in its future. It is `UNLIMITED` if none lies ahead."""
        run = self.active_run
        following = next_change_in(self.run_tree.future, run.chains)
        return max(1, following.chains[0].start.sweep - run.position.sweep) if following else UNLIMITED

    def run_until(self, event: str, value: float | None) -> bool:
        """Run until an event, as `Run.until` does, making any changes in the run's future again on the way."""
        while (sweeps := self.sweeps_to_next_change) != UNLIMITED:
            if self.go_forward(partial(Run.until, event=event, value=value, sweeps=sweeps)):
                return True
        return self.go_forward(lambda run: run.until(event, value))

    def at_moment(self, name: str) -> "Workspace":
        """Return this model's set of runs with the current one at a moment that the user named.

        The branch that passed through that moment becomes the current run. If none did, a new branch begins there.
        """
        moment = self.run_tree.find_run(name)
        if moment is None:
            return self
        moment = replace(moment, stimuli_name=self.stimuli_name)
        entries = self.entries()
        for entry in reversed(entries):
            line = entry.future or entry.segments
            if not entry.lineage.is_moment and is_continuation_of(line, moment.segments):
                there = replace(moment, lineage=entry.lineage, future=line)
                return Workspace(there, self._file, others=[each for each in entries if each is not entry])
        lineage = RunLineage(self.run_tree.new_name(), moment.lineage.parent, moment.lineage.position)
        return Workspace(replace(moment, lineage=lineage), self._file, others=entries)

    def force(self, option: int) -> None:
        """Take back the last decision, and make it again with this option forced."""
        self.back()
        self.run_tree.branch_if_diverged(self.run)
        self.active_run.step(option)

    def _entry(self) -> ProjectEntry:
        """Return the current run in the form that a project file saves, or the run that is waiting to start if there is
        none.
        """
        if self.run is None:
            return self._pending
        try:
            return entry_of(self.run.chains)
        except Exception:  # a model that cannot rebuild its state must not stand in the way of a save
            return ProjectEntry(self.run.setup, self.run.chains.segments, self.run.chains.shown)

    def start(self) -> None:
        """Start or resume the run, unless it exists or has already failed to start. A failure goes in `problem`."""
        if not (self.run or self.problem):
            with self._recording_problems():
                run = checked_run_from_entry(self._pending, self._file) if self._file else run_from_entry(self._pending)
                describe_position(run.chains)  # this builds the state, so that any failure to do so happens here
                if self._finish and finishes_quickly(run):
                    run.sweep()
                elif self._opening_steps and not self._pending.segments:
                    run.chains.forward(self._opening_steps)
                self.run = run
                self.run_tree.branch_if_diverged(run)

    def recover(self) -> None:
        """Make sure that the run has a usable state, which is rebuilt from its history if a command has failed.

        If the rebuilding fails too, `problem` is set, and the run's whole history is put aside to be started again.
        """
        if run := self.run:
            with self._recording_problems():
                describe_position(run.chains)
            if self.problem:
                self._pending = ProjectEntry(run.setup, run.chains.segments, run.chains.shown)
                self._finish = False
                self.run = None

    def clear_problem(self) -> None:
        """Forget the error that stopped the run from starting, so that the next call of `start` tries again."""
        self.problem = None

    @contextmanager
    def _recording_problems(self) -> Iterator[None]:
        """Catch any exception and keep it in `problem`, so that later commands do not each try again and fail."""
        try:
            yield
        except InputError as problem:
            self.problem = problem
        except progress.Cancelled:
            self.problem = StartCancelled("Starting the model was cancelled.")
        except BaseException as error:
            self.problem = InternalError(error)

    def restart(self, finish: bool = False, **changes: Any) -> None:
        """Discard the current run, so that `start` begins a new one with these fields of the setup changed.

        With `finish`, a one-pass run will be taken straight to its end. The other runs in the tree are kept.
        """
        self._pending = ProjectEntry(replace(self.setup, **changes))
        self._finish, self._opening_steps = finish, 0
        self.run = self.problem = None
        self.run_tree.future = ()

    def edit(self, data: Table, inputs: Inputs | None = None, is_unfinished: bool = False) -> None:
        """Go on with edited stimuli and, if they are given, edited other input tables, such as test rows.

        A one-pass run is taken straight to its end if it had finished before, or if its stimuli are typed as text.
        `is_unfinished` says that more of the same edit will follow, as during a drag, so speed matters most.
        """
        setup = self.setup
        finish = self.finished or setup.model.stimuli in NOTATIONS
        if data is setup.data and inputs in (None, setup.inputs) and setup.estimated_from is None:
            return
        if self.run and self.run.position.decisions:
            with suppress(InputError):  # the run then restarts, and says why the model cannot take these stimuli
                rows = rows_after_editing_by_hand(data, setup.data)
                edit_stimuli(self.run.chains, data, inputs, rows, keep_estimates=is_unfinished)
                if finish and finishes_quickly(self.run):
                    self.run.sweep()
                return
        if self.run and self.run_tree.future:
            self.run_tree.branch(self.run)
        self.restart(finish, data=data, inputs=setup.inputs if inputs is None else inputs)

    def set(self, changes: Mapping[str, Any]) -> None:
        """Change some of the model's parameters. A one-pass run that had finished is taken to its end again."""
        if self.run or self._pending.segments:  # if a saved run has yet to resume, this raises instead of discarding it
            finished = self.active_run.finished
            self.active_run.set(**changes)
            if finished and finishes_quickly(self.active_run):
                self.active_run.sweep()
        else:
            self.restart(self._finish, params=self.setup.params.changed(changes))

    def set_burn(self, burn: int | None) -> None:
        """Set the burn-in, in sweeps, or None for the first half of the run, without restarting the run."""
        if self.run:
            self.run.chains.setup = replace(self.run.setup, burn=burn)
        else:
            self._pending = replace(self._pending, setup=replace(self.setup, burn=burn))


def finishes_quickly(run: Run) -> bool:
    """Return whether a run is quick enough to be taken to its end without being asked.

    That holds for a one-pass algorithm over the rows, but not for a search, which can take minutes.
    """
    return run.algorithm.one_pass and run.algorithm.length is not None
