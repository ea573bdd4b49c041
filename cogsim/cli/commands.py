"""The function behind each command. Each takes the parsed command line, does the work and prints a report."""

import json
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cogsim import models, progress
from cogsim.cli import text
from cogsim.cli.arguments import reading_options
from cogsim.data.io.writing import write_csv
from cogsim.data.reading import as_table, read
from cogsim.data.table import Table, empty_table
from cogsim.engine.examples import examples, find_example
from cogsim.engine.exported import exported
from cogsim.engine.protocol import Model
from cogsim.engine.reporting import export, run_report
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup, checked_integer
from cogsim.errors import InputError, plural
from cogsim.output_folder import OutputFolder


def list_models(options: Namespace) -> None:
    """Carry out `cogsim models`: print a list of all the models, or the details of one."""
    chosen = [models.find(options.model)] if options.model else list(models.REGISTRY.values())
    descriptions = [describe_model(model) for model in chosen]
    if options.json:
        print(json.dumps(descriptions))
    else:
        print(text.format_model_reference(descriptions[0]) if options.model else text.format_model_list(descriptions))


def describe_model(model: Model) -> dict[str, Any]:
    """Return a model's description, parameters, inputs, views and examples, as `cogsim models --json` prints them."""
    return {
        "name": model.name,
        "title": model.title,
        "about": model.about,
        "citation": model.citation,
        "params": [
            {
                "name": spec.name,
                "default": spec.default,
                "accepts": spec.expected,
                "live": spec.control.live,
                "help": spec.control.help,
            }
            for spec in model.params.specs().values()
        ],
        "inputs": dict(model.inputs),
        "views": [view.name for view in model.views],
        "examples": [{"name": example.name, "about": example.about} for example in examples(model).values()],
    }


def run_model(options: Namespace) -> None:
    """Carry out `cogsim run`: run a model on a data file or an example, print its report, and write any files."""
    sweeps = None if options.sweeps is None else checked_integer("--sweeps", options.sweeps, 1)
    burn = sweeps if options.burn is None else checked_integer("--burn", options.burn)
    with progress_bar():
        setup = replace(setup_from_options(options), seed=options.seed, chains=options.chains, burn=burn)
        run = Run(setup)
        folder = output_folder(options, setup.files)
        if folder:
            folder.check(export.output_file_names(run, options.format))
        if sweeps is None:
            run.until("settled")
        else:
            run.sweep((burn or 0) + sweeps)
        report = run_report.report(run)
        if folder:
            folder.write(export.output_files(run, options.format, options.data_in_figures))
            folder.remove_stale()
    print(json.dumps(report, allow_nan=False) if options.json else text.format_run_report(report, options.out))


def output_folder(options: Namespace, inputs: Sequence[Path] = ()) -> OutputFolder | None:
    """Return the folder that --out names, or None without that flag. The files in `inputs` are never overwritten."""
    return OutputFolder(options.out, inputs, options.force) if options.out else None


def setup_from_options(options: Namespace) -> Setup:
    """Collect the model, data, parameters and any further tables that `cogsim run` was given into a `Setup`."""
    model = models.find(options.model)
    changes = dict(options.set)
    model.params.parse(changes)  # report a bad parameter before spending time on reading a large file
    has_both_or_neither = (options.data is None) == (options.example is None)
    if has_both_or_neither and (options.data or model.stimuli != "none"):
        raise InputError(f"Give either a data file or --example. The examples are: {', '.join(examples(model))}.")
    if options.data is not None:
        data = as_table(options.data, reading_options(options), model.takes_text)
        setup = Setup(model, data, model.params())
    elif options.column or options.read:
        raise InputError("--column and --read apply to a data file, not to --example.")
    elif options.example is None:
        setup = Setup(model, empty_table(), model.params())
    else:
        setup = find_example(model, options.example).setup()
    inputs: dict[str, Table] = {}
    for role, file in getattr(options, "with"):
        if role in inputs and role not in model.repeatable:
            raise InputError(f"The role {role} can be given to --with only once.")
        inputs = model.with_input(inputs, role, read(file))
    return replace(setup.changed(changes), inputs={**setup.inputs, **inputs})


def run_a_study(options: Namespace) -> None:
    """Carry out `cogsim study`: run a study from its file or an example, print its report, and write any files."""
    from cogsim.studies.running import run_study
    from cogsim.studies.study import Study, example_studies, find_study

    if (options.file is None) == (options.example is None):
        raise InputError(f"Give either a study's file or --example. The examples are: {', '.join(example_studies())}.")
    with progress_bar():
        study = Study.from_file(options.file or find_study(options.example))
        folder = output_folder(options, study.files)
        check = (lambda names: folder.check(names.files(options.format))) if folder else None
        results = run_study(study, options.workers, options.scheduler, check)
        if folder:
            folder.write(results.writers(options.format, options.data_in_figures))
            folder.remove_stale()
    if results.failures and options.json:
        print(f"cogsim: {plural(len(results.failures), 'cell')} failed; see 'failures'.", file=sys.stderr)
    print(
        json.dumps(results.report(), allow_nan=False)
        if options.json
        else text.format_study(results.report(), options.out)
    )


def rebuild_file(options: Namespace) -> None:
    """Carry out `cogsim rebuild`: recompute the results of a figure or project, and print whether they match."""
    from cogsim.cli.rebuild import rebuild_command

    with progress_bar():
        report = rebuild_command(options)
    print(report)


def replicate(options: Namespace) -> None:
    """Carry out `cogsim replicate`: run replications of published results, and print which of their checks hold."""
    from cogsim.studies import replications
    from cogsim.studies.replications.replication import Check

    chosen = [replications.find(name) for name in options.names or replications.GALLERY]
    reports: list[dict[str, Any]] = []
    folder = output_folder(options)
    if folder:
        folder.check([*(f"{each.name}.{options.format}" for each in chosen), "checks.csv"])
    for each in chosen:
        with progress_bar():
            findings = each.findings()
        facts = {"name": each.name, "title": each.title, "about": each.about, "citation": each.citation}
        checks = [check._asdict() for check in findings.checks]
        reports.append(facts | {"numbers": each.source, "parameters": each.parameters(), "checks": checks})
        if folder:
            folder.write({f"{each.name}.{options.format}": exported(each.composition(findings)).save})
        if not options.json:
            print(text.format_replication(reports[-1], in_full=len(chosen) == 1), flush=True)
    rows = [[report["name"], *check.values()] for report in reports for check in report["checks"]]
    if folder:
        folder.write({"checks.csv": partial(write_csv, rows=[["name", *Check._fields], *rows])})
    tally = f"{sum(row[-1] for row in rows)} of {plural(len(rows), 'check')} hold."
    print(json.dumps(run_report.as_plain_json(reports)) if options.json else tally)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the work within the block as a bar on standard error, if that is a terminal."""
    from tqdm import tqdm

    # tqdm's own lock is a semaphore, which Ctrl-C would leak on systems where processes are not forked.
    tqdm.set_lock(threading.RLock())
    with tqdm(disable=None, leave=False, delay=0.5, miniters=0, bar_format="{desc}") as bar:

        def show(task: str, done: int, total: int) -> None:
            if task:
                bar.desc = task
                bar.bar_format = "{desc} {bar} {percentage:3.0f}%" if total else "{desc}"
                bar.total = total or None
                bar.n = done
            bar.update(0)

        with progress.watching(show):
            yield


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "models": list_models,
    "run": run_model,
    "study": run_a_study,
    "rebuild": rebuild_file,
    "replicate": replicate,
}
