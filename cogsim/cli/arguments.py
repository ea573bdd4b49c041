"""The command line's grammar."""

import argparse
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cogsim.data.columns import KINDS, ROLES
from cogsim.data.io.options import Options
from cogsim.errors import InputError
from cogsim.figures.page import FORMATS

READ_OPTIONS = [name for name in Options.model_fields if name != "columns"]


def pair(text: str, role_last: bool = False) -> tuple[str, str]:
    """A column's name may itself hold an equals sign."""
    name, equals, value = text.rpartition("=") if role_last else text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not '{text}'")
    return name.strip(), value.strip()


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """From --column and --read. What is said of one column adds up, and any other option can be given only once."""
    options: dict[str, Any] = {"columns": {}}
    for heading, word in arguments.column:
        options["columns"].setdefault(heading, []).append(word)
    for name, value in arguments.read:
        if name in ("keep", "drop", "codes"):
            heading, equals, values = (part.strip() for part in value.partition("="))
            if not equals or (name == "codes" and not all(":" in code for code in values.split(","))):
                example = "codes=CS=1:A,2:B" if name == "codes" else f"{name}=phase=study,test"
                raise InputError(f"Write the option like {example}, not '{name}={value}'.")
            if name == "codes":
                meanings = dict(code.split(":", 1) for code in values.split(","))
                options.setdefault(name, {}).setdefault(heading, {}).update(meanings)
            else:
                options.setdefault(name, {}).setdefault(heading, []).extend(values.split(","))
        elif name in ("split", "sort"):
            options.setdefault(name, []).append(value)
        elif name in options:
            way_out = "Use --column NAME=ROLE." if name == "columns" else "Give it once."
            raise InputError(f"--read cannot take {name}={value}. {way_out}")
        else:
            options[name] = value
    return options


def parser() -> argparse.ArgumentParser:
    # No abbreviations: one that works today would break when a later release adds a flag.
    main = argparse.ArgumentParser(
        prog="cogsim",
        usage="cogsim [FILE]\n       cogsim {models,run,study,rebuild,replicate} ...",
        description="Bayesian models of cognition. With no command it opens the window, on any FILE.",
        allow_abbrev=False,
    )
    main.add_argument("--version", action="version", version=f"cogsim {version('cogsim')}")
    commands = main.add_subparsers(dest="command", required=True, prog="cogsim", title="commands")

    models = commands.add_parser("models", help="list models, their parameters and examples", allow_abbrev=False)
    models.add_argument("model", nargs="?", metavar="MODEL")
    models.add_argument("--json", action="store_true", help="print a list of objects")

    run = commands.add_parser("run", help="run a model without a window", allow_abbrev=False)
    run.add_argument("model", metavar="MODEL")
    run.add_argument("data", nargs="?", metavar="DATA", help="a table, a file of arrays, or a folder of images")
    run.add_argument("--example", metavar="NAME", help="one of the model's examples, in place of DATA")
    for flag, form, purpose in (
        ("--with", "ROLE=FILE", "a further input that the model takes, such as test"),
        ("--column", "NAME=ROLE", f"a column's role ({', '.join(ROLES)}) or kind ({', '.join(KINDS)})"),
        ("--read", "OPTION=VALUE", f"how to read DATA: {', '.join(READ_OPTIONS)}"),
        ("--set", "NAME=VALUE", "a parameter; see cogsim models MODEL"),
    ):
        kind = partial(pair, role_last=flag == "--column")
        run.add_argument(flag, type=kind, action="append", default=[], metavar=form, help=purpose)
    run.add_argument("--sweeps", type=int, default=500, metavar="N", help="sweeps kept after burn-in (500)")
    run.add_argument("--burn", type=int, metavar="N", help="sweeps dropped first (as many as are kept)")
    run.add_argument("--chains", type=int, default=4, metavar="N", help="independent chains (4)")
    run.add_argument("--seed", type=int, default=1, metavar="N", help="the same seed gives the same answer (1)")
    run.add_argument("--json", action="store_true", help="print one JSON object")
    run.add_argument("--out", type=Path, metavar="DIR", help="write figures, summaries, draws and the project here")

    study = commands.add_parser("study", help="sweep, simulate, fit or compare", allow_abbrev=False)
    study.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the study, in TOML")
    study.add_argument("--example", metavar="NAME", help="one of the examples, in place of FILE")
    where = study.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="local processes (one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, whose workers have this cogsim")
    study.add_argument("--json", action="store_true", help="print one JSON object")
    study.add_argument("--out", type=Path, metavar="DIR", help="write the tables and figures here")
    in_figures = study.add_mutually_exclusive_group()
    for command in (run, in_figures):
        command.add_argument(
            "--with-data",
            dest="data_in_figures",
            action="store_const",
            const=True,
            help="put your data in the figures' recipes, for anyone who has a figure",
        )
    in_figures.add_argument(
        "--without-data",
        dest="data_in_figures",
        action="store_const",
        const=False,
        help="leave even drawings out of the figures' recipes",
    )

    rebuild = commands.add_parser("rebuild", help="make a figure's or a project's results again", allow_abbrev=False)
    rebuild.add_argument("file", type=Path, metavar="FILE", help="an exported PDF, SVG or PNG, or a project")
    rebuild.add_argument("--set", type=pair, action="append", default=[], metavar="NAME=VALUE", help="change it first")
    rebuild.add_argument(
        "--data",
        action="append",
        default=[],
        metavar="DATA",
        help="a file, folder or project with data that were left out of it",
    )
    rebuild.add_argument(
        "--read", type=pair, action="append", default=[], metavar="OPTION=VALUE", help="how to read that"
    )
    rebuild.add_argument(
        "--column",
        type=partial(pair, role_last=True),
        action="append",
        default=[],
        metavar="NAME=ROLE",
        help="a column's role in that",
    )
    rebuild.add_argument("--json", action="store_true", help="print one JSON object")
    rebuild.add_argument("--out", type=Path, metavar="DIR", help="write the figure and the results here")

    replicate = commands.add_parser("replicate", help="run models beside their published results", allow_abbrev=False)
    replicate.add_argument("names", nargs="*", metavar="NAME", help="which replications; all, if none is named")
    replicate.add_argument("--json", action="store_true", help="print a list of objects")
    replicate.add_argument("--out", type=Path, metavar="DIR", help="write the figures and the checks here")
    for command in (run, study, rebuild, replicate):
        command.add_argument("--format", choices=FORMATS, default="pdf", help="of the figures (pdf)")
        command.add_argument("--force", action="store_true", help="replace files in DIR that cogsim did not write")
    return main
