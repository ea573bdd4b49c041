"""The commands and flags that `cogsim` accepts, and the parsing of their values."""

import argparse
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cogsim.data.columns import KINDS, ROLES
from cogsim.data.io.options import ReadOptions
from cogsim.errors import InputError
from cogsim.figures.page import FORMATS

READ_OPTIONS = [name for name in ReadOptions.model_fields if name != "columns"]
WITH_DATA_HELP = "put your data in the figures' recipes, for anyone who has a figure"


def name_and_value(text: str, role_last: bool = False) -> tuple[str, str]:
    """Split an argument NAME=VALUE into the name and the value, at the first equals sign.

    `role_last` is for an argument COLUMN=ROLE, such as rt=ignore. It splits at the last equals sign instead, because a
    column's name may itself hold one.
    """
    name, equals, value = text.rpartition("=") if role_last else text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not '{text}'")
    return name.strip(), value.strip()


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Collect the flags --column and --read into a dict of options for reading a data file.

    Options about columns accumulate when they are repeated. Any other option can be given only once.
    """
    options: dict[str, Any] = {"columns": {}}
    for heading, word in arguments.column:
        options["columns"].setdefault(heading, []).append(word)
    for name, value in arguments.read:
        if name in ("keep", "drop", "codes"):
            add_column_values(options.setdefault(name, {}), name, value)
        elif name in ("split", "sort"):
            options.setdefault(name, []).append(value)
        elif name in options:
            advice = "Use --column NAME=ROLE." if name == "columns" else "Give it once."
            raise InputError(f"--read cannot take {name}={value}. {advice}")
        else:
            options[name] = value
    return options


def add_column_values(by_heading: dict[str, Any], option: str, text: str) -> None:
    """Parse the text HEADING=VALUES of an option to --read, and add the values to `by_heading[HEADING]`.

    The `option` keep or drop chooses rows by their values, as in phase=study,test. The option codes says what the
    values mean, as in CS=1:A,2:B.
    """
    heading, equals, values = (part.strip() for part in text.partition("="))
    if not equals or (option == "codes" and not all(":" in code for code in values.split(","))):
        example = "codes=CS=1:A,2:B" if option == "codes" else f"{option}=phase=study,test"
        raise InputError(f"Write the option like {example}, not '{option}={text}'.")
    if option == "codes":
        meanings = dict(code.split(":", 1) for code in values.split(","))
        by_heading.setdefault(heading, {}).update(meanings)
    else:
        by_heading.setdefault(heading, []).extend(values.split(","))


def build_parser() -> argparse.ArgumentParser:
    """Build the parser for the whole command line, with a subparser for each command."""
    # Flags cannot be abbreviated, because an abbreviation might stop working when a later release adds a flag.
    main = argparse.ArgumentParser(
        prog="cogsim",
        usage="cogsim [FILE]\n       cogsim {models,run,study,rebuild,replicate} ...",
        description="Bayesian models of cognition. With no command it opens the window, on any FILE.",
        allow_abbrev=False,
    )
    main.add_argument("--version", action="version", version=f"cogsim {version('cogsim')}")
    commands = main.add_subparsers(dest="command", required=True, prog="cogsim", title="commands")

    add_command = partial(commands.add_parser, allow_abbrev=False)
    add_models_arguments(add_command("models", help="list models, their parameters and examples"))
    add_run_arguments(add_command("run", help="run a model without a window"))
    add_study_arguments(add_command("study", help="sweep, simulate, fit or compare"))
    add_rebuild_arguments(add_command("rebuild", help="make a figure's or a project's results again"))
    add_replicate_arguments(add_command("replicate", help="run models beside their published results"))
    return main


def add_models_arguments(models: argparse.ArgumentParser) -> None:
    models.add_argument("model", nargs="?", metavar="MODEL")
    models.add_argument("--json", action="store_true", help="print a list of objects")


def add_run_arguments(run: argparse.ArgumentParser) -> None:
    run.add_argument("model", metavar="MODEL")
    run.add_argument("data", nargs="?", metavar="DATA", help="a table, a file of arrays, or a folder of images")
    run.add_argument("--example", metavar="NAME", help="one of the model's examples, in place of DATA")
    for flag, metavar, purpose in (
        ("--with", "ROLE=FILE", "a further input that the model takes, such as test"),
        ("--column", "NAME=ROLE", f"a column's role ({', '.join(ROLES)}) or kind ({', '.join(KINDS)})"),
        ("--read", "OPTION=VALUE", f"how to read DATA: {', '.join(READ_OPTIONS)}"),
        ("--set", "NAME=VALUE", "a parameter; see cogsim models MODEL"),
    ):
        parse = partial(name_and_value, role_last=flag == "--column")
        run.add_argument(flag, type=parse, action="append", default=[], metavar=metavar, help=purpose)
    run.add_argument("--sweeps", type=int, metavar="N", help="sweeps kept after burn-in (until the chains settle)")
    run.add_argument("--burn", type=int, metavar="N", help="sweeps dropped first (as many as are kept)")
    run.add_argument("--chains", type=int, default=4, metavar="N", help="independent chains (4)")
    run.add_argument("--seed", type=int, default=1, metavar="N", help="the same seed gives the same answer (1)")
    run.add_argument("--json", action="store_true", help="print one JSON object")
    run.add_argument("--out", type=Path, metavar="DIR", help="write figures, summaries, draws and the project here")
    run.add_argument("--with-data", dest="data_in_figures", action="store_const", const=True, help=WITH_DATA_HELP)
    add_output_arguments(run)


def add_study_arguments(study: argparse.ArgumentParser) -> None:
    study.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the study, in TOML")
    study.add_argument("--example", metavar="NAME", help="one of the examples, in place of FILE")
    where = study.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="local processes (one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, whose workers have this cogsim")
    study.add_argument("--json", action="store_true", help="print one JSON object")
    study.add_argument("--out", type=Path, metavar="DIR", help="write the tables and figures here")
    in_figures = study.add_mutually_exclusive_group()
    in_figures.add_argument(
        "--with-data", dest="data_in_figures", action="store_const", const=True, help=WITH_DATA_HELP
    )
    in_figures.add_argument(
        "--without-data",
        dest="data_in_figures",
        action="store_const",
        const=False,
        help="leave even drawings out of the figures' recipes",
    )
    add_output_arguments(study)


def add_rebuild_arguments(rebuild: argparse.ArgumentParser) -> None:
    rebuild.add_argument("file", type=Path, metavar="FILE", help="an exported PDF, SVG or PNG, or a project")
    rebuild.add_argument(
        "--set", type=name_and_value, action="append", default=[], metavar="NAME=VALUE", help="change it first"
    )
    rebuild.add_argument(
        "--data",
        action="append",
        default=[],
        metavar="DATA",
        help="a file, folder or project with data that were left out of it",
    )
    rebuild.add_argument(
        "--read", type=name_and_value, action="append", default=[], metavar="OPTION=VALUE", help="how to read that"
    )
    rebuild.add_argument(
        "--column",
        type=partial(name_and_value, role_last=True),
        action="append",
        default=[],
        metavar="NAME=ROLE",
        help="a column's role in that",
    )
    rebuild.add_argument("--json", action="store_true", help="print one JSON object")
    rebuild.add_argument("--out", type=Path, metavar="DIR", help="write the figure and the results here")
    add_output_arguments(rebuild)


def add_replicate_arguments(replicate: argparse.ArgumentParser) -> None:
    replicate.add_argument("names", nargs="*", metavar="NAME", help="which replications; all, if none is named")
    replicate.add_argument("--json", action="store_true", help="print a list of objects")
    replicate.add_argument("--out", type=Path, metavar="DIR", help="write the figures and the checks here")
    add_output_arguments(replicate)


def add_output_arguments(command: argparse.ArgumentParser) -> None:
    """Add --format and --force, which every command that writes a folder of results takes."""
    command.add_argument("--format", choices=FORMATS, default="pdf", help="of the figures (pdf)")
    command.add_argument("--force", action="store_true", help="replace files in DIR that cogsim did not write")
