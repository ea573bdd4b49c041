"""What a study gives: tidy tables, figures, the cells that failed, and a way into each cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cogsim import progress
from cogsim.data.io.writing import write_csv
from cogsim.engine.export import made_folder
from cogsim.engine.recipe import Packer
from cogsim.engine.results import plain
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup, whole
from cogsim.figures import Figure
from cogsim.figures.figure import Plate, composed
from cogsim.files import AnyPath, replacing
from cogsim.studies.tidy import Tidy, rows_of, tidy

UNPRINTED = ("learners",)  # too long


@dataclass(frozen=True, eq=False)
class Results:
    """Public: `tables`, `figures`, `failures`, `notes`, `methods`, `run` and `save`."""

    tables: Mapping[str, Tidy]
    figures: Mapping[str, Figure]
    failures: Sequence[Mapping[str, Any]]
    setup_of: Callable[[int, int], Setup]  # of a cell and a learner, both from 1
    cells: int
    sweeps: int
    notes: Sequence[str] = field(default_factory=list)
    title: str = ""
    methods: str = ""  # a paragraph for a paper
    recipe_of: Callable[[Sequence[str], int], Packer | None] = lambda names, columns: None

    @property
    def with_failures(self) -> dict[str, Tidy]:
        """The tables, and one more if any cell failed."""
        return {**self.tables, **({"failures": tidy(self.failures)} if self.failures else {})}

    def run(self, cell: int, learner: int = 1) -> Run:
        """The run behind a row of a table, by the number in its column 'cell'."""
        run = Run(self.setup_of(whole("cell", cell, 1, self.cells), whole("learner", learner, 1)))
        run.sweep(self.sweeps)
        return run

    def save(self, folder: AnyPath, format: str = "pdf", *, data: bool = True) -> None:
        """A CSV file for each table, the methods, and each figure. `data` is whether their recipes hold the data."""
        made = made_folder(folder)
        for name, table in self.with_failures.items():
            write_csv(made / f"{name}.csv", [list(table), *zip(*plain(table).values(), strict=True)])
        with replacing(made / "methods.txt") as file:
            file.write_text(f"{self.methods}\n", "utf-8")
        for done, (name, figure) in enumerate(self.figures.items()):
            progress.report("Saving the figures", done, len(self.figures))
            figure.save(made / f"{name}.{format}", data=data)

    def exported(self, names: Sequence[str], columns: int = 0) -> Figure | Plate:
        """Several figures as one."""
        return replace(composed([self.figures[name] for name in names], columns), recipe=self.recipe_of(names, columns))

    def report(self) -> dict[str, Any]:
        """What `--json` prints."""
        tables = {name: rows_of(table) for name, table in self.tables.items() if name not in UNPRINTED}
        return plain({"title": self.title, "tables": tables, "failures": self.failures, "notes": self.notes})

    def __repr__(self) -> str:
        return f"<{self.title}: tables {', '.join(self.tables)}; figures {', '.join(self.figures)}>"
