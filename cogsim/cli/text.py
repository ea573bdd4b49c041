"""The commands' output for people."""

import textwrap
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.engine.params import as_text
from cogsim.errors import listed, plural
from cogsim.figures.short_names import shortened_apart

WIDTH = 100
SCREEN = 44  # lines, which a report of a run or a study keeps within
LONGEST_LIST, MOST_ROWS, MOST_LINES = 16, 24, 6


def entry(name: str, text: str, most_lines: int | None = None) -> str:
    return wrapped(text, f"  {name:<17} ", " " * 20, most_lines)


def wrapped(text: str, first_indent: str, indent: str, most_lines: int | None) -> str:
    text = text[: most_lines and (most_lines + 1) * WIDTH]  # wrapping a whole lexicon would take seconds
    return textwrap.fill(
        text, WIDTH, initial_indent=first_indent, subsequent_indent=indent, max_lines=most_lines, placeholder=" …"
    )


def within_a_screen(report_with: Callable[[int], list[str]], most: int) -> str:
    """With as much of each part as fits: `report_with` is told how many lines or rows a part may have."""
    reports = ["\n".join(report_with(length)) for length in range(most, 0, -1)]
    return next((report for report in reports if report.count("\n") < SCREEN), reports[-1])


def at_most(lines: list[str], most: int, noun: str) -> list[str]:
    if len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"  … and {plural(len(lines) - most, f'more {noun}')}"]


def notes_and_ending(notes: list[str], folder: Path | None, length: int) -> list[str]:
    """Notes may say that the results are wrong, so they are cut last and least."""
    lines = at_most([wrapped(note, "  ", "  ", 2 + length) for note in notes], 3 + length, "note")
    ending = f"Written to {folder}" if folder else "--json or --out DIR gives every number."
    return [*(["", "Notes", *lines] if notes else []), "", ending]


def model_list(models: list[dict[str, Any]]) -> str:
    lines = [entry(model["name"], model["about"]) for model in models]
    return "\n".join(["Models", *lines, "", "cogsim models MODEL lists a model's parameters and examples."])


def model_reference(model: dict[str, Any]) -> str:
    lines = [f"{model['name']}: {model['about']}", model["citation"], "", "Parameters (--set NAME=VALUE)"]
    for spec in model["params"]:
        lines.append(
            entry(spec["name"], f"{spec['help']} Takes {spec['accepts']}. Default: {as_text(spec['default'])}.")
        )
    if model["inputs"]:
        lines += ["", "Further inputs (--with ROLE=FILE)", *(entry(*pair) for pair in model["inputs"].items())]
    lines += ["", "Examples (--example NAME)", *(entry(each["name"], each["about"]) for each in model["examples"])]
    return "\n".join([*lines, "", f"Views: {', '.join(model['views'])}"])


def run_report(report: dict[str, Any], folder: Path | None) -> str:
    summary = {key: brief(key, value) for key, value in report["summary"].items()}

    def report_with(length: int) -> list[str]:
        results = [entry(key, value, length) for key, value in summary.items()]
        return [
            *set_up_lines(report, 1 + length),
            *("", "Summary", *at_most(results, 6 + 4 * length, "result")),
            *diagnostic_lines(report, 2 + 2 * length),
            *notes_and_ending(report["notes"], folder, length),
        ]

    return within_a_screen(report_with, MOST_LINES)


def set_up_lines(report: dict[str, Any], most_lines: int) -> list[str]:
    data, values = report["data"], ", ".join(f"{name}={as_text(value)}" for name, value in report["params"].items())
    parameters = entry("parameters", values, 1 + most_lines)
    if not data["rows"]:
        return [f"{report['model']}, seed {report['seed']}", parameters]
    roles = Counter(column["role"] for column in data.get("columns", ()))
    kinds = ", ".join(plural(count, f"{role} column") for role, count in roles.items())
    kinds = kinds or f"{' × '.join(map(str, data.get('image_shape', ())))} pixels"
    reading = ", ".join(f"{name}={value!r}" for name, value in data["reading"].items())
    return [
        f"{report['model']} on {data['source']}: {plural(data['rows'], 'row')}, {kinds}, {data['missing']:,} missing",
        entry("read with", reading or "no options", most_lines),
        *([entry("columns", named_roles(data["columns"]), most_lines)] if len(roles) > 1 else []),
        parameters,
    ]


