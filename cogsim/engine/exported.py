"""Figures as Python programs get them, which can be restyled, combined and saved. docs/reference.md describes them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cogsim.data.reading import as_table
from cogsim.engine.setup import checked_integer
from cogsim.engine.storage.recipe import recipe_of_figure
from cogsim.errors import InputError, unknown_name_error
from cogsim.figures.caption import drafted_caption
from cogsim.figures.composition import Composition, FigurePanel
from cogsim.figures.export.animation import GIF_DPI, MAX_FRAMES, USUAL_FRAMES, animate
from cogsim.figures.figure import Figure
from cogsim.figures.layers import Layers
from cogsim.figures.observations import Observations
from cogsim.figures.page import FORMATS, PageSettings
from cogsim.figures.plots import LEGEND, Plot, page_of, plots_of
from cogsim.figures.source_data import number_files
from cogsim.figures.style import PanelStyle
from cogsim.figures.view_options import checked_limits
from cogsim.files import AnyPath, replacing
from cogsim.output_folder import OutputFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure as MatplotlibFigure

NOTEBOOK_DPI = 130
PANEL_KEYWORDS = ("xlim", "ylim", "hide", "choices", "span", "row_in_view", *PanelStyle.model_fields)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ExportedFigure:
    """A figure of one panel or several. It keeps the moment at which it was taken, and its methods never change it."""

    composition: Composition

    @property
    def panels(self) -> list["ExportedFigure"]:
        """Each panel, as a figure by itself."""
        return [exported(Composition((panel,))) for panel in self.composition.panels]

    @property
    def layers(self) -> list[str]:
        """The names of the layers that can be hidden or restyled."""
        return layers_in(plots_of(self.composition))

    def styled(self, **changes: Any) -> "ExportedFigure":
        """Return the figure with other words, limits, ticks, scales, colours, layers or annotations.

        In a figure of several panels, `title` is the whole figure's, and anything else applies to every panel.
        """
        composition = self.composition
        if unknown := [name for name in changes if name not in PANEL_KEYWORDS]:
            raise unknown_name_error("keyword of styled", unknown[0], PANEL_KEYWORDS)
        if len(composition.panels) > 1 and "title" in changes:
            composition = replace(composition, title=changes.pop("title") or "")
        composition = composition.with_panels([styled_panel(panel, changes) for panel in composition.panels])
        check_names(composition, changes)
        return exported(composition)

    def with_observations(
        self, data: Any, x: str, y: str, *, error: str = "", group: str = "", label: str = "people"
    ) -> "ExportedFigure":
        """Return the figure with people's data laid over each panel. `data` is a table, in any form that `start` takes.

        The other arguments name its columns. With no `error`, rows with the same x and group are averaged.
        """
        observed = Observations(as_table(data), x, y, error or "", group or "", str(label))
        panels = [replace(panel, observations=(*panel.observations, observed)) for panel in self.composition.panels]
        return exported(self.composition.with_panels(panels))

    def save(self, path: AnyPath, *, data: bool | None = None, **page: Any) -> None:
        """Write a PDF, SVG or PNG file, as the path's suffix says.

        The keywords are `width` and `height` in millimetres, `dpi`, `title`, `grey`, `font` and `font_size`.

        The file embeds what is needed to make the figure again. By default that includes any built-in example data and
        stimuli drawn by hand, but identifies the user's own data only by a hash. `data=True` includes those too, and
        `data=False` leaves out all data.
        """
        from cogsim.figures.export.rendering import font_warning  # matplotlib is slow to import

        composition = self._on_page(page | {"data": None if data is None else bool(data)})
        if warning := save_figure(composition, path):
            warnings.warn(warning, stacklevel=2)
        if not str(path).lower().endswith(".svg") and (warning := font_warning(composition)):
            warnings.warn(warning, stacklevel=2)

    def save_animation(
        self, path: AnyPath, *, frames: int = USUAL_FRAMES, last_steps: bool = False, **page: Any
    ) -> None:
        """Write a GIF of each run up to the figure's moment or, with `last_steps`, of just its last decisions."""
        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"An animation is a GIF, so end the name {path} in .gif.")
        count = checked_integer("frames", frames, 2, MAX_FRAMES)
        animate(self._on_page(page), path, count, bool(last_steps), page.get("dpi", GIF_DPI))

    def save_numbers(self, folder: AnyPath, *, force: bool = False) -> None:
        """Write the numbers behind each panel as a CSV file. `force` replaces files that cogsim did not write."""
        inputs = [file for table in self.composition.tables for file in table.origin.files]
        OutputFolder(folder, inputs, force).write(number_files(self.composition))

    def draft_caption(self) -> str:
        """Return a caption for a manuscript, which says what is shown and how many draws lie behind it."""
        return drafted_caption(self.composition, plots_of(self.composition))

    def objections(self, format: str = "pdf", **page: Any) -> list[str]:
        """Return what a journal would object to, if the figure were saved in this format and with `save`'s keywords."""
        from cogsim.figures.export.rendering import preview

        if format not in FORMATS:
            raise unknown_name_error("format for figures", format, FORMATS)
        return list(preview(self._on_page(page), NOTEBOOK_DPI, format).objections)

    def to_matplotlib(self, **page: Any) -> "MatplotlibFigure":
        """Return a new matplotlib figure, whose first axes are the panels, in order. It takes `save`'s keywords."""
        from cogsim.figures.export.rendering import as_matplotlib

        return as_matplotlib(self._on_page(page))

    def _repr_png_(self) -> bytes:
        """Show the figure in a notebook. The picture has no recipe."""
        from cogsim.figures.export.rendering import render

        return render(self._on_page({"dpi": NOTEBOOK_DPI}), "png")

    def __repr__(self) -> str:
        return f"<figure: {'; '.join(plot.figure.title for plot in plots_of(self.composition))}>"

    def _on_page(self, changes: Mapping[str, Any]) -> Composition:
        """Return the figure on its page, with these changes to that. None leaves a setting as it is."""
        usual = page_of(self.composition)
        if unknown := [name for name in changes if name not in vars(usual)]:
            raise unknown_name_error("setting of a figure's page", unknown[0], vars(usual))
        given = {name: value for name, value in changes.items() if value is not None or name == "data"}
        return replace(self.composition, page=replace(usual, **given))


