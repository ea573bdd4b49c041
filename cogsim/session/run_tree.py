"""One model's tree of runs, which keeps a run's old history as a branch when the user goes back and changes course.

Only the window's worker thread touches it.
"""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.engine.history import Place
from cogsim.engine.replay import covers
from cogsim.engine.run import Run
from cogsim.engine.storage.project import Entry, Lineage, entry_of


class Family:
    """The names and parents of one model's runs, and the saved histories of all of them but the current run.

    `lineage` gives the current run's name and parent, and `others` are the rest of the runs.
    """

    def __init__(self, lineage: Lineage, others: Sequence[Entry] = ()) -> None:
        self.lineage = lineage
        self.others: tuple[Entry, ...] = ()
        self._left: Entry | None = None  # the current run as it was before it went back, while it may yet retrace that
        self._parting = Place()  # the last position at which the current run was still within that history
        for entry in others:
            unique = entry.lineage
            if unique.name in self.names:  # a project may hold several runs that all have the default name
                unique = unique._replace(name=self.new_name())
            self.others += (replace(entry, lineage=unique),)

    @property
    def names(self) -> list[str]:
        return [self.lineage.name, *(entry.lineage.name for entry in self.others)]

    def named(self, name: str) -> Entry | None:
        """Return the saved run that has this name, or None if the name is unknown or is the current run's."""
        return next((entry for entry in self.others if entry.lineage.name == name), None)

    def before_going_back(self, run: Run) -> None:
        """Remember the run's history before it goes back, unless a longer history is remembered already."""
        self._left = self._left or entry_of(run.chains)

    def settle(self, run: Run | None) -> None:
        """Check whether a run that went back has since departed from its old history, and if so keep that as a branch.

        It is called after every command. If the run has retraced the old history and gone beyond it, nothing is kept.
        """
        old = self._left
        if not (run and old):
            return
        present = Entry(run.setup, run.chains.segments)
        if covers(old, present):
            self._parting = run.place
            return
        self._left = None
        if not covers(present, old):
            self.fork(old, self._parting)

    def branch(self, run: Run) -> None:
        """Make the current run a new branch from where it stands, and keep its history so far as the parent."""
        old = self._left or entry_of(run.chains)
        self._left = None
        self.fork(old, run.place)

    def fork(self, old: Entry, position: Place) -> None:
        """Save `old` under the current run's name, and rename the current run as a branch from it at `position`."""
        self.others += (replace(old, lineage=self.lineage),)
        self.lineage = Lineage(self.new_name(), self.lineage.name, position)

    def forget_line(self) -> None:
        """Drop the history that was remembered when the run went back, so that it will not become a branch."""
        self._left = None

    def remove(self, name: str) -> None:
        """Delete the saved run that has this name. Any run that branched from it becomes a branch of its parent."""
        removed = self.named(name)
        if removed is None:
            return

        def reparented(lineage: Lineage) -> Lineage:
            return lineage._replace(parent=removed.lineage.parent) if lineage.parent == name else lineage

        kept = [entry for entry in self.others if entry is not removed]
        self.others = tuple(replace(entry, lineage=reparented(entry.lineage)) for entry in kept)
        self.lineage = reparented(self.lineage)

    def new_name(self) -> str:
        """Return a name such as 'run 3', numbered one higher than any run in the tree, and at least 2."""
        numbers = [name.removeprefix("run ") for name in self.names]
        return f"run {1 + max([1, *(int(number) for number in numbers if number.isdecimal())])}"
