"""The panel that explains the run's last decision, such as why an item went to one cluster and not to another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from cogsim.board.drawing import DrawnRun
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Model
from cogsim.engine.reporting.arithmetic import columns_with_bars, equation_of
from cogsim.figures import Figure
from cogsim.figures.highlighting import Highlight
from cogsim.lessons.demonstration import things_to_try
from cogsim.session.snapshot import Snapshot
from cogsim.ui.panels.decision_bars import DecisionBars
from cogsim.ui.panels.decision_table import DecisionTable
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.widgets import STRETCH, ElidedLabel, column, label, row, set_text_or_hide, small_button

STATE_HEIGHT = 84  # pixels, of each of the two states that a decision compares


class ComparedStates(QWidget):
    """Two small plots side by side, such as of the present state and a proposed one."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.titles = [label(role="heading"), label(role="heading")]
        self.canvases: list[Canvas] = []  # they are slow to make, so that waits until they are needed
        self._row = row(spacing=2)
        self.setLayout(self._row)
        self.hide()

    def show_states(self, figures: Sequence[Figure]) -> None:
        if figures and not self.canvases:
            for title in self.titles:
                title.setAlignment(Qt.AlignmentFlag.AlignCenter)
                self.canvases.append(Canvas(self._theme))
                self._row.addLayout(column(title, self.canvases[-1], spacing=0), 1)
        for figure, title, canvas in zip(figures, self.titles, self.canvases, strict=False):
            title.setText(figure.title)
            canvas.setFixedHeight(round(STATE_HEIGHT * self._theme.zoom))
            if figure is not canvas.figure:
                canvas.show_figure(figure)
        self.setVisible(bool(figures))


