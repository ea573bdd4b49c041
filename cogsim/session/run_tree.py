"""One model's tree of runs: the one in hand, and the lines that it has left. Only the worker touches it. No Qt."""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.engine.history import Place
from cogsim.engine.replay import covers
from cogsim.engine.run import Run
from cogsim.engine.storage.project import Entry, Lineage, entry_of


class Family:
    def __init__(self, lineage: Lineage, others: Sequence[Entry] = ()) -> None:
        self.lineage = lineage  # of the run in hand
        self.others: tuple[Entry, ...] = ()
        self._left: Entry | None = None  # the line that the run has gone back along
        self._parting = Place()
        for entry in others:  # a project may hold several that were never named
            named = entry.lineage._replace(name=self.new_name()) if entry.lineage.name in self.names else entry.lineage
            self.others += (replace(entry, lineage=named),)

    @property
    def names(self) -> list[str]:
        return [self.lineage.name, *(entry.lineage.name for entry in self.others)]

    def named(self, name: str) -> Entry | None:
        return next((entry for entry in self.others if entry.lineage.name == name), None)

    def before_going_back(self, run: Run) -> None:
        self._left = self._left or entry_of(run.chains)

    def settle(self, run: Run | None) -> None:
        """Once the run has left the line that it went back along, that line becomes a branch."""
        if run and (left := self._left):
            here = Entry(run.setup, run.chains.segments)
            if covers(left, here):
                self._parting = run.place
            else:
                self._left = None
                if not covers(here, left):
                    self.fork(left, self._parting)

    def branch(self, run: Run) -> None:
        left, self._left = self._left or entry_of(run.chains), None
        self.fork(left, run.place)

    def fork(self, old: Entry, place: Place) -> None:
        self.others += (replace(old, lineage=self.lineage),)
        self.lineage = Lineage(self.new_name(), self.lineage.name, place)

    def forget_line(self) -> None:
        self._left = None

    def remove(self, name: str) -> None:
        """Its branches pass to its parent."""

        def adopted(lineage: Lineage) -> Lineage:
            return lineage._replace(parent=gone.lineage.parent) if gone and lineage.parent == name else lineage

        gone = self.named(name)
        self.others = tuple(replace(e, lineage=adopted(e.lineage)) for e in self.others if e is not gone)
        self.lineage = adopted(self.lineage)

    def new_name(self) -> str:
        numbers = [name.removeprefix("run ") for name in self.names]
        return f"run {1 + max([1, *(int(number) for number in numbers if number.isdecimal())])}"
