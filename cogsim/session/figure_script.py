"""Writing a Python script that makes a composed figure again, with all its edits, through the public interface."""

from collections.abc import Iterator
from importlib.metadata import version
from pprint import pformat
from typing import Any

from cogsim.engine.exported import layers_in
from cogsim.engine.participant_view import PARTICIPANT_VIEW
from cogsim.engine.reporting.script import (
    LINE_WIDTH,
    check_size,
    inline_fields,
    keywords_as_code,
    run_as_code,
    table_as_code,
)
from cogsim.engine.run_moment import RunMoment
from cogsim.errors import InputError
from cogsim.figures.composition import Composition, FigurePanel, Shown
from cogsim.figures.composition_json import plotted_part
from cogsim.figures.page import PageSettings
from cogsim.figures.plots import LEGEND, Plot, page_of, plots_of
from cogsim.figures.sources import Source
from cogsim.session.study_files import map_tables
from cogsim.studies.figure_sources import ReplicationFigures, StudyFigures

COMPOSE_KEYWORDS = ("columns", "title", "letters", "share_x", "share_y", "share_legend", "subtitles")
SIZE = ("width", "height")


def figure_script(composition: Composition) -> str:
    """Return a script that holds a figure's data, repeats its runs and studies, and saves it as a PDF.

    Every text that came from the user is written with `repr`, so that none can be taken for code.
    """
    names = {source: f"{noun_for(source)}_{number}" for number, source in enumerate(composition.sources, 1)}
    lines = [f"# Written by cogsim {version('cogsim')}.", "import cogsim"]
    for source, name in names.items():
        lines += ["", *source_as_code(source, name)]
    lines.append("")
    comparisons: dict[object, str] = {}
    panels = []
    for index, (panel, plot) in enumerate(zip(composition.panels, plots_of(composition), strict=True)):
        if len(panel.shown) == 1:
            drawn = shown_as_code(panel.own, names)
        elif not any(each.label for each in panel.shown):  # it has a panel for each chain
            drawn = f"{shown_as_code(panel.own, names, by_chain=True)}.panels[{panel.plot}]"
        else:
            key = panel.shown, panel.arrangement
            if key not in comparisons:
                comparisons[key] = f"comparison_{len(comparisons) + 1}"
                figures = ", ".join(f"{each.label!r}: {shown_as_code(each, names)}" for each in panel.shown)
                lines.append(f"{comparisons[key]} = cogsim.compare({{{figures}}}, {panel.arrangement!r})")
            drawn = f"{comparisons[key]}.panels[{panel.plot}]"
        panels.append(f"panel_{composition.name_of(index).lower()}")
        lines += [
            f"{panels[-1]} = {drawn}",
            *(f"{panels[-1]} = {panels[-1]}.{call}" for call in edits_as_code(panel, plot)),
        ]
    return "\n".join([*lines, *composing_and_saving(composition, panels)]) + "\n"


def composing_and_saving(composition: Composition, panels: list[str]) -> list[str]:
    """Return the statements that put the panels in these variables together, and save them. Defaults are left out."""
    usual, usual_page = Composition(composition.panels), PageSettings()
    settings = {name: getattr(composition, name) for name in COMPOSE_KEYWORDS}
    settings = {name: value for name, value in settings.items() if value != getattr(usual, name)}
    page = vars(page_of(composition))
    page = {name: value for name, value in page.items() if name in SIZE or value != getattr(usual_page, name)}
    arguments = ", ".join(filter(None, [f"[{', '.join(panels)}]", keywords_as_code(settings)]))
    return [f"figure = cogsim.compose({arguments})", f"figure.save('figure.pdf', {keywords_as_code(page)})"]


def noun_for(source: Source) -> str:
    return "run" if isinstance(source, RunMoment) else "study" if isinstance(source, StudyFigures) else "replication"


def source_as_code(source: Source, name: str) -> list[str]:
    if isinstance(source, RunMoment):
        return run_as_code(source.entry, source.chains.algorithm.one_pass, name)
    if isinstance(source, ReplicationFigures):
        return [f"{name} = cogsim.replication({source.name!r})"]
    assert isinstance(source, StudyFigures)
    study = source.study
    if study.first_release_defaults:
        raise InputError("A script cannot repeat a study that cogsim 0.1.0 saved. Use 'cogsim rebuild' on its figure.")
    check_size(sum(table.values.size for table in source.tables))
    fields = map_tables(study.declared.model_dump(exclude_defaults=True), lambda key: inline_fields(study.tables[key]))
    return [f"{name} = cogsim.study({pformat(fields, width=LINE_WIDTH, compact=True, sort_dicts=False)})"]


def shown_as_code(shown: Shown, names: dict[Source, str], by_chain: bool = False) -> str:
    """Return the expression for one panel or, with `by_chain`, for the figure that has a panel for each chain."""
    source, name = shown.source, names[shown.source]
    if isinstance(source, RunMoment):
        if shown.view == PARTICIPANT_VIEW and source.entry.setup.participant:
            raise InputError(
                "A script cannot draw a participant's responses over all the fitted models. Save the figure, which "
                "'cogsim rebuild' makes again, or draw one model with results.run(cell).figure('participant')."
            )
        pools_anyway = shown.chain is None and len(source.chains_to_show(shown.view)) > 1
        given = {"burn": source.entry.setup.burn, "chain": None if by_chain else "all" if pools_anyway else shown.chain}
        keywords = keywords_as_code({key: value for key, value in given.items() if value is not None})
        return f"{name}.figure({', '.join(filter(None, [repr(shown.view), keywords]))})"
    if isinstance(source, StudyFigures):
        return f"{name}.figures[{shown.view!r}]"
    return f"{name}.panels[{list(source.views).index(shown.view)}]"


def edits_as_code(panel: FigurePanel, plot: Plot) -> Iterator[str]:
    """Yield the calls that make a panel's edits. Those to layers that it no longer has are left out."""
    options, layers = panel.options, layers_in([plot])
    if choices := {
        title: choice for title, choice in options.choices if choice in plot.unedited.choices.get(title, ())
    }:
        yield f"styled(choices={choices!r})"
    for observed in panel.observations:
        check_size(observed.table.values.size)
        columns = {name: text for name in ("x", "y", "error", "group") if (text := getattr(observed, name))}
        arguments = keywords_as_code(columns | {"label": observed.label})
        yield f"with_observations({table_as_code(plotted_part(observed))}, {arguments})"
    labels = [mark.label for mark in plot.unedited.legend]
    keywords: dict[str, Any] = {"xlim": options.x_limits, "ylim": options.y_limits}
    keywords |= {
        "hide": [name for name in options.hidden if name in (*layers, LEGEND)],
        "span": panel.span if panel.span != (1, 1) else None,
        "row_in_view": panel.row_in_view,
        "legend": {label: text for label, text in panel.style.legend if label in labels},
        "layers": {name: each.model_dump(exclude_defaults=True) for name, each in panel.style.layers if name in layers},
    }
    keywords = {name: value for name, value in keywords.items() if value}
    if keywords := panel.style.model_dump(exclude_defaults=True, exclude={"legend", "layers"}) | keywords:
        yield "\n".join(["styled(", *(f"    {name}={value!r}," for name, value in keywords.items()), ")"])
