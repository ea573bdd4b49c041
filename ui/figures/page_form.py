"""The form for a figure as a whole: its size, its font, its grid and what its panels share."""

from dataclasses import replace
from functools import partial
from typing import Any

from cogsim.figures.page import DPI_LIMITS, FONT_SIZE_LIMITS, PRESETS, SIZE_LIMITS_MM
from cogsim.session.figures import on_preset_page
from cogsim.session.workbench import Workbench
from cogsim.ui.figures.forms import FigureForm, check_box, number_box, show_value
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.figures.words import WordsField
from cogsim.ui.widgets import STRETCH, DropDown, label, row

OTHER_SIZE = "Another size"
LETTERS = {"A": "A, B, C", "a": "a, b, c", "": "None"}
MAX_COLUMNS = 8
# The text and the help of each check box, by the name of the figure's setting.
SWITCHES = {
    "share_x": (
        "Horizontal axes",
        "Axes with the same label get the same limits, and are labelled once in each column",
    ),
    "share_y": ("Vertical axes", "Axes with the same label get the same limits, and are labelled once in each row"),
    "share_legend": ("Legend and colour bar", "What several panels have in their legends is given once, at the foot"),
    "subtitles": ("Subtitles", "The line under each title. The caption says the same, so a journal needs none"),
}


class PageForm(FigureForm):
    def __init__(self, link: FigureLink) -> None:
        super().__init__(link)
        self.preset, self.font_family, self.letters = DropDown("Size"), DropDown("Font"), DropDown("Letters")
        self._families: list[str] = []
        self.numbers = {
            name: number_box(words.capitalize(), limits, unit, step, partial(self._set_number, name, words))
            for name, words, limits, unit, step in (
                ("width", "width", SIZE_LIMITS_MM, " mm", 1),
                ("height", "height", SIZE_LIMITS_MM, " mm", 1),
                ("font_size", "font size", FONT_SIZE_LIMITS, " pt", 0.5),
                ("dpi", "resolution", DPI_LIMITS, " dpi", 50),
            )
        }
        self.columns = number_box("Columns", (1, MAX_COLUMNS), "", 1, lambda count: self._set("columns", int(count)))
        self.title = WordsField("Title of the figure", partial(self._set, "title"))
        self.switches = {name: check_box(*texts, partial(self._set, name)) for name, texts in SWITCHES.items()}
        self.titled = check_box(
            "Titles", "Each panel's title and subtitle", lambda on: link.edit_page("show or hide the titles", title=on)
        )
        self.grey = check_box(
            "Grey", "Use no colour", lambda on: link.edit_page("change between colour and grey", grey=on)
        )
        self._lay_out()
        self.preset.activated.connect(self._apply_preset)
        self.letters.activated.connect(lambda: self._set("letters", self.letters.currentData()))
        self.font_family.activated.connect(
            lambda: link.edit_page("change the font", font=self.font_family.currentData())
        )
        link.worker.submit(installed_font_families, done=self._offer_fonts, quiet=True)

    def _lay_out(self) -> None:
        form, numbers, switches = self.form, self.numbers, self.switches
        form.addRow("Size", self.preset)
        form.addRow("", row(numbers["width"], label("×"), numbers["height"], STRETCH))
        form.addRow("Font", self.font_family)
        form.addRow("Font size", row(numbers["font_size"], STRETCH))
        form.addRow("Resolution", row(numbers["dpi"], STRETCH))
        form.addRow("Show", row(self.titled, switches["subtitles"], self.grey, STRETCH))
        form.addRow("Title", self.title)
        form.addRow(label("PANELS", "heading"))
        form.addRow("Columns", row(self.columns, STRETCH))
        form.addRow("Letters", self.letters)
        form.addRow("They share", switches["share_x"])
        form.addRow("", switches["share_y"])
        form.addRow("", switches["share_legend"])

    def _offer_fonts(self, families: list[str]) -> None:
        self._families = families
        if self.link.shown:
            self.show_figure()

    def show_figure(self) -> None:
        assert self.link.shown is not None
        figure, page = self.link.shown.composition, self.link.shown.page
        preset = next((name for name, each in PRESETS.items() if each.width == page.width), OTHER_SIZE)
        sizes = {name: f"{name} ({each.width} mm)" for name, each in PRESETS.items()}
        self.preset.offer(sizes | ({OTHER_SIZE: OTHER_SIZE} if preset == OTHER_SIZE else {}), preset)
        self.font_family.offer({each: each for each in (*self._families, page.font)}, page.font)
        self.letters.offer(LETTERS, figure.letters)
        for name, box in self.numbers.items():
            show_value(box, getattr(page, name), self.link.is_up_to_date)
        show_value(self.columns, figure.column_count, self.link.is_up_to_date)
        self.title.edit.show_text(figure.title)
        for name, switch in self.switches.items():
            switch.setChecked(getattr(figure, name))
            switch.setEnabled(page.title if name == "subtitles" else len(figure.panels) > 1)
        for widget in (self.columns, self.letters):
            widget.setEnabled(len(figure.panels) > 1)
        self.titled.setChecked(page.title)
        self.grey.setChecked(page.grey)

    def _set(self, name: str, value: Any) -> None:
        description = "change what the panels share" if name.startswith("share") else f"change the {name}"
        self.link.edit(description, lambda figure: replace(figure, **{name: value}), continues=name == "columns")

    def _set_number(self, name: str, words: str, value: float) -> None:
        self.link.edit_page(f"change the {words}", **{name: int(value) if name == "dpi" else value})

    def _apply_preset(self) -> None:
        if (name := self.preset.currentData()) in PRESETS:
            self.link.edit("change the size", lambda figure: on_preset_page(figure, name))


def installed_font_families(work: Workbench) -> list[str]:
    from cogsim.figures.export import fonts, rendering  # matplotlib is slow to import

    with rendering.export_style():
        return fonts.installed_families()
