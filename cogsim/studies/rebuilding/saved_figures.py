"""Putting a saved figure's panels together again, once its runs and studies have been made again."""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.engine.setup import checked_integer
from cogsim.errors import InputError
from cogsim.figures.composition import Composition, panels_of_view
from cogsim.figures.composition_json import composition_from_json
from cogsim.figures.page import DEFAULT_FONT, PageSettings
from cogsim.figures.sources import Source
from cogsim.studies import replications
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe


def saved_composition(
    saved: SavedRecipe, sources: Sequence[Source], has_changes: bool, notes: list[str]
) -> Composition | None:
    """Return the figure that a recipe describes, or None if it has none. Any remarks are added to `notes`.

    Changed parameters may take a view away, and its panels are then left out.
    """
    if "figure" in saved.contents:
        composition = composition_from_json(saved.contents["figure"], sources, saved.table, saved.page)
    elif saved.is_format_1:
        composition = composition_in_format_1(saved, sources[0])
    else:
        return None
    panels = [panel for panel in composition.panels if all(each.view in each.source.views for each in panel.shown)]
    if len(panels) < len(composition.panels):
        notes.append(f"Panels were left out, since {'the changes' if has_changes else 'this cogsim'} cannot draw them.")
    if not panels:
        return None
    if has_changes and (composition.caption or any(panel.is_edited or panel.own.label for panel in panels)):
        notes.append("The labels and the caption are the original's, so check that they still hold.")
    return replace(composition, panels=tuple(panels), page=with_installed_font(saved.page, notes))


def composition_in_format_1(saved: SavedRecipe, source: Source) -> Composition:
    """Return a figure that cogsim 0.1.0 saved, which had plain views of one run, study or replication."""
    contents, title = saved.contents, ""
    if "replication" not in contents:
        layout = contents["layout"]
    elif contents["panel"] is None:
        replication = replications.find(contents["replication"])
        layout, title = {"views": list(source.views), "columns": 0}, f"{replication.title}: {replication.citation}"
    else:
        layout = {"views": [str(contents["panel"] + 1)], "columns": 0}
    row_in_view = checked_integer("near", layout.get("near", 0))
    panels = [panel for view in layout["views"] for panel in panels_of_view(source, view, row_in_view, by_chain=False)]
    return Composition(tuple(panels), checked_integer("columns", layout["columns"]), title)


def with_installed_font(page: PageSettings, notes: list[str]) -> PageSettings:
    """Return the page with cogsim's own font in place of one that this machine lacks."""
    if page.font != DEFAULT_FONT:
        from cogsim.figures.export.fonts import installed_family  # matplotlib is slow to import

        try:
            installed_family(page.font)
        except InputError:
            notes.append(f"The font {page.font} is not installed, so {DEFAULT_FONT} stands in for it.")
            return replace(page, font=DEFAULT_FONT)
    return page
