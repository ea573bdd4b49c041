"""The command `rebuild`."""

import json
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from cogsim.cli import text
from cogsim.cli.arguments import reading_options
from cogsim.data.reading import Source
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.reporting import export, run_report
from cogsim.engine.run import Run
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.output_folder import OutputFolder
from cogsim.studies.rebuilding.left_out_data import DataLeftOut, Offered
from cogsim.studies.rebuilding.rebuild import Rebuilt, made_again
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe
from cogsim.studies.results import OutputNames

NO_PROJECT = "No project was written, since it would hold the data that the figure leaves out."


def rebuild_command(options: Namespace) -> str:
    """Returns what is to be printed."""
    saved = opened(options)
    if options.out:
        rebuilt, notes = rebuilt_into(OutputFolder(options.out, saved.files, options.force), saved, options)
    else:
        rebuilt, notes = made_again(saved, dict(options.set)), []
    report, notes = report_of(rebuilt), [*rebuilt.notes, *notes]
    if options.json:
        verdict = {
            "matches": not rebuilt.differing,
            "agreement": rebuilt.agreement.kind,
            "differing": rebuilt.differing,
            "written_by": rebuilt.written_by,
        }
        return json.dumps(report | verdict | {"notes": [*report.get("notes", ()), *notes]}, allow_nan=False)
    told = [(text.study if rebuilt.results else text.run_report)(report, options.out)] if report else []
    return "\n".join([*told, *notes, rebuilt.verdict])


def opened(options: Namespace) -> SavedRecipe:
    if (options.column or options.read) and not options.data:
        raise InputError("--column and --read apply to the file that --data gives.")
    offered = Offered([Source([Path(each)]) for each in options.data], reading_options(options))
    try:
        return SavedRecipe.open(options.file, offered)
    except DataLeftOut as problem:
        raise InputError(f"{problem} Give that with --data.") from None


def rebuilt_into(folder: OutputFolder, saved: SavedRecipe, options: Namespace) -> tuple[Rebuilt, list[str]]:
    """Also returns notes. No recipe or project that is written holds data that the original left out."""
    from cogsim.figures.export.save_figure import save

    def is_wanted(name: str) -> bool:
        return not (saved.found and name.endswith(project.SUFFIX))

    def check(planned: Run | OutputNames) -> None:
        names = export.names_of_files(planned, kind) if isinstance(planned, Run) else planned.files(kind)
        folder.check(filter(is_wanted, names))

    kind, figure_name = options.format, f"rebuilt{saved.path.suffix.lower()}"
    if not figure_name.endswith(project.SUFFIX):
        folder.check([figure_name])
    rebuilt, writers = made_again(saved, dict(options.set), check), dict[str, Any]()
    if rebuilt.results:
        writers |= rebuilt.results.writers(kind, saved.page.data)
    elif rebuilt.run and summary_if_any(rebuilt.run.chains):
        writers |= export.files_of(rebuilt.run, kind, saved.page.data)
    if rebuilt.figure:
        writers[figure_name] = partial(save, rebuilt.figure, page=saved.page)
    folder.write({name: write for name, write in writers.items() if is_wanted(name)})
    return rebuilt, [] if all(map(is_wanted, writers)) else [NO_PROJECT]


def report_of(rebuilt: Rebuilt) -> dict[str, Any]:
    if rebuilt.results:
        return rebuilt.results.report()
    return run_report.report(rebuilt.run) if rebuilt.run and summary_if_any(rebuilt.run.chains) else {}