class DecisionPanel(QFrame):
    """Shows what the last decision was about, its equation, its numbers as bars or as a table, and its outcome.

    A click on an option of the main run's decision emits `option_chosen`, to force that option.
    """

    option_chosen = Signal(int)
    link_chosen = Signal(str, object)  # the link to a thing to try, and the model whose notes it is in
    highlight_changed = Signal(Highlight)  # what the option that the user is pointing at stands for

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._forcing = True  # False while the decision is not the main run's
        self._decision: Decision | None = None
        self._items_of_options: Sequence[np.ndarray] = ()
        self._pointed: int | None = None
        self.subject = label(role="subject", wrap=True)
        self.rule = label(role="muted", wrap=True)
        self.numbers = label(wrap=True)
        self.bars = DecisionBars(theme)
        self.table = DecisionTable(theme)
        self.states = ComparedStates(theme)
        self.outcome = label(wrap=True)
        self._legend = label(role="muted", wrap=True)
        self._model: Model | None = None
        self.offers_things_to_try = True  # False during a lesson, which has its own
        self.things_to_try = label(wrap=True)  # they fill the panel until the user takes a step
        self.things_to_try.setTextFormat(Qt.TextFormat.MarkdownText)
        self.things_to_try.linkActivated.connect(lambda link: self.link_chosen.emit(link, self._model))
        self._hint = ElidedLabel("muted")
        self.as_table = small_button("Table", "Show all the numbers in a table, in place of the bars", self._refresh)
        self.as_table.setCheckable(True)
        self._lay_out()
        theme.changed.connect(self._write_things_to_try)
        self.bars.clicked.connect(self._force)
        self.table.cellClicked.connect(self._force)
        for options in (self.bars, self.table):
            options.pointed_at.connect(self._point_at)
        self._show_text("", "")

    def _write_things_to_try(self) -> None:
        self.things_to_try.clear()  # its links keep the colours that they were written in
        if self._model:
            paragraphs = f"\n{things_to_try(self._model)}".split("\n- ")  # a list's indent would waste the width
            self.things_to_try.setText("\n\n".join(["**Things to try**", *paragraphs]) if any(paragraphs) else "")

    def _lay_out(self) -> None:
        page = QWidget()
        parts = (
            self.states,
            self.rule,
            self.numbers,
            self.bars,
            self.table,
            self.outcome,
            self._legend,
            self.things_to_try,
        )
        page.setLayout(column(*parts, STRETCH, spacing=2))
        scrolling = QScrollArea()
        scrolling.setWidget(page)
        scrolling.setWidgetResizable(True)
        scrolling.setFrameShape(QFrame.Shape.NoFrame)
        scrolling.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scrolling.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for widget in (page, scrolling.viewport()):
            widget.setAutoFillBackground(False)
        heading = row(self.subject, self.as_table)
        heading.setStretch(0, 1)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignRight)
        layout = column(heading, scrolling, self._hint, margin=1, spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_snapshot(self, snapshot: Snapshot, selected: DrawnRun | None = None, main_label: str = "") -> None:
        """Show the main run's last decision or, if the user has clicked another run on the board, that run's.

        `main_label` is what to call the main run, if the board shows others too.
        """
        run = snapshot.run
        if snapshot.setup.model is not self._model:
            self._model = snapshot.setup.model
            self._write_things_to_try()
        is_idle = run is None or run.is_as_opened or (run.decision is None and snapshot.playing)
        self.things_to_try.setVisible(is_idle and self.offers_things_to_try)
        self._forcing = selected is None
        self._items_of_options = run.items_of_options if run and self._forcing else ()
        self.states.show_states(snapshot.states_compared if self._forcing else ())
        if selected and selected.decision:
            name = selected.label.partition(":")[0]
            self._show_decision(replace(selected.decision, subject=f"{name}: {selected.decision.subject}"))
        elif run is None:
            self._show_text("No decision yet", "Decisions appear here once the model has stimuli to work on.")
        elif run.decision and not selected:
            subject = ": ".join(filter(None, (main_label, run.decision.subject)))
            self._show_decision(replace(run.decision, subject=subject))
        elif snapshot.playing:
            self._show_text("Playing", "Pause, or lower the speed, to follow single decisions.")
        else:
            subject = "No decision yet" if run.at_start else "No decision since the change"
            self._show_text(subject, "Press Step (→) to make one, and to see its arithmetic.")

    def point_at_item(self, item: int | None) -> None:
        """Light up the options that stand for this row of the data, as the user is pointing at it in a plot."""
        options = [option for option, items in enumerate(self._items_of_options) if item in items]
        self.bars.light_up(options)
        self._show_equation(options[0] if len(options) == 1 else None)

    def _show_text(self, subject: str, outcome: str) -> None:
        if self._decision is None and subject == self.subject.text() and outcome == self.outcome.text() != "":
            return  # as at every frame while the run plays
        self._decision = None
        self.subject.setText(subject)
        self.outcome.setText(outcome)
        self._refresh()

    def _show_decision(self, decision: Decision) -> None:
        self._decision = decision
        self.subject.setText(decision.subject)
        self.outcome.setText(decision.outcome)
        self._refresh()

    def _refresh(self) -> None:
        """Show the decision's numbers as bars or as a table, with the words that go with them."""
        decision = self._decision
        has_options = bool(decision and decision.options)
        has_bars = bool(decision and has_options and columns_with_bars(decision))
        shows_bars = has_bars and not self.as_table.isChecked()
        self.as_table.setVisible(has_bars)
        self.bars.setVisible(shows_bars)
        self.table.setVisible(has_options and not shows_bars)
        set_text_or_hide(self._legend, decision.legend if decision else "")
        is_forcible = bool(decision and self._forcing and len(decision.forceable_options) > 1)
        self._hint.setText("Click an option to force it")
        self._hint.setVisible(is_forcible)
        if decision and has_options:
            (self.bars if shows_bars else self.table).show_decision(decision)
        for widget in (self.bars, self.table.viewport()):
            widget.setCursor(Qt.CursorShape.PointingHandCursor if is_forcible else Qt.CursorShape.ArrowCursor)
        self._point_at(self._pointed)

    def _point_at(self, option: int | None) -> None:
        """Write the equation for the option that the user is pointing at, and have its items highlighted."""
        decision = self._decision
        if decision is None or (option is not None and option >= len(decision.options)):
            option = None
        highlight = Highlight()
        if decision and option is not None and option < len(self._items_of_options):
            highlight = Highlight(self._items_of_options[option], decision.groups[option])
        if option is not None or self._pointed is not None:
            self.highlight_changed.emit(highlight)
        self._pointed = option
        self.bars.light_up(() if option is None else (option,))
        self._show_equation(option)

    def _show_equation(self, option: int | None) -> None:
        rule, _, numbers = equation_of(self._decision, option).partition("\n") if self._decision else ("", "", "")
        set_text_or_hide(self.rule, rule)
        set_text_or_hide(self.numbers, numbers)

    def _force(self, option: int) -> None:
        if self._forcing:
            self.option_chosen.emit(option)
