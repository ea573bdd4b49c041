"""One model's tree of runs, which keeps a run's old history as a branch when the user goes back and changes course.

Only the window's worker thread touches it.
"""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.engine.history import Position, Segment
from cogsim.engine.replay import is_continuation_of
from cogsim.engine.run import Run
from cogsim.engine.storage.project import ProjectEntry, RunLineage, entry_of
from cogsim.errors import InputError


class RunTree:
    """The names and parents of one model's runs, and the saved histories of all of them but the current run.

    `lineage` gives the current run's name and parent, and `others` are the rest of the runs, with any moments that the
    user has named. `future` is the current run's whole history from before it was taken back. The run follows it on
    going forward again, until the user changes something.
    """

    def __init__(
        self, lineage: RunLineage, others: Sequence[ProjectEntry] = (), future: Sequence[Segment] = ()
    ) -> None:
        self.lineage = lineage
        self.others: tuple[ProjectEntry, ...] = ()
        self.future = future
        self._branch_point = Position()  # the last position at which the current run was still following its future
        for entry in others:
            unique = entry.lineage
            if unique.name in self.names:  # a project may hold several runs that all have the default name
                unique = unique._replace(name=self.new_name())
            self.others += (replace(entry, lineage=unique),)

    @property
    def names(self) -> list[str]:
        return [self.lineage.name, *(entry.lineage.name for entry in self.others)]

    @property
    def branches(self) -> list[ProjectEntry]:
        return [entry for entry in self.others if not entry.lineage.is_moment]

    @property
    def moments(self) -> list[ProjectEntry]:
        return [entry for entry in self.others if entry.lineage.is_moment]

    def find_run(self, name: str) -> ProjectEntry | None:
        """Return the saved run that has this name, or None if the name is unknown or is the current run's."""
        return next((entry for entry in self.others if entry.lineage.name == name), None)

    def before_going_back(self, run: Run) -> None:
        """Keep the run's history as its future before it is rewound, unless it already has a longer one."""
        if not self.future:
            self.future = entry_of(run.chains).segments

    def branch_if_diverged(self, run: Run | None) -> None:
        """Check whether a rewound run has since departed from its future, and if so keep that future as a branch.

        It is called after every command. If the run has caught up with its future, nothing needs to be kept.
        """
        if not (run and self.future):
            return
        present = run.chains.segments
        if is_continuation_of(present, self.future):
            self.future = ()
        elif is_continuation_of(self.future, present):
            self._branch_point = run.position
        else:
            self.fork(self._whole_history(run), self._branch_point)

    def branch(self, run: Run) -> None:
        """Make the current run a new branch from where it stands, and keep its history so far as the parent."""
        self.fork(self._whole_history(run), run.position)

    def _whole_history(self, run: Run) -> ProjectEntry:
        """Return the current run as it was before it was taken back, if it has been."""
        if self.future:
            return ProjectEntry(self.future[-1].setup, self.future, run.chains.shown)
        return entry_of(run.chains)

    def fork(self, old: ProjectEntry, position: Position) -> None:
        """Save `old` under the current run's name, and rename the current run as a branch from it at `position`."""
        self.others += (replace(old, lineage=self.lineage),)
        self.lineage = RunLineage(self.new_name(), self.lineage.name, position)
        self.future = ()

    def name_moment(self, run: Run, name: str) -> None:
        """Keep the run as it now stands under a name, so that the user can return to it whatever happens next."""
        if name in self.names:
            raise InputError(f"There is already a moment or a run called '{name}'. Choose another name.")
        lineage = RunLineage(name, self.lineage.name, run.position, is_moment=True)
        self.others += (replace(entry_of(run.chains), lineage=lineage),)

    def moments_along(self, run: Run) -> list[RunLineage]:
        """Return the named moments that the run has passed through, or would pass through on going forward again."""
        line = self.future or run.chains.segments
        return [moment.lineage for moment in self.moments if is_continuation_of(line, moment.segments)]

    def remove(self, name: str) -> None:
        """Delete the saved run that has this name. Any run that branched from it becomes a branch of its parent."""
        removed = self.find_run(name)
        if removed is None:
            return

        def reparented(lineage: RunLineage) -> RunLineage:
            return lineage._replace(parent=removed.lineage.parent) if lineage.parent == name else lineage

        kept = [entry for entry in self.others if entry is not removed]
        self.others = tuple(replace(entry, lineage=reparented(entry.lineage)) for entry in kept)
        self.lineage = reparented(self.lineage)

    def new_name(self) -> str:
        """Return a name such as 'run 3', numbered one higher than any run in the tree, and at least 2."""
        numbers = [name.removeprefix("run ") for name in self.names]
        return f"run {1 + max([1, *(int(number) for number in numbers if number.isdecimal())])}"
