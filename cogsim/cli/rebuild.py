"""The command `cogsim rebuild`, which recomputes the results behind an exported figure or a saved project."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from cogsim.cli import text
from cogsim.cli.arguments import reading_options
from cogsim.data.reading import DataSource
from cogsim.engine.exported import save_figure
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.reporting import export, run_report
from cogsim.engine.run import Run
from cogsim.errors import InputError
from cogsim.figures.source_data import number_files
from cogsim.output_folder import PROJECT_SUFFIX, OutputFolder
from cogsim.studies.rebuilding.rebuild import RebuildResult, Remade, rebuild_recipe
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe
from cogsim.studies.rebuilding.withheld_data import DataLeftOut, OfferedData
from cogsim.studies.results import OutputNames

NO_PROJECT_NOTE = "No project was written, since it would hold the data that the figure leaves out."


def rebuild_command(options: Namespace) -> str:
    """Recompute the results of the figure or project named on the command line, and write any files asked for.

    Return the report to print, as text or JSON.
    """
    saved = open_recipe(options)
    if options.out:
        folder = OutputFolder(options.out, saved.files, options.force)
        if folder.path.samefile(saved.path.parent):
            raise InputError(f"The results would replace those that belong with {saved.path}. Choose another folder.")
        rebuilt, notes = rebuild_into_folder(folder, saved, options)
    else:
        rebuilt = rebuild_recipe(saved, dict(options.set))
        notes = []
    reports = list(map(report_of, rebuilt.parts))
    report: dict[str, Any] = {"parts": reports} if reports[1:] else reports[0]
    notes = [*rebuilt.notes, *notes]
    if options.json:
        verdict = {
            "matches": not rebuilt.differing,
            "agreement": rebuilt.agreement.kind,
            "differing": rebuilt.differing,
            "written_by": rebuilt.written_by,
        }
        return json.dumps(report | verdict | {"notes": [*report.get("notes", ()), *notes]}, allow_nan=False)
    lines = [
        (text.format_study if part.results else text.format_run_report)(each, None if reports[1:] else options.out)
        for part, each in zip(rebuilt.parts, reports, strict=True)
        if each
    ]
    return "\n".join([*lines, *notes, rebuilt.verdict])


def open_recipe(options: Namespace) -> SavedRecipe:
    """Read the recipe (the saved instructions for recomputing results) from the figure or project named in `options`.

    Any data that were withheld from that file for privacy are taken from --data.
    """
    if (options.column or options.read) and not options.data:
        raise InputError("--column and --read apply to the file that --data gives.")
    offered = OfferedData([DataSource([Path(each)]) for each in options.data], reading_options(options))
    try:
        return SavedRecipe.open(options.file, offered)
    except DataLeftOut as problem:
        raise InputError(f"{problem} Give that with --data.") from None


def rebuild_into_folder(
    folder: OutputFolder, saved: SavedRecipe, options: Namespace
) -> tuple[RebuildResult, list[str]]:
    """Recompute a saved figure or project and write its results to `folder`. Return them, with notes for the user.

    If data were withheld from the original for privacy, no figure or project that is written embeds those data.
    """

    def is_wanted(name: str) -> bool:
        """Whether to write this file. False for a project that would hold data withheld from the original
        for privacy.
        """
        return not (saved.found_tables and name.endswith(PROJECT_SUFFIX))

    def check(planned: Run | OutputNames) -> None:
        """Raise an InputError, before the work starts, if the planned run or study would overwrite a protected file."""
        names: Iterable[str]
        if isinstance(planned, Run):
            names = export.output_file_names(planned, figure_format)
        else:
            names = planned.files(figure_format)
        folder.check(filter(is_wanted, names))

    figure_format = options.format
    figure_name = f"rebuilt{saved.path.suffix.lower()}"
    if not figure_name.endswith(PROJECT_SUFFIX):
        folder.check([figure_name])
    rebuilt = rebuild_recipe(saved, dict(options.set), check)
    writers: dict[str, Callable[[Path], object]] = {}
    first, *others = rebuilt.parts
    if first.results and not others:
        writers |= first.results.writers(figure_format, saved.page.data)
    elif first.run and not others and summary_if_any(first.run.chains):
        writers |= export.output_files(first.run, figure_format, saved.page.data)
    if rebuilt.composition:
        writers |= {figure_name: partial(save_figure, rebuilt.composition), **number_files(rebuilt.composition)}
    folder.write({name: write for name, write in writers.items() if is_wanted(name)})
    return rebuilt, [] if all(map(is_wanted, writers)) else [NO_PROJECT_NOTE]


def report_of(rebuilt: Remade) -> dict[str, Any]:
    """Return the report of the rebuilt study or run, as --json prints it. It is empty if there are no results yet."""
    if rebuilt.results:
        return rebuilt.results.report()
    return run_report.report(rebuilt.run) if rebuilt.run and summary_if_any(rebuilt.run.chains) else {}
