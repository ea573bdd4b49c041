"""The form for one panel of a figure: its view, its words, its axes and its place."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cogsim.engine.run_moment import RunMoment
from cogsim.engine.storage.project import ProjectEntry
from cogsim.errors import InputError
from cogsim.figures.composition import MAX_SPAN
from cogsim.figures.style import can_be_logarithmic
from cogsim.figures.view_options import checked_limits
from cogsim.session import figure_edits
from cogsim.ui.figures.forms import FigureForm, check_box, number_box, show_value
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.figures.words import TextField, WordsField
from cogsim.ui.widgets import STRETCH, DropDown, label, row, small_button, tooltip

MAX_CHOICES = 3
WORDS = {"title": "Title", "caption": "Subtitle", "xlabel": "Label", "ylabel": "Label", "keylabel": "Colour bar"}
NO_TICKS = "none"


class PanelForm(FigureForm):
    run_chosen = Signal(ProjectEntry)

    def __init__(self, link: FigureLink) -> None:
        super().__init__(link)
        self.view, self.arrangement = DropDown("View"), DropDown("Arrangement")
        self.choices = [DropDown("Option of the view") for _ in range(MAX_CHOICES)]
        self.words = {role: WordsField(name, partial(self._rewrite, role)) for role, name in WORDS.items()}
        self.limits = {side: TextField(f"Limits of {side}") for side in "xy"}
        self.ticks = {side: TextField(f"Ticks of {side}", "automatic") for side in "xy"}
        self.log = {side: check_box("Log", "Use a logarithmic scale", partial(self._set_log, side)) for side in "xy"}
        self.spans = [number_box(name, (1, MAX_SPAN), "", 1, self._set_span) for name in ("Columns", "Rows")]
        self.earlier = small_button(
            "‹ Earlier", "Move the panel. You can also drag it on the page", lambda: self._move(-1)
        )
        self.later = small_button("Later ›", "Move the panel. You can also drag it on the page", lambda: self._move(1))
        self.remove = small_button("Remove", "Take this panel out of the figure", self._remove)
        self.open_run = small_button("Open its run", "Show this panel's run in the main window", self._open_run)
        self._lay_out()
        self.view.activated.connect(self._change_view)
        self.arrangement.activated.connect(self._rearrange)
        for box in self.choices:
            box.activated.connect(lambda _, box=box: self._choose(box))
        for side in "xy":
            self.limits[side].entered.connect(partial(self._set_limits, side))
            self.limits[side].setToolTip(tooltip("Two numbers, such as 0 10. Leave it empty for the view's own."))
            self.ticks[side].entered.connect(partial(self._set_ticks, side))
            self.ticks[side].setToolTip(tooltip(f"Numbers, such as 0 0.5 1, or the word {NO_TICKS}."))

    def _lay_out(self) -> None:
        form = self.form
        form.addRow("View", self.view)
        form.addRow("Runs", self.arrangement)
        for box in self.choices:
            form.addRow(label(), box)
        for role in ("title", "caption", "keylabel"):
            form.addRow(WORDS[role], self.words[role])
        for side, heading in (("x", "HORIZONTAL AXIS"), ("y", "VERTICAL AXIS")):
            form.addRow(label(heading, "heading"))
            form.addRow("Label", self.words[f"{side}label"])
            form.addRow("Limits", row(self.limits[side], self.log[side]))
            form.addRow("Ticks", self.ticks[side])
        form.addRow(label("PLACE", "heading"))
        form.addRow("Spans", row(self.spans[0], label("across"), self.spans[1], label("down"), STRETCH))
        form.addRow(row(self.earlier, self.later, self.remove, self.open_run, STRETCH))

    def show_figure(self) -> None:
        link, form = self.link, self.form
        assert link.shown is not None
        panel, plot, count = link.panel, link.plot, len(link.shown.composition.panels)
        views = {
            name: title
            for name, title in panel.own.source.views.items()
            if all(name in each.source.views for each in panel.shown)
        }
        self.view.offer(views | {panel.own.view: panel.own.source.views[panel.own.view]}, panel.own.view)
        arrangements = plot.arrangements if any(each.label for each in panel.shown) else ()
        self.arrangement.offer({each: each.capitalize() for each in arrangements}, panel.arrangement)
        form.setRowVisible(self.arrangement, len(arrangements) > 1)
        offered = list(plot.unedited.choices.items())
        for index, box in enumerate(self.choices):
            form.setRowVisible(box, index < len(offered))
            for title, choices in offered[index : index + 1]:
                form.labelForField(box).setText(title)  # type: ignore[attr-defined]
                box.setAccessibleName(title)
                box.offer({each: each for each in choices}, panel.options.chosen(title, choices))
        for role, field in self.words.items():
            field.edit.show_text(plot.words[role])
        form.setRowVisible(self.words["keylabel"], plot.figure.colour_key is not None)
        for side in "xy":
            self._show_axis(side)
        for span, cells in zip(self.spans, panel.span, strict=True):
            show_value(span, cells, link.is_up_to_date)
        enabled: dict[QWidget, bool] = {self.earlier: link.selected > 0, self.later: link.selected + 1 < count}
        for widget, is_enabled in (
            enabled | {self.remove: count > 1, self.open_run: isinstance(panel.own.source, RunMoment)}
        ).items():
            widget.setEnabled(is_enabled)

    def _show_axis(self, side: str) -> None:
        panel, plot = self.link.panel, self.link.plot
        axis, limits, ticks = (
            getattr(plot.figure, side),
            getattr(panel.options, f"{side}_limits"),
            getattr(panel.style, f"{side}ticks"),
        )
        self.limits[side].setPlaceholderText("  ".join(f"{each:.3g}" for each in sorted(axis.limits)))
        if limits and axis.is_log and limits[0] <= 0:  # which a log scale cannot reach
            limits = float(f"{min(axis.limits):.3g}"), limits[1]
        self.limits[side].show_text(as_typed(limits or ()))
        self.ticks[side].show_text(NO_TICKS if ticks == () else as_typed(ticks or ()))
        self.ticks[side].setEnabled(axis.is_drawn)
        self.log[side].setChecked(axis.is_log)
        self.log[side].setEnabled(can_be_logarithmic(getattr(plot.unedited, side), plot.figure))

    def _change_view(self) -> None:
        index, view = self.link.selected, self.view.currentData()
        if view != self.link.panel.own.view:
            self.link.edit("change the view", lambda figure: figure_edits.with_view(figure, index, view))

    def _rearrange(self) -> None:
        index, arrangement = self.link.selected, self.arrangement.currentData()
        if arrangement != self.link.panel.arrangement:
            self.link.edit("arrange the runs", lambda figure: figure_edits.with_arrangement(figure, index, arrangement))

    def _choose(self, box: DropDown) -> None:
        title, choice = box.accessibleName(), box.currentData()
        self.link.edit_panel(
            "change the view", lambda panel: replace(panel, options=panel.options.with_choice(title, choice))
        )

    def _rewrite(self, role: str, text: str) -> None:
        index = self.link.selected
        self.link.edit("rewrite words", lambda figure: figure_edits.with_words(figure, index, role, text))

    def _set_limits(self, side: str, text: str) -> None:
        def use(numbers: list[float]) -> None:
            if numbers and not (len(numbers) == 2 and numbers[0] < numbers[1]):
                raise InputError("Limits are two numbers with the lower first, such as 0 10.")
            index, limits = self.link.selected, checked_limits("Limits", numbers or None)
            self.link.edit("set the limits", lambda figure: figure_edits.with_limits(figure, index, side, limits))

        self.with_numbers(text, use)

    def _set_ticks(self, side: str, text: str) -> None:
        if text.strip().lower() == NO_TICKS:
            self._style_axis("set the ticks", side, "ticks", ())
        else:
            self.with_numbers(text, lambda numbers: self._style_axis("set the ticks", side, "ticks", numbers or None))

    def _set_log(self, side: str, is_log: bool) -> None:
        self._style_axis("change the scale", side, "scale", "log" if is_log else "linear")

    def _style_axis(self, description: str, side: str, what: str, value: object) -> None:
        index = self.link.selected
        self.link.edit(
            description, lambda figure: figure_edits.with_axis_style(figure, index, side, **{side + what: value})
        )

    def _set_span(self, _: float) -> None:
        across, down = (int(box.value()) for box in self.spans)
        self.link.edit_panel("resize a panel", lambda panel: replace(panel, span=(across, down)))

    def _move(self, by: int) -> None:
        index = self.link.selected
        self.link.edit("move a panel", lambda figure: figure.with_panel_moved(index, index + by), selects=index + by)

    def _remove(self) -> None:
        index = self.link.selected
        self.link.edit("remove a panel", lambda figure: figure.with_panel(index))

    def _open_run(self) -> None:
        if isinstance(source := self.link.panel.own.source, RunMoment):
            self.run_chosen.emit(source.entry)


def as_typed(numbers: tuple[float, ...]) -> str:
    return "  ".join(f"{number:.10g}" for number in numbers)
