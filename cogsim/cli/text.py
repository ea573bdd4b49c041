"""Formats the commands' reports as plain text, shortened to fit on one screen. --json prints them in full."""

import textwrap
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.engine.convergence import chains_disagree
from cogsim.engine.params import as_text
from cogsim.errors import plural, quoted_list
from cogsim.figures.short_names import shortened_distinctly

WIDTH = 100  # characters in a line
SCREEN_LINES = 44  # the report of a run or a study is shortened to this many lines
MAX_VALUES_SHOWN = 16  # for a result with more values than this, only its shape is printed
MAX_ROWS = 24  # rows printed of one table
MAX_LINES = 6  # lines printed of one result


def entry(name: str, text: str, max_lines: int | None = None) -> str:
    """Format one entry of a two-column list, with the name on the left and the wrapped text on the right."""
    return wrapped(text, f"  {name:<17} ", " " * 20, max_lines)


def wrapped(text: str, first_indent: str, indent: str, max_lines: int | None) -> str:
    """Wrap text to the report's width. If it needs more than `max_lines` lines, it is cut short with an ellipsis."""
    if max_lines is not None:
        text = text[: (max_lines + 1) * WIDTH]  # cut it first, since wrapping a whole lexicon would take seconds
    return textwrap.fill(
        text, WIDTH, initial_indent=first_indent, subsequent_indent=indent, max_lines=max_lines, placeholder=" …"
    )


def fit_to_screen(report_with: Callable[[int], list[str]], max_length: int) -> str:
    """Return the fullest version of a report that fits on a screen, or the shortest version if none does.

    `report_with(length)` gives the report's lines when each part may have `length` lines or rows. Every length from
    `max_length` down to 1 is tried.
    """
    reports = ["\n".join(report_with(length)) for length in range(max_length, 0, -1)]
    return next((report for report in reports if report.count("\n") < SCREEN_LINES), reports[-1])


def truncate_lines(lines: list[str], limit: int, noun: str) -> list[str]:
    """Keep the first `limit` lines, and replace the rest, if there are several, by a line like "… and 3 more notes"."""
    if len(lines) <= limit + 1:
        return lines
    return [*lines[:limit], f"  … and {plural(len(lines) - limit, f'more {noun}')}"]


def notes_and_ending(notes: list[str], folder: Path | None, length: int) -> list[str]:
    """Return the last lines of a report: its notes, and where to find the full results.

    A smaller `length` shortens the notes. They may warn that the results are wrong, so they are cut last and least.
    """
    lines = truncate_lines([wrapped(note, "  ", "  ", 2 + length) for note in notes], 3 + length, "note")
    ending = f"Written to {folder}" if folder else "--json or --out DIR gives every number."
    return [*(["", "Notes", *lines] if notes else []), "", ending]


def format_model_list(models: list[dict[str, Any]]) -> str:
    """Format the output of `cogsim models`, with a short description of each model."""
    lines = [entry(model["name"], model["about"]) for model in models]
    return "\n".join(["Models", *lines, "", "cogsim models MODEL lists a model's parameters and examples."])


def format_model_reference(model: dict[str, Any]) -> str:
    """Format the output of `cogsim models MODEL`: the model's parameters, further inputs, examples and views."""
    lines = [f"{model['name']}: {model['about']}", model["citation"], "", "Parameters (--set NAME=VALUE)"]
    for spec in model["params"]:
        lines.append(
            entry(spec["name"], f"{spec['help']} Takes {spec['accepts']}. Default: {as_text(spec['default'])}.")
        )
    if model["inputs"]:
        lines += ["", "Further inputs (--with ROLE=FILE)", *(entry(*pair) for pair in model["inputs"].items())]
    lines += ["", "Examples (--example NAME)", *(entry(each["name"], each["about"]) for each in model["examples"])]
    return "\n".join([*lines, "", f"Views: {', '.join(model['views'])}"])


def format_run_report(report: dict[str, Any], folder: Path | None) -> str:
    """Format a run's report: its data, parameters, results, diagnostics and notes. `folder` is where it was saved."""
    summary = {key: format_result(key, value) for key, value in report["summary"].items()}
    by_chain = [
        "; ".join(f"{key} {text}" for key, value in each.items() if (text := format_result(key, value)) != summary[key])
        for each in report.get("summary_by_chain", ())
    ]

    def report_with(length: int) -> list[str]:
        results = [entry(key, value, length) for key, value in summary.items()]
        chains = [entry(f"chain {number}", text or "the same", length) for number, text in enumerate(by_chain, 1)]
        return [
            *setup_lines(report, 1 + length),
            *("", "Summary", *truncate_lines(results, 6 + 4 * length, "result")),
            *(["", "Where each chain differs from that", *truncate_lines(chains, 4, "chain")] if chains else []),
            *diagnostic_lines(report, 2 + 2 * length),
            *notes_and_ending(report["notes"], folder, length),
        ]

    return fit_to_screen(report_with, MAX_LINES)


def setup_lines(report: dict[str, Any], max_lines: int) -> list[str]:
    """Return the first lines of a run's report: the model, the data, how they were read, and the parameters."""
    data = report["data"]
    values = ", ".join(f"{name}={as_text(value)}" for name, value in report["params"].items())
    parameters = entry("parameters", values, 1 + max_lines)
    if not data["rows"]:
        return [f"{report['model']}, seed {report['seed']}", parameters]
    roles = Counter(column["role"] for column in data.get("columns", ()))
    if roles:
        kinds = ", ".join(plural(count, f"{role} column") for role, count in roles.items())
    else:
        kinds = f"{' × '.join(map(str, data.get('image_shape', ())))} pixels"
    reading = ", ".join(f"{name}={value!r}" for name, value in data["reading"].items())
    lines = [
        f"{report['model']} on {data['source']}: {plural(data['rows'], 'row')}, {kinds}, {data['missing']:,} missing",
        entry("read with", reading or "no options", max_lines),
    ]
    if len(roles) > 1:
        lines.append(entry("columns", format_column_roles(data["columns"]), max_lines))
    return [*lines, parameters]