def diagnostic_lines(report: dict[str, Any], most: int) -> list[str]:
    if not (diagnostics := report["diagnostics"]):
        return []
    chains, kept, lines = plural(diagnostics["chains"], "chain"), plural(diagnostics["sweeps"], "sweep"), []
    for name, of in diagnostics["traces"].items():
        rhat = "undefined" if of["rhat"] is None else f"{of['rhat']:.3f}"
        lines.append(entry(name, f"R-hat {rhat}, ESS {'undefined' if of['ess'] is None else round(of['ess'])}"))
    heading = f"Diagnostics: {chains}, {kept} kept after {diagnostics['burn']:,}, seed {report['seed']}"
    return ["", heading, *at_most(lines, most, "trace")]


def replication(report: dict[str, Any], in_full: bool) -> str:
    """Among several, it has a line, and one more for each check that fails."""
    failing = [check for check in report["checks"] if not check["holds"]]

    def check_lines(checks: list[dict[str, Any]]) -> list[str]:
        said = [f"{each['what']}. Target: {each['target']}. Ours: {as_text(each['ours'], 3)}." for each in checks]
        return [entry("holds" if each["holds"] else "FAILS", text) for each, text in zip(checks, said, strict=True)]

    def report_with(length: int) -> list[str]:
        return [
            f"{report['name']}: {report['title']}",
            entry("source", report["citation"]),
            entry("numbers", report["numbers"]),
            *at_most([entry("parameters", each) for each in report["parameters"]], length, "set-up"),
            *check_lines(report["checks"]),
            "",
        ]

    if in_full:
        return within_a_screen(report_with, MOST_ROWS)
    count = len(report["checks"])
    tally = f"{count - len(failing)} of {count} hold: {report['title']}"
    return "\n".join([wrapped(tally, f"{report['name']:<22} ", "", 1), *check_lines(failing)])


def study(report: dict[str, Any], folder: Path | None) -> str:
    def report_with(length: int) -> list[str]:
        lines = [wrapped(report["title"], "", "", 2)]
        for name, rows in report["tables"].items():
            lines += ["", name, *table_lines(rows, length)] if rows else []
        if failures := report["failures"]:
            failed = [entry(f"cell {each['cell']}", each["error"], 3) for each in failures]
            lines += ["", f"{plural(len(failed), 'cell')} failed", *at_most(failed, length // 2 or 1, "cell")]
        return [*lines, *notes_and_ending(report["notes"], folder, length)]

    return within_a_screen(report_with, MOST_ROWS)


def table_lines(rows: list[dict[str, Any]], most: int) -> list[str]:
    """A short table, such as a comparison of models, is shown whole."""
    shown = rows if len(rows) <= max(most + 1, 3 * min(most, 3)) else rows[:most]
    headings = [heading for heading in rows[0] if any(row[heading] not in ("", None) for row in rows)]
    columns = [
        [heading, *shortened_apart([as_text("" if row[heading] is None else row[heading]) for row in shown], 40)]
        for heading in headings
    ]
    widths = [max(map(len, column)) for column in columns]
    lines = ["  " + "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in zip(*columns, strict=True)]
    return lines if len(shown) == len(rows) else [*lines, f"  … and {plural(len(rows) - most, 'more row')}"]


def named_roles(columns: list[dict[str, str]]) -> str:
    roles = dict.fromkeys(column["role"] for column in columns)
    return "; ".join(f"{role}: {listed([c['name'] for c in columns if c['role'] == role])}" for role in roles)


def brief(key: str, value: Any) -> str:
    if key.startswith("k_"):
        return ", ".join(f"P({k}) = {chance:.3f}" for k, chance in enumerate(value) if chance >= 0.005)
    if key.endswith("partition"):
        sizes = np.bincount(value).tolist()
        return f"{plural(len(sizes), 'cluster')}, of sizes {', '.join(map(str, sizes))}"
    if isinstance(value, str):
        return " ".join(value.split())
    if isinstance(value, dict):
        return "; ".join(f"{name}: {brief(key, each)}" for name, each in value.items())
    if np.ndim(value) > 1 or np.size(value) > LONGEST_LIST:
        return f"{' × '.join(map(str, np.shape(value)))} values"
    return as_text(value, 6).replace("None", "undefined")
