"""The Python interface: `start` a run, carry out a `study`, `compose` figures, or `load` a saved project or figure."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cogsim import models
from cogsim.data.reading import DataSource, as_table
from cogsim.engine.exported import ExportedFigure, exported
from cogsim.engine.given_data import inputs_from, is_list_of_tables, stimuli_from
from cogsim.engine.reopening import checked_run_from_entry
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup, checked_integer
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.figures.arranging import Arrangement
from cogsim.figures.composition import Composition, Letters
from cogsim.figures.export import embed_recipe
from cogsim.figures.plots import panels_comparing
from cogsim.files import AnyPath

if TYPE_CHECKING:
    from cogsim.studies.results import Results


def start(
    model: str,
    data: Any = None,
    *,
    seed: int = 1,
    chains: int = 4,
    inputs: Mapping[str, Any] | None = None,
    **params: Any,
) -> Run:
    """Start a run of the model with this name, and return it. Any further keywords set the model's parameters.

    `data`, and each further table in `inputs`, may be what `read` returns, an array, a DataFrame or a path. A model of
    text also takes a list of texts, and a model that only draws from a prior takes no data. An input that the model
    accepts several times may be a list of tables.
    """
    declared = models.find(model)
    stimuli, tables = stimuli_from(declared, data), inputs_from(declared, inputs or {})
    return Run(Setup(declared, stimuli, declared.params.parse(params), tables, seed, chains))


def study(
    declaration: AnyPath | Mapping[str, Any], *, workers: int | None = None, scheduler: str | None = None
) -> "Results":
    """Carry out a study and return its results.

    `declaration` is the path of the study's TOML file, or a dict with the same contents. The work is shared among
    `workers` local processes (by default, one for each core), or sent to the Dask `scheduler` at that address.
    """
    from cogsim.studies.running import run_study
    from cogsim.studies.study import Study

    loaded = Study.load(declaration, Path()) if isinstance(declaration, Mapping) else Study.from_file(declaration)
    return run_study(loaded, workers, scheduler)


def replication(name: str) -> Any:
    """Run the replication of a published result that has this name, and return its figure."""
    from cogsim.studies import replications

    chosen = replications.find(name)
    return exported(chosen.composition(chosen.findings()))


def compose(
    figures: Iterable[ExportedFigure],
    columns: int = 0,
    *,
    title: str = "",
    letters: Letters = "A",
    share_x: bool = False,
    share_y: bool = False,
    share_legend: bool = True,
    subtitles: bool = True,
) -> Any:
    """Return one figure with the panels of all these figures, which may be of any runs, moments and studies.

    The panels fill `columns` columns row by row, where 0 leaves that to cogsim.
    """
    panels = tuple(panel for figure in checked_figures(figures) for panel in figure.composition.panels)
    switches = bool(share_x), bool(share_y), bool(share_legend), bool(subtitles)
    return exported(Composition(panels, checked_integer("columns", columns), title, letters, *switches))


def compare(figures: Mapping[str, ExportedFigure], arrangement: Arrangement = "") -> Any:
    """Return a figure that compares figures of one panel each, given by their labels, as the board compares runs.

    `arrangement` is 'side by side', 'overlaid' or 'difference'. By default distributions are overlaid.
    """
    if not isinstance(figures, Mapping):
        raise InputError("compare takes a dict, with a label for each figure.")
    compositions = [figure.composition for figure in checked_figures(figures.values())]
    if any(len(each.panels) > 1 or len(each.panels[0].shown) > 1 for each in compositions):
        raise InputError(
            "Each figure to compare must be one view of one run. If it has a panel for each chain, give chain=."
        )
    given = [each.panels[0] for each in compositions]
    shown = [panel.own._replace(label=str(label)) for label, panel in zip(figures, given, strict=True)]
    if len({each.label for each in shown}) < len(shown):
        raise InputError("Each figure to compare needs a label of its own.")
    panels = panels_comparing(shown, arrangement, given[0])
    if len(panels) == len(given):  # each keeps its own edits
        panels = [
            replace(own, shown=panel.shown, arrangement=panel.arrangement, plot=panel.plot)
            for own, panel in zip(given, panels, strict=True)
        ]
    elif any(replace(panel, shown=given[0].shown) != given[0] for panel in given[1:] if panel.is_edited):
        raise InputError(
            "An overlay is one panel, and these figures are styled differently. Compare first, then style."
        )
    if arrangement and len(shown) > 1 and panels[0].arrangement != arrangement:
        raise InputError(f"These figures cannot be arranged as '{arrangement}'.")
    return exported(Composition(tuple(panels), share_x=True, share_y=True))


def checked_figures(figures: Any) -> list[ExportedFigure]:
    listed = list(figures) if isinstance(figures, Iterable) else [figures]
    if not (listed and all(isinstance(each, ExportedFigure) for each in listed)):
        raise InputError("Give at least one figure, and only figures, such as run.figure('clusters').")
    return listed


def load(path: AnyPath, data: Any = None) -> Any:
    """Return the run that was on show when a project was saved, or recompute the run that an exported figure shows.

    A figure of several runs, or of several moments of one, gives a list of them.

    A figure's file embeds the settings needed to repeat its run, but may withhold the user's data for privacy. `data`
    supplies those, in any form that `start` takes, or as a list of several such tables.
    """
    if embed_recipe.has_figure_suffix(Path(path)):
        from cogsim.studies.rebuilding.rebuild import rebuild
        from cogsim.studies.rebuilding.withheld_data import DataLeftOut, OfferedData

        try:
            rebuilt = rebuild(path, {}, OfferedData(sources_of(data)))
        except DataLeftOut as problem:
            raise InputError(f"{problem} Give that with cogsim.load(path, data=…).") from None
        if not rebuilt.runs:
            raise InputError(f"{path} shows a study, not one run. Use the command 'cogsim rebuild'.")
        if rebuilt.differing:
            warnings.warn(rebuilt.verdict, stacklevel=2)
        return rebuilt.runs if rebuilt.runs[1:] else rebuilt.runs[0]
    saved = project.read(path, models.find)
    return checked_run_from_entry(saved.entries[saved.active], path)


def sources_of(data: Any) -> list[DataSource]:
    """Turn the `data` argument of `load` into a list with one `DataSource` for each table that it holds."""
    if data is None:
        return []
    if isinstance(data, list | tuple) and all(isinstance(each, str) and not os.access(each, os.F_OK) for each in data):
        return [DataSource.of(as_table(data, wants_text=True))]  # documents or utterances, rather than paths
    return list(map(DataSource.of, data if is_list_of_tables(data) else [data]))