def diagnostic_lines(report: dict[str, Any], max_lines: int) -> list[str]:
    """Return the lines of a run's report that give the R-hat and effective sample size of each trace and structure.

    Where the chains disagree on one, its mean in each chain is given too.
    """
    if not (diagnostics := report["diagnostics"]):
        return []
    lines = []
    for name, each in (diagnostics["structure"] | diagnostics["traces"]).items():
        rhat = "undefined" if each["rhat"] is None else f"{each['rhat']:.3f}"
        ess = "undefined" if each["ess"] is None else round(each["ess"])
        means = f", means {as_text(each['by_chain'])}" if chains_disagree(each["rhat"]) else ""
        lines.append(entry(name, f"R-hat {rhat}, ESS {ess}{means}", 2))
    chains = plural(diagnostics["chains"], "chain")
    kept = plural(diagnostics["sweeps"], "sweep")
    heading = f"Diagnostics: {chains}, {kept} kept after {diagnostics['burn']:,}, seed {report['seed']}"
    verdict = "settled" if diagnostics["settled"] else "not settled"
    return ["", f"{heading}: {verdict}", *truncate_lines(lines, max_lines, "trace")]


def format_replication(report: dict[str, Any], in_full: bool) -> str:
    """Format a replication's report. Unless `in_full`, it is one line and an entry for each check that fails."""
    failing = [check for check in report["checks"] if not check["holds"]]

    def check_lines(checks: list[dict[str, Any]]) -> list[str]:
        texts = [f"{each['what']}. Target: {each['target']}. Ours: {as_text(each['ours'], 3)}." for each in checks]
        return [entry("holds" if each["holds"] else "FAILS", text) for each, text in zip(checks, texts, strict=True)]

    def report_with(length: int) -> list[str]:
        return [
            f"{report['name']}: {report['title']}",
            entry("source", report["citation"]),
            entry("numbers", report["numbers"]),
            *truncate_lines([entry("parameters", each) for each in report["parameters"]], length, "set-up"),
            *check_lines(report["checks"]),
            "",
        ]

    if in_full:
        return fit_to_screen(report_with, MAX_ROWS)
    count = len(report["checks"])
    tally = f"{count - len(failing)} of {count} hold: {report['title']}"
    return "\n".join([wrapped(tally, f"{report['name']:<22} ", "", 1), *check_lines(failing)])


def format_study(report: dict[str, Any], folder: Path | None) -> str:
    """Format a study's report: its tables, any conditions that failed, and notes. `folder` is where it was saved."""

    def report_with(length: int) -> list[str]:
        lines = [wrapped(report["title"], "", "", 2)]
        for name, rows in report["tables"].items():
            if rows:
                lines += ["", name, *table_lines(rows, length)]
        if failures := report["failures"]:
            failed = [entry(f"cell {each['cell']}", each["error"], 3) for each in failures]
            lines += ["", f"{plural(len(failed), 'cell')} failed", *truncate_lines(failed, length // 2 or 1, "cell")]
        return [*lines, *notes_and_ending(report["notes"], folder, length)]

    return fit_to_screen(report_with, MAX_ROWS)


def table_lines(rows: list[dict[str, Any]], max_rows: int) -> list[str]:
    """Lay out a table in aligned columns, omitting the empty ones, and cut it after `max_rows` rows.

    A table that is only a little longer, such as a comparison of a few models, is shown whole.
    """
    shown = rows if len(rows) <= max(max_rows + 1, 3 * min(max_rows, 3)) else rows[:max_rows]
    headings = [heading for heading in rows[0] if any(row[heading] not in ("", None) for row in rows)]
    columns = [
        [heading, *shortened_distinctly([as_text("" if row[heading] is None else row[heading]) for row in shown], 40)]
        for heading in headings
    ]
    widths = [max(map(len, column)) for column in columns]
    lines = ["  " + "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in zip(*columns, strict=True)]
    return lines if len(shown) == len(rows) else [*lines, f"  … and {plural(len(rows) - max_rows, 'more row')}"]


def format_column_roles(columns: list[dict[str, str]]) -> str:
    """List the columns' names by what they are for or else by what they hold: "continuous: 'x' and 'y';
    label: 'kind'".
    """
    roles = dict.fromkeys(column["role"] for column in columns)
    return "; ".join(f"{role}: {quoted_list([c['name'] for c in columns if c['role'] == role])}" for role in roles)


def format_result(key: str, value: Any) -> str:
    """Describe one result of a run in a few words, in a way that depends on its `key` and its size.

    A posterior over a count gives its likely values, a partition its clusters' sizes, and a large array its shape.
    """
    if key.startswith("k_"):
        return ", ".join(f"P({k}) = {probability:.3f}" for k, probability in enumerate(value) if probability >= 0.005)
    if key.endswith("partition"):
        sizes = np.bincount(value).tolist()
        return f"{plural(len(sizes), 'cluster')}, of sizes {', '.join(map(str, sizes))}"
    if isinstance(value, str):
        return " ".join(value.split())
    if isinstance(value, dict):
        return "; ".join(f"{name}: {format_result(key, each)}" for name, each in value.items())
    if np.ndim(value) > 1 or np.size(value) > MAX_VALUES_SHOWN:
        return f"{' × '.join(map(str, np.shape(value)))} values"
    return as_text(value, 6).replace("None", "undefined")
