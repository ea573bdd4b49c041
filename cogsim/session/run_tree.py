"""One model's tree of runs, which keeps a run's old history as a branch when the user goes back and changes course.

Only the window's worker thread touches it.
"""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.engine.history import Position
from cogsim.engine.replay import is_continuation_of
from cogsim.engine.run import Run
from cogsim.engine.storage.project import ProjectEntry, RunLineage, entry_of


class RunTree:
    """The names and parents of one model's runs, and the saved histories of all of them but the current run.

    `lineage` gives the current run's name and parent, and `others` are the rest of the runs.
    """

    def __init__(self, lineage: RunLineage, others: Sequence[ProjectEntry] = ()) -> None:
        self.lineage = lineage
        self.others: tuple[ProjectEntry, ...] = ()
        # The current run as it was before it went back, while it may yet retrace that.
        self._old_history: ProjectEntry | None = None
        self._branch_point = Position()  # the last position at which the current run was still within that history
        for entry in others:
            unique = entry.lineage
            if unique.name in self.names:  # a project may hold several runs that all have the default name
                unique = unique._replace(name=self.new_name())
            self.others += (replace(entry, lineage=unique),)

    @property
    def names(self) -> list[str]:
        return [self.lineage.name, *(entry.lineage.name for entry in self.others)]

    def find_run(self, name: str) -> ProjectEntry | None:
        """Return the saved run that has this name, or None if the name is unknown or is the current run's."""
        return next((entry for entry in self.others if entry.lineage.name == name), None)

    def before_going_back(self, run: Run) -> None:
        """Remember the run's history before it is rewound, so that it can become a branch if the run then goes
        differently.

        If a longer history is remembered already, that one is kept.
        """
        self._old_history = self._old_history or entry_of(run.chains)

    def branch_if_diverged(self, run: Run | None) -> None:
        """Check whether a rewound run has since departed from its old history, and if so keep that history as a branch.

        It is called after every command. If the run has retraced the old history and gone beyond it, nothing is kept.
        """
        old = self._old_history
        if not (run and old):
            return
        present = ProjectEntry(run.setup, run.chains.segments)
        if is_continuation_of(old, present):
            self._branch_point = run.position
            return
        self._old_history = None
        if not is_continuation_of(present, old):
            self.fork(old, self._branch_point)

    def branch(self, run: Run) -> None:
        """Make the current run a new branch from where it stands, and keep its history so far as the parent."""
        old = self._old_history or entry_of(run.chains)
        self._old_history = None
        self.fork(old, run.position)

    def fork(self, old: ProjectEntry, position: Position) -> None:
        """Save `old` under the current run's name, and rename the current run as a branch from it at `position`."""
        self.others += (replace(old, lineage=self.lineage),)
        self.lineage = RunLineage(self.new_name(), self.lineage.name, position)

    def forget_old_history(self) -> None:
        """Drop the history that was remembered when the run went back, so that it will not become a branch."""
        self._old_history = None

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
