"""Choosing a table of people's data, and the columns of it to lay over a panel."""

from dataclasses import replace

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from cogsim.data import reading
from cogsim.data.table import Table
from cogsim.errors import InputError, plural
from cogsim.figures.layers import Layers
from cogsim.figures.observations import Observations, headings_of
from cogsim.figures.plots import plots_of
from cogsim.recent_files import remember_data
from cogsim.session.shelf import unused_name
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_what_to_open
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.widgets import DropDown, FormDialog, column, label, set_text_or_hide

AVERAGED = "One standard error, of the rows that have the same x"
ONE_SERIES = "All rows are one series"


class ObservationsDialog(FormDialog):
    def __init__(self, link: FigureLink, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lay people's data over the panel")
        self._link = link
        self._table: Table | None = None
        self._about = label(role="muted", wrap=True)
        names = {"x": "Horizontal axis", "y": "Vertical axis", "error": "Error bars", "group": "A series for each"}
        self.columns = {key: DropDown(name, 40) for key, name in names.items()}
        self.label = QLineEdit("people")
        self.problem = label(role="problem", wrap=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        form = QFormLayout()
        for box in self.columns.values():
            form.addRow(box.accessibleName(), box)
        form.addRow("In the legend", self.label)
        self.setLayout(column(self._about, form, self.problem, self.buttons, margin=12, spacing=8))
        self.buttons.accepted.connect(self._lay_over)
        self.buttons.rejected.connect(self.reject)

    def choose_file(self) -> None:
        def read(work: Workbench) -> Table:
            table = reading.read(paths[0])
            remember_data(table.origin.paths)
            return table

        if paths := ask_what_to_open(self.parentWidget() or self, "Open a table of people's data", reading.SUFFIXES):
            self._link.worker.submit(read, done=self._open_on, failed=self._link.refused.emit, quiet=True)

    def _open_on(self, table: Table) -> None:
        """Ask which columns to plot. Those whose headings are the axes' labels are suggested, or any only choice."""
        self._table, figure = table, self._link.plot.figure
        headings = {each: each for each in headings_of(table)}
        numeric = {each.name: each.name for each in table.columns if not each.levels}
        x = figure.x.label if figure.x.label in headings else next(iter(numeric if figure.x.is_scale else headings), "")
        others = [each for each in numeric if each != x]
        y = figure.y.label if figure.y.label in numeric else others[0] if len(others) == 1 else ""
        self.columns["x"].offer(headings, x)
        self.columns["y"].offer(numeric if y else {"": "Choose the column of responses"} | numeric, y)
        self.columns["error"].offer({"": AVERAGED} | {each: f"± {each}" for each in numeric}, "")
        self.columns["group"].offer({"": ONE_SERIES} | headings, "")
        self.label.setText(unused_name("people", Layers(self._link.plot.unedited).with_their_marks))
        axes = f"The panel shows {figure.y.label} against {figure.x.label}."
        self._about.setText(" ".join([f"{table.source} has {plural(len(table), 'row')}.", *table.doubts(), axes]))
        self.problem.hide()
        self.show()

    def _lay_over(self) -> None:
        """Add the data to the selected panel. If that cannot be done, the dialog stays open and says why."""
        assert self._table is not None
        x, y, error, group = (box.currentData() or "" for box in self.columns.values())
        observed, index = Observations(self._table, x, y, error, group, self.label.text()), self._link.selected

        def check(work: Workbench) -> None:
            if not y:
                raise InputError("Choose the column that goes on the vertical axis.")
            observed.laid_over(plots_of(work.figures.figure)[index].unedited)

        def add(_: None) -> None:
            self._link.edit_panel(
                "add people's data", lambda panel: replace(panel, observations=(*panel.observations, observed))
            )
            self.accept()

        def refuse(problem: InputError) -> None:
            set_text_or_hide(self.problem, str(problem))

        self._link.worker.submit(check, done=add, failed=refuse, quiet=True)
