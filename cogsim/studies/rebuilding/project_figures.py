"""The figures that a project keeps, as JSON. Unlike a recipe, this has all their data and results."""

from collections.abc import Mapping
from dataclasses import asdict

from cogsim import models
from cogsim.data.table import Table
from cogsim.engine.run_moment import RunMoment
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.integrity import check_run, check_table
from cogsim.engine.storage.project import entry_from_json, entry_to_json, table_from_json
from cogsim.engine.storage.recipe import write_whole_table
from cogsim.figures.composition import Composition
from cogsim.figures.composition_json import composition_from_json, composition_to_json
from cogsim.figures.figure_json import figure_from_json, figure_to_json
from cogsim.figures.page import PageSettings
from cogsim.figures.sources import FinishedFigures, Source
from cogsim.studies.figure_sources import StudyFigures


def figures_to_json(figures: Mapping[str, Composition]) -> Json:
    """Return named figures as JSON, which is empty if there are none. A source that several share is written once."""
    sources = list(dict.fromkeys(source for figure in figures.values() for source in figure.sources))
    described = [
        {
            "name": name,
            "page": figure.page and asdict(figure.page),
            **composition_to_json(figure, sources, write_whole_table),
        }
        for name, figure in figures.items()
    ]
    return {"sources": list(map(source_to_json, sources)), "figures": described} if figures else {}


def figures_from_json(saved: Json) -> dict[str, Composition]:
    """Return the figures that the JSON describes, by name. Raises an error, such as KeyError, if it is damaged."""
    sources = list(map(source_from_json, saved.get("sources", ())))
    return {
        str(each["name"]): composition_from_json(
            each, sources, checked_table, each["page"] and PageSettings(**each["page"])
        )
        for each in saved.get("figures", ())
    }


def source_to_json(source: Source) -> Json:
    if isinstance(source, RunMoment):
        return {"run": entry_to_json(source.entry)}
    assert isinstance(source, FinishedFigures)
    drawn = {name: figure_to_json(figure) for name, figure in source.figures.items()}
    return source.recipe_contents(write_whole_table) | {"drawn": drawn}


def source_from_json(saved: Json) -> Source:
    if "run" in saved:
        entry = entry_from_json(saved["run"], models.find)
        check_run(entry.setup, entry.segments, entry.shown)
        return RunMoment(entry)
    # These are slow to import, and most projects have no need of them.
    from cogsim.studies import replications
    from cogsim.studies.rebuilding.saved_study import saved_study

    drawn = {name: figure_from_json(figure) for name, figure in saved["drawn"].items()}
    if "study" in saved:
        return StudyFigures(saved_study(saved, checked_table), drawn, saved["results"])
    return replications.find(saved["replication"]).figure_source(list(drawn.values()), saved["results"])


def checked_table(saved: Json) -> Table:
    table = table_from_json(saved)
    check_table(table)
    return table