@dataclass(frozen=True, eq=False, repr=False)
class ExportedPlot(ExportedFigure, Figure):
    """An exported figure of one panel, which also has that panel's axes and marks, for cogsim's own use."""


def exported(composition: Composition) -> Any:
    """Return a composition as a figure for a program. It is drawn now, so that any error is raised now."""
    plots = plots_of(composition)
    if len(plots) > 1:
        return ExportedFigure(composition=composition)
    fields: dict[str, Any] = vars(plots[0].figure) | {"composition": composition}
    return ExportedPlot(**fields)


def save_figure(composition: Composition, path: AnyPath) -> str:
    """Save a figure with its recipe, in the format of the path's suffix. Returns a warning for the user, or ''."""
    from cogsim.figures.export.rendering import render

    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End the name in .pdf, .svg or .png.")
    page: PageSettings = page_of(composition)
    content = render(composition, file_format, (packed := recipe_of_figure(composition).packed(page))[0])
    with replacing(path) as file:
        file.write_bytes(content)
    return packed[1]


def styled_panel(panel: FigurePanel, changes: Mapping[str, Any]) -> FigurePanel:
    """Return a panel with the changes that `styled` was given. Those to layers and the legend add to earlier ones."""
    options = panel.options
    for title, choice in mapping_given("choices", changes.get("choices", {})).items():
        options = options.with_choice(str(title), str(choice))
    for keyword, name in (("xlim", "x_limits"), ("ylim", "y_limits")):
        if keyword in changes:
            options = replace(options, **{name: checked_limits(keyword, changes[keyword])})  # type: ignore[arg-type]
    if "hide" in changes:
        options = replace(options, hidden=tuple(sorted(names_given(changes["hide"]))))
    of_style = {name: value for name, value in changes.items() if name in PanelStyle.model_fields}
    for name in of_style.keys() & {"legend", "layers"}:
        of_style[name] = dict(getattr(panel.style, name)) | dict(mapping_given(name, of_style[name]))
    span = changes.get("span", panel.span)
    cells: Any = tuple(checked_integer("span", each) for each in (span if isinstance(span, Iterable) else (span, 1)))
    return replace(
        panel,
        options=options,
        style=panel.style.changed(**of_style),
        span=cells,  # the panel checks that there are two
        row_in_view=checked_integer("row_in_view", changes.get("row_in_view", panel.row_in_view)),
    )


def mapping_given(keyword: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{keyword} must be a dict, not '{value}'.")
    return value


def names_given(value: Any) -> list[str]:
    """Return the names of layers, given as one name, a list of them, or None for none."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(str, value))
    return [str(value)] if value else []


def layers_in(plots: Sequence[Plot]) -> list[str]:
    return list(dict.fromkeys(name for plot in plots for name in Layers(plot.unedited).with_their_marks))


def check_names(composition: Composition, changes: Mapping[str, Any]) -> None:
    """Raise an InputError if `styled` was given a layer, a legend entry or a choice that no panel has."""
    plots = plots_of(composition)
    offered = {title: choices for plot in plots for title, choices in plot.unedited.choices.items()}
    for noun, names, known in (
        ("layer", names_given(changes.get("hide")), [*layers_in(plots), LEGEND]),
        ("layer", changes.get("layers", ()), layers_in(plots)),
        ("legend entry", changes.get("legend", ()), [mark.label for plot in plots for mark in plot.unedited.legend]),
        ("choice", changes.get("choices", ()), offered),
        *(
            (f"choice of '{title}'", [str(each)], offered.get(title, ()))
            for title, each in changes.get("choices", {}).items()
        ),
    ):
        if unknown := [name for name in names if name not in known]:
            raise unknown_name_error(noun, unknown[0], known)
