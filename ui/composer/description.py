"""The panel beside the composer that shows the chosen model as a plate diagram and as equations."""

from PySide6.QtWidgets import QFrame

from cogsim.engine.setup import Setup
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.card import FigureCard
from cogsim.ui.views.typeset_page import TypesetPage
from cogsim.ui.widgets import column, label

WIDTH = 310  # pixels


class ModelDescription(QFrame):
    """Shows how the model that is being composed generates its data."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.diagram = FigureCard(theme)
        self.equations = TypesetPage(theme, "Equations")
        equations = QFrame()
        equations.setProperty("role", "card")
        equations.setLayout(column(label("How the data are generated", "heading"), self.equations, margin=6))
        layout = column(self.diagram, equations)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFixedWidth(WIDTH)

    def show_setup(self, setup: Setup) -> None:
        parts = setup.model.parts
        assert parts is not None
        self.diagram.show_content(parts.diagram(setup.params, setup.data))
        sections = [
            "\n\n".join([f"**{heading}**", *(f"$${line}$$" for line in lines)])
            for heading, lines in parts.equations(setup.params, setup.data)
        ]
        self.equations.show_text("\n\n".join(sections))
