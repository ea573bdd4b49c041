"""A composed figure as JSON, for a recipe or a project. docs/saved-files.md describes the fields."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from cogsim.data.domains.used_columns import with_only_columns
from cogsim.data.table import Table
from cogsim.figures.composition import Composition, FigurePanel, Shown
from cogsim.figures.observations import Observations, names_heading
from cogsim.figures.page import PageSettings
from cogsim.figures.sources import Source, TableWriter
from cogsim.figures.style import PanelStyle
from cogsim.figures.view_options import ViewOptions

Json = dict[str, Any]
SETTINGS = ("columns", "title", "letters", "share_x", "share_y", "share_legend", "subtitles", "caption")
OBSERVATION_TEXTS = ("x", "y", "error", "group", "label")


def composition_to_json(composition: Composition, sources: Sequence[Source], write_table: TableWriter) -> Json:
    """Return a figure without its page. Its panels refer to their sources by their places in `sources`."""

    def observations_to_json(observed: Observations) -> Json:
        texts = {name: getattr(observed, name) for name in OBSERVATION_TEXTS}
        return texts | {"table": write_table(observed.table, partial(plotted_part, observed))}

    def panel_to_json(panel: FigurePanel) -> Json:
        panel = panel.with_layers_renamed(stand_ins_for_series(panel))
        return {
            "shown": [each._asdict() | {"source": sources.index(each.source)} for each in panel.shown],
            "arrangement": panel.arrangement,
            "plot": panel.plot,
            "options": asdict(panel.options),
            "style": panel.style.model_dump(exclude_defaults=True),
            "observations": list(map(observations_to_json, panel.observations)),
            "span": panel.span,
            "near": panel.row_in_view,
        }

    settings = {name: getattr(composition, name) for name in SETTINGS}
    return settings | {"panels": list(map(panel_to_json, composition.panels))}


def stand_ins_for_series(panel: FigurePanel) -> dict[str, str]:
    """Return a name to save for each series of people's data, whose own label may be a participant's number."""
    return {
        label: f"observations[{table}][{series}]"
        for table, observed in enumerate(panel.observations)
        for series, label in enumerate(observed.series_labels)
    }


def plotted_part(observed: Observations) -> Table:
    """Return the table with only the columns that are plotted, and with the rows' names only if they are."""
    table = with_only_columns(observed.table, observed.headings)
    return table if names_heading(table) in observed.headings else replace(table, names=())


def composition_from_json(
    saved: Json, sources: Sequence[Source], read_table: Callable[[Json], Table], page: PageSettings | None
) -> Composition:
    """Return the figure that the JSON describes. Raises an error, such as KeyError, if it is damaged."""

    def shown_from_json(shown: Json) -> Shown:
        chain = None if shown["chain"] is None else int(shown["chain"])
        return Shown(sources[shown["source"]], str(shown["view"]), str(shown["label"]), chain)

    def observations_from_json(observed: Json) -> Observations:
        return Observations(read_table(observed["table"]), *(str(observed[name]) for name in OBSERVATION_TEXTS))

    def panel_from_json(panel: Json) -> FigurePanel:
        as_saved = FigurePanel(
            tuple(map(shown_from_json, panel["shown"])),
            panel["arrangement"],
            panel["plot"],
            ViewOptions.from_json(panel["options"]),
            PanelStyle().changed(**panel["style"]),
            tuple(map(observations_from_json, panel["observations"])),
            tuple(panel["span"]),
            int(panel["near"]),
        )
        return as_saved.with_layers_renamed({name: label for label, name in stand_ins_for_series(as_saved).items()})

    settings = {name: saved[name] for name in SETTINGS}
    return Composition(tuple(map(panel_from_json, saved["panels"])), page=page, **settings)


def observed_tables(saved: Json) -> list[Json]:
    """Return the JSON of each table that a saved figure lays over its panels."""
    return [observed["table"] for panel in saved["panels"] for observed in panel["observations"]]
